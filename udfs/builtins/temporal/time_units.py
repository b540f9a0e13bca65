"""Cutting, moving and measuring times by a named unit or an interval."""

from __future__ import annotations

from datetime import datetime

import polars as pl

from warre.core.errors import SemanticError
from warre.core.types.coercion import INTERVALS, MOMENTS
from warre.core.types.data_types import (
    BIGINT,
    DATE,
    INSTANT,
    INTERVAL_YEAR_MONTH,
    TIMESTAMP,
    DataType,
    polars_type,
)
from warre.core.values.datetimes import (
    MICROS_PER_DAY,
    add_months,
    by_day,
    period_start,
    timestamp_from_micros,
)
from warre.core.values.instants import instant_at, local_time
from warre.udfs.binding import Invocation, Scalar
from warre.udfs.builtins.temporal.dates import date_add, datediff
from warre.udfs.kernels.specializing import specialized
from warre.udfs.kernels.time_units import MICROS, MONTHS, unit_named
from warre.udfs.registry import Example, scalar
from warre.udfs.signatures import LONG, MOMENT, STRICT_TEXT, Parameter, constant, parameters

_TIME = Parameter("timestamp", lambda given: given if given is INSTANT else MOMENT.choose(given))
_INTERVAL = Parameter("interval", lambda given: given if given in INTERVALS else None)
_A_MONDAY, _A_JANUARY = datetime(2000, 1, 3), datetime(2000, 1, 1)


def _clock(call: Invocation, time: pl.Expr, given: DataType) -> pl.Expr:
    return call.cast(time, given, TIMESTAMP)


def _month_number(clock: pl.Expr) -> pl.Expr:
    return clock.dt.year().cast(pl.Int64) * 12 + clock.dt.month() - 1


def _floor_to_micros(
    call: Invocation, time: pl.Expr, given: DataType, width: int, origin: pl.Expr
) -> pl.Expr:
    clock = _clock(call, time, given)
    past = ((clock.to_physical() - origin.to_physical()) % width).cast(pl.Duration("us"))
    if width <= MICROS["hour"]:  # so that an hour which clocks show twice stays two hours
        return time - past
    return call.cast(clock - past, TIMESTAMP, given)


def _floor_to_months(call: Invocation, time: pl.Expr, given: DataType, width: int) -> pl.Expr:
    def start(day: pl.Expr) -> pl.Expr:
        first = day.dt.truncate("1mo").cast(pl.Datetime("us"))
        past = (_month_number(day) - _A_JANUARY.year * 12) % width
        return add_months(first, -past) if width > 1 else first

    return call.cast(by_day(start, _clock(call, time, given), pl.Datetime("us")), TIMESTAMP, given)


@scalar(
    "date_trunc",
    "date_trunc(unit, timestamp)",
    Example("date_trunc('hour', '2024-05-17 10:30:45')", "2024-05-17 10:00:00"),
)
def date_trunc(call: Invocation) -> Scalar:
    """The start of the time's unit, from `year` to `microsecond`. A week starts on Monday."""
    if len(call.types) == 2 and call.types[0] in MOMENTS:
        raise call.mismatch("the unit first, as in date_trunc('hour', ts)")
    types = parameters(call, STRICT_TEXT, _TIME)

    def lower(name: str, time: pl.Expr) -> pl.Expr:
        if (unit := unit_named(name)) in MONTHS:
            return _floor_to_months(call, time, types[1], MONTHS[unit])
        return _floor_to_micros(call, time, types[1], MICROS[unit], pl.lit(_A_MONDAY))

    return specialized(call, types, types[1], lower, on=[0])


@scalar(
    "time_bucket",
    "time_bucket(interval, timestamp[, origin])",
    Example("time_bucket(INTERVAL 15 MINUTES, '2024-05-17 10:44:00')", "2024-05-17 10:30:00"),
)
def time_bucket(call: Invocation) -> Scalar:
    """The start of the bucket of that width which holds the time, on the session's clock.

    Buckets count from `origin`: by default Monday 3 January 2000, or that January for months.
    """
    span, given, *origin = parameters(call, _INTERVAL, _TIME, optional=[MOMENT])
    width = pl.Series([constant(call, 0, span)], dtype=polars_type(span)).to_physical()[0]
    if width is None or width <= 0:
        raise SemanticError(f"{call.name} needs an interval that is longer than zero")
    by_months = span is INTERVAL_YEAR_MONTH
    keeps_date = call.types[1] is DATE and (by_months or width % MICROS_PER_DAY == 0)
    result = DATE if keeps_date else given

    def lower(_: pl.Expr, time: pl.Expr, start: pl.Expr | None = None) -> pl.Expr:
        if not by_months:
            start = pl.lit(_A_MONDAY) if start is None else start
            return call.cast(_floor_to_micros(call, time, given, width, start), given, result)
        if start is None:
            return call.cast(_floor_to_months(call, time, given, width), given, result)
        clock = _clock(call, time, given)
        months = (_month_number(clock) - _month_number(start)) // width * width
        months = pl.when(add_months(start, months) > clock).then(months - width).otherwise(months)
        return call.cast(add_months(start, months), TIMESTAMP, result)

    return Scalar((span, given, *origin), result, lower)


@scalar(
    "timestampadd",
    "timestampadd(unit, count, timestamp)",
    Example("timestampadd(HOUR, 8, '2024-05-17 20:30:00')", "2024-05-18 04:30:00"),
)
def timestampadd(call: Invocation) -> Scalar:
    """The time so many units later. Days and longer units keep the time of day."""
    types = parameters(call, STRICT_TEXT, LONG, _TIME)
    given = types[2]

    def lower(name: str, count: pl.Expr, time: pl.Expr) -> pl.Expr:
        if (unit := unit_named(name)) in MONTHS:
            months = count.clip(-(10**9), 10**9) * MONTHS[unit]
            return call.cast(add_months(_clock(call, time, given), months), TIMESTAMP, given)
        zone = call.zone if MICROS[unit] >= MICROS_PER_DAY else "UTC"
        clock = local_time(time, zone) if given is INSTANT else time
        moved = timestamp_from_micros(clock.to_physical() + count.cast(pl.Int128) * MICROS[unit])
        return instant_at(moved, zone) if given is INSTANT else moved

    return specialized(call, types, given, lower, on=[0])


@scalar("dateadd", "dateadd(date, days)", Example("dateadd('2024-07-30', 2)", "2024-08-01"))
def dateadd(call: Invocation) -> Scalar:
    """`date_add`, or with three arguments `timestampadd`."""
    return timestampadd(call) if len(call.types) == 3 else date_add(call)


def _two_times(call: Invocation) -> tuple[DataType, DataType, DataType]:
    unit, *times = parameters(call, STRICT_TEXT, _TIME, _TIME)
    given = INSTANT if INSTANT in times else TIMESTAMP
    return unit, given, given


@scalar(
    "timestampdiff",
    "timestampdiff(unit, start, end)",
    Example("timestampdiff(HOUR, '2024-05-17 10:59:00', '2024-05-17 12:00:00')", "1"),
)
def timestampdiff(call: Invocation) -> Scalar:
    """The whole units that pass from `start` to `end`."""
    types = _two_times(call)

    def lower(name: str, start: pl.Expr, end: pl.Expr) -> pl.Expr:
        unit = unit_named(name)
        if unit in MONTHS or MICROS[unit] >= MICROS_PER_DAY:
            start, end = _clock(call, start, types[1]), _clock(call, end, types[1])
        if unit in MICROS:
            return (end.to_physical() - start.to_physical()).truncdiv(MICROS[unit])
        month = 32 * MICROS_PER_DAY  # longer than any, so that the rest is less than one

        def place(clock: pl.Expr) -> pl.Expr:
            return _month_number(clock) * month + (clock - period_start(clock, "1mo")).to_physical()

        return (place(end) - place(start)).truncdiv(month * MONTHS[unit])

    return specialized(call, types, BIGINT, lower, on=[0])


@scalar(
    "date_diff",
    "date_diff(end, start), date_diff('unit', start, end)",
    Example("date_diff('year', '2023-12-31', '2024-01-01')", "1"),
)
def date_diff(call: Invocation) -> Scalar:
    """`datediff` or, with a unit in quotes, how many times a new one begins after `start`.

    Weeks are whole sevens of days. With a bare unit, as in `date_diff(DAY, start, end)`, it is
    `timestampdiff`.
    """
    if len(call.types) != 3:
        return datediff(call)
    types = _two_times(call)

    def lower(name: str, start: pl.Expr, end: pl.Expr) -> pl.Expr:
        unit = unit_named(name)
        if unit == "week":
            return lower("day", start, end).truncdiv(7)

        def number(time: pl.Expr) -> pl.Expr:
            if unit in MONTHS:
                return _month_number(_clock(call, time, types[1])) // MONTHS[unit]
            if MICROS[unit] >= MICROS_PER_DAY:
                return (_clock(call, time, types[1]) - _A_MONDAY).to_physical() // MICROS[unit]
            floor = _floor_to_micros(call, time, types[1], MICROS[unit], pl.lit(_A_MONDAY))
            return floor.to_physical() // MICROS[unit]

        return number(end) - number(start)

    return specialized(call, types, BIGINT, lower, on=[0])
