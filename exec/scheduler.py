"""Runs a stage's tasks on threads. Polars releases the GIL, so they use every core."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import Any

import polars as pl

from warre.core.context import Cancellation
from warre.exec.outlet import Outlet
from warre.exec.stages import Task
from warre.exec.task.runner import TaskOutput

RunTask = Callable[[Task, Cancellation], TaskOutput]

_SECONDS_BETWEEN_CHECKS = 0.05


class Scheduler(ThreadPoolExecutor):
    """A job's threads, which all its stages share."""

    def __init__(self, workers: int, cancellation: Cancellation, rounds: int = 2) -> None:
        """At most `rounds * workers` tasks are started ahead of the consumer."""
        super().__init__(workers, thread_name_prefix="warre-task")
        self._most_started = rounds * workers
        self._cancellation = cancellation

    def run_in_order(
        self, tasks: Iterable[Task], run: RunTask, outlets: Sequence[Outlet] = ()
    ) -> Generator[TaskOutput | pl.DataFrame]:
        """Yield each task's output in turn, running only a few tasks ahead of the consumer.

        If tasks have `outlets`, what each gives to its own comes before its output.

        A failure, a cancellation or closing the generator stops the tasks still running, and
        waits for them, so that none writes a file after its statement has ended.
        """
        waiting = deque(tasks)
        started: deque[Future[TaskOutput]] = deque()
        stop, unread = Cancellation(), iter(outlets)
        try:
            while waiting or started:
                while waiting and len(started) < self._most_started:
                    started.append(self.submit(run, waiting.popleft(), stop))
                outlet = next(unread, None)
                while self._wait_for_first(started, outlet) and outlet:
                    yield outlet.take()
                yield started.popleft().result()
        finally:
            stop.cancel()
            wait([future for future in started if not future.cancel()])

    def run_here(self, tasks: Iterable[Task], run: RunTask) -> Generator[TaskOutput | pl.DataFrame]:
        """Run the tasks on the calling thread, which cannot be interrupted meanwhile."""
        return (run(task, self._cancellation) for task in tasks)

    def _wait_for_first(self, started: deque[Future[TaskOutput]], outlet: Outlet | None) -> bool:
        """True if the first task offers rows, and False once it has ended."""
        running: set[Future[Any]] = {*started, outlet.offered} if outlet else set(started)
        while started[0] in running:
            self._cancellation.check()
            done, running = wait(running, _SECONDS_BETWEEN_CHECKS, FIRST_COMPLETED)
            for future in done:
                future.result()  # a failure need not wait for its turn
            if outlet and outlet.offered in done:
                return True
        return False
