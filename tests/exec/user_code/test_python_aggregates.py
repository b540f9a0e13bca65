import os
import subprocess
import threading
import time

import pytest

import warre
from warre.exec.operators import aggregation
from warre.exec.operators.window import partitions as window_loads
from warre.exec.python import aggregates as python_aggregates


@pytest.fixture
def total():
    class Total:
        total = 0

        def update(self, n: int):
            self.total += n

        def merge(self, other):
            self.total += other.total

        def result(self) -> int:
            return self.total

    return Total


def make_numbers(con, count):
    con.sql(
        "CREATE TABLE t AS SELECT id, id % 3 AS k, nullif(id * 7919 % 101, 5) AS n "
        f"FROM (SELECT posexplode(split(space({count - 1}), ' ')) AS (id, blank)) s"
    )


@pytest.mark.parametrize("keys", ["k", "id", "CUBE (k, n)"])
def test_states_of_many_batches_are_merged(con, total, monkeypatch, keys):
    monkeypatch.setattr(aggregation, "_LARGEST_CHUNK", 8000)
    make_numbers(con, 3000)
    con.create_function("total", total)
    rows = con.sql(f"SELECT total(n), nvl(sum(n), 0) FROM t GROUP BY {keys}").to_polars()
    ours, built_in = rows.get_columns()
    assert ours.to_list() == built_in.to_list() != []


@pytest.mark.parametrize("distinct", ["", "DISTINCT"])
@pytest.mark.parametrize(("count", "operator_memory"), [(1500, 1 << 20), (60, 2000)])
def test_every_frame_agrees_with_sum(con, total, monkeypatch, distinct, count, operator_memory):
    monkeypatch.setattr(python_aggregates, "_ROWS_IN_BLOCK", 150)
    monkeypatch.setattr(window_loads, "_operator_memory", lambda _: operator_memory)
    make_numbers(con, count)
    con.create_function("total", total)
    bounds = [
        "UNBOUNDED PRECEDING AND CURRENT ROW",
        "UNBOUNDED PRECEDING AND 3 PRECEDING",
        "CURRENT ROW AND UNBOUNDED FOLLOWING",
        "UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING",
        "2 PRECEDING AND 1 FOLLOWING",
        "400 PRECEDING AND 9 PRECEDING",
        "30 FOLLOWING AND 200 FOLLOWING",
    ]
    windows = [
        f"{layout} BETWEEN {bound}"
        for layout in ("PARTITION BY k ORDER BY id ROWS", "ORDER BY n DESC RANGE")
        for bound in bounds
    ]
    checks = [
        f"total({distinct} n) OVER ({window}) = nvl(sum({distinct} n) OVER ({window}), 0)"
        for window in windows
    ]
    rows = con.sql(f"SELECT {', '.join(checks)} FROM t").fetchall()
    assert set(rows) == {(True,) * len(windows)}


def test_a_frame_gives_its_rows_in_order(con, monkeypatch):
    class Listed:
        def __init__(self):
            self.ids = []

        def update(self, n: int):
            self.ids.append(n)

        def merge(self, other):
            self.ids += other.ids

        def result(self) -> list[int]:
            return self.ids

    monkeypatch.setattr(python_aggregates, "_ROWS_IN_BLOCK", 100)
    make_numbers(con, 400)
    con.create_function("listed", Listed)
    rows = con.sql(
        "SELECT id, listed(id) OVER (w ROWS 300 PRECEDING), "
        "listed(id) OVER (w ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING) "
        "FROM t WINDOW w AS (ORDER BY id DESC) ORDER BY id"
    )
    ids = list(range(400))
    assert rows.fetchall() == [(at, ids[at : at + 301][::-1], ids[::-1]) for at in ids]


def test_each_row_is_given_to_update_once(con, total, tmp_path):
    calls = tmp_path / "calls"

    class Logged(total):
        def update(self, n: int):
            with calls.open("a") as log:
                log.write(f"{n}\n")

    make_numbers(con, 100)
    con.create_function("logged", Logged)
    con.sql("SELECT logged(id) FROM t GROUP BY CUBE (k, n)").fetchall()
    assert sorted(map(int, calls.read_text().split())) == list(range(100))


def failures():
    def update(self, n: int):
        return 1 / (n - 7)

    def crash(self, n: int):
        os.kill(os.getpid(), 9)

    def lock(self, n: int):
        self.lock = threading.Lock()

    def result(self) -> int:
        return "many"

    return [
        ({"update": update}, r"f.update\(n=7\) raised ZeroDivisionError(?s:.*), in update"),
        ({"__init__": lambda self: 1 / 0}, r"f.__init__\(\) raised ZeroDivisionError"),
        ({"merge": lambda self, other: 1 / 0}, r"f.merge\(other\) raised ZeroDivisionError"),
        ({"merge": lambda self, other: other}, "returned another instance"),
        ({"result": result}, r"f.result\(\) returned 'many', which is of type str.*bigint"),
        ({"update": lock}, "cannot be sent between processes"),
        ({"update": crash}, "running function f was killed by signal 9"),
    ]


def test_a_failure_names_its_cause_and_commits_nothing(con, total):
    make_numbers(con, 10)
    for methods, message in failures():
        con.create_function("f", type("Broken", (total,), methods))
        with pytest.raises(warre.Error, match=message):
            con.sql("INSERT OVERWRITE TABLE t SELECT f(id), k, 0 FROM t GROUP BY ROLLUP (k)")
    assert con.sql("SELECT count(*) FROM t").fetchall() == [(10,)]


@pytest.mark.parametrize(
    ("methods", "message"),
    [
        ({"items": []}, "would share the class attribute items"),
        ({"merge": None}, r"needs a method merge\(self, other\)"),
        ({"__init__": lambda self, size: None}, "missing a required argument: 'size'"),
        ({"result": lambda self: 0}, "no type annotation for its result"),
        ({"update": lambda self, n: 0}, "no type annotation for n"),
    ],
)
def test_the_decorator_says_what_a_class_lacks(total, methods, message):
    with pytest.raises(Exception, match=message):
        warre.udaf(type("Broken", (total,), methods))


@pytest.mark.parametrize("call", ["f(id)", "f(id) OVER (ORDER BY id)"])
def test_cancelling_ends_an_endless_aggregate_and_its_children(con, total, pid_file, call):
    path = pid_file.path

    class Endless(total):
        def update(self, n: int):
            path.write_text(str(subprocess.Popen(["sleep", "600"]).pid))
            time.sleep(600)

    make_numbers(con, 1)
    con.create_function("f", Endless)
    pid_file.cancel_once_started(con)
    with pytest.raises(warre.Error) as caught:
        con.sql(f"SELECT {call} FROM t").fetchall()
    assert caught.value.kind == "Cancelled"
    pid_file.wait_for_end()
