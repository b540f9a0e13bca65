import threading

import pytest

from warre.core.context import Cancellation
from warre.core.errors import DataError
from warre.exec.planner.concurrency import Once, PlanningThreads


def test_parts_wait_side_by_side_and_share_a_value():
    threads, both_wait, computed = PlanningThreads(1, Cancellation()), threading.Barrier(2), []
    once = Once(threads)

    def part():
        with threads.waiting():
            both_wait.wait(30)
        return once.get(lambda: computed.append(1) or "rows")

    assert threads.concurrently([part, part]) == ["rows", "rows"]
    assert computed == [1]


def test_the_first_failure_stops_the_others_and_is_the_one_raised():
    cancellation = Cancellation()
    threads = PlanningThreads(1, cancellation)

    def endless():
        with threads.waiting():
            cancellation.sleep(30)

    def failing():
        raise DataError("the second part")

    with pytest.raises(DataError, match="the second part"):
        threads.concurrently([endless, failing])
    assert cancellation.is_cancelled
