"""Cutting, moving and measuring times by a named unit."""

from __future__ import annotations

import polars as pl

from warre.core.errors import SemanticError
from warre.core.types.data_types import BIGINT, DATE, DataType
from warre.core.values.datetimes import MICROS_PER_DAY, add_months, by_day, period_start
from warre.udfs.binding import Invocation, Scalar
from warre.udfs.kernels.specializing import specialized
from warre.udfs.kernels.time_units import MICROS, MONTHS
from warre.udfs.kernels.trino.clocks import TIME, Clock, in_utc, move_clock, read_clock
from warre.udfs.registry import Example, scalar
from warre.udfs.signatures import LONG, STRICT_TEXT, parameters, unified

_DAYS = {"day": 1, "week": 7}
_TRUNCATIONS = {"day": "1d", "week": "1w", "month": "1mo", "quarter": "1q", "year": "1y"}
_CLOCK_UNITS = ("millisecond", "second", "minute", "hour")


def _unit(name: str, given: DataType) -> str:
    units = (*(() if given is DATE else _CLOCK_UNITS), *_TRUNCATIONS)
    if name.lower() not in units:
        raise SemanticError(f"{name!r} is no unit of a {given}; write one of {', '.join(units)}")
    return name.lower()


@scalar(
    "date_trunc",
    "date_trunc(unit, time)",
    Example("date_trunc('month', DATE '2024-05-17')", "2024-05-01"),
)
def date_trunc(call: Invocation) -> Scalar:
    """The start of the time's unit, from `millisecond` to `year`. A week starts on Monday."""
    types = parameters(call, STRICT_TEXT, TIME)

    def lower(name: str, time: pl.Expr) -> pl.Expr:
        unit = _unit(name, types[1])

        def truncated(clock: Clock) -> pl.Expr:
            if unit in _TRUNCATIONS:
                return clock.at(period_start(clock.local, _TRUNCATIONS[unit]))
            return clock.utc - (clock.local.to_physical() % MICROS[unit]).cast(pl.Duration("us"))

        return move_clock(call, types[1], truncated)(time)

    return specialized(call, types, types[1], lower, on=[0])


@scalar(
    "date_add",
    "date_add(unit, count, time)",
    Example("date_add('month', 1, DATE '2024-01-31')", "2024-02-29"),
)
def date_add(call: Invocation) -> Scalar:
    """The time so many units later. Days and longer units keep the time of day."""
    types = parameters(call, STRICT_TEXT, LONG, TIME)

    def lower(name: str, count: pl.Expr, time: pl.Expr) -> pl.Expr:
        unit = _unit(name, types[2])

        def moved(clock: Clock, count: pl.Expr) -> pl.Expr:
            wide = count.cast(pl.Int128)
            if unit in MONTHS:
                return clock.plus_months(wide * MONTHS[unit])
            if unit in _DAYS:
                return clock.plus_days(wide * _DAYS[unit])
            return clock.plus_micros(wide * MICROS[unit])

        return move_clock(call, types[2], moved)(time, count)

    return specialized(call, types, types[2], lower, on=[0])


@scalar(
    "date_diff",
    "date_diff(unit, start, end)",
    Example("date_diff('year', DATE '2023-12-31', DATE '2024-01-01')", "0"),
)
def date_diff(call: Invocation) -> Scalar:
    """The whole units that pass from `start` to `end`, on the clock of `start`."""
    text, *times = parameters(call, STRICT_TEXT, TIME, TIME)
    given = unified(call, times)

    def lower(name: str, start: pl.Expr, end: pl.Expr) -> pl.Expr:
        unit = _unit(name, given)

        def between(clock: Clock, end_in_utc: pl.Expr) -> pl.Expr:
            if unit in _CLOCK_UNITS:
                millis = end_in_utc.to_physical() // 1000 - clock.utc.to_physical() // 1000
                return millis.truncdiv(MICROS[unit] // 1000)
            first, last = clock.local, Clock(end_in_utc, clock.zone).local
            if unit in _DAYS:
                return (last - first).to_physical().truncdiv(_DAYS[unit] * MICROS_PER_DAY)
            earlier, later = pl.min_horizontal(first, last), pl.max_horizontal(first, last)
            sign = (last - first).to_physical().sign()
            return sign * (_months_between(earlier, later) // MONTHS[unit])

        return read_clock(call, given, BIGINT, between)(start, in_utc(end, given))

    return specialized(call, (text, given, given), BIGINT, lower, on=[0])


def _months_between(earlier: pl.Expr, later: pl.Expr) -> pl.Expr:
    """From the 31st, a month has passed on the last day of a shorter one."""
    years = (later.dt.year() - earlier.dt.year()).cast(pl.Int64)
    months = years * 12 + later.dt.month() - earlier.dt.month()
    return months - (add_months(earlier, months) > later).cast(pl.Int64)


@scalar(
    "last_day_of_month",
    "last_day_of_month(time)",
    Example("last_day_of_month(DATE '2024-02-10')", "2024-02-29"),
)
def last_day_of_month(call: Invocation) -> Scalar:
    """The last day of the time's month."""
    (given,) = parameters(call, TIME)

    def last_day(clock: Clock) -> pl.Expr:
        return by_day(lambda day: day.dt.month_end(), clock.local, pl.Date())

    return Scalar((given,), DATE, read_clock(call, given, DATE, last_day))
