"""How the schedulers of a warehouse share out its runs. Each step is one metastore transaction."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from warre.catalog.model import TableName
from warre.catalog.schedules import CatchUp, Cause, Run, RunState, Schedule
from warre.core.errors import Conflict
from warre.state.schedule_views import catch_up_of
from warre.state.view_order import views_read_by
from warre.storage.store import Store

Clock = Callable[[], float]
"""Gives the seconds since 1970."""

_SECONDS_OF_GRACE = 60  # for CATCH UP NONE, a run that starts later than this was missed
_MOST_ATTEMPTS = 2  # the statement may be what kills its scheduler


class Claim(NamedTuple):
    schedule: Schedule
    run: Run


class Claims:
    def __init__(self, store: Store, clock: Clock) -> None:
        self._store = store
        self._records = store.metastore.schedules
        self._transaction = store.metastore.backend.transaction
        self._clock = clock

    def take(self, due_by: float) -> Claim | None:
        """Mark as ours the oldest due run of some schedule that has none executing."""
        now = int(due_by)
        while self._ready(now):  # looking takes no lock
            self._store.announce()
            with self._transaction():
                for schedule in sorted(self._ready(now), key=self._last_start):
                    if run := self._next_run(schedule, now):
                        return Claim(schedule, self._start(run))
        return None

    def note_commit(self, run: Run) -> None:
        """Call this in the transaction of the run's statement."""
        if self._is_taken_over(run):
            raise Conflict("its scheduler lost its connection, and the run was queued again")
        self._records.update_run(replace(run, committed_at=self._clock()))

    def end(self, run: Run) -> None:
        with self._transaction():
            if self._is_taken_over(run):
                return
            stored = self._records.run(run.id)
            if run.state == RunState.FAILED and stored and stored.committed_at is not None:
                run = replace(run, state=RunState.FINISHED, error=None, warnings=run.error)
            self._records.update_run(run)
            self._records.forget_old_runs(run.schedule_id)

    def executing(self) -> list[Run]:
        return self._records.executing()

    def settle_abandoned(self) -> None:
        """End the runs of dead schedulers, or queue them again if they had changed nothing."""
        others = {run.scheduler or "" for run in self.executing()} - {self._store.session}
        if others and (dead := self._store.dead_among(others)):
            with self._transaction():
                for run in self.executing():
                    if run.scheduler in dead:
                        self._records.update_run(self._settled(run))

    def _is_taken_over(self, run: Run) -> bool:
        """Whether its scheduler was taken for dead while it was still running."""
        stored = self._records.run(run.id)
        return stored is not None and (stored.state, stored.scheduler) != (
            RunState.EXECUTING,
            run.scheduler,
        )

    def _ready(self, now: int) -> list[Schedule]:
        with_work = self._records.with_work(now)
        if not any(schedule.rebuilds for schedule in with_work):
            return with_work
        ids = {run.schedule_id for run in self.executing()} | {each.id for each in with_work}
        busy = [each for each in self._records.all() if each.rebuilds and each.id in ids]
        return [each for each in with_work if not any(self._awaits(each, other) for other in busy)]

    def _awaits(self, reader: Schedule, source: Schedule) -> bool:
        """Whether it reads the other's view, which has had no rebuild since the reader fell due."""
        if source.rebuilds not in self._sources(reader) or reader.rebuilds in self._sources(source):
            return False  # views that read each other have no order
        waiting = self._records.first_waiting(reader)
        due = min(waiting.scheduled_at if waiting else math.inf, reader.next_at or math.inf)
        runs = self._records.runs(source)
        return not any(run.ended_at and (run.started_at or 0) >= due for run in runs)

    def _sources(self, schedule: Schedule) -> set[TableName]:
        metastore = self._store.metastore
        view = metastore.table(schedule.rebuilds) if schedule.rebuilds else None
        return {source.name for source in views_read_by(view, metastore)} if view else set()

    def _settled(self, run: Run) -> Run:
        if run.committed_at is not None:
            return replace(run, state=RunState.FINISHED, ended_at=run.committed_at)
        if run.attempts < _MOST_ATTEMPTS:
            return replace(run, state=RunState.WAITING, started_at=None)
        error = f"its scheduler died each of the {run.attempts} times that it ran; nothing changed"
        return replace(run, state=RunState.FAILED, ended_at=self._clock(), error=error)

    def _last_start(self, schedule: Schedule) -> float:
        """Schedules take turns by this, so that a long backfill starves no other."""
        last = self._records.last_started(schedule)
        return (last and last.started_at) or 0

    def _start(self, run: Run) -> Run:
        run = replace(run, state=RunState.EXECUTING, scheduler=self._store.session)
        run = replace(run, attempts=run.attempts + 1, started_at=self._clock())
        self._records.update_run(run)
        return run

    def _next_run(self, schedule: Schedule, now: int) -> Run | None:
        waiting, due = self._records.first_waiting(schedule), schedule.next_at
        if due is None or due > now or (waiting and waiting.scheduled_at < due):
            return waiting
        timetable, catch_up = schedule.timetable, catch_up_of(schedule)
        following = timetable.after(due)
        if waiting and waiting.scheduled_at == due:  # it was backfilled while it was overdue
            self._records.save(replace(schedule, next_at=following))
            return waiting
        chosen: int | None = due
        if catch_up is not CatchUp.ALL:
            latest = due if following is None or following > now else timetable.before(now + 1)
            is_too_late = catch_up is CatchUp.NONE and now - latest > _SECONDS_OF_GRACE
            chosen, following = None if is_too_late else latest, timetable.after(latest)
            if chosen != due:
                self._note_missed(
                    schedule, due, latest if is_too_late else timetable.before(latest)
                )
        self._records.save(replace(schedule, next_at=following))
        if chosen is not None:
            self._records.add_run(Run(schedule.id, chosen, Cause.SCHEDULE))
        return self._records.first_waiting(schedule)

    def _note_missed(self, schedule: Schedule, first: int, last: int) -> None:
        start, end = map(schedule.timetable.clock, (first, last))
        message = (
            "missed, since no scheduler was free; to run what was missed: "
            f"ALTER SCHEDULED QUERY {schedule.name} BACKFILL FROM '{start}' TO '{end}'"
        )
        run = Run(schedule.id, first, Cause.SCHEDULE, RunState.SKIPPED)
        self._records.add_run(replace(run, ended_at=self._clock(), error=message))
