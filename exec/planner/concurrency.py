"""Plans independent branches of a query on several threads, so that their stages overlap.

One lock guards all the planner's state. A thread holds it while it plans, and releases it only
while it waits for a stage to run.
"""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any, Generic, TypeVar

from warre.core.context import Cancellation

T = TypeVar("T")
U = TypeVar("U")


class PlanningThreads:
    """The thread that creates this holds the lock. A branch that fails cancels all the stages."""

    def __init__(self, spare_threads: int, cancellation: Cancellation) -> None:
        self._spare_threads = spare_threads
        self._cancellation = cancellation
        self._failures: list[BaseException] = []
        self._lock = threading.Lock()
        self._lock.acquire()

    @contextmanager
    def waiting(self) -> Iterator[None]:
        """Let another thread plan while this one is blocked."""
        self._lock.release()
        try:
            yield
        finally:
            self._lock.acquire()

    @property
    def has_spare_thread(self) -> bool:
        return self._spare_threads > 0

    def both(self, first: Callable[[], T], second: Callable[[], U]) -> tuple[T, U]:
        parts: list[Callable[[], Any]] = [first, second]
        one, other = self.concurrently(parts)
        return one, other

    def concurrently(self, parts: Sequence[Callable[[], T]]) -> list[T]:
        pending = deque(enumerate(parts))
        results: dict[int, T] = {}

        def work() -> None:
            while pending and not self._failures:
                at, part = pending.popleft()
                try:
                    results[at] = part()
                except BaseException as failure:
                    self._fail(failure)

        def work_in_background() -> None:
            with self._lock:
                work()
                self._spare_threads += 1

        count = min(len(parts) - 1, self._spare_threads)
        helpers = [
            threading.Thread(target=work_in_background, name="warre-planner") for _ in range(count)
        ]
        self._spare_threads -= len(helpers)
        for helper in helpers:
            helper.start()
        work()
        with self.waiting():
            for helper in helpers:
                try:
                    helper.join()
                except KeyboardInterrupt as interrupt:
                    self._fail(interrupt)
                    helper.join()
        if self._failures:
            raise self._failures[0]
        return [results[at] for at in range(len(parts))]

    def _fail(self, failure: BaseException) -> None:
        self._failures.append(failure)
        self._cancellation.cancel()


class Once(Generic[T]):
    """A value that several branches need. The first to ask computes it, and the others wait."""

    def __init__(self, threads: PlanningThreads) -> None:
        self._threads = threads
        self._value: Future[T] | None = None

    def get(self, compute: Callable[[], T]) -> T:
        if self._value is None:
            self._value = Future()
            try:
                self._value.set_result(compute())
            except BaseException as failure:
                self._value.set_exception(failure)
        if not self._value.done():
            with self._threads.waiting():
                self._value.exception()
        return self._value.result()
