"""A scheduler: it watches the clock, and starts each run that it can claim on a thread."""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import NamedTuple

from warre.catalog.schedules import Run, RunState
from warre.core.context import Cancellation
from warre.core.errors import WarreError
from warre.core.settings import Settings
from warre.scheduler.claims import Claim, Claims
from warre.scheduler.runner import Runner
from warre.storage.store import Store

_log = logging.getLogger(__name__)

RUNS_AT_ONCE = 4
_SECONDS_BETWEEN_LOOKS = 0.5


class _Task(NamedTuple):
    claim: Claim
    cancellation: Cancellation


class Scheduler:
    """`report` is told of each run that has finished or failed."""

    def __init__(self, runner: Runner, report: Callable[[Claim], None] = lambda _: None) -> None:
        self._runner = runner
        self._report = report
        self._store = Store(runner.warehouse, Settings(runner.settings))
        self._claims = Claims(self._store, runner.clock)
        self._threads = ThreadPoolExecutor(RUNS_AT_ONCE, "warre-scheduled")
        self._tasks: dict[Future[Run], _Task] = {}

    def run_until(self, stop: threading.Event) -> None:
        """A fault of the metastore, such as a full disk, is logged once and waited out."""
        fault = None
        while not stop.is_set():
            try:
                self._look(self._runner.clock())
                self._wait(stop)
                fault = None
            except WarreError as error:
                if fault != (fault := str(error)):
                    _log.error("scheduled queries cannot run: %s", fault)
                stop.wait(_SECONDS_BETWEEN_LOOKS)

    def run_due(self, stop: threading.Event | None = None) -> None:
        """Run what is due at this moment, and return when that is done."""
        now, stop = self._runner.clock(), stop or threading.Event()
        self._look(now)
        while self._tasks and not stop.is_set():
            self._wait(stop)
            self._look(now)

    def close(self) -> None:
        """Cancel the runs that have yet to commit. They wait for the next scheduler."""
        for task in self._tasks.values():
            task.cancellation.cancel()
        self._threads.shutdown()
        try:
            self._record_ends()
        finally:
            self._store.close()

    def _look(self, now: float) -> None:
        self._record_ends()
        self._cancel_dropped()
        self._claims.settle_abandoned()
        while len(self._tasks) < RUNS_AT_ONCE and (claim := self._claims.take(now)):
            task = _Task(claim, Cancellation())
            self._tasks[self._threads.submit(self._runner.carry_out, *task)] = task

    def _wait(self, stop: threading.Event) -> None:
        if self._tasks:
            wait(self._tasks, _SECONDS_BETWEEN_LOOKS, FIRST_COMPLETED)
        else:
            stop.wait(_SECONDS_BETWEEN_LOOKS)

    def _record_ends(self) -> None:
        for future in [future for future in self._tasks if future.done()]:
            self._claims.end(run := future.result())
            claim = self._tasks.pop(future).claim
            if run.state != RunState.WAITING:
                self._report(claim._replace(run=run))

    def _cancel_dropped(self) -> None:
        executing = {run.id for run in self._claims.executing()} if self._tasks else set()
        for claim, cancellation in self._tasks.values():
            if claim.run.id not in executing:
                cancellation.cancel()


def outcome(claim: Claim) -> str:
    """A run's end, for a log."""
    schedule, run = claim
    head = f"scheduled query {schedule.name} for {schedule.timetable.clock(run.scheduled_at)}"
    seconds = (run.ended_at or 0) - (run.started_at or 0)
    end = f"failed: {run.error}" if run.error else f"finished in {seconds:.1f} s"
    return f"{head} {end}" + (f", with warnings: {run.warnings}" if run.warnings else "")
