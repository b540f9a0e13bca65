"""Bounds on a column of times, from a test of its day or year, by which a source can skip data."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from typing import Any, Literal

from warre.core.types.data_types import DATE, INSTANT, TIMESTAMP
from warre.sql.expr.nodes import Call, Column, Expr

_DAY = timedelta(days=1)


def period_bounds(
    subject: Expr, operator: str, value: Any
) -> Iterator[tuple[Column, Literal[">=", "<"], date]]:
    """What `subject operator value` implies, where the subject is `to_date(t)` or `year(t)`."""
    with suppress(OverflowError, ValueError):  # at the ends of the calendar
        match subject:
            case Call("year" | "trino:year", (moment,)) if isinstance(value, int):
                start, end = date(value, 1, 1), date(value + 1, 1, 1)
            case Call() if subject.type is DATE:
                moment, start, end = subject, value, value + _DAY
            case _:
                return
        if column := _column_with_day_of(moment):
            if operator in ("=", ">=", ">"):
                yield column, ">=", _in_type(column, end if operator == ">" else start, -_DAY)
            if operator in ("=", "<=", "<"):
                yield column, "<", _in_type(column, start if operator == "<" else end, _DAY)


def _column_with_day_of(moment: Expr) -> Column | None:
    match moment:
        case Column() if moment.type in (DATE, TIMESTAMP, INSTANT):
            return moment
        case Call("cast" | "to_date" | "trino:date", (inner,)) if moment.type is DATE:
            return _column_with_day_of(inner)
    return None


def _in_type(column: Column, day: date, margin: timedelta) -> date:
    """An instant's day depends on the zone, and the margin covers every zone."""
    if column.type is INSTANT:
        return datetime.combine(day + margin, time(), UTC)
    return day if column.type is DATE else datetime.combine(day, time())
