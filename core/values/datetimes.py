"""The calendar's limits, and dates and timestamps as counts since 1970."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import polars as pl

from warre.core.frames.batch_kernels import over_batches
from warre.core.frames.repeats import map_range

MICROS_PER_SECOND = 1_000_000
MICROS_PER_DAY = 86_400 * MICROS_PER_SECOND
FIRST_DAY = -719_162  # 0001-01-01
LAST_DAY = 2_932_896  # 9999-12-31
FIRST_MICRO = FIRST_DAY * MICROS_PER_DAY
LAST_MICRO = (LAST_DAY + 1) * MICROS_PER_DAY - 1

INTERVAL_MONTHS = {"year": 12, "month": 1}
INTERVAL_SECONDS = {"week": 604_800, "day": 86_400, "hour": 3_600, "minute": 60, "second": 1}


def date_from_days(days: pl.Expr) -> pl.Expr:
    """NULL outside the years 1 to 9999."""
    inside = pl.when(days.is_between(FIRST_DAY, LAST_DAY)).then(days)
    return inside.cast(pl.Int32).cast(pl.Date)


def timestamp_from_micros(micros: pl.Expr) -> pl.Expr:
    """NULL outside the years 1 to 9999."""
    inside = pl.when(micros.is_between(FIRST_MICRO, LAST_MICRO)).then(micros)
    return inside.cast(pl.Int64).cast(pl.Datetime("us"))


def clock_part(clock: pl.Expr, part: str) -> pl.Expr:
    """The hour, minute or second. Polars' own functions work out the date too, and are slower."""
    unit = INTERVAL_SECONDS[part] * MICROS_PER_SECOND
    return clock.to_physical() // unit % (24 if part == "hour" else 60)


def by_day(step: Callable[[pl.Expr], pl.Expr], moment: pl.Expr, result: pl.DataType) -> pl.Expr:
    """A slow function of a moment's date, worked out once for each day that a batch spans."""
    answer = step(pl.first().cast(pl.Date)).cast(result)

    def answers(days: pl.Series) -> pl.Series:
        return days.to_frame().select(answer).to_series()

    return over_batches(partial(map_range, answers), [moment.cast(pl.Date).to_physical()], result)


def period_start(clock: pl.Expr, period: str) -> pl.Expr:
    """The period has Polars' name, such as `1h` or `1mo`."""
    if not period.endswith(("mo", "q", "y")):
        return clock.dt.truncate(period)
    return by_day(lambda day: day.dt.truncate(period), clock, pl.Datetime("us"))


def first_of_month(months: pl.Expr) -> pl.Expr:
    """The first day of a month that is counted from January of the year 0, or NULL."""
    inside = pl.when(months.is_between(12, 10_000 * 12 - 1)).then(months)
    return pl.date(inside // 12, inside % 12 + 1, 1)


def add_months(moment: pl.Expr, months: pl.Expr) -> pl.Expr:
    """Move a timestamp by months, to the month's last day if it is too short for the same one."""
    start = first_of_month(
        moment.dt.year().cast(pl.Int64) * 12 + moment.dt.month() - 1 + months.cast(pl.Int64)
    )
    day = pl.min_horizontal(moment.dt.day(), start.dt.days_in_month())
    days = start.to_physical().cast(pl.Int64) + day - 1
    return (days * MICROS_PER_DAY + moment.to_physical() % MICROS_PER_DAY).cast(pl.Datetime("us"))
