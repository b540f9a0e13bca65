"""What writes read and touch, which their rows do not show."""

import pytest

import warre
from warre.storage.commit.transaction import Transaction


def files_by_id(con):
    return dict(con.execute("SELECT id, input__file__name FROM t").fetchall())


@pytest.fixture
def table(con):
    con.execute("CREATE TABLE t (id INT, v INT)")
    con.execute("INSERT INTO t VALUES (1, 0), (2, 0)")
    con.execute("INSERT INTO t VALUES (3, 0), (4, 0)")


CHANGES_OF_ROW_1 = [
    "UPDATE t SET v = 1 WHERE id = 1",
    "DELETE FROM t WHERE id < 2 + rand() - 1",
    "MERGE INTO t USING (SELECT 1 k UNION ALL SELECT 3) s ON id = k"
    " WHEN MATCHED AND k = 1 THEN DELETE",
]


@pytest.mark.usefixtures("table")
@pytest.mark.parametrize("statement", CHANGES_OF_ROW_1)
def test_only_files_with_a_changed_row_are_rewritten(con, statement):
    before = files_by_id(con)
    con.execute(statement)
    after = files_by_id(con)
    assert after[2] != before[2]
    assert after[3] == after[4] == before[3]


@pytest.mark.usefixtures("table")
@pytest.mark.parametrize("statement", [*CHANGES_OF_ROW_1, "ALTER TABLE t CONCATENATE"])
def test_a_writer_in_between_keeps_its_change(con, statement, monkeypatch):
    commit = Transaction.commit
    warehouse = files_by_id(con)[1].removeprefix("file:").rsplit("/", 2)[0]

    def commit_second(transaction):
        monkeypatch.setattr(Transaction, "commit", commit)
        with warre.connect(warehouse) as other:
            other.execute("UPDATE t SET v = 7 WHERE id = 2")
        return commit(transaction)

    monkeypatch.setattr(Transaction, "commit", commit_second)
    con.execute(statement)
    assert con.execute("SELECT v FROM t WHERE id = 2").fetchall() == [(7,)]


@pytest.mark.usefixtures("table")
def test_a_multi_insert_scans_and_joins_once(con, tmp_path):
    con.execute("CREATE TABLE u AS SELECT 1 AS id UNION ALL SELECT 1")
    con.execute("CREATE TABLE a (n INT)")
    explained = con.execute(
        "EXPLAIN ANALYZE FROM t JOIN u ON t.id = u.id"
        " INSERT INTO a SELECT v WHERE v = 0"
        " INSERT INTO a SELECT count(*) GROUP BY v"
        f" INSERT OVERWRITE DIRECTORY '{tmp_path}/out' SELECT u.id"
    )
    steps = [line.split()[0] for (line,) in explained.fetchall()]
    assert [steps.count(step) for step in ("Scan", "Join", "Write")] == [2, 1, 3]
