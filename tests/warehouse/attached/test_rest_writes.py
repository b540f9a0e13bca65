"""What holds for any REST catalog. tests/servers runs it on a real one too."""

import uuid

import pytest

import warre
from support.lakes import rows


@pytest.fixture
def database(con, attach_rest):
    name = f"lake.db_{uuid.uuid4().hex[:8]}"
    con.execute(attach_rest)
    con.execute(f"CREATE DATABASE {name}")
    con.execute(f"USE {name}")
    return name


def test_a_table_is_made_changed_and_dropped(con, database, tmp_path):
    con.execute("CREATE TABLE t (id INT NOT NULL, name STRING) PARTITIONED BY (day STRING)")
    con.execute("CREATE TABLE IF NOT EXISTS t (other INT)")
    con.execute("INSERT INTO t VALUES (1, 'ann', 'mon'), (2, 'bob', 'tue'), (3, 'cy', 'tue')")
    con.execute("UPDATE t SET name = upper(name) WHERE id = 1")
    con.execute("DELETE FROM t WHERE id = 2")
    con.execute("ALTER TABLE t ADD COLUMNS (age INT)")
    with warre.connect(tmp_path / "warehouse") as other:
        found = rows(other, f"SELECT * FROM {database}.t")
    assert found == [(1, "ANN", "mon", None), (3, "cy", "tue", None)]
    assert rows(con, "SHOW PARTITIONS t") == [("day=mon",), ("day=tue",)]
    first = con.execute("SELECT snapshot_id FROM `t$snapshots` ORDER BY committed_at").fetchone()[0]
    assert rows(con, f"SELECT count(*) FROM t FOR VERSION AS OF {first}") == [(3,)]
    with pytest.raises(warre.Error, match="already exists"):
        con.execute("CREATE TABLE t (other INT)")
    with pytest.raises(warre.Error, match="still has tables, such as t"):
        con.execute(f"DROP DATABASE {database}")
    con.execute("DROP TABLE t")
    con.execute("DROP TABLE IF EXISTS t")
    assert rows(con, "SHOW TABLES") == []
    con.execute(f"DROP DATABASE {database}")
    assert (database.removeprefix("lake."),) not in rows(con, "SHOW DATABASES")


def test_a_table_made_from_a_query_appears_whole_or_not_at_all(con, database):
    with pytest.raises(warre.Error, match="assert_true"):
        con.execute("CREATE TABLE t AS SELECT assert_true(n < 2) IS NULL AS a FROM range(3) r(n)")
    assert rows(con, "SHOW TABLES") == []
    layout = "PARTITIONED BY (bucket(2, n)) STORED BY ICEBERG"
    con.execute(f"CREATE TABLE t {layout} AS SELECT n FROM range(3) r(n)")
    con.execute("CREATE TABLE none AS SELECT * FROM t WHERE n > 5")
    assert rows(con, "SELECT * FROM t") == [(0,), (1,), (2,)]
    assert rows(con, "SELECT * FROM none") == []
