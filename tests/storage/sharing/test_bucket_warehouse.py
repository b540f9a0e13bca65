"""Machines that share a bucket and a metastore, and no disk."""

import pytest

import warre

pytestmark = pytest.mark.parametrize("shared", ["bucket"], indirect=True)


def test_one_machine_restores_and_purges_what_another_retired(shared):
    shared.run("CREATE DATABASE d; CREATE TABLE d.t AS SELECT 1 AS n; DROP TABLE d.t")
    assert shared.run("RESTORE TABLE d.t; SELECT * FROM d.t") == [(1,)]
    assert any(name.startswith("/d.db/t/") for name in shared.files())
    shared.run("DROP TABLE d.t")
    shared.run("PURGE TRASH ALL")
    assert not [name for name in shared.files() if not name.startswith("/.warre/metastore.")]


def test_a_view_keeps_its_history_whichever_machine_rebuilds_it(shared, tmp_path):
    (logs := tmp_path / "logs").mkdir()
    (logs / "a.log").write_text("1\n2\n")
    shared.run(
        f"CREATE EXTERNAL TABLE hits (n INT) LOCATION '{logs}';"
        "CREATE MATERIALIZED VIEW total AS SELECT sum(n) AS n FROM hits"
    )
    (logs / "b.log").write_text("4\n")
    with shared.connect() as con:
        plan = con.execute("EXPLAIN ALTER MATERIALIZED VIEW total REBUILD").fetchall()
        assert "incremental" in str(plan).lower()
    assert shared.run("ALTER MATERIALIZED VIEW total REBUILD; SELECT * FROM total") == [(7,)]


def test_no_table_is_written_on_the_disk_of_one_machine(shared, tmp_path):
    with shared.connect() as con:
        with pytest.raises(warre.ProgrammingError, match="give it a URL, or make it EXTERNAL"):
            con.execute(f"CREATE TABLE t (n INT) LOCATION '{tmp_path}'")
        (tmp_path / "t").mkdir()
        con.execute(f"CREATE EXTERNAL TABLE t (n INT) LOCATION '{tmp_path}/t'")
        with pytest.raises(warre.ProgrammingError, match="on one machine's disk"):
            con.execute("INSERT INTO t VALUES (1)")
        con.sql(f"DROP TABLE t; COPY (SELECT 1 AS n) TO '{tmp_path}/one.csv'")
        con.sql("CREATE TEMPORARY TABLE mine AS SELECT 2 AS n")
        assert con.execute("SELECT * FROM mine").fetchall() == [(2,)]
    assert (tmp_path / "one.csv").read_text() == "n\n1\n"


def test_it_needs_a_metastore(shared):
    with pytest.raises(warre.Error, match="name a PostgreSQL database for it with --metastore"):
        warre.connect(shared.home)
