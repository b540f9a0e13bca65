"""Iceberg and Delta tables in other catalogs, and what is particular to a REST catalog."""

from dataclasses import replace

import polars as pl
import pytest

import warre
from support.lakes import Storage, rows
from warre.catalog.model import NO_FORMAT
from warre.storage.formats.registry import SEQUENCE_FILE


def test_an_iceberg_table_is_at_the_version_that_the_catalog_names(con, lake, tmp_path):
    folder, query = tmp_path / "t", f"SELECT * FROM {lake.name}.t"
    con.execute(f"CREATE TABLE t STORED BY ICEBERG LOCATION '{folder}' AS SELECT 1 AS n")
    con.execute("INSERT INTO t VALUES (2)")
    files = sorted(folder.glob("metadata/*.metadata.json"))

    def register(file):
        properties = {"table_type": "ICEBERG", "metadata_location": f"file:{file}"}
        lake.add_table("t", Storage("n int", folder, NO_FORMAT), properties=properties)

    register(files[-2])
    assert rows(con, query) == [(1,)]
    lake.drop_table("t")
    register(files[-1])
    assert rows(con, query) == [(1,), (2,)]
    assert rows(con, f"SELECT count(*) FROM {lake.name}.`t$snapshots`") == [(2,)]
    for statement in ("INSERT INTO {} VALUES (3)", "DROP TABLE {}", "ALTER TABLE {} DROP COLUMN n"):
        with pytest.raises(warre.Error, match="read-only"):
            con.execute(statement.format(f"{lake.name}.t"))


def test_a_delta_table_is_read_as_spark_registers_it(con, lake, tmp_path):
    pl.DataFrame({"n": [1, 2]}).write_delta(tmp_path / "t")
    format = replace(SEQUENCE_FILE, properties={"path": f"file:{tmp_path}/t"})
    storage = Storage("col array<string>", tmp_path / "t-__PLACEHOLDER__", format)
    lake.add_table("t", storage, properties={"spark.sql.sources.provider": "DELTA"})
    assert rows(con, f"SELECT * FROM {lake.name}.t") == [(1,), (2,)]
    pl.DataFrame({"n": [3]}).write_delta(tmp_path / "t", mode="overwrite")
    assert rows(con, f"SELECT * FROM {lake.name}.t") == [(3,)]
    assert rows(con, f"SELECT * FROM {lake.name}.t VERSION AS OF 0") == [(1,), (2,)]


@pytest.fixture
def sales(con, rest, attach_rest):
    """Its name has capitals in the catalog."""
    rest.namespaces["Sales"] = {}
    con.execute(attach_rest)
    con.execute("CREATE TABLE lake.sales.t AS SELECT 1 AS n")


def test_a_write_follows_a_rival_that_commits_first(con, rest, sales, tmp_path):
    with warre.connect(tmp_path / "warehouse") as rival:
        rest.before_commit = lambda: rival.execute("INSERT INTO lake.sales.t VALUES (2)")
        con.execute("UPDATE lake.sales.t SET n = n + 10")
        assert rows(con, "SELECT * FROM lake.sales.t") in ([(11,), (12,)], [(11,), (2,)])
        rest.before_commit = lambda: rival.execute("CREATE TABLE lake.sales.u (other INT)")
        with pytest.raises(warre.Error, match="was made while this statement ran"):
            con.execute("CREATE TABLE lake.sales.u AS SELECT 1 AS n")


def test_a_table_is_renamed_within_its_catalog(con, rest, sales):
    con.execute("ALTER TABLE lake.sales.t RENAME TO lake.sales.u")
    assert list(rest.tables) == [("Sales", "u")]
    with pytest.raises(warre.Error, match="in another catalog"):
        con.execute("ALTER TABLE lake.sales.u RENAME TO mine")
    with pytest.raises(warre.Error, match="does not take this statement"):
        con.execute("CREATE VIEW lake.sales.v AS SELECT 1 AS n")


def test_a_view_runs_in_the_dialect_that_it_has(con, rest, sales):
    field = {"id": 1, "name": "half", "type": "int", "required": False}
    text = {"type": "sql", "dialect": "trino", "sql": 'SELECT n / 2 AS "half" FROM t'}
    version = {"schema-id": 0, "representations": [text], "default-namespace": ["Sales"]}
    rest.views["Sales", "Halves"] = {
        "view-uuid": "0",
        "format-version": 1,
        "location": "",
        "version-log": [],
        "schemas": [{"type": "struct", "schema-id": 0, "fields": [field]}],
        "current-version-id": 1,
        "versions": [version],
    }
    assert rows(con, "SHOW TABLES IN lake.sales") == [("halves",), ("t",)]
    assert rows(con, "SELECT half FROM lake.sales.halves") == [(0,)]


def test_a_token_comes_from_the_environment_and_is_never_shown(
    con, rest, attach_rest, monkeypatch, tmp_path
):
    rest.token = "hunter2"
    monkeypatch.setenv("PYICEBERG_CATALOG__LAKE__TOKEN", "hunter1")
    with pytest.raises(warre.Error, match=r"Bearer \*\*\*; check PYICEBERG_CATALOG__LAKE__TOKEN"):
        con.execute(attach_rest)
    monkeypatch.setenv("PYICEBERG_CATALOG__LAKE__TOKEN", "hunter2")
    con.execute(attach_rest)
    stored = (path for path in (tmp_path / "warehouse").rglob("*") if path.is_file())
    assert not any(b"hunter2" in path.read_bytes() for path in stored)
