"""How a task of the last stage hands over rows before it has ended."""

from __future__ import annotations

import threading
from concurrent.futures import Future

import polars as pl

from warre.core.context import Cancellation

_SECONDS_BETWEEN_CHECKS = 0.05

# Python joins a pool's threads before it runs `atexit`, so a task whose reader never comes back
# has to learn of the exit through the hook that the pool itself uses.
_exit = Cancellation()
threading._register_atexit(_exit.cancel)  # type: ignore[attr-defined]


class Outlet:
    """Hands a running task's frames straight to the consumer.

    The task waits until each frame is taken, so its rows never pile up in memory or on disk.
    """

    def __init__(self) -> None:
        self.offered: Future[pl.DataFrame] = Future()
        self.is_used = False
        self._taken = threading.Semaphore(0)

    def give(self, cancellation: Cancellation, frame: pl.DataFrame) -> None:
        self.is_used = True
        self.offered.set_result(frame)
        while not self._taken.acquire(timeout=_SECONDS_BETWEEN_CHECKS):
            cancellation.check()
            _exit.check()

    def take(self) -> pl.DataFrame:
        frame, self.offered = self.offered.result(), Future()
        self._taken.release()
        return frame
