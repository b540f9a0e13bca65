"""The statements about scheduled queries."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime

from warre.catalog.schedules import CatchUp
from warre.core.errors import Position
from warre.core.timetables import Recurrence
from warre.sql.statements.base import Statement


@dataclass(frozen=True)
class ScheduleClauses:
    """What a CREATE or an ALTER says. `body` is where the statement to run starts."""

    recurrence: Recurrence | None = None
    owner: str | None = None
    catch_up: CatchUp | None = None
    enabled: bool | None = None
    body: Position | None = None


@dataclass(frozen=True)
class CreateSchedule(Statement):
    name: str
    clauses: ScheduleClauses
    if_not_exists: bool
    replaces: bool


@dataclass(frozen=True)
class AlterSchedule(Statement):
    name: str
    clauses: ScheduleClauses


@dataclass(frozen=True)
class ExecuteSchedule(Statement):
    name: str


@dataclass(frozen=True)
class BackfillSchedule(Statement):
    name: str
    first: datetime
    last: datetime


@dataclass(frozen=True)
class DropSchedule(Statement):
    name: str
    if_exists: bool


@dataclass(frozen=True)
class ShowSchedules(Statement):
    pass
