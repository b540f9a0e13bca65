import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

import warre

KILLED = """
import os, sys, warre
con = warre.connect(sys.argv[1])
con.execute("CREATE TEMPORARY TABLE t AS SELECT 1 a")
os._exit(0)
"""


def leftovers(warehouse):
    with closing(sqlite3.connect(warehouse / ".warre/metastore.db")) as metastore:
        rows = metastore.execute("SELECT name FROM tables").fetchall()
    return rows + list(warehouse.rglob("*.parquet"))


def test_each_session_has_its_own_until_it_closes(tmp_path):
    with closing(warre.connect(tmp_path)) as first, closing(warre.connect(tmp_path)) as second:
        first.execute("CREATE TEMPORARY TABLE t AS SELECT 1 a")
        with pytest.raises(warre.Error, match="unknown table"):
            second.execute("SELECT * FROM t")
        second.execute("CREATE TEMPORARY TABLE t AS SELECT 2 a")
        assert first.execute("SELECT * FROM t").fetchall() == [(1,)]
        assert second.execute("SELECT * FROM t").fetchall() == [(2,)]
    assert leftovers(tmp_path) == []


def test_the_next_session_clears_up_after_a_crash(tmp_path):
    subprocess.run([sys.executable, "-c", KILLED, tmp_path], check=True, timeout=60)
    assert len(leftovers(tmp_path)) == 2
    warre.connect(tmp_path).close()
    assert leftovers(tmp_path) == []


@pytest.mark.filterwarnings("ignore:.*that Warre did not write")
def test_files_that_are_not_ours_outlive_the_session(tmp_path):
    for name in ("moved", "external"):
        (tmp_path / name).mkdir()
        (tmp_path / name / f"{name}.txt").write_text("1\n")
    with closing(warre.connect(tmp_path / "warehouse")) as con:
        con.execute(f"CREATE TEMPORARY EXTERNAL TABLE e (a INT) LOCATION '{tmp_path}/external'")
        con.execute("CREATE TEMPORARY TABLE t (a INT) STORED AS TEXTFILE")
        con.execute(f"LOAD DATA INPATH '{tmp_path}/moved' INTO TABLE t")
    assert (tmp_path / "external/external.txt").exists()
    assert len(list(tmp_path.glob("warehouse/.warre/trash/*/moved.txt"))) == 1
