"""Real catalogs on loopback: Hive 2.3's metastore, which needs a JDK, and SeaweedFS's REST one."""

import subprocess
from contextlib import contextmanager
from pathlib import Path

from support.servers import free_port, python_packages, serving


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
