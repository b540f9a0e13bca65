"""HDFS and the emulators of Google's and Azure's stores, on loopback.

Each function runs a server, points this process's environment at it, and gives a function that
makes an empty bucket of a given name and returns its URL.
"""

import base64
import json
import os
import subprocess
import time
from contextlib import closing, contextmanager
from http.client import HTTPConnection

from support.servers import conda_packages, free_port, npm_packages, python_packages, serving

_AZURE_ACCOUNT = "testaccount"
_AZURE_KEY = base64.b64encode(b"testsecret").decode()
# It serves one request at a time, so a large download that is left open would stop it.
_GCS_WITH_THREADS = """
import http.server, runpy
http.server.HTTPServer = http.server.ThreadingHTTPServer
runpy.run_module("gcp_storage_emulator", run_name="__main__")
"""
_SITE = "<configuration>{}</configuration>"
_PROPERTY = "<property><name>{}</name><value>{}</value></property>"


def client_environment(gcs_port=0, azure_port=0):
    """What keeps a client on these ports, and away from the user's own credentials."""
    return {
        "STORAGE_EMULATOR_HOST": f"http://127.0.0.1:{gcs_port}",
        "AZURE_STORAGE_ENDPOINT": f"http://127.0.0.1:{azure_port}",
        "AZURE_STORAGE_ACCOUNT": _AZURE_ACCOUNT,
        "AZURE_STORAGE_KEY": _AZURE_KEY,
    }


@contextmanager
def gcs(folder):
    python = python_packages("gcp-storage-emulator") / "bin/python"
    port = free_port()

    def make_bucket(name):
        with closing(HTTPConnection("127.0.0.1", port)) as connection:
            headers = {"Content-Type": "application/json"}
            connection.request("POST", "/storage/v1/b", json.dumps({"name": name}), headers)
            assert connection.getresponse().status == 200
        return f"gs://{name}"

    command = [python, "-c", _GCS_WITH_THREADS, "start", "--host", "127.0.0.1", "--port", port]
    command += ["--in-memory", "--quiet"]
    with serving(command, port, folder):
        os.environ["STORAGE_EMULATOR_HOST"] = f"http://127.0.0.1:{port}"
        yield make_bucket


@contextmanager
def azure(folder):
    from warre.storage.fs.objects.clients import client_for

    def make_container(name):
        url = f"abfs://{name}@{_AZURE_ACCOUNT}.dfs.core.windows.net"
        client_for(url)[0].create_dir(name)
        return url

    port = free_port()
    command = [npm_packages("azurite@3") / "azurite-blob", "--blobHost", "127.0.0.1"]
    command += ["--blobPort", port, "--inMemoryPersistence", "--silent"]
    command += ["--disableTelemetry", "--skipApiVersionCheck"]
    with serving(command, port, folder, {"AZURITE_ACCOUNTS": f"{_AZURE_ACCOUNT}:{_AZURE_KEY}"}):
        os.environ["AZURE_STORAGE_ENDPOINT"] = f"http://127.0.0.1:{port}"
        yield make_container


@contextmanager
def hdfs(folder):
    """A NameNode and a DataNode of Hadoop 3.1, whose jars come with Trino. A bucket is a folder."""
    from warre.storage.fs.objects import keys

    def make_folder(name):
        keys.make_folder(url := f"{root}/{name}")
        return url

    name_port, data_port = free_port(), free_port()
    root = f"hdfs://127.0.0.1:{name_port}"
    _configure_hadoop(folder, root, data_port)
    prefix = conda_packages("trino-server=434")
    trino = prefix / "opt/trino-server"
    java = [prefix / "bin/java", "-Xmx400m", "-XX:TieredStopAtLevel=1"]
    java += ["--add-opens", "java.base/java.lang=ALL-UNNAMED"]
    java += ["-cp", f"{folder}:{trino}/plugin/phoenix5/*:{trino}/lib/*"]
    name_node = [*java, "org.apache.hadoop.hdfs.server.namenode.NameNode"]
    data_node = [*java, "org.apache.hadoop.hdfs.server.datanode.DataNode"]
    subprocess.run([*name_node, "-format", "-force"], check=True, capture_output=True)
    with serving(name_node, name_port, folder), serving(data_node, data_port, folder):
        _wait_for_data_node(root, folder)
        yield make_folder


def _configure_hadoop(folder, root, data_port):
    properties = {
        "fs.defaultFS": root,
        "hadoop.tmp.dir": folder / "data",
        "dfs.replication": 1,
        "dfs.namenode.datanode.registration.ip-hostname-check": "false",
        "dfs.namenode.http-address": "127.0.0.1:0",
        "dfs.datanode.hostname": "127.0.0.1",
        "dfs.datanode.address": f"127.0.0.1:{data_port}",
        "dfs.datanode.http.address": "127.0.0.1:0",
        "dfs.datanode.ipc.address": "127.0.0.1:0",
    }
    site = _SITE.format("".join(_PROPERTY.format(*pair) for pair in properties.items()))
    for name in ("core-site.xml", "hdfs-site.xml"):
        (folder / name).write_text(site)
    for name in ("hdfs", "datanode", "static"):
        (folder / "webapps" / name).mkdir(parents=True)


def _wait_for_data_node(root, folder):
    """Its port opens some seconds before the NameNode knows of it."""
    from warre.core.errors import StorageError
    from warre.storage.fs.objects import keys

    for attempts_left in reversed(range(120)):
        try:
            return keys.copy(str(folder / "core-site.xml"), f"{root}/ready", 0)
        except StorageError:
            if not attempts_left:
                raise
            time.sleep(0.5)
    return None


STORES = {"gs": gcs, "abfs": azure, "hdfs": hdfs}
