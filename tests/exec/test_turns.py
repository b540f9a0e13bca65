import threading

import pytest

from warre.core.context import Cancellation
from warre.core.errors import DataError
from warre.exec.planner.concurrency import Once, Turns


def test_parts_wait_side_by_side_and_share_a_value():
    turns, both_wait, computed = Turns(1, Cancellation()), threading.Barrier(2), []
    once = Once(turns)

    def part():
        with turns.waiting():
            both_wait.wait(30)
        return once.get(lambda: computed.append(1) or "rows")

    assert turns.side_by_side([part, part]) == ["rows", "rows"]
    assert computed == [1]


def test_the_first_failure_stops_the_others_and_is_the_one_raised():
    cancellation = Cancellation()
    turns = Turns(1, cancellation)

    def endless():
        with turns.waiting():
            cancellation.sleep(30)

    def failing():
        raise DataError("the second part")

    with pytest.raises(DataError, match="the second part"):
        turns.side_by_side([endless, failing])
    assert cancellation.is_cancelled
