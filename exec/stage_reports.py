"""What a job knows of each of its stages. It grows with the running tasks, not with all of them."""

from __future__ import annotations

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from warre.core.context import Counters, Meter, TaskContext
from warre.exec.shuffle.writer import Partitioner
from warre.sql.plan.nodes import Plan


@dataclass
class Progress:
    """The sum of some tasks' meters and counters."""

    tasks_done: int = 0
    rows: int = 0
    size: int = 0
    counters: Counters = field(default_factory=Counters)

    def add(self, meter: Meter, counters: Counters) -> None:
        self.tasks_done += meter.is_done
        self.rows += meter.rows
        self.size += meter.size
        self.counters.merge(counters)


@dataclass(eq=False)
class StageReport:
    """A stage as planned and, once it has `started`, as it runs. It holds no rows."""

    id: int
    fragment: Plan
    partitioner: Partitioner | None
    tasks: int
    rows: int = 0
    size: int = 0
    started: float | None = None
    ended: float | None = None
    attempts: dict[int, TaskContext] = field(default_factory=dict)  # of tasks not yet accepted
    _accepted: Progress = field(default_factory=Progress)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    @property
    def counters(self) -> Counters:
        """Those of the tasks whose output is used."""
        return self._accepted.counters

    def accept(self, task_number: int) -> None:
        with self._lock:
            attempt = self.attempts.pop(task_number)
            self._accepted.add(attempt.meter, attempt.counters)

    def progress(self) -> Progress:
        """Any thread may ask."""
        with self._lock:
            progress = replace(self._accepted, counters=Counters())
            progress.counters.merge(self.counters)
            attempts = self.attempts.copy().values()
        for attempt in attempts:
            progress.add(attempt.meter, attempt.counters)
        return progress

    @contextmanager
    def timed(self) -> Iterator[None]:
        self.started = time.perf_counter()
        try:
            yield
        finally:
            self.ended = time.perf_counter()
