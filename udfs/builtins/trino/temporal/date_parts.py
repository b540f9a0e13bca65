"""The parts of a date or a time, on the clock of its own zone."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import polars as pl

from warre.core.types.data_types import BIGINT, DATE, INTERVAL_DAY_TIME, INTERVAL_YEAR_MONTH
from warre.core.values.datetimes import clock_part
from warre.udfs.binding import Invocation, Scalar
from warre.udfs.kernels.time_units import MICROS
from warre.udfs.kernels.trino.clocks import TIME, ZONED_TIME, read_clock
from warre.udfs.registry import Example, scalar
from warre.udfs.signatures import parameters

_EXAMPLE = "TIMESTAMP '2021-01-03 14:07:09.120 -08:30'"
# For each part that an interval has: its type, its length, and how many make the next part.
_OF_INTERVALS = {
    "year": (INTERVAL_YEAR_MONTH, 12, None),
    "month": (INTERVAL_YEAR_MONTH, 1, 12),
    "day": (INTERVAL_DAY_TIME, MICROS["day"], None),
    "hour": (INTERVAL_DAY_TIME, MICROS["hour"], 24),
    "minute": (INTERVAL_DAY_TIME, MICROS["minute"], 60),
    "second": (INTERVAL_DAY_TIME, MICROS["second"], 60),
    "millisecond": (INTERVAL_DAY_TIME, MICROS["millisecond"], 1000),
}


def _declare(names: str, example: int, meaning: str, part: Callable[[pl.Expr], pl.Expr]) -> None:
    name = names.split()[0]

    def bind(call: Invocation) -> Scalar:
        if name in _OF_INTERVALS and call.types == _OF_INTERVALS[name][:1]:
            return _of_interval(call, *_OF_INTERVALS[name][1:])
        (given,) = parameters(call, TIME)
        if given is DATE and name not in MICROS.keys() - {"day", "week"}:
            return Scalar((given,), BIGINT, lambda day: part(day).cast(pl.Int64), plain=True)
        return Scalar((given,), BIGINT, read_clock(call, given, BIGINT, lambda c: part(c.local)))

    bind.__doc__ = meaning + " An interval has this part too." * (name in _OF_INTERVALS)
    scalar(names, f"{name}(time)", Example(f"{name}({_EXAMPLE})", str(example)))(bind)


def _of_interval(call: Invocation, length: int, count: int | None) -> Scalar:
    def lower(interval: pl.Expr) -> pl.Expr:
        whole = interval.to_physical().cast(pl.Int64).truncdiv(length)
        return whole if count is None else whole - whole.truncdiv(count) * count

    return Scalar(call.types, BIGINT, lower)


_declare("year", 2021, "The year.", lambda time: time.dt.year())
_declare("quarter", 1, "The quarter, from 1 to 4.", lambda time: time.dt.quarter())
_declare("month", 1, "The month, from 1 to 12.", lambda time: time.dt.month())
_declare("week week_of_year", 53, "The ISO week, from 1 to 53.", lambda time: time.dt.week())
_declare("year_of_week yow", 2020, "The year of the ISO week.", lambda time: time.dt.iso_year())
_declare("day day_of_month", 3, "The day of the month.", lambda time: time.dt.day())
_declare("day_of_week dow", 7, "From 1 for Monday to 7 for Sunday.", lambda time: time.dt.weekday())
_declare("day_of_year doy", 3, "The day of the year.", lambda time: time.dt.ordinal_day())
_declare("hour", 14, "The hour, from 0 to 23.", partial(clock_part, part="hour"))
_declare("minute", 7, "The minute of the hour.", partial(clock_part, part="minute"))
_declare("second", 9, "The second of the minute.", partial(clock_part, part="second"))
_declare("millisecond", 120, "The millisecond of the second.", lambda time: time.dt.millisecond())


@scalar("timezone_hour", "timezone_hour(time)", Example(f"timezone_hour({_EXAMPLE})", "-8"))
def timezone_hour(call: Invocation) -> Scalar:
    """The hours of the offset from UTC."""
    return _of_offset(call, lambda minutes: minutes.truncdiv(60))


@scalar("timezone_minute", "timezone_minute(time)", Example(f"timezone_minute({_EXAMPLE})", "-30"))
def timezone_minute(call: Invocation) -> Scalar:
    """The minutes that the offset from UTC has beyond its hours."""
    return _of_offset(call, lambda minutes: minutes - minutes.truncdiv(60) * 60)


def _of_offset(call: Invocation, part: Callable[[pl.Expr], pl.Expr]) -> Scalar:
    (given,) = parameters(call, ZONED_TIME)
    lower = read_clock(call, given, BIGINT, lambda clock: part(clock.offset_minutes))
    return Scalar((given,), BIGINT, lower)
