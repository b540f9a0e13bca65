"""One way to compute on dates, timestamps and times with a zone: as a time in UTC, and a zone.

A date or a plain timestamp counts as a time in UTC, so no change of offset ever moves it.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta

import polars as pl

from warre.core.types.coercion import ANY_MOMENTS
from warre.core.types.data_types import DATE, INSTANT, TIMESTAMP, DataType, polars_type
from warre.core.types.trino_types import ZONED
from warre.core.values.datetimes import MICROS_PER_DAY, add_months, timestamp_from_micros
from warre.core.values.time_zones import Zone, from_utc, java_zone, to_utc
from warre.core.values.trino.zoned_times import by_zone, key_of, utc_of, zoned
from warre.udfs.binding import Invocation
from warre.udfs.signatures import Parameter, kept

TIME = kept("date or timestamp", lambda given: given in ANY_MOMENTS, TIMESTAMP)
ZONED_TIME = Parameter(
    "date or timestamp",
    lambda given: given if given == ZONED else TIME.choose(given) and INSTANT,
)
"""A date or a plain timestamp is taken in the session's zone."""

_MOST_MONTHS = 10**6


@dataclass(frozen=True, eq=False)
class Clock:
    """Times in one zone. The methods give times in UTC, or NULL off the calendar."""

    utc: pl.Expr
    zone: Zone

    @property
    def local(self) -> pl.Expr:
        return from_utc(self.utc, self.zone)

    @property
    def offset_minutes(self) -> pl.Expr:
        return (self.local - self.utc).dt.total_minutes()

    def at(self, local: pl.Expr) -> pl.Expr:
        return to_utc(local, self.zone, "earliest")

    def plus_micros(self, micros: pl.Expr) -> pl.Expr:
        return timestamp_from_micros(self.utc.to_physical() + micros.cast(pl.Int128))

    def plus_days(self, days: pl.Expr) -> pl.Expr:
        local = Clock(self.local, timedelta())
        return self.at(local.plus_micros(days.cast(pl.Int128) * MICROS_PER_DAY))

    def plus_months(self, months: pl.Expr) -> pl.Expr:
        bounded = months.clip(-_MOST_MONTHS, _MOST_MONTHS)
        return self.at(add_months(self.local, bounded))


Compute = Callable[..., pl.Expr]
"""Takes a `Clock`, and then the other values."""


def in_utc(time: pl.Expr, given: DataType) -> pl.Expr:
    if given == ZONED:
        return utc_of(time)
    return (time if given is DATE else time.to_physical()).cast(pl.Datetime("us"))


def read_clock(
    call: Invocation, given: DataType, result: DataType, compute: Compute
) -> Callable[..., pl.Expr]:
    """The lowering of a function whose first argument is a time."""

    def lower(time: pl.Expr, *others: pl.Expr) -> pl.Expr:
        if given != ZONED:
            zone = java_zone(call.zone) if given is INSTANT else timedelta()
            return compute(Clock(in_utc(time, given), zone), *others).cast(polars_type(result))

        def in_zone(zone: Zone, utc: pl.Expr, *values: pl.Expr) -> pl.Expr:
            return compute(Clock(utc, zone), *values).cast(polars_type(result))

        return by_zone(in_zone, key_of(time), [utc_of(time), *others], polars_type(result))

    return lower


def move_clock(call: Invocation, given: DataType, compute: Compute) -> Callable[..., pl.Expr]:
    """Like `read_clock`, for a function that gives another time of the same type and zone."""
    moved = read_clock(call, given, TIMESTAMP, compute)

    def lower(time: pl.Expr, *others: pl.Expr) -> pl.Expr:
        utc = moved(time, *others)
        if given == ZONED:
            return zoned(utc, key_of(time))
        return (utc if given is DATE else utc.to_physical()).cast(polars_type(given))

    return lower
