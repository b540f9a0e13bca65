"""EXTRACT, which chooses a part of a time by its name, and the parts that Hive lacks."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import polars as pl

from warre.core.errors import SemanticError
from warre.core.types.data_types import DOUBLE, INSTANT, INT, INTERVAL_DAY_TIME, STRING, TIMESTAMP
from warre.core.values.datetimes import MICROS_PER_SECOND, by_day
from warre.udfs.binding import Invocation, Scalar
from warre.udfs.kernels.floats import ieee_quotient
from warre.udfs.registry import Example, ScalarFunction, built_ins, scalar
from warre.udfs.signatures import ANY, DAY, MOMENT, STRICT_TEXT, constant, parameters

_MICROS_PER_MINUTE = 60 * MICROS_PER_SECOND
_FUNCTIONS = {
    **{part: part for part in ("year", "quarter", "month", "day", "hour", "minute", "second")},
    "week": "weekofyear",
    "dow": "dayofweek",
}
_OTHER_PARTS: dict[str, Callable[[pl.Expr], pl.Expr]] = {
    "isodow": lambda time: time.dt.weekday(),
    "doy": lambda time: time.dt.ordinal_day(),
    "isoyear": lambda time: time.dt.iso_year(),
    "decade": lambda time: time.dt.year() // 10,
    "century": lambda time: (time.dt.year() + 99) // 100,
    "millennium": lambda time: (time.dt.year() + 999) // 1000,
    "millisecond": lambda time: time.to_physical() % _MICROS_PER_MINUTE // 1000,
    "microsecond": lambda time: time.to_physical() % _MICROS_PER_MINUTE,
}
_SPELLINGS = {
    "y": "year",
    "yr": "year",
    "qtr": "quarter",
    "mon": "month",
    "w": "week",
    "d": "day",
    "h": "hour",
    "hr": "hour",
    "m": "minute",
    "min": "minute",
    "s": "second",
    "sec": "second",
    "dayofweek": "dow",
    "dayofweek_iso": "isodow",
    "dow_iso": "isodow",
    "dayofyear": "doy",
    "yearofweek": "isoyear",
    "weekofyear": "week",
    "dayofmonth": "day",
    "ms": "millisecond",
}


@scalar(
    "date_part datepart",
    "EXTRACT(part FROM time), date_part('part', time)",
    Example("EXTRACT(DOY FROM DATE '2024-02-01')", "32"),
)
def date_part(call: Invocation) -> Scalar:
    """A part of a date, a time or an interval.

    The parts are `year`, `quarter`, `month`, `week`, `day`, `hour`, `minute`, `second`, `dow`
    (Sunday is 1), `isodow` (Monday is 1), `doy`, `isoyear`, `decade`, `century` and `millennium`;
    `millisecond` and `microsecond`, within the minute; and `epoch`, the seconds from 1970 or in an
    interval.
    """
    parameters(call, STRICT_TEXT, ANY)
    given = (constant(call, 0, STRING) or "").lower()
    part = _SPELLINGS.get(given) or _SPELLINGS.get(given.removesuffix("s"), given.removesuffix("s"))
    of_time = _part(part, replace(call, arguments=call.arguments[1:]))
    if of_time is None:
        parts = ", ".join((*_FUNCTIONS, *_OTHER_PARTS, "epoch"))
        raise SemanticError(f"{given!r} is no part of a date; the parts are {parts}")
    return Scalar(
        (STRING, *of_time.parameters), of_time.result, lambda _, time: of_time.lower(time)
    )


def _part(part: str, call: Invocation) -> Scalar | None:
    if name := _FUNCTIONS.get(part):
        function = built_ins()[name]
        assert isinstance(function, ScalarFunction)
        return function.bind(replace(call, name=name))
    if part == "epoch" and call.types == (INTERVAL_DAY_TIME,):
        return Scalar(call.types, DOUBLE, _seconds)
    parameters(call, MOMENT)
    if part == "epoch":
        return Scalar((INSTANT,), DOUBLE, _seconds)
    step = _OTHER_PARTS.get(part)
    return Scalar((TIMESTAMP,), INT, lambda time: step(time).cast(pl.Int32)) if step else None


def _seconds(time: pl.Expr) -> pl.Expr:
    return ieee_quotient(time.to_physical().cast(pl.Float64), pl.lit(float(MICROS_PER_SECOND)))


@scalar("dayofyear", "dayofyear(date)", Example("dayofyear('2024-02-01')", "32"))
def dayofyear(call: Invocation) -> Scalar:
    """The day of the year, from 1."""
    return Scalar(parameters(call, DAY), INT, lambda day: day.dt.ordinal_day().cast(pl.Int32))


@scalar("weekday", "weekday(date)", Example("weekday('2024-05-17')", "4"))
def weekday(call: Invocation) -> Scalar:
    """The day of the week, from 0 for Monday to 6 for Sunday."""
    return Scalar(parameters(call, DAY), INT, lambda day: day.dt.weekday().cast(pl.Int32) - 1)


@scalar("dayname", "dayname(date)", Example("dayname('2024-05-17')", "Fri"))
def dayname(call: Invocation) -> Scalar:
    """The first three letters of the weekday's English name."""
    return _name(call, "%a")


@scalar("monthname", "monthname(date)", Example("monthname('2024-08-17')", "Aug"))
def monthname(call: Invocation) -> Scalar:
    """The first three letters of the month's English name."""
    return _name(call, "%b")


def _name(call: Invocation, code: str) -> Scalar:
    lower = partial(by_day, lambda day: day.dt.strftime(code), result=pl.String())
    return Scalar(parameters(call, DAY), STRING, lower)
