"""Each write is one commit: beside other writers, after a kill, and as other readers see it."""

import itertools
import random
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from pyiceberg.table import StaticTable

import warre
from support.iceberg_tables import ForeignTable, field, rows_of
from support.real_processes import Writer
from warre.core.errors import Forbidden
from warre.core.settings import Settings
from warre.guards.confinement import Confinement
from warre.query import conflicts
from warre.session import Session
from warre.storage.fs.filesystem import list_files
from warre.storage.lake.iceberg import commits, new_snapshot
from warre.storage.lake.iceberg.commits import Commit


@pytest.fixture
def folder(con, warehouse_path):
    con.execute("CREATE TABLE t (id INT) PARTITIONED BY (p STRING) STORED BY ICEBERG")
    con.execute("INSERT INTO t VALUES (1, 'a'), (2, 'a'), (3, 'b')")
    return warehouse_path / "t"


def ids(con, source="t"):
    return [row[0] for row in con.execute(f"SELECT id FROM {source} ORDER BY id").fetchall()]


def by_pyiceberg(folder, **options):
    return StaticTable.from_metadata(str(folder)).scan(**options).to_arrow().to_pylist()


def test_pyiceberg_reads_and_prunes_what_we_write(con, warehouse_path):
    con.execute(
        "CREATE TABLE t PARTITIONED BY (bucket(4, id), day(ts)) STORED BY ICEBERG AS SELECT id, "
        "TIMESTAMP '2024-01-31 10:00:00' AS ts, -1.25BD AS price, repeat('é', 99) AS text, "
        "map('k', array(named_struct('x', id))) AS m FROM (VALUES (1), (2), (3)) v (id)"
    )
    con.execute("DELETE FROM t WHERE id = 1")
    wanted = f"id = 2 AND ts > '2024-01-31T09:00:00' AND price < -1.00 AND text = '{'é' * 99}'"
    (row,) = by_pyiceberg(warehouse_path / "t", row_filter=wanted)
    assert row["m"] == [("k", [{"x": 2}])]


def test_a_null_in_a_required_field_is_refused(con, tmp_path):
    items = {"type": "list", "element-id": 2, "element": "int", "element-required": True}
    table = ForeignTable(tmp_path / "lake", field(1, "Items", items))
    con.execute(f"CREATE EXTERNAL TABLE t STORED BY ICEBERG LOCATION '{table.folder}'")
    con.execute("INSERT INTO t SELECT array(1) UNION ALL SELECT NULL")
    with pytest.raises(warre.DataError, match="items"):
        con.execute("INSERT INTO t SELECT array(1, NULL)")
    assert sorted(map(str, by_pyiceberg(table.folder))) == ["{'Items': None}", "{'Items': [1]}"]


@pytest.mark.parametrize(
    ("statement", "meanwhile", "expected"),
    [
        ("INSERT INTO t VALUES (4, 'a')", "DELETE FROM t", [4]),
        ("UPDATE t SET id = id + 10 WHERE id = 1", "DELETE FROM t WHERE id = 2", [3, 11]),
        ("DELETE FROM t WHERE p = 'a'", "UPDATE t SET p = 'a' WHERE id = 3", []),
        (
            "INSERT OVERWRITE TABLE t SELECT id * 2, p FROM t",
            "INSERT INTO t VALUES (4, 'a')",
            [2, 4, 6, 8],
        ),
        ("TRUNCATE TABLE t", "UPDATE t SET id = 0", []),
        ("INSERT INTO t (id) VALUES (4)", "ALTER TABLE t ADD COLUMN x INT", [1, 2, 3, 4]),
        (
            "MERGE INTO t USING (SELECT 4 id) s ON t.id = s.id "
            "WHEN NOT MATCHED THEN INSERT VALUES (s.id, 'c')",
            "INSERT INTO t VALUES (4, 'd')",
            [1, 2, 3, 4],
        ),
    ],
)
def test_a_commit_that_comes_second_acts_as_if_it_began_second(
    con, folder, tmp_path, monkeypatch, statement, meanwhile, expected
):
    """The other writer has its own warehouse, so only the table's folder is shared."""
    swap, pending = Commit._swap, [meanwhile]
    with warre.connect(tmp_path / "other") as other:
        other.execute(f"CREATE EXTERNAL TABLE t STORED BY ICEBERG LOCATION '{folder}'")

        def overtaken(*arguments):
            if pending:
                other.execute(pending.pop())
            return swap(*arguments)

        monkeypatch.setattr(Commit, "_swap", overtaken)
        con.execute(statement)
    assert not pending
    assert ids(con) == sorted(row["id"] for row in by_pyiceberg(folder)) == expected
    con.execute("ALTER TABLE t EXECUTE expire_snapshots RETAIN LAST 1")
    assert len(list(folder.glob("data/*/*"))) == len(
        con.execute("SELECT 1 FROM `t$files`").fetchall()
    )


def test_racing_writers_in_a_bucket_lose_nothing(tmp_path, bucket):
    if bucket.startswith("gs:"):
        pytest.skip("its emulator ignores the condition of a write")

    def write(number):
        with warre.connect(tmp_path / str(number)) as con:
            con.execute(f"CREATE EXTERNAL TABLE t STORED BY ICEBERG LOCATION '{bucket}/t'")
            for step in range(2):
                con.execute(f"INSERT INTO t VALUES ({number * 2 + step})")

    with warre.connect(tmp_path / "first") as con, ThreadPoolExecutor(3) as pool:
        con.execute(f"CREATE TABLE t (id INT) STORED BY ICEBERG LOCATION '{bucket}/t'")
        list(pool.map(write, range(3)))
        assert ids(con) == list(range(6))


def test_a_table_in_a_bucket_is_kept_up_and_leaves_no_stray_file(con, bucket, monkeypatch):
    con.execute(
        f"CREATE TABLE t (id INT) LOCATION '{bucket}/t' TBLPROPERTIES ('table_type'='ICEBERG')"
    )
    for rows in ("(1), (2)", "(3)"):
        con.execute(f"INSERT INTO t VALUES {rows}")
    con.execute("DELETE FROM t WHERE id = 1")
    con.execute("ALTER TABLE t EXECUTE optimize")
    con.execute("ALTER TABLE t EXECUTE expire_snapshots RETAIN LAST 1")
    monkeypatch.setattr(commits, "_ATTEMPTS", 0)
    monkeypatch.setattr(conflicts, "RETRIES", 1)
    with pytest.raises(warre.Error, match="keep changing"):
        con.execute("INSERT INTO t VALUES (4)")
    assert ids(con, f"'{bucket}/t'") == [2, 3]
    assert len(list_files(f"{bucket}/t/data")) == 1


def test_a_killed_writer_leaves_the_old_rows_or_the_new(con, folder, warehouse_path, long):
    outcomes = set()
    for last_step in itertools.count(0, 1 if long else 12):
        before = ids(con)
        writer = Writer(warehouse_path, "UPDATE t SET id = id + 1", last_step).join()
        assert ids(con) in (before, [number + 1 for number in before])
        outcomes.add(ids(con) == before)
        if "<end>" in writer.events:
            break
    assert outcomes == {True, False}


def test_expiry_deletes_only_what_no_snapshot_needs(con, folder):
    con.execute("DELETE FROM t WHERE id = 3")
    first = con.execute("SHOW SNAPSHOTS t").fetchall()[0][0]
    con.execute("VACUUM t")
    limits = "'vacuum_max_snapshot_age_seconds' = '0', 'vacuum_min_snapshots_to_keep' = '2'"
    con.execute(f"ALTER TABLE t SET TBLPROPERTIES ({limits})")
    con.execute("VACUUM t")
    con.execute("ALTER TABLE t EXECUTE expire_snapshots(retention_threshold => '1h')")
    assert ids(con, f"t FOR VERSION AS OF {first}") == [1, 2, 3]
    con.execute("ALTER TABLE t EXECUTE expire_snapshots('2999-01-01') RETAIN LAST 1")
    assert [path.parent.name for path in folder.glob("data/*/*")] == ["p=a"]
    assert ids(con) == [1, 2]


def test_a_check_names_a_missing_file(session, folder):
    assert not list(session.store.problems(deep=True))
    (lost,) = folder.glob("data/p=b/*")
    lost.unlink()
    assert [problem.fault for problem in session.store.problems()] == [f"{lost} is missing"]


def test_small_manifests_are_merged(con, folder, monkeypatch):
    monkeypatch.setattr(new_snapshot, "_MANIFESTS_WORTH_MERGING", 3)
    for number in range(4, 7):
        con.execute(f"INSERT INTO t VALUES ({number}, 'c')")
    table = StaticTable.from_metadata(str(folder))
    assert len(table.current_snapshot().manifests(table.io)) == 2
    assert ids(con) == list(range(1, 7))


def test_pruning_never_changes_an_answer(con):
    rng = random.Random(1)
    values = {
        "n": lambda: str(rng.randint(-30, 30)),
        "s": lambda: repr("".join(rng.choices("aé", k=rng.choice([0, 1, 2, 20])))),
        "d": lambda: f"{rng.randint(-300, 300) / 100:.2f}BD",
        "ts": lambda: (
            f"TIMESTAMP '{rng.choice(['1969-12-31', '1970-01-01'])} {rng.randint(0, 23):02}:00:00'"
        ),
    }
    columns = "n INT, s STRING, d DECIMAL(5, 2), ts TIMESTAMP"
    con.execute(f"CREATE TABLE plain ({columns})")
    con.execute(f"CREATE TABLE t ({columns}) STORED BY ICEBERG")
    for spec in (
        "truncate(10, n), day(ts)",
        "bucket(3, d), truncate(1, s)",
        "hour(ts)",
        "s, truncate(100, d)",
    ):
        rows = [
            ", ".join(v() if rng.random() > 0.1 else "NULL" for v in values.values())
            for _ in range(8)
        ]
        con.execute(f"ALTER TABLE t SET PARTITION SPEC ({spec})")
        for name in ("plain", "t"):
            con.execute(f"INSERT INTO {name} VALUES ({'), ('.join(rows)})")
    for _ in range(60):
        name = rng.choice(list(values))
        test = f"{name} {rng.choice(['=', '<', '<=', '>', '>='])} {values[name]()}"
        ours, plain = (
            con.execute(f"SELECT count(1), sum(n) FROM {t} WHERE {test}").fetchall()
            for t in ("t", "plain")
        )
        assert ours == plain, test


def test_a_client_cannot_leave_the_listed_folders_through_metadata(tmp_path, warehouse_path, con):
    inside, outside = (ForeignTable(tmp_path / n, field(1, "id", "long")) for n in ("in", "out"))
    secret = outside.parquet(rows_of(id=(1, [42])))
    outside.commit(secret)
    inside.commit(secret)
    con.execute(f"CREATE EXTERNAL TABLE operators STORED BY ICEBERG LOCATION '{outside.folder}'")
    assert ids(con, f"'{inside.folder}'") == [42]
    confinement = Confinement(paths=(str(inside.folder),))
    session = Session(warehouse_path, Settings(), print, confinement)

    def refused(statement):
        with pytest.raises(Forbidden):
            list(session.execute(statement).frames())

    assert next(session.execute("SELECT id FROM operators").frames()).item() == 42
    session.execute(f"CREATE EXTERNAL TABLE t STORED BY ICEBERG LOCATION '{inside.folder}'")
    refused("SELECT id FROM t")
    refused(f"SELECT id FROM '{inside.folder}' FOR VERSION AS OF 1")
    pinned = f"TBLPROPERTIES ('metadata_location' = '{outside.save()}')"
    refused(f"CREATE TABLE u STORED BY ICEBERG LOCATION '{inside.folder}' {pinned}")
    inside.metadata["snapshots"] = outside.metadata["snapshots"]
    inside.save()
    refused("SELECT * FROM `t$files`")
    inside.metadata["location"] = str(outside.folder)
    inside.metadata["properties"]["write.metadata.path"] = str(inside.folder)
    inside.save()
    refused("INSERT INTO t VALUES (1)")
    session.close()


def test_a_transform_names_the_library_that_it_lacks(con, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyiceberg_core", None)
    monkeypatch.setitem(sys.modules, "pyiceberg_core.transform", None)
    with pytest.raises(warre.NotSupportedError, match=r"warre\[iceberg\]"):
        con.execute("CREATE TABLE t PARTITIONED BY (bucket(2, n)) STORED BY ICEBERG AS SELECT 1 n")
