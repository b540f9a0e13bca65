"""Where a job's tasks run. The planner and the tasks are the same on every back end."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import Any, Protocol

from warre.core.context import Cancellation, TaskContext
from warre.exec.outlet import Outlet
from warre.exec.python.pool import PythonWorkers
from warre.exec.retries import with_retries
from warre.exec.scheduler import StartTask
from warre.exec.shuffle.shares import Share
from warre.exec.shuffle.writer import Partitions, gathered
from warre.exec.stages import Stage, Task, only_gives_literals
from warre.exec.task.runner import TaskOutput, run_task

NewContext = Callable[[Task, Cancellation, Outlet | None], TaskContext]
"""Each attempt obeys a context of its own, and reports to it."""

_ROUNDS_AHEAD = 2


@dataclass(frozen=True)
class StageRunner:
    """`gather` turns what all the tasks wrote, in their order, into the stage's partitions."""

    start: StartTask
    gather: Callable[[Iterable[Any]], Sequence[Share]]


class Backend(Protocol):
    def opened(self, cancellation: Cancellation) -> AbstractContextManager[None]:
        """Holds the threads and the blocks of one run of a plan."""

    def tasks_ahead(self) -> int:
        """How many of a stage's tasks may be started before the first one's output is taken."""

    def runner(
        self, stage: Stage, new_context: NewContext, outlets: Sequence[Outlet]
    ) -> StageRunner: ...


class InProcess:
    """Runs tasks on threads. Polars releases the GIL, so they use every core."""

    def __init__(self, workers: int, python_workers: PythonWorkers) -> None:
        self._workers = workers
        self._python_workers = python_workers

    @contextmanager
    def opened(self, cancellation: Cancellation) -> Iterator[None]:
        with ThreadPoolExecutor(self._workers, thread_name_prefix="warre-task") as self._threads:
            yield

    def tasks_ahead(self) -> int:
        return _ROUNDS_AHEAD * self._workers

    def runner(
        self, stage: Stage, new_context: NewContext, outlets: Sequence[Outlet]
    ) -> StageRunner:
        runs_here = only_gives_literals(stage.fragment)

        def start(task: Task, cancellation: Cancellation) -> Future[TaskOutput[Partitions]]:
            outlet = outlets[task.number] if outlets and not runs_here else None

            def attempt() -> TaskOutput[Partitions]:
                return run_task(task, new_context(task, cancellation, outlet), self._python_workers)

            if not runs_here:
                return self._threads.submit(with_retries, attempt, cancellation, outlet)
            done: Future[TaskOutput[Partitions]] = Future()
            done.set_result(attempt())
            return done

        return StageRunner(start, gathered)
