"""Tells when a task is so much slower than its stage's others that it gets a second attempt."""

from __future__ import annotations

from bisect import insort

_TIMES_THE_USUAL = 3
_LEAST_SECONDS = 3
_TIMES_KEPT = 20_000  # more would hardly move the median


class TaskTimes:
    """The times of a stage's finished tasks."""

    def __init__(self) -> None:
        self._seconds: list[float] = []

    def note(self, seconds: float) -> None:
        if len(self._seconds) < _TIMES_KEPT:
            insort(self._seconds, seconds)

    def is_straggling(self, seconds: float) -> bool:
        if not self._seconds:
            return False
        usual = self._seconds[len(self._seconds) // 2]
        return seconds > max(_LEAST_SECONDS, _TIMES_THE_USUAL * usual)
