import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from warre.core.context import Cancellation
from warre.core.errors import Cancelled, DataError
from warre.exec.scheduler import run_in_order


@pytest.fixture
def in_order():
    with ThreadPoolExecutor(2) as threads:
        yield lambda tasks, run: run_in_order(
            tasks, partial(threads.submit, run), lambda: 4, Cancellation()
        )


def until_stopped(cancellation):
    while True:
        cancellation.check()
        threading.Event().wait(0.001)


def test_tasks_run_side_by_side_and_come_back_in_order(in_order):
    second_has_run = threading.Event()

    def run(task, cancellation):
        if task == 0:
            assert second_has_run.wait(30)
        second_has_run.set()
        return task

    assert list(in_order(range(9), run)) == list(range(9))


def test_a_failure_stops_the_tasks_before_it(in_order):
    def run(task, cancellation):
        if task == 1:
            raise DataError("the second task")
        until_stopped(cancellation)

    with pytest.raises(DataError, match="the second task"):
        list(in_order(range(2), run))


def test_tasks_do_not_run_far_ahead_of_a_reader_who_leaves(in_order):
    started = []
    outputs = in_order(range(1000), lambda task, _: started.append(task))
    next(outputs)
    outputs.close()
    assert len(started) <= 4


def test_cancelling_stops_an_endless_join_and_keeps_the_session(session):
    session.execute("CREATE TABLE t (n INT)")
    session.execute("INSERT INTO t VALUES " + ", ".join(f"({n})" for n in range(1000)))
    threading.Timer(0.5, session.cancel).start()
    with pytest.raises(Cancelled):
        session.execute("SELECT max(a.n ^ b.n ^ c.n ^ d.n) FROM t a, t b, t c, t d")
    assert next(session.execute("SELECT count(*) FROM t").frames()).item() == 1000
