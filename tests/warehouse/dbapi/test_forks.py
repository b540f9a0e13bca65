"""Programs and functions that fork. Each program is a process of its own."""

import os
import subprocess
import sys
import textwrap

import pytest

PRELUDE = """
import os, sys, threading, time, warre

def refusal(work):
    try:
        work()
    except warre.InterfaceError as error:
        return "spawn" in str(error)
"""


@pytest.fixture
def run(tmp_path):
    def run(program):
        command = [sys.executable, "-u", "-c", PRELUDE + textwrap.dedent(program)]
        ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)
        assert (ran.returncode, ran.stderr) == (0, "")
        return ran.stdout.split()

    return run


@pytest.mark.parametrize(("leave", "status"), [(lambda: 0, 0), (lambda: sys.exit(3), 3)])
def test_only_the_worker_answers_when_a_function_forks(con, leave, status):
    def forking(n: int) -> int:
        if (child := os.fork()) == 0:
            return leave()
        return 10 * n + os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])

    con.create_function("forking", forking)
    for n in (1, 3, 5):
        rows = con.sql(f"SELECT forking(n) FROM (SELECT explode(array({n}, {n + 1})) AS n) t")
        assert rows.fetchall() == [(10 * n + status,), (10 * n + 10 + status,)]


def test_a_function_may_use_a_pool_of_processes(con):
    def pooled(n: int) -> int:
        import multiprocessing

        with multiprocessing.get_context("fork").Pool(1) as pool:
            return sum(pool.map(abs, [-n, n]))

    con.create_function("pooled", pooled)
    assert [con.sql(f"SELECT pooled({n})").fetchall() for n in (1, 2)] == [[(2,)], [(4,)]]


def test_a_child_works_if_its_parent_has_run_no_query(run):
    assert run("""
        con = warre.connect("warehouse")
        con.sql("CREATE TABLE t (n INT)")
        if os.fork() == 0:
            print(refusal(lambda: con.sql("SELECT 1")))
            warre.connect("warehouse").sql("INSERT INTO t VALUES (7)")
            sys.exit()
        os.wait()
        print(*con.sql("SELECT n FROM t").fetchall()[0])
    """) == ["True", "7"]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lists a process's threads")
def test_a_child_is_refused_if_its_parent_has_used_polars(run):
    assert run("""
        import polars as pl
        pl.LazyFrame({"n": [2, 1]}).sort("n").collect()
        if os.fork() == 0:
            print(refusal(lambda: warre.connect("warehouse")))
            sys.exit()
        os.wait()
    """) == ["True"]


def test_a_child_is_refused_and_its_exit_leaves_the_parent_whole(run):
    assert run("""
        def pid() -> int:
            return os.getpid()

        with warre.connect("warehouse", {"warre.workers": 1, "warre.memory": "16KB"}) as con:
            con.create_function("pid", pid)
            worker = con.sql("SELECT pid()").fetchall()
            con.sql("CREATE TEMPORARY TABLE t AS SELECT posexplode(split(space(9999), ' '))")
            con.sql("SET mapreduce.job.reduces=8")
            unread = con.sql("SELECT pos FROM t ORDER BY pos")
            for leave in (sys.exit, os._exit):
                if os.fork() == 0:
                    print(refusal(lambda: warre.connect("warehouse")), refusal(unread.fetchall))
                    leave(0)
                print(os.wait()[1])
            print(unread.fetchall() == [(n,) for n in range(10_000)])
            print(con.sql("SELECT count(*) FROM t").fetchall() == [(10_000,)])
            print(con.sql("SELECT pid()").fetchall() == worker)
    """) == [*["True", "True", "0"] * 2, "True", "True", "True"]


def test_a_living_child_holds_none_of_its_parents_locks(run):
    assert run("""
        import fcntl
        from warre.storage.commit.file_coordinator import file_lock

        from_parent, to_child = os.pipe()
        if (parent := os.fork()) == 0:
            with file_lock("lock", fcntl.LOCK_EX):
                started, say_started = os.pipe()
                if os.fork() == 0:
                    os.write(say_started, b".")
                    os.close(to_child)
                    os.read(from_parent, 1)
                else:
                    os.read(started, 1)
                os._exit(0)
        os.waitpid(parent, 0)
        with file_lock("lock", fcntl.LOCK_EX | fcntl.LOCK_NB):
            print("free")
    """) == ["free"]


def test_a_child_that_exits_during_a_write_does_not_spoil_it(run):
    assert run("""
        con = warre.connect("warehouse")
        script = f"sh -c 'touch {os.getcwd()}/started; until [ -e {os.getcwd()}/go ]; "
        script += "do sleep 0.05; done; cat'"
        statement = f'CREATE TABLE t AS SELECT TRANSFORM(7) USING "{script}" AS n'
        writer = threading.Thread(target=con.sql, args=[statement])
        writer.start()
        while not os.path.exists("started"):
            time.sleep(0.05)
        files = sorted(os.walk("warehouse"))
        if os.fork() == 0:
            sys.exit()
        os.wait()
        print(sorted(os.walk("warehouse")) == files)
        open("go", "w").close()
        writer.join()
        print(*con.sql("SELECT n FROM t").fetchall()[0])
    """) == ["True", "7"]
