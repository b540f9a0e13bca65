"""Starts a stage's tasks a little ahead of their consumer, and gives their outputs in order."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import Future, wait
from itertools import islice
from typing import Any

import polars as pl

from warre.core.context import Cancellation
from warre.exec.outlet import Outlet
from warre.exec.stages import Task
from warre.exec.task.runner import TaskOutput

StartTask = Callable[[Task, Cancellation], Future[TaskOutput[Any]]]

_SECONDS_BETWEEN_CHECKS = 0.05


def run_in_order(
    tasks: Iterable[Task],
    start: StartTask,
    most_started: Callable[[], int],
    cancellation: Cancellation,
    outlets: Sequence[Outlet] = (),
) -> Generator[TaskOutput[Any] | pl.DataFrame]:
    """Yield each task's output in turn. `most_started` may change meanwhile.

    If tasks have `outlets`, what each gives to its own comes before its output.

    A failure, a cancellation or closing the generator stops the tasks still running, and
    waits for them, so that none writes a file after its statement has ended.
    """
    waiting, unread = iter(tasks), iter(outlets)
    started: deque[Future[TaskOutput[Any]]] = deque()
    stop, watch = Cancellation(), _Watch()

    def start_more() -> bool:
        for task in islice(waiting, max(0, most_started() - len(started))):
            started.append(start(task, stop))
            watch.add(started[-1])
        return bool(started)

    try:
        while start_more():
            if outlet := next(unread, None):
                watch.add(outlet.offered)
            while True:
                cancellation.check()
                watch.check()  # a failure need not wait for its turn
                if outlet and outlet.offered.done():
                    yield outlet.take()
                    watch.add(outlet.offered)
                elif started[0].done():
                    break
                elif not watch.wait():
                    start_more()
            yield started.popleft().result()
    finally:
        stop.cancel()
        wait([future for future in started if not future.cancel()])


class _Watch:
    """Waits for any of many futures, at a cost that does not grow with their number."""

    def __init__(self) -> None:
        self._changed = threading.Event()
        self._failure: BaseException | None = None

    def add(self, future: Future[Any]) -> None:
        future.add_done_callback(self._note)

    def check(self) -> None:
        self._changed.clear()
        if self._failure:
            raise self._failure

    def wait(self) -> bool:
        """Whether one has ended since the last check, or does so in a moment."""
        return self._changed.wait(_SECONDS_BETWEEN_CHECKS)

    def _note(self, future: Future[Any]) -> None:
        if not future.cancelled():
            self._failure = self._failure or future.exception()
        self._changed.set()
