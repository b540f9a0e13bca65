"""CREATE, ALTER and DROP SCHEDULED QUERY, and SHOW SCHEDULED QUERIES."""

from __future__ import annotations

import re
from dataclasses import replace
from datetime import date, datetime, time
from functools import partial

from warre.catalog.schedules import CatchUp
from warre.core.errors import ParseError
from warre.core.timetables import UNIT_SECONDS, Cron, Every
from warre.sql.parser.cursor import Cursor, Rule
from warre.sql.statements.base import Statement
from warre.sql.statements.schedules import (
    AlterSchedule,
    BackfillSchedule,
    CreateSchedule,
    DropSchedule,
    ExecuteSchedule,
    ScheduleClauses,
    ShowSchedules,
)

_COUNT = re.compile(r"[1-9]\d{0,3}")
_UNITS = [unit + ending for unit in UNIT_SECONDS for ending in ("", "S")]
_TIME_OF_DAY = re.compile(r"([01]?\d|2[0-3]):([0-5]?\d)(?::([0-5]?\d))?")
_YEARS = range(1970, 2100)


def _create(cursor: Cursor, replaces: bool) -> CreateSchedule:
    """[IF NOT EXISTS] name (CRON ... | EVERY ...) clauses [DEFINED] AS statement"""
    if_not_exists = not replaces and bool(cursor.take("IF NOT EXISTS"))
    name = _name(cursor)
    if not (cursor.next_is("CRON") or cursor.next_is("EVERY")):
        raise cursor.error()
    clauses = _clauses(cursor)
    if clauses.body is None:
        raise cursor.error()
    return CreateSchedule(name, clauses, if_not_exists, replaces)


def _alter(cursor: Cursor) -> Statement:
    """name (EXECUTE | BACKFILL FROM 'time' TO 'time' | clauses)"""
    name = _name(cursor)
    if cursor.take("EXECUTE"):
        return ExecuteSchedule(name)
    if cursor.take("BACKFILL FROM"):
        first = _time(cursor, time.min)
        cursor.expect("TO")
        return BackfillSchedule(name, first, _time(cursor, time(23, 59, 59)))
    if (clauses := _clauses(cursor)) == ScheduleClauses():
        raise cursor.error()
    return AlterSchedule(name, clauses)


def _drop(cursor: Cursor) -> DropSchedule:
    """[IF EXISTS] name"""
    if_exists = bool(cursor.take("IF EXISTS"))
    return DropSchedule(_name(cursor), if_exists)


def _name(cursor: Cursor) -> str:
    return cursor.name("the name of a scheduled query").text


def _clauses(cursor: Cursor) -> ScheduleClauses:
    clauses = ScheduleClauses()
    if cursor.take("CRON"):
        clauses = ScheduleClauses(Cron(cursor.string("a cron expression")))
    elif cursor.take("EVERY"):
        clauses = ScheduleClauses(_every(cursor))
    while True:
        if cursor.take("EXECUTED AS"):
            clauses = replace(clauses, owner=cursor.string("a user's name"))
        elif cursor.take("CATCH UP"):
            clauses = replace(clauses, catch_up=CatchUp[cursor.expect(*CatchUp.__members__)])
        elif switch := cursor.take("ENABLED", "ENABLE", "DISABLED", "DISABLE"):
            clauses = replace(clauses, enabled=switch.startswith("ENABLE"))
        elif cursor.take("DEFINED AS", "AS"):
            clauses = replace(clauses, body=cursor.position)
            cursor.index = len(cursor.tokens)  # it is parsed once its variables have values
            return clauses
        else:
            return clauses


def _every(cursor: Cursor) -> Every:
    """[n] unit [(AT | OFFSET BY) 'HH:MM[:SS]']"""
    count, unit = 1, cursor.take(*_UNITS)
    if unit is None:
        count = int(cursor.matching(_COUNT, "a number from 1 to 9999")[0])
        unit = cursor.expect(*_UNITS)
    offset = 0
    if cursor.take("AT", "OFFSET BY"):
        position = cursor.position
        if not (parts := _TIME_OF_DAY.fullmatch(cursor.string("a time of day"))):
            raise ParseError("expected a time of day such as '02:30' or '02:30:15'", position)
        offset = int(parts[1]) * 3600 + int(parts[2]) * 60 + int(parts[3] or 0)
    return Every(count, unit.removesuffix("S"), offset)


def _time(cursor: Cursor, of_a_date: time) -> datetime:
    cursor.take("DATE", "TIMESTAMP")
    position, text = cursor.position, cursor.string("a date or a time")
    try:
        if len(text) <= len("2025-03-01"):
            parsed = datetime.combine(date.fromisoformat(text), of_a_date)
        else:
            parsed = datetime.fromisoformat(text)
        if parsed.year in _YEARS:
            return parsed
    except ValueError:
        pass
    raise ParseError(
        f"expected a time from {_YEARS[0]} to {_YEARS[-1]}, such as '2025-03-01' or "
        "'2025-03-01 14:00:00'",
        position,
    )


RULES: dict[str, Rule] = {
    "CREATE SCHEDULED QUERY": partial(_create, replaces=False),
    "CREATE OR REPLACE SCHEDULED QUERY": partial(_create, replaces=True),
    "ALTER SCHEDULED QUERY": _alter,
    "DROP SCHEDULED QUERY": _drop,
    "SHOW SCHEDULED QUERIES": lambda _: ShowSchedules(),
}
