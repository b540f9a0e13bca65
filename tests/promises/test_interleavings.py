"""One statement runs at the worst moment of another."""

import os
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

import warre
from warre.catalog.model import TableName
from warre.core.context import Cancellation
from warre.core.errors import Cancelled
from warre.exec.job import Job
from warre.storage.commit.transaction import Transaction
from warre.storage.fs.local import LocalFileSystem

ROWS = [(1, 1), (2, 2)]


@pytest.fixture(autouse=True)
def table(con):
    con.execute("CREATE TABLE t (n INT) PARTITIONED BY (p INT) STORED AS TEXTFILE")
    con.execute("INSERT INTO t VALUES (1, 1), (2, 2)")


@pytest.fixture
def just_before(tmp_path, monkeypatch):
    """Have another session run statements just before the next call of a method."""

    def arrange(owner, name, statements):
        method = getattr(owner, name)

        def late(*arguments):
            monkeypatch.setattr(owner, name, method)
            with warre.connect(tmp_path / "warehouse") as other:
                for statement in statements.split(";"):
                    other.execute(statement)
            return method(*arguments)

        monkeypatch.setattr(owner, name, late)

    return arrange


@pytest.mark.parametrize(
    "change",
    [
        "INSERT INTO t VALUES (3, 2)",
        "UPDATE t SET n = 0",
        "TRUNCATE TABLE t",
        "DROP TABLE t PURGE",
        "ALTER TABLE t PARTITION (p = 1) RENAME TO PARTITION (p = 7)",
        "ALTER TABLE t RENAME TO u; CREATE TABLE t AS SELECT 9 AS n, 9 AS p",
        "ALTER TABLE t RENAME TO u; ALTER TABLE u RENAME TO v",
        "ALTER TABLE t RENAME TO u; DROP TABLE u PURGE",
    ],
)
def test_a_query_reads_the_version_that_it_began_with(con, tmp_path, just_before, change):
    just_before(Job, "run", change)
    assert con.execute("SELECT n, p FROM t ORDER BY n").fetchall() == ROWS
    con.close()
    assert not list(tmp_path.glob("warehouse/.warre/moved/*"))


@pytest.mark.parametrize(
    ("statement", "rival", "n"),
    [
        ("INSERT OVERWRITE TABLE t PARTITION (p = 3) IF NOT EXISTS SELECT 0", "", 33),
        ("INSERT OVERWRITE TABLE t PARTITION (p = 3) SELECT count(*) FROM t", "", 3),
        ("INSERT OVERWRITE TABLE t PARTITION (p = 3) SELECT (SELECT max(n) FROM t)", "", 33),
        (
            "INSERT OVERWRITE TABLE t PARTITION (p = 3) SELECT sum(n) FROM t WHERE p > 1",
            "ALTER TABLE t DROP PARTITION (p = 1);",
            35,
        ),
    ],
)
def test_an_overwrite_sees_a_row_that_came_in_between(con, just_before, statement, rival, n):
    just_before(Transaction, "commit", rival + "INSERT INTO t VALUES (33, 3)")
    con.execute(statement)
    assert con.execute("SELECT n FROM t WHERE p = 3").fetchall() == [(n,)]


def test_a_write_gives_up_after_its_retries(con, tmp_path, monkeypatch):
    commit, rivals = Transaction.commit, []

    def commit_second(transaction):
        with monkeypatch.context() as patch, warre.connect(tmp_path / "warehouse") as other:
            patch.setattr(Transaction, "commit", commit)
            rivals.append(other.execute("UPDATE t SET n = n + 1"))
        commit(transaction)

    monkeypatch.setattr("warre.query.conflicts.RETRIES", 2)
    monkeypatch.setattr(Transaction, "commit", commit_second)
    with pytest.raises(warre.OperationalError, match="Conflict"):
        con.execute("UPDATE t SET n = 0")
    assert len(rivals) == 3
    assert sorted(con.execute("SELECT * FROM t").fetchall()) == [(4, 1), (5, 2)]


@pytest.mark.parametrize(
    ("statement", "rival"),
    [
        ("DELETE FROM t", "DROP TABLE t; CREATE TABLE t AS SELECT 7 AS n"),
        ("UPDATE t SET n = same(n)", "UPDATE t SET n = 7"),
        (
            "INSERT OVERWRITE TABLE t SELECT TRANSFORM (n, p) USING 'cat' FROM t",
            "UPDATE t SET n = 7",
        ),
    ],
)
def test_no_write_is_retried_on_another_table_or_with_user_code(con, just_before, statement, rival):
    def same(n: int) -> int:
        return n

    con.create_function("same", same)
    just_before(Transaction, "commit", rival)
    with pytest.raises(warre.OperationalError, match="Conflict"):
        con.execute(statement)
    assert con.execute("SELECT DISTINCT n FROM t").fetchall() == [(7,)]


def test_a_write_that_waits_for_its_turn_can_be_cancelled(session, just_before, monkeypatch):
    just_before(Transaction, "commit", "UPDATE t SET n = 7")
    monkeypatch.setattr(Cancellation, "sleep", lambda flag, _: (flag.cancel(), flag.check()))
    table = session.store.metastore.table(TableName("default", "t"))
    with session.store.turn(table.id, Cancellation()), pytest.raises(Cancelled):
        session.execute("UPDATE t SET n = 0")


@pytest.mark.parametrize(
    ("statement", "left"),
    [
        ("UPDATE t SET n = 0", [(0, 1), (0, 1), (0, 2)]),
        ("DELETE FROM t", []),
        ("ALTER TABLE t PARTITION (p = 1) CONCATENATE", [(1, 1), (1, 1), (2, 2)]),
    ],
)
def test_rows_appended_during_a_rewrite_stay_as_they_are(con, just_before, statement, left):
    con.execute("INSERT INTO t VALUES (1, 1)")
    just_before(Transaction, "commit", "INSERT INTO t VALUES (8, 1), (9, 9)")
    con.execute(statement)
    assert sorted(con.execute("SELECT * FROM t").fetchall()) == [*left, (8, 1), (9, 9)]


@pytest.mark.parametrize("partition", [1, 9])
def test_two_merges_do_not_both_insert_a_key(con, just_before, partition):
    merge = (
        "MERGE INTO t USING (SELECT 9 AS k) s ON n = k"
        f" WHEN NOT MATCHED THEN INSERT VALUES (k, {partition})"
    )
    just_before(Transaction, "commit", merge)
    con.execute(merge)
    assert con.execute("SELECT p FROM t WHERE n = 9").fetchall() == [(partition,)]


def test_only_one_of_two_loads_takes_a_file(con, tmp_path, monkeypatch):
    con.execute("CREATE TABLE u (n INT) STORED AS TEXTFILE")
    (tmp_path / "file").write_text("7\n")
    load = f"LOAD DATA INPATH '{tmp_path}/file'"
    apply, second = LocalFileSystem.apply, []

    def apply_after_the_second_has_had_its_chance(*arguments):
        monkeypatch.setattr(LocalFileSystem, "apply", apply)
        second.append(pool.submit(other.execute, f"{load} INTO TABLE u"))
        wait(second, timeout=0.5)
        return apply(*arguments)

    with warre.connect(tmp_path / "warehouse") as other, ThreadPoolExecutor() as pool:
        monkeypatch.setattr(LocalFileSystem, "apply", apply_after_the_second_has_had_its_chance)
        con.execute(f"{load} OVERWRITE INTO TABLE t PARTITION (p = 1)")
        assert isinstance(second[0].exception(), warre.Error)
    assert con.execute("SELECT n FROM t WHERE p = 1").fetchall() == [(7,)]
    assert not os.listdir(tmp_path / "warehouse/u")
