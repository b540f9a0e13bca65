"""Scheduled queries: defining them, and asking for runs. `warre.scheduler` carries those out."""

from __future__ import annotations

from dataclasses import replace
from datetime import datetime
from itertools import islice

from warre.catalog.model import TableName
from warre.catalog.schedules import Cause, Run, RunState, Schedule, ScheduleRecords
from warre.core.errors import Forbidden, Position, SemanticError, unknown_name
from warre.core.settings import FIXED_TIME, TIME_ZONE
from warre.core.timetables import Timetable
from warre.core.values.time_zones import python_zone
from warre.ddl.scheduled_statement import check_scheduled
from warre.guards.settings import CLIENT_SETTINGS
from warre.handlers.dispatch import handler
from warre.query.engine import Engine
from warre.query.planning import current_time
from warre.result import Result
from warre.sql.parser.statement_parser import parse_statement
from warre.sql.statements import schedules as sql
from warre.sql.statements.views import RebuildMaterializedView
from warre.state.run_variables import uses_run_variables, with_run_variables
from warre.state.schedule_views import schedule_rows
from warre.storage.commit.changes.schedules import EditSchedules

_MOST_BACKFILLED = 10_000
_SHOWN = ("schedule_name", "schedule", "next_execution", "last_state", "query")


@handler
def create_schedule(statement: sql.CreateSchedule, engine: Engine) -> Result:
    name, clauses = statement.name, statement.clauses
    assert clauses.recurrence is not None
    if statement.if_not_exists and engine.catalog.metastore.schedules.named(name):
        return Result()
    timetable = Timetable(clauses.recurrence, engine.settings[TIME_ZONE])
    new = _with_clauses(Schedule(name, timetable, "", "", {}, engine.user), clauses, engine)
    new = replace(new, rebuilds=_check_body(clauses.body, timetable, engine))

    def save(records: ScheduleRecords) -> None:
        if records.named(name) is None:
            records.save(new)
        elif statement.replaces:
            old = _own(name, records, engine)
            is_due_alike = old.timetable == new.timetable and old.enabled and new.enabled
            next_at = old.next_at if is_due_alike else new.next_at
            records.save(replace(new, id=old.id, next_at=next_at))
        elif not statement.if_not_exists:
            raise SemanticError(f"scheduled query {name} already exists")

    engine.catalog.commit(EditSchedules(save))
    if new.next_at:
        _tell(f"It is first due at {timetable.clock(new.next_at)}, and runs", engine)
    return Result()


@handler
def alter_schedule(statement: sql.AlterSchedule, engine: Engine) -> Result:
    name, clauses = statement.name, statement.clauses
    timetable = _own(name, engine.catalog.metastore.schedules, engine).timetable
    view = _check_body(clauses.body, timetable, engine)

    def save(records: ScheduleRecords) -> None:
        new = _with_clauses(_own(name, records, engine), clauses, engine)
        records.save(replace(new, rebuilds=view) if clauses.body else new)
        if clauses.enabled is False:
            records.remove_waiting_runs(new)

    engine.catalog.commit(EditSchedules(save))
    return Result()


@handler
def execute_schedule(statement: sql.ExecuteSchedule, engine: Engine) -> Result:
    def add(records: ScheduleRecords) -> None:
        _queue(_own(statement.name, records, engine), [_now(engine)], Cause.EXECUTE, records)

    engine.catalog.commit(EditSchedules(add))
    _tell("The run is queued, and starts", engine)
    return Result()


@handler
def backfill_schedule(statement: sql.BackfillSchedule, engine: Engine) -> Result:
    schedule = _own(statement.name, engine.catalog.metastore.schedules, engine)
    timetable = schedule.timetable
    first, last = timetable.moment(statement.first), timetable.moment(statement.last)
    due = timetable.between(first, min(last, _now(engine)))
    moments = list(islice(due, _MOST_BACKFILLED + 1))
    if not moments:
        raise SemanticError(f"{timetable.recurrence} has no time in that range that has passed")
    if len(moments) > _MOST_BACKFILLED:
        raise SemanticError(
            f"that range has more than {_MOST_BACKFILLED:,} runs; backfill it in shorter ranges"
        )

    def add(records: ScheduleRecords) -> None:
        _queue(_own(statement.name, records, engine), moments, Cause.BACKFILL, records)

    engine.catalog.commit(EditSchedules(add))
    _tell(f"{len(moments):,} run(s) are queued, and start", engine)
    return Result()


@handler
def drop_schedule(statement: sql.DropSchedule, engine: Engine) -> Result:
    def remove(records: ScheduleRecords) -> None:
        if records.named(statement.name) or not statement.if_exists:
            records.remove(_own(statement.name, records, engine))

    engine.catalog.commit(EditSchedules(remove))
    return Result()


@handler
def show_schedules(statement: sql.ShowSchedules, engine: Engine) -> Result:
    zone, rows = python_zone(engine.settings[TIME_ZONE]), []
    for row in schedule_rows(engine.catalog.metastore.schedules, engine.user):
        due = None if row.enabled else "disabled"
        if row.next_execution is not None:
            due = f"{datetime.fromtimestamp(row.next_execution, zone):%Y-%m-%d %H:%M:%S}"
        rows.append((row.schedule_name, row.schedule, due, row.last_state, row.query))
    return Result.of_text(_SHOWN, rows)


def _now(engine: Engine) -> int:
    return int(current_time(engine).timestamp())


def _own(name: str, records: ScheduleRecords, engine: Engine) -> Schedule:
    """The schedule of that name, if this session may change it."""
    schedule = records.named(name)
    if schedule is None:
        known = (each.name for each in records.visible_to(engine.user))
        raise unknown_name("scheduled query", name, known)
    if all(each.id != schedule.id for each in records.visible_to(engine.user)):
        raise Forbidden(f"only its owner or the operator may change scheduled query {name}")
    return schedule


def _with_clauses(schedule: Schedule, clauses: sql.ScheduleClauses, engine: Engine) -> Schedule:
    if clauses.owner is not None:
        if engine.user not in (None, clauses.owner):
            raise Forbidden("only the operator may schedule a query for another user")
        schedule = replace(schedule, owner=clauses.owner)
    if clauses.catch_up:
        schedule = replace(schedule, catch_up=clauses.catch_up)
    if body := clauses.body:
        kept = {setting.key for setting in CLIENT_SETTINGS if setting is not FIXED_TIME}
        settings = {key: text for key, text in engine.settings.texts.items() if key in kept}
        text, database = body.text[body.offset :], engine.catalog.database
        schedule = replace(schedule, text=text, database=database, settings=settings)
    if clauses.recurrence or clauses.enabled not in (None, schedule.enabled):
        old = schedule.timetable
        timetable = replace(old, recurrence=clauses.recurrence or old.recurrence)
        enabled = schedule.enabled if clauses.enabled is None else clauses.enabled
        if (first := timetable.after(_now(engine))) is None and clauses.recurrence:
            raise SemanticError(f"{timetable.recurrence} names no time that is yet to come")
        next_at = first if enabled else None
        schedule = replace(schedule, timetable=timetable, enabled=enabled, next_at=next_at)
    return schedule


def _check_body(body: Position | None, timetable: Timetable, engine: Engine) -> TableName | None:
    """Check the statement, if one is given, and say which materialized view it rebuilds."""
    if body is None:
        return None
    text = body.text[body.offset :]
    as_now = " " * (body.column - 1) + with_run_variables(text, timetable, _now(engine))
    statement = parse_statement(as_now, body.line, engine.settings.dialect)
    check_scheduled(statement, uses_run_variables(text), engine)
    if isinstance(statement, RebuildMaterializedView):
        return engine.catalog.table_name(statement.name)
    return None


def _tell(news: str, engine: Engine) -> None:
    if engine.activity.prints_rows:
        engine.activity.inform(f"{news} while warre scheduler or warre serve is running.")


def _queue(schedule: Schedule, moments: list[int], cause: Cause, records: ScheduleRecords) -> None:
    """A time that is already waiting or executing gets no second run."""
    unfinished = (RunState.WAITING, RunState.EXECUTING)
    taken = {run.scheduled_at for run in records.runs(schedule) if run.state in unfinished}
    for moment in moments:
        if moment not in taken:
            records.add_run(Run(schedule.id, moment, cause))
