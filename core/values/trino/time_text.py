"""Dates, timestamps and intervals as Trino's CAST reads and prints them."""

from __future__ import annotations

from collections.abc import Callable

import polars as pl

from warre.core.frames.batch_kernels import over_batches
from warre.core.frames.fast_paths import amended
from warre.core.frames.repeats import map_once
from warre.core.types.data_types import polars_type
from warre.core.types.trino_types import DEFAULT_DIGITS, ZONED
from warre.core.values.datetimes import (
    MICROS_PER_DAY,
    MICROS_PER_SECOND,
    first_of_month,
    timestamp_from_micros,
)
from warre.core.values.trino.zoned_times import zone_key, zone_keys, zoned_at

MOST_DIGITS = 6

_DAY = r"^\s*\+?(?P<year>[0-9]{4})-(?P<month>[0-9]{1,2})-(?P<day>[0-9]{1,2})"
_CLOCK = (
    r"(?P<hour>[0-9]{1,2}):(?P<minute>[0-9]{1,2})"
    r"(?::(?P<second>[0-9]{1,2})(?:\.(?P<fraction>[0-9]+))?)?"
)
TIME_TEXT = rf"{_DAY}(?: {_CLOCK})?\s*(?P<zone>[A-Za-z+-].*?)?\s*$"
_USUAL_TIME = r"^[1-9][0-9]{3}-[0-9]{2}-[0-9]{2} [0-9]{2}:[0-9]{2}:[0-5][0-9](?:\.[0-9]{1,6})?$"


def from_groups(text: pl.Expr, pattern: str, value: pl.Expr, result: pl.DataType) -> pl.Expr:
    """Compute `value` over a frame that has a column for each group of the pattern."""

    def kernel(texts: pl.Series) -> pl.Series:
        return texts.str.extract_groups(pattern).struct.unnest().select(value).to_series()

    return over_batches(lambda texts: map_once(kernel, texts), [text], result)


def usually(
    text: pl.Expr,
    shape: str,
    quickly: Callable[[pl.Expr], pl.Expr],
    in_full: Callable[[pl.Expr], pl.Expr],
    result: pl.DataType,
) -> pl.Expr:
    """Read text of the usual shape with one of Polars' parsers, and the rest by its groups."""
    shaped = pl.when(pl.first().str.contains(shape)).then(pl.first())

    def kernel(texts: pl.Series) -> pl.Series:
        values = texts.to_frame().select(shaped).select(quickly(pl.first())).to_series()
        unread = values.is_null() & texts.is_not_null()
        if values.null_count() == len(values):
            return texts.to_frame().select(in_full(pl.first())).to_series()
        physical = amended(
            values.to_physical(), unread, texts, lambda rest: in_full(rest).to_physical()
        )
        return physical.reinterpret(dtype=result) if result.is_decimal() else physical.cast(result)

    return over_batches(lambda texts: map_once(kernel, texts), [text], result)


def number_in(group: str) -> pl.Expr:
    return pl.col(group).cast(pl.Int64, strict=False)


def micros_in(fraction: pl.Expr) -> pl.Expr:
    """The microseconds that the digits after a point stand for, rounded."""
    tenths = fraction.str.head(MOST_DIGITS + 1).str.pad_end(MOST_DIGITS + 1, "0").cast(pl.Int64)
    return (tenths + 5) // 10


def day_number(year: pl.Expr, month: pl.Expr, day: pl.Expr) -> pl.Expr:
    """Days since 1970, or NULL if the calendar has no such day."""
    start = first_of_month(pl.when(month.is_between(1, 12)).then(year * 12 + month - 1))
    exists = day.is_between(1, start.dt.days_in_month())
    return pl.when(exists).then(start.to_physical().cast(pl.Int64) + day - 1)


def clock_at(
    days: pl.Expr, hour: pl.Expr, minute: pl.Expr, second: pl.Expr, micros: pl.Expr
) -> pl.Expr:
    """The timestamp, or NULL if no clock shows that time."""
    exists = hour.is_between(0, 23) & minute.is_between(0, 59) & second.is_between(0, 59)
    time = ((hour * 60 + minute) * 60 + second) * MICROS_PER_SECOND + micros
    return timestamp_from_micros(pl.when(exists).then(days * MICROS_PER_DAY + time))


def read_date(text: pl.Expr) -> pl.Expr:
    def in_full(text: pl.Expr) -> pl.Expr:
        return from_groups(text, rf"{_DAY}\s*$", _days().cast(pl.Date), pl.Date())

    def quickly(text: pl.Expr) -> pl.Expr:
        return text.str.to_date("%Y-%m-%d", strict=False, cache=False)

    return usually(text, r"^[1-9][0-9]{3}-[0-9]{2}-[0-9]{2}$", quickly, in_full, pl.Date())


def read_clock(text: pl.Expr) -> pl.Expr:
    """A zone after the time must exist, but changes nothing."""

    def in_full(text: pl.Expr) -> pl.Expr:
        is_known = pl.col("zone").is_null() | zone_keys(pl.col("zone")).is_not_null()
        return from_groups(text, TIME_TEXT, pl.when(is_known).then(_clock()), pl.Datetime("us"))

    def quickly(text: pl.Expr) -> pl.Expr:
        return text.str.to_datetime(
            "%Y-%m-%d %H:%M:%S%.f", time_unit="us", strict=False, cache=False
        )

    return usually(text, _USUAL_TIME, quickly, in_full, pl.Datetime("us"))


def read_zoned(text: pl.Expr, session_zone: str) -> pl.Expr:
    zone = pl.col("zone")
    key = pl.when(zone.is_null()).then(zone_key(session_zone)).otherwise(zone_keys(zone))
    return from_groups(text, TIME_TEXT, zoned_at(_clock(), key), polars_type(ZONED))


def clock_text(clock: pl.Expr, digits: int | None, separator: str = " ") -> pl.Expr:
    """If its `digits` are not known, a time shows milliseconds, or microseconds if it has any."""
    whole = clock.cast(pl.String)
    if separator != " ":
        whole = whole.str.replace(" ", separator, literal=True)
    seconds = len("2024-12-31 23:59:59")
    if digits is None:
        is_short = clock.to_physical() % 1000 == 0
        return pl.when(is_short).then(whole.str.head(seconds + 1 + DEFAULT_DIGITS)).otherwise(whole)
    length = seconds + bool(digits) + digits
    return whole.str.pad_end(length, "0").str.head(length)


def rounded(time: pl.Expr, digits: int) -> pl.Expr:
    """A timestamp in microseconds, rounded half up to so many digits after the second."""
    unit: int = 10 ** max(MOST_DIGITS - digits, 0)
    return ((time.to_physical() + unit // 2) // unit * unit).cast(pl.Datetime("us"))


def day_time_text(interval: pl.Expr) -> pl.Expr:
    micros = interval.to_physical().abs()
    clock = micros.cast(pl.Datetime("us")).dt.strftime("%H:%M:%S%.3f")
    return pl.format("{}{} {}", _sign(interval), micros // MICROS_PER_DAY, clock)


def _sign(interval: pl.Expr) -> pl.Expr:
    return pl.when(interval.to_physical() < 0).then(pl.lit("-")).otherwise(pl.lit(""))


def _days() -> pl.Expr:
    return day_number(*map(number_in, ("year", "month", "day")))


def _clock() -> pl.Expr:
    hour, minute, second = (number_in(part).fill_null(0) for part in ("hour", "minute", "second"))
    return clock_at(_days(), hour, minute, second, micros_in(pl.col("fraction")).fill_null(0))
