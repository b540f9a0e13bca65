import subprocess

import pytest


@pytest.fixture
def run(con, command):
    con.sql("CREATE TABLE t AS SELECT 1 AS n")
    con.close()
    return lambda *words: subprocess.run([command, *words], capture_output=True, text=True)


def test_backup(run):
    assert "Backed up 1 file(s)" in run("backup", "copy").stdout
    assert "no warehouse to back up" in run("--warehouse", "typo", "backup", "copy").stderr
    assert run("backup", "s3://bucket/copy").returncode == 2


def test_with_no_spare_an_empty_metastore_is_started_only_when_asked(run, tmp_path):
    for path in tmp_path.glob("warehouse/.warre/metastore*"):
        path.unlink()
    assert "metastore.db is missing" in run("check").stderr
    assert "it is now empty" in run("recover").stdout
    assert len(list(tmp_path.glob("warehouse/t/*.parquet"))) == 1
