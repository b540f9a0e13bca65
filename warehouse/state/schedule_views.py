"""Scheduled queries and their runs as rows, for `information_schema`, SHOW and the console.

Times are seconds since 1970.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from warre.catalog.schedules import CatchUp, RunState, Schedule, ScheduleRecords
from warre.state.run_variables import uses_run_variables


class ScheduleRow(NamedTuple):
    scheduled_query_id: str
    schedule_name: str
    enabled: bool
    schedule: str
    time_zone: str
    catch_up: str
    user: str | None
    database_name: str
    query: str
    next_execution: float | None
    active_execution_id: str | None
    last_state: str | None
    last_start_time: float | None
    last_error_message: str | None


class RunRow(NamedTuple):
    scheduled_execution_id: str
    scheduled_query_id: str
    schedule_name: str
    scheduled_time: float
    cause: str
    state: str
    start_time: float | None
    end_time: float | None
    elapsed: float | None
    error_message: str | None
    warnings: str | None


def catch_up_of(schedule: Schedule) -> CatchUp:
    """A statement that names its time does other work in each run, so by default none is lost."""
    default = CatchUp.ALL if uses_run_variables(schedule.text) else CatchUp.LATEST
    return schedule.catch_up or default


def schedule_rows(records: ScheduleRecords, client: str | None) -> Iterator[ScheduleRow]:
    for schedule in records.visible_to(client):
        last = records.last_started(schedule)
        yield ScheduleRow(
            schedule.id,
            schedule.name,
            schedule.enabled,
            str(schedule.timetable.recurrence),
            schedule.timetable.zone,
            catch_up_of(schedule).name,
            schedule.owner,
            schedule.database,
            schedule.text,
            schedule.next_at,
            last.id if last and last.state == RunState.EXECUTING else None,
            *((last.state, last.started_at, last.error) if last else (None, None, None)),
        )


def run_rows(records: ScheduleRecords, client: str | None) -> Iterator[RunRow]:
    for schedule in records.visible_to(client):
        for run in records.runs(schedule):
            start, end = run.started_at, run.ended_at
            elapsed = round(end - start, 3) if start and end else None
            head = run.id, schedule.id, schedule.name, run.scheduled_at, run.cause, run.state
            yield RunRow(*head, start, end, elapsed, run.error, run.warnings)
