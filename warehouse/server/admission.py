"""The queue in which queries wait for a share of the server's memory."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from warre.core.context import Cancellation
from warre.server.limits import Limits

_SECONDS_BETWEEN_CHECKS = 0.1


class Admission:
    """Limits how many queries run at once. The others wait, first come, first served."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._line: list[Cancellation] = []  # those that run, and then those that wait
        self._shares: dict[Cancellation, int] = {}
        self._moved = threading.Condition()

    @property
    def is_full(self) -> bool:
        return len(self._line) >= self._limits.running_queries

    @contextmanager
    def turn(self, cancellation: Cancellation) -> Iterator[int]:
        """Waits for a place, and gives the bytes of memory that go with it."""
        try:
            with self._moved:
                self._line.append(cancellation)
                while self._line.index(cancellation) >= self._limits.running_queries:
                    cancellation.check()
                    self._moved.wait(_SECONDS_BETWEEN_CHECKS)
                share = self._shares[cancellation] = self._next_share()
            yield share
        finally:
            with self._moved:
                self._line.remove(cancellation)
                self._shares.pop(cancellation, None)
                self._moved.notify_all()

    def _next_share(self) -> int:
        """The memory for the query that starts now.

        It gets an even share among the queries in line. Memory cannot be taken back from a running
        query, so enough is held in reserve to give the minimum to each slot that is still free.
        """
        limits = self._limits
        even = limits.query_memory // min(len(self._line), limits.running_queries)
        free = limits.query_memory - sum(self._shares.values())
        empty_places = limits.running_queries - len(self._shares) - 1
        return max(limits.least_share, min(even, free - empty_places * limits.least_share))
