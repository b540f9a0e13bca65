"""Where a job's tasks run. The planner and the tasks are the same on every back end."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Protocol

from warre.core.context import TaskContext
from warre.exec.python.pool import PythonWorkers
from warre.exec.stages import Stage, Task
from warre.exec.task.runner import TaskOutput, run_task

RunAttempt = Callable[[Task, TaskContext], TaskOutput]


class Backend(Protocol):
    def opened(self) -> AbstractContextManager[None]:
        """Holds the blocks of one run of a plan."""

    def runner(self, stage: Stage) -> RunAttempt:
        """Runs the stage's tasks, on any threads. It obeys each context and reports to it."""


@dataclass(frozen=True)
class InProcess:
    python_workers: PythonWorkers

    def opened(self) -> AbstractContextManager[None]:
        return nullcontext()

    def runner(self, stage: Stage) -> RunAttempt:
        return partial(run_task, workers=self.python_workers)
