"""Tables that deltalake writes, as statements see them."""

import random

import pyarrow as pa
import pytest
from deltalake import DeltaTable, write_deltalake

import warre
from warre.storage.fs.filesystem import copy_durably


@pytest.fixture
def table(run, folder):
    write_deltalake(folder, pa.table({"n": [1, 2], "p": ["a/b %", None]}), partition_by=["p"])
    run("CREATE EXTERNAL TABLE t STORED BY DELTA LOCATION @")


@pytest.mark.usefixtures("table")
def test_a_table_follows_its_log(run, folder):
    assert run("SELECT * FROM t") == [(1, "a/b %"), (2, None)]
    write_deltalake(
        folder,
        pa.table({"n": [3], "p": ["c"], "Extra": [[1.5]]}),
        mode="append",
        schema_mode="merge",
    )
    DeltaTable(folder).delete("n = 1")
    assert run("SELECT * FROM t") == [(2, None, None), (3, "c", [1.5])]
    assert run("SELECT * FROM t VERSION AS OF 0 EXCEPT SELECT n, p FROM t") == [(1, "a/b %")]
    write_deltalake(
        folder, pa.table({"s": ["new"]}), mode="overwrite", schema_mode="overwrite", partition_by=[]
    )
    assert run("SELECT * FROM t") == [("new",)]


@pytest.mark.parametrize("as_struct", ["false", "true"])
def test_every_version_of_a_random_history_has_its_rows(run, folder, as_struct):
    chance, rows, versions = random.Random(as_struct), [], {}
    configuration = {
        "delta.checkpoint.writeStatsAsStruct": as_struct,
        "delta.checkpoint.writeStatsAsJson": str(as_struct == "false").lower(),
    }
    for step in range(8):
        if step % 3 == 2:
            DeltaTable(folder).delete(f"n % 3 = {(rest := chance.randrange(3))}")
            rows = [row for row in rows if row[0] % 3 != rest]
        else:
            new = [(step * 10 + n, chance.choice("abc"), chance.randrange(2)) for n in range(6)]
            data = pa.table(list(zip(*new, strict=True)), ["n", "s", "p"])
            write_deltalake(
                folder, data, mode="append", partition_by=["p"], configuration=configuration
            )
            rows = rows + new
        written = DeltaTable(folder)
        versions[written.version()] = rows
        if step in (3, 6):
            written.create_checkpoint()
    for version, expected in versions.items():
        least, source = chance.randrange(50), f"@ VERSION AS OF {version}"
        found = run(f"SELECT * FROM {source} WHERE n >= {least} AND s < 'c' AND p = 1")
        assert set(found) == {r for r in expected if r[0] >= least and r[1] < "c" and r[2] == 1}
        assert run(f"SELECT count(*), max(n) FROM {source}") == [(len(expected), max(expected)[0])]


@pytest.mark.usefixtures("table")
def test_a_table_in_a_bucket(con, folder, bucket):
    def upload(done):
        files = {path for path in folder.rglob("*") if path.is_file()}
        for path in files - done:
            copy_durably(str(path), f"{bucket}/t/{path.relative_to(folder)}")
        return files

    DeltaTable(folder).create_checkpoint()
    done = upload(set())
    assert con.sql(f"SELECT * FROM '{bucket}/t' ORDER BY n").fetchall() == [(1, "a/b %"), (2, None)]
    DeltaTable(folder).update({"n": "5"}, predicate="n = 2")
    upload(done)
    assert con.sql(f"SELECT n FROM '{bucket}/t' WHERE p IS NULL").fetchall() == [(5,)]


@pytest.mark.usefixtures("table")
@pytest.mark.parametrize(
    "statement",
    [
        "INSERT INTO t VALUES (1, 'a')",
        "INSERT OVERWRITE TABLE t SELECT * FROM t",
        "UPDATE t SET n = 1",
        "DELETE FROM t",
        "DELETE FROM t WHERE p = 'a/b %'",
        "MERGE INTO t USING t u ON t.n = u.n WHEN MATCHED THEN DELETE",
        "TRUNCATE TABLE t",
        "ALTER TABLE t DROP PARTITION (p = 'a/b %')",
        "ALTER TABLE t ADD COLUMNS (m INT)",
        "CREATE TABLE u (n INT) STORED BY DELTA",
        "CREATE TABLE u STORED BY DELTA AS SELECT 1 AS n",
    ],
)
def test_a_write_is_refused_by_name(run, folder, statement):
    before = set(folder.rglob("*"))
    with pytest.raises(warre.Error, match=r"Unsupported.*Delta Lake"):
        run(statement)
    assert run("SHOW TABLES") == [("t",)]
    run("DROP TABLE t PURGE")
    assert set(folder.rglob("*")) == before


@pytest.mark.usefixtures("table")
@pytest.mark.parametrize("partitioned", ["", "PARTITIONED ON (p)"])
def test_a_materialized_view_follows_appends_and_deletes(run, folder, partitioned):
    def rebuilt():
        run("ALTER MATERIALIZED VIEW sums REBUILD")
        return run("SELECT * FROM sums")

    run(f"CREATE MATERIALIZED VIEW sums {partitioned} AS SELECT sum(n) s, p FROM t GROUP BY p")
    write_deltalake(folder, pa.table({"n": [3, 4], "p": ["a/b %"] * 2}), mode="append")
    assert "Incremental" in str(run("EXPLAIN ALTER MATERIALIZED VIEW sums REBUILD"))
    assert rebuilt() == [(2, None), (8, "a/b %")]
    DeltaTable(folder).delete("n = 3")
    assert rebuilt() == [(2, None), (5, "a/b %")]
    DeltaTable(folder).optimize.compact()
    DeltaTable(folder).delete("n = 2")
    assert rebuilt() == [(5, "a/b %")]
    assert [row[2] for row in run("DESCRIBE HISTORY t")][:3] == ["WRITE", "WRITE", "DELETE"]
