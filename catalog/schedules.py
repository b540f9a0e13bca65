"""Scheduled queries and their runs. Times are whole seconds since 1970."""

from __future__ import annotations

import json
import uuid
from collections.abc import Mapping
from dataclasses import asdict, astuple, dataclass, field, fields
from enum import StrEnum, auto

from warre.catalog.backend import Backend
from warre.catalog.model import TableName
from warre.catalog.privileges import SHARED_ACCOUNT
from warre.core.timetables import Cron, Every, Timetable

_RUNS_KEPT = 200  # of each schedule, for each way in which a run can end


class CatchUp(StrEnum):
    """Which of the times that passed without a run still get one."""

    ALL = auto()
    LATEST = auto()
    NONE = auto()


class RunState(StrEnum):
    """Hive's names, but for SKIPPED."""

    WAITING = "INITED"
    EXECUTING = "EXECUTING"
    FINISHED = "FINISHED"
    FAILED = "FAILED"
    SKIPPED = "SKIPPED"


class Cause(StrEnum):
    SCHEDULE = auto()
    EXECUTE = auto()
    BACKFILL = auto()


def _new_id() -> str:
    return uuid.uuid4().hex


@dataclass(frozen=True)
class Schedule:
    """`owner` is a server's client, or None for the operator. `next_at` is None if none is due."""

    name: str
    timetable: Timetable
    text: str
    database: str
    settings: Mapping[str, str]
    owner: str | None = None
    catch_up: CatchUp | None = None  # None leaves the choice to what the statement is
    enabled: bool = True
    rebuilds: TableName | None = None  # the materialized view, if the statement is a REBUILD
    next_at: int | None = None
    id: str = field(default_factory=_new_id)


@dataclass(frozen=True)
class Run:
    """`scheduler` is the session that took it. The fields are the columns of its table."""

    schedule_id: str
    scheduled_at: int
    cause: str
    state: str = RunState.WAITING
    attempts: int = 0
    scheduler: str | None = None
    started_at: float | None = None
    committed_at: float | None = None
    ended_at: float | None = None
    error: str | None = None
    warnings: str | None = None
    id: str = field(default_factory=_new_id)


_RUN_COLUMNS = [column.name for column in fields(Run)]


class ScheduleRecords:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._run = backend.run

    def all(self) -> list[Schedule]:
        return self._schedules("TRUE")

    def visible_to(self, client: str | None) -> list[Schedule]:
        """A client's own, or all of them for the operator."""
        if client == SHARED_ACCOUNT:  # in format 2, its schedules went by the name that was typed
            return self._schedules("owner IS NOT NULL AND owner NOT IN (SELECT name FROM users)")
        return self.all() if client is None else self._schedules("owner = ?", client)

    def named(self, name: str) -> Schedule | None:
        return next(iter(self._schedules("name = ?", name)), None)

    def with_work(self, now: int) -> list[Schedule]:
        """Those that are due or have a run waiting, and have none executing."""
        has_run = "id IN (SELECT schedule_id FROM schedule_runs WHERE state = ?)"
        condition = f"(next_at <= ? OR {has_run}) AND NOT {has_run}"
        return self._schedules(condition, now, RunState.WAITING.value, RunState.EXECUTING.value)

    def save(self, schedule: Schedule) -> None:
        recurrence = schedule.timetable.recurrence
        document = asdict(schedule) | {"is_cron": isinstance(recurrence, Cron)}
        if view := schedule.rebuilds:
            document["rebuilds"] = [view.database, view.table]
        columns = [document.pop(name) for name in ("id", "name", "owner", "next_at")]
        self._run(
            "INSERT INTO schedules (id, name, owner, next_at, definition) VALUES (?, ?, ?, ?, ?)"
            " ON CONFLICT (id) DO UPDATE SET owner = excluded.owner, next_at = excluded.next_at,"
            " definition = excluded.definition",
            *columns,
            json.dumps(document),
        )

    def remove(self, schedule: Schedule) -> None:
        self._run("DELETE FROM schedules WHERE id = ?", schedule.id)

    def runs(self, schedule: Schedule) -> list[Run]:
        return self._runs("schedule_id = ? ORDER BY scheduled_at, started_at", schedule.id)

    def run(self, run_id: str) -> Run | None:
        return next(iter(self._runs("id = ?", run_id)), None)

    def executing(self) -> list[Run]:
        return self._runs("state = ?", RunState.EXECUTING.value)

    def first_waiting(self, schedule: Schedule) -> Run | None:
        condition = "schedule_id = ? AND state = ? ORDER BY scheduled_at LIMIT 1"
        return next(iter(self._runs(condition, schedule.id, RunState.WAITING.value)), None)

    def last_started(self, schedule: Schedule) -> Run | None:
        condition = (
            "schedule_id = ? AND started_at IS NOT NULL"
            " ORDER BY started_at DESC, scheduled_at DESC LIMIT 1"
        )
        return next(iter(self._runs(condition, schedule.id)), None)

    def add_run(self, run: Run) -> None:
        names, marks = ", ".join(_RUN_COLUMNS), ", ".join("?" * len(_RUN_COLUMNS))
        self._run(f"INSERT INTO schedule_runs ({names}) VALUES ({marks})", *_values(run))

    def update_run(self, run: Run) -> None:
        """It does nothing if the schedule has been dropped."""
        assignments = ", ".join(f"{name} = ?" for name in _RUN_COLUMNS)
        self._run(f"UPDATE schedule_runs SET {assignments} WHERE id = ?", *_values(run), run.id)

    def remove_waiting_runs(self, schedule: Schedule) -> None:
        self._run(
            "DELETE FROM schedule_runs WHERE schedule_id = ? AND state = ?",
            schedule.id,
            RunState.WAITING.value,
        )

    def forget_old_runs(self, schedule_id: str) -> None:
        for state in (RunState.FINISHED, RunState.FAILED, RunState.SKIPPED):
            alike = "FROM schedule_runs WHERE schedule_id = ? AND state = ?"
            self._run(
                f"DELETE {alike} AND id NOT IN"
                f" (SELECT id {alike} ORDER BY ended_at DESC, scheduled_at DESC LIMIT ?)",
                *(schedule_id, state.value) * 2,
                _RUNS_KEPT,
            )

    def _runs(self, clauses: str, *parameters: object) -> list[Run]:
        query = f"SELECT {', '.join(_RUN_COLUMNS)} FROM schedule_runs WHERE {clauses}"
        return [Run(*row) for row in self._run(query, *parameters)]

    def _schedules(self, condition: str, *parameters: object) -> list[Schedule]:
        rows = self._run(
            "SELECT id, name, owner, next_at, definition FROM schedules"
            f" WHERE {condition} ORDER BY name",
            *parameters,
        )
        with self._backend.decoding("a scheduled query"):
            return [_decode(*row) for row in rows]


def _values(run: Run) -> list[object]:
    return [value.value if isinstance(value, StrEnum) else value for value in astuple(run)]


def _decode(key: str, name: str, owner: str | None, next_at: int | None, text: str) -> Schedule:
    document = json.loads(text)
    timetable, catch_up = document["timetable"], document["catch_up"]
    kind = Cron if document["is_cron"] else Every
    return Schedule(
        name,
        Timetable(kind(**timetable["recurrence"]), timetable["zone"]),
        document["text"],
        document["database"],
        document["settings"],
        owner,
        CatchUp(catch_up) if catch_up else None,
        document["enabled"],
        TableName(*view) if (view := document.get("rebuilds")) else None,
        next_at,
        key,
    )
