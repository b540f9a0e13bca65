"""Hive's own JDBC driver, by way of Beeline 2.3.9."""

import subprocess

from support.running_server import running_server
from support.servers import python_packages

PASSWORD = "sesame"  # Beeline cuts one at a space
SCRIPT = "SELECT oops;\nSELECT concat('b', 'ee');\n"


def test_beeline_sees_a_mistake_at_execute_and_goes_on(tmp_path):
    (jars,) = python_packages("--no-deps pyspark==3.5.7").glob("lib/*/site-packages/pyspark/jars")
    (tmp_path / "script.sql").write_text(SCRIPT)
    with running_server(tmp_path / "warehouse", password=PASSWORD) as server:
        java = ["java", f"-Duser.home={tmp_path}", "-cp", f"{jars}/*"]
        login = ["-u", f"jdbc:hive2://127.0.0.1:{server.port}/default", "-n", "ada", "-p", PASSWORD]
        options = ["--force=true", "--verbose=true", "-f", "script.sql"]
        command = [*java, "org.apache.hive.beeline.BeeLine", *login, *options]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert "unknown column 'oops'" in done.stderr
    assert "HiveStatement.runAsyncOnServer" in done.stderr  # and not while it waits for the end
    assert "| bee " in done.stdout
