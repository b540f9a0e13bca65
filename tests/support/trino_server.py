"""A real Trino on loopback, with the catalogs `iceberg`, `delta` and `tpch`, in UTC."""

import json
import time
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from urllib.parse import urlsplit

from support.servers import conda_packages, free_port, serving

_HEADERS = {
    "X-Trino-User": "test",
    "X-Trino-Time-Zone": "UTC",
    "X-Trino-Client-Capabilities": "PARAMETRIC_DATETIME",
}


class TrinoError(Exception):
    pass


@contextmanager
def trino_server(folder, s3_endpoint="http://127.0.0.1:0"):
    """Gives a function that runs a statement and returns its rows.

    Tables go under `folder`, or in a bucket. Trino changes a Delta table only in a bucket.
    """
    prefix, port = conda_packages("trino-server=434"), free_port()
    home = prefix / "opt/trino-server"
    _configure(folder, home, port, s3_endpoint)

    def run(statement):
        rows, request = [], ("POST", "/v1/statement", statement.encode())
        while request:
            with closing(HTTPConnection("127.0.0.1", port)) as connection:
                connection.request(*request, headers=_HEADERS)
                if (response := connection.getresponse()).status != 200:
                    raise TrinoError(response.reason)
                page = json.load(response)
            if "error" in page:
                raise TrinoError(page["error"]["message"])
            rows += map(tuple, page.get("data", ()))
            request = "nextUri" in page and ("GET", urlsplit(page["nextUri"]).path)
        return rows

    command = [prefix / "bin/java", "-Xmx1500m", "-XX:TieredStopAtLevel=1"]
    command += ["-XX:ReservedCodeCacheSize=256m", "-Djdk.attach.allowAttachSelf=true"]
    command += ["-Duser.timezone=UTC", "-Dfile.encoding=UTF-8", f"-Dconfig={folder}/config"]
    with serving([*command, "-cp", f"{home}/lib/*", "io.trino.server.TrinoServer"], port, folder):
        _wait_until_ready(run)
        yield run


def _configure(folder, home, port, s3_endpoint):
    tables = f"""hive.metastore.catalog.dir=file://{folder}/warehouse
        hive.s3.endpoint={s3_endpoint} hive.s3.path-style-access=true
        hive.s3.aws-access-key=testkey hive.s3.aws-secret-key=testsecret"""
    files = {
        "config": f"""coordinator=true node-scheduler.include-coordinator=true
            web-ui.enabled=false node.environment=test node.bind-ip=127.0.0.1
            node.internal-address=127.0.0.1 http-server.http.port={port}
            discovery.uri=http://127.0.0.1:{port} http-server.log.enabled=false
            plugin.dir={folder}/plugin catalog.config-dir={folder}/catalog""",
        "catalog/tpch.properties": "connector.name=tpch",
        "catalog/iceberg.properties": f"""connector.name=iceberg {tables}
            iceberg.catalog.type=TESTING_FILE_METASTORE
            iceberg.register-table-procedure.enabled=true""",
        "catalog/delta.properties": f"""connector.name=delta_lake hive.metastore=file {tables}
            delta.enable-non-concurrent-writes=true""",
    }
    for name in ("catalog", "plugin", "warehouse"):
        (folder / name).mkdir()
    for name, settings in files.items():
        (folder / name).write_text("\n".join(settings.split()))
    for name in ("tpch", "iceberg", "delta-lake"):
        (folder / "plugin" / name).symlink_to(home / "plugin" / name)


def _wait_until_ready(run, seconds=300):
    """Its port opens long before it can read a table."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            return run("SELECT max(name) FROM tpch.tiny.region")
        except (TrinoError, OSError):
            if time.monotonic() > deadline:
                raise
            time.sleep(2)
