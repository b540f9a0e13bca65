"""Lost files, stragglers, and clusters that cannot serve."""

import os
import shutil
import socket
import time

import pytest

import warre


def sorted_numbers(con, query):
    return sorted(n for (n,) in con.sql(query).fetchall())


def losing_files_once(scratch, fuse):
    fuse.touch()

    def function(n: int) -> int:
        files = list(scratch.glob("*/shuffle-*"))
        try:
            fuse.unlink()
        except FileNotFoundError:
            return n
        for file in files:
            file.unlink()
        return n

    return function


@pytest.mark.parametrize("key", ["n", "rand()"])
def test_a_lost_shuffle_file_is_made_again(con, numbers, scratch, tmp_path, key):
    con.create_function("f", losing_files_once(scratch, tmp_path / "fuse"))
    con.sql("SET mapreduce.job.reduces=4")
    query = f"SELECT f(n) FROM (SELECT n FROM numbers DISTRIBUTE BY {key}) t"
    assert sorted_numbers(con, query) == numbers
    (tmp_path / "fuse").touch()
    assert "shuffle files made again: 4" in str(con.sql(f"EXPLAIN ANALYZE {query}").fetchall())


def test_rand_differs_by_row_call_task_and_statement(con, numbers):
    query = "SELECT rand(), rand() FROM numbers"
    drawn = {value for _ in range(2) for row in con.sql(query).fetchall() for value in row}
    assert len(drawn) == 4 * len(numbers)


@pytest.mark.parametrize("writes", [False, True])
def test_no_row_is_lost_or_doubled_if_reruns_differ(con, numbers, scratch, tmp_path, writes):
    con.create_function("f", losing_files_once(scratch, tmp_path / "fuse"))
    con.sql("SET mapreduce.job.reduces=4")
    query = "SELECT f(n) AS n FROM (SELECT n FROM numbers DISTRIBUTE BY uuid()) t"
    if writes:
        con.sql(f"CREATE TABLE copied AS {query}")
    assert sorted_numbers(con, "SELECT n FROM copied" if writes else query) == numbers
    assert not (tmp_path / "fuse").exists()


def test_a_lost_part_of_a_result_is_made_again(con, numbers, scratch):
    con.sql("SET mapreduce.job.reduces=4")
    rows = con.execute("SELECT n FROM numbers DISTRIBUTE BY n")
    for file in scratch.glob("*/shuffle-*"):
        file.write_bytes(b"")
    assert sorted(n for (n,) in rows.fetchall()) == numbers


def test_a_straggler_gets_a_second_attempt_and_one_is_committed(con, numbers, tmp_path):
    def hangs_once(n: int) -> int:
        if n == 50 and not (tmp_path / "hung").exists():
            (tmp_path / "hung").touch()
            time.sleep(3600)
        return n

    con.create_function("f", hangs_once)
    con.sql("CREATE TABLE copied AS SELECT f(n) AS n FROM numbers")
    assert sorted_numbers(con, "SELECT n FROM copied") == numbers
    assert len(os.listdir(tmp_path / "warehouse" / "copied")) == 4


def test_a_scheduler_that_cannot_be_reached(tmp_path, monkeypatch):
    monkeypatch.setattr("warre.exec.cluster.connection._SECONDS_TO_CONNECT", 0.2)
    with socket.socket() as deaf, warre.connect(tmp_path / "warehouse") as con:
        deaf.bind(("127.0.0.1", 0))
        con.sql(f"SET warre.cluster=tcp://127.0.0.1:{deaf.getsockname()[1]}")
        with pytest.raises(warre.OperationalError, match=r"^ClusterError: cannot reach a Dask"):
            con.sql("SELECT 1")
        con.sql("SET warre.cluster=none")
        assert con.sql("SELECT 1").fetchall() == [(1,)]


def test_a_worker_with_another_version(con, monkeypatch):
    monkeypatch.setattr(warre, "__version__", "99.0")
    with pytest.raises(warre.OperationalError, match=r"warre is \S+ on worker tcp.* and 99.0 here"):
        con.sql("SELECT 1")


@pytest.fixture
def only_ours(tmp_path, monkeypatch):
    """A folder whose path leads elsewhere in each process that has another working folder."""
    if not os.path.exists("/proc/self/cwd"):
        pytest.skip("needs /proc")
    monkeypatch.chdir(tmp_path)
    return "/proc/self/cwd"


def test_a_scratch_folder_that_workers_cannot_see(con, only_ours):
    con.sql(f"SET warre.scratch={only_ours}/scratch")
    with pytest.raises(warre.OperationalError, match=r"cannot see /proc.*; set warre.scratch"):
        con.sql("SELECT 1")


def test_a_table_that_workers_cannot_see(con, numbers, only_ours):
    con.sql(f"CREATE EXTERNAL TABLE unseen (n INT) LOCATION '{only_ours}/numbers'")
    with pytest.raises(warre.OperationalError, match=r"worker tcp\S+ cannot see /proc.*\.txt"):
        con.sql("SELECT sum(n) FROM unseen")


def test_added_files_reach_workers_that_cannot_see_them(con, numbers, only_ours, tmp_path):
    (tmp_path / "factor.txt").write_text("3")
    (tmp_path / "factor.sh").write_text("#!/bin/sh\ncat >/dev/null; cat factor.txt; echo\n")
    (tmp_path / "scaling.py").write_text(
        "def scaled(n: int) -> int:\n    return n * int(open('factor.txt').read())\n"
    )
    con.sql(f"ADD FILES {only_ours}/factor.txt {only_ours}/factor.sh {only_ours}/scaling.py")
    con.sql("CREATE TEMPORARY FUNCTION scaled AS 'scaling.scaled'")
    assert con.sql("SELECT sum(scaled(n)) FROM numbers").fetchall() == [(3 * sum(numbers),)]
    script = "SELECT TRANSFORM(n) USING 'factor.sh' AS (factor INT) FROM numbers"
    assert con.sql(script).fetchall() == [(3,)] * 4


def test_what_a_killed_client_left_is_swept_after_a_week(con, scratch):
    old, new = (scratch / f"warre-job-{at}-{'0' * 32}" for at in (1, int(time.time())))
    for folder in (old, new, scratch / "warre-job-notes"):
        folder.mkdir(parents=True)
    con.sql("SELECT 1").fetchall()
    assert sorted(scratch.iterdir()) == [new, scratch / "warre-job-notes"]
    shutil.rmtree(scratch)


def test_shuffle_files_count_against_the_scratch_limit(con, numbers):
    con.sql("SET warre.scratch.size=4KB")
    assert con.sql("SELECT count(*) FROM numbers WHERE n = 1").fetchall() == [(1,)]
    with pytest.raises(warre.OperationalError, match=r"4,096 bytes of scratch.*warre.scratch.size"):
        con.sql("SELECT n, uuid() FROM numbers DISTRIBUTE BY n").fetchall()
