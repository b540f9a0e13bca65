"""Real catalogs on loopback: Hive 2.3's metastore, which needs a JDK, and SeaweedFS's REST one."""

import subprocess
from contextlib import contextmanager
from pathlib import Path

from support.s3_server import client_environment
from support.servers import conda_packages, free_port, python_packages, serving

_SEAWEED_PORTS = (
    *(f"{part}.port{api}" for part in ("master", "filer", "s3") for api in ("", ".grpc")),
    *("volume.port", "volume.port.grpc", "s3.port.iceberg"),
)


@contextmanager
def hive_metastore(folder):
    """Its URL. Spark's package has the jars."""
    (jars,) = python_packages("--no-deps pyspark==3.5.7").glob("lib/*/site-packages/pyspark/jars")
    source, port = Path(__file__).with_name("Metastore.java"), free_port()
    subprocess.run(["javac", "-proc:none", "-cp", jars / "*", "-d", folder, source], check=True)
    settings = {
        "javax.jdo.option.ConnectionURL": f"jdbc:derby:{folder}/derby;create=true",
        "datanucleus.schema.autoCreateAll": "true",
        "hive.metastore.schema.verification": "false",
        "hive.metastore.warehouse.dir": folder / "warehouse",
        "hive.stats.autogather": "false",
    }
    options = [f"-D{key}={value}" for key, value in settings.items()]
    command = ["java", "-Xmx700m", "-cp", f"{folder}:{jars}/*", *options, "Metastore", port]
    with serving(command, port, folder):
        yield f"thrift://127.0.0.1:{port}"


@contextmanager
def seaweed_catalog(folder):
    """The URL of its REST catalog, which has the bucket `lake`, and that of its S3."""
    weed = conda_packages("seaweedfs=4.18") / "bin/weed"
    ports = {name: free_port() for name in _SEAWEED_PORTS}
    options = [f"-{name}={port}" for name, port in ports.items()]
    options += ["-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false"]
    command = [weed, "server", f"-dir={folder}", "-master.volumeSizeLimitMB=64", "-s3", *options]
    catalog, s3 = (f"http://127.0.0.1:{ports[name]}" for name in ("s3.port.iceberg", "s3.port"))
    with serving(command, ports["s3.port.iceberg"], folder, client_environment(s3)):
        master = f"-master=127.0.0.1:{ports['master.port']}.{ports['master.port.grpc']}"
        script = b"s3tables.bucket -create -name lake -account 000000000000"
        subprocess.run([weed, "shell", master], input=script, cwd=folder, check=True, timeout=60)
        yield catalog, s3
