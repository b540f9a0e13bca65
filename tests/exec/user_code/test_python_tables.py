import itertools
import os
import subprocess
import time
from collections.abc import Iterator

import pytest

import warre


def functions():
    def upto(n: int) -> Iterator[int]:
        yield from range(n)

    def endless() -> Iterator[int]:
        yield from itertools.count()

    def twice(n: int) -> int:
        return 2 * n

    return upto, endless, twice


@pytest.fixture
def con(con):
    for function in functions():
        con.create_function(function.__name__, function)
    return con


@pytest.mark.parametrize("workers", [1, 2])
def test_rows_stay_with_their_source_across_batches(con, workers):
    con.sql(f"SET warre.workers={workers}")
    rows = con.sql(
        "SELECT a, twice(b) FROM (SELECT upto(300) AS a) s LATERAL VIEW OUTER upto(a) v AS b"
    )
    assert rows.fetchall() == [(0, None), *((a, 2 * b) for a in range(300) for b in range(a))]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("SELECT endless() LIMIT 3", [0, 1, 2]),
        ("SELECT twice(n) FROM (SELECT endless() AS n) s WHERE n % 999 = 1 LIMIT 2", [2, 2000]),
        ("SELECT b FROM (SELECT endless() AS a) s LATERAL VIEW upto(a) v AS b LIMIT 3", [0, 0, 1]),
    ],
)
def test_a_limit_ends_an_endless_generator(con, query, expected):
    assert con.sql(query).to_polars().to_series().to_list() == expected


@pytest.mark.parametrize("view", ["", "LATERAL VIEW upto(1) v"])
def test_a_generator_that_is_left_runs_its_finally_block(con, pid_file, view):
    path = pid_file.path

    def tidy() -> Iterator[int]:
        try:
            yield from itertools.count()
        finally:
            path.write_text(str(os.getpid()))

    con.create_function("tidy", tidy)
    assert con.sql(f"SELECT n FROM (SELECT tidy() AS n) s {view} LIMIT 1").fetchall() == [(0,)]
    pid_file.wait_for_start()


def test_a_class_is_set_up_once_in_a_worker(con):
    class Counting:
        def __init__(self):
            self.calls = 0

        def __call__(self, n: int) -> Iterator[int]:
            self.calls += 1
            yield self.calls

    con.sql("SET warre.workers=1")
    con.create_function("counting", Counting)
    rows = con.sql("SELECT counting(n) FROM (SELECT upto(3) AS n) s")
    assert rows.fetchall() == [(1,), (2,), (3,)]


def failures():
    class BadSetUp:
        def __init__(self):
            raise OSError("no model")

        def __call__(self, n: int) -> Iterator[int]:
            yield n

    def raises(n: int) -> Iterator[int]:
        yield n
        yield 1 // (n - 7)

    def wrong_type(n: int) -> Iterator[int]:
        yield "seven" if n == 7 else n

    def wrong_width(n: int) -> Iterator[tuple[int, int]]:
        yield (n,) if n == 7 else (n, n)

    def wrong_member(n: int) -> Iterator[tuple[int, int]]:
        yield n, ("seven" if n == 7 else n)

    def returns_text(n: int) -> Iterator[str]:
        return "text"

    def crashes(n: int) -> Iterator[int]:
        yield n
        os.kill(os.getpid(), 9)

    return [
        (raises, r"f\(n=7\) raised ZeroDivisionError(?s:.*), in raises"),
        (wrong_type, r"f\(n=7\) yielded 'seven', which is of type str.*bigint"),
        (wrong_width, r"f\(n=7\) yielded \(7,\).*struct<col1:bigint,col2:bigint>"),
        (wrong_member, r"f\(n=7\) yielded 'seven', which is of type str.*bigint"),
        (BadSetUp, "function f(?s:.*)OSError: no model"),
        (returns_text, "must yield its rows"),
        (crashes, "running function f was killed by signal 9"),
    ]


def test_a_failure_names_its_cause_and_commits_nothing(con):
    con.sql("CREATE TABLE t AS SELECT upto(10) AS n")
    for function, message in failures():
        con.create_function("f", function)
        with pytest.raises(warre.Error, match=message):
            con.sql("INSERT OVERWRITE TABLE t SELECT n FROM t LATERAL VIEW f(n) v")
    assert con.sql("SELECT count(*) FROM t").fetchall() == [(10,)]


@pytest.mark.parametrize("pause", [0, 600])
def test_cancelling_ends_a_generator_and_its_children(con, pid_file, pause):
    path = pid_file.path

    def spawns() -> Iterator[int]:
        path.write_text(str(subprocess.Popen(["sleep", "600"]).pid))
        time.sleep(pause)
        yield from itertools.count()

    con.create_function("spawns", spawns)
    pid_file.cancel_once_started(con)
    with pytest.raises(warre.Error) as caught:
        con.sql("SELECT max(n) FROM (SELECT spawns() AS n) s").fetchall()
    assert caught.value.kind == "Cancelled"
    pid_file.wait_for_end()


def test_the_decorator_leaves_a_generator_callable_and_asks_for_its_type():
    assert list(warre.udtf(functions()[0])(2)) == [0, 1]
    with pytest.raises(Exception, match="needs an annotation for what it yields"):
        warre.udtf(lambda: [1])
