"""What a user sees of a statement is the same on a cluster."""

import threading
import time

import psutil
import pytest

import warre
from warre.core.errors import Cancelled

QUERIES = [
    "SELECT n % 7, sum(n), sort_array(collect_set(n % 3)) FROM numbers GROUP BY n % 7 ORDER BY 1",
    "SELECT count(*), sum(b.n) FROM numbers a FULL JOIN numbers b ON a.n = b.n * 2",
    "SELECT n, rank() OVER (PARTITION BY n % 3 ORDER BY n DESC) FROM numbers ORDER BY n LIMIT 5",
    "SELECT n, m FROM numbers LATERAL VIEW explode(split('a b c', ' ')) t AS m ORDER BY m DESC, n",
]


@pytest.mark.parametrize("query", QUERIES)
def test_answers(con, numbers, query):
    con.sql("SET mapreduce.job.reduces=2")
    on_cluster = con.sql(query).fetchall()
    con.sql("SET warre.cluster=none")
    assert on_cluster == con.sql(query).fetchall()


def test_a_multi_insert_fills_each_table(con, numbers):
    con.sql("CREATE TABLE low (n INT)")
    con.sql("CREATE TABLE high (n INT)")
    con.sql(
        "FROM numbers INSERT INTO low SELECT n WHERE n < 9 INSERT INTO high SELECT n WHERE n >= 9"
    )
    counts = "SELECT (SELECT max(n) FROM low), (SELECT min(n) FROM high)"
    assert con.sql(counts).fetchall() == [(8, 9)]


def test_rejects_and_counters(con, numbers, tmp_path):
    (tmp_path / "numbers" / "bad.txt").write_text("seven\n")
    script = "echo reporter:counter:rows,batches,1 >&2; cat"
    with pytest.warns(warre.Warning, match=r"1 line or cell .*bad\.txt, line 1"):
        con.sql(f"SELECT TRANSFORM(n) USING '{script}' AS n FROM numbers").fetchall()
    assert con.sql("SHOW COUNTERS").fetchall() == [("rows.batches", 5)]


def test_a_traceback_shows_the_users_line(con, numbers):
    def inverse(n: int) -> float:
        return 1 / n

    con.create_function("inverse", inverse)
    with pytest.raises(warre.OperationalError, match=r"(?s)^UserCodeError.*return 1 / n"):
        con.sql("SELECT sum(inverse(n)) FROM numbers")


def test_a_running_task_shows_its_progress_and_is_stopped(session, cluster, tmp_path):
    script = f"echo $$ >{tmp_path}/pid; echo reporter:counter:a,b,7 >&2; exec sleep 3600"
    session.settings.set("warre.cluster", cluster.address)

    def cancel_once_counted():
        while not any(stage.user_counters == {"a.b": 7} for stage in session.progress()):
            time.sleep(0.01)
        session.cancel()

    threading.Thread(target=cancel_once_counted, daemon=True).start()
    with pytest.raises(Cancelled):
        session.execute(f"SELECT TRANSFORM(1) USING '{script}' AS n")
    while psutil.pid_exists(int((tmp_path / "pid").read_text())):
        time.sleep(0.01)


@pytest.mark.parametrize("query", QUERIES[:2] + QUERIES[3:])
def test_answers_with_two_passes_pages_and_merged_blocks(con, numbers, monkeypatch, query):
    monkeypatch.setattr("warre.exec.resources._FAN_OUT_ON_CLUSTER", 2)
    monkeypatch.setattr("warre.exec.resources.Resources.operator_memory", 600)
    monkeypatch.setattr("warre.exec.planner.exchanges._MOST_SMALL_BLOCKS", 3)
    monkeypatch.setattr("warre.exec.cluster.shuffle_index._MOST_RUNS_SENT", 1)
    on_cluster = con.sql(query).fetchall()
    monkeypatch.undo()
    con.sql("SET warre.cluster=none")
    assert on_cluster == con.sql(query).fetchall()


def test_a_large_result_streams_and_does_not_pile_up(con, numbers, scratch, monkeypatch):
    monkeypatch.setattr("warre.exec.job._MOST_HELD_BACK", 0)
    monkeypatch.setattr("warre.exec.cluster.backend._SIZE_WORTH_DELETING", 0)
    monkeypatch.setattr("warre.exec.cluster.backend._ROUNDS_AHEAD", 1)
    con.sql("SET mapreduce.job.reduces=8")
    rows, most_files = [], 0
    for frame in con.sql("SELECT n FROM numbers DISTRIBUTE BY n").frames():
        rows.extend(frame["n"])
        most_files = max(most_files, len(list(scratch.glob("*/shuffle-*"))))
    assert sorted(rows) == numbers
    assert most_files <= 4 + 2  # those of the maps, and of one round of reducers
