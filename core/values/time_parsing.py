"""Reading times from text. The text is read whole, with its offset or zone, or it is NULL.

Most rows of a batch have the layout of its first, and a compiled kernel or Polars' own parser
reads those. Only the others go through the full pattern.
"""

from __future__ import annotations

import re
from datetime import datetime, timedelta
from functools import partial

import polars as pl

from warre.core.frames.batch_kernels import over_batches, over_groups
from warre.core.frames.fast_paths import amended
from warre.core.scanning.start_up import BY_POLARS, is_worth_scanning
from warre.core.types.data_types import DATE, INSTANT, TIMESTAMP, DataType, polars_type
from warre.core.values.datetimes import (
    MICROS_PER_DAY,
    MICROS_PER_SECOND,
    first_of_month,
    timestamp_from_micros,
)
from warre.core.values.instants import instant_at, local_time
from warre.core.values.time_zones import to_utc, zone_in_text

_DAY = r"(?P<year>[0-9]{4})-(?P<month>[0-9]{1,2})-(?P<day>[0-9]{1,2})"
_SECONDS = r"(?P<second>[0-9]{1,2})(?:[.,](?P<fraction>[0-9]*))?"
_CLOCK = rf"(?P<hour>[0-9]{{1,2}})(?::(?P<minute>[0-9]{{1,2}})(?::{_SECONDS})?)?"
_HALF_DAY = r"(?: ?(?P<half>[AaPp])[Mm])?"
_OFFSET = r"(?:UTC|GMT)?[+-][0-9]{1,2}(?::?[0-9]{2})?"
_ZONE_NAME = r"z|[A-Z]{1,5}|[A-Z][A-Za-z]+/[A-Za-z0-9_/+-]+"
# Go and Java print the zone's name after the offset, to which it adds nothing.
_ZONE = rf"(?:(?P<offset>{_OFFSET})(?: [A-Z]{{3,5}}|\[[^\]]+\])?|(?P<name>{_ZONE_NAME}))"
_TIME = rf"^\s*{_DAY}(?:(?:[Tt]| +){_CLOCK}{_HALF_DAY} *| +|$){_ZONE}?\s*$"
_USUAL = re.compile(r".{10}(?:([ T])..:..(?:(:..)(?:\.[0-9]+)?)?(Z| UTC|[+-]..:?..)?)?")
_SHAPES = {
    "%Y": "[1-9][0-9]{3}",
    "%S": "[0-5][0-9]",
    "%.f": r"(?:\.[0-9]+)?",
    "%z": "[+-][0-9]{2}:?[0-9]{2}",
}


def parse_time(text: pl.Expr, target: DataType, zone: str) -> pl.Expr:
    """Parse text as a DATE, a TIMESTAMP or an instant.

    Text that names an offset or a zone is an instant, and other text is a local time in `zone`.
    """

    def kernel(text: pl.Series) -> pl.Series:
        if (plain := _scanned(text)) is not None:
            convert = _of_utc if plain.dtype == polars_type(INSTANT) else _of_clock
            moments = pl.lit(plain.to_physical().cast(pl.Datetime("us")))
            return pl.select(convert(moments, target, zone)).to_series()
        layout = _layout(str(text.first(ignore_nulls=True)))
        read = text.str.to_datetime(layout, time_unit="us", strict=False, cache=False)
        doubtful = text.is_not_null() & (read.is_null() | ~text.str.contains(_shape(layout)))
        convert = _of_utc if layout.endswith(("Z", "UTC", "z")) else _of_clock
        moments = pl.lit(read.to_physical().cast(pl.Datetime("us")))
        values = pl.select(convert(moments, target, zone)).to_series()
        return amended(values, doubtful, text, partial(_in_full, target=target, zone=zone))

    return over_batches(kernel, [text], polars_type(target))


def read_time(text: str) -> datetime | None:
    """Parse one time. The result is timezone-aware if the text has an offset or a zone."""
    found = re.match(_TIME, text)
    if not found or found["year"] == "0000":
        return None
    target = INSTANT if found["offset"] or found["name"] else TIMESTAMP
    moment: datetime | None = pl.select(parse_time(pl.lit(text), target, "UTC")).item()
    return moment


def _scanned(text: pl.Series) -> pl.Series | None:
    if not is_worth_scanning(int(text.estimated_size()), BY_POLARS):
        return None
    from warre.core.scanning.columns import iso_times

    return iso_times(text)


def _layout(sample: str) -> str:
    found = _USUAL.fullmatch(sample)
    if not found or not found[1]:
        return "%Y-%m-%d"
    separator, seconds, zone = found.groups("")
    ending = zone if zone in ("", "Z", " UTC") else "%z"
    return f"%Y-%m-%d{separator}%H:%M{seconds and ':%S%.f'}{ending}"


def _shape(layout: str) -> str:
    """A regex for exactly the layout. Polars alone would read a date and drop the time after it."""
    return "^" + re.sub(r"%\.?.", lambda field: _SHAPES.get(field[0], "[0-9]{2}"), layout) + "$"


def _in_full(text: pl.Expr, target: DataType, zone: str) -> pl.Expr:
    def in_named_zone(clock: pl.Expr, name: str) -> pl.Expr:
        if not name:
            return _of_clock(clock, target, zone)
        named = zone_in_text(name)
        utc = to_utc(clock, named or timedelta(), "earliest")
        return pl.when(named is not None).then(_of_utc(utc, target, zone))

    parts = text.str.extract_groups(_TIME)
    name = pl.coalesce(pl.field("offset"), pl.field("name"), pl.lit(""))
    if target is DATE:  # a day with no time is that day in any zone
        is_day = pl.field("hour").is_null() & name.is_in(["Z", "UTC", "GMT"])
        name = pl.when(is_day).then(pl.lit("")).otherwise(name)
    read = parts.struct.with_fields(clock=_clock(), zone=name).struct
    arguments = [read.field("clock"), read.field("zone")]
    return over_groups(in_named_zone, [1], arguments, polars_type(target))


def _clock() -> pl.Expr:
    """The timestamp in the groups of `_TIME`, or NULL if it is not a valid date and time."""
    year, month, day, hour, minute, second = (
        pl.field(name).cast(pl.Int64).fill_null(0)
        for name in ("year", "month", "day", "hour", "minute", "second")
    )
    half = pl.field("half").str.to_lowercase()
    of_half_day = pl.when(hour <= 12).then(hour % 12 + 12 * (half == "p").cast(pl.Int64))
    hour = pl.when(half.is_null()).then(hour).otherwise(of_half_day)
    fraction = pl.field("fraction").str.head(6).str.pad_end(6, "0").cast(pl.Int64).fill_null(0)
    micros = ((hour * 60 + minute) * 60 + second) * MICROS_PER_SECOND + fraction
    first = first_of_month(year * 12 + month - 1)
    days = first.to_physical().cast(pl.Int64) + day - 1
    return pl.when(
        month.is_between(1, 12),
        day.is_between(1, first.dt.days_in_month()),
        (hour < 24) | (micros == MICROS_PER_DAY),  # 24:00 is the end of the day
        minute < 60,
        second <= 60,  # a leap second
    ).then(timestamp_from_micros(days * MICROS_PER_DAY + micros))


def _of_clock(clock: pl.Expr, target: DataType, zone: str) -> pl.Expr:
    return instant_at(clock, zone) if target is INSTANT else clock.cast(polars_type(target))


def _of_utc(utc: pl.Expr, target: DataType, zone: str) -> pl.Expr:
    instant = instant_at(utc, "UTC")
    return instant if target is INSTANT else _of_clock(local_time(instant, zone), target, zone)
