"""TIMESTAMP WITH LOCAL TIME ZONE: instants, held in UTC and read and shown in some zone."""

from __future__ import annotations

from datetime import timedelta

import polars as pl

from warre.core.values.datetimes import MICROS_PER_SECOND
from warre.core.values.time_text import timestamp_text
from warre.core.values.time_zones import from_utc, java_zone, to_utc


def instant_at(local: pl.Expr, zone: str) -> pl.Expr:
    """The instant of a local time in the zone. If the time occurs twice, the earlier one."""
    return to_utc(local, java_zone(zone), "earliest").to_physical().cast(pl.Datetime("us", "UTC"))


def local_time(instant: pl.Expr, zone: str) -> pl.Expr:
    return from_utc(instant.to_physical().cast(pl.Datetime("us")), java_zone(zone))


def polars_zone(name: str) -> str:
    """The zone's name for Polars, or UTC if it has none.

    Polars names only offsets of whole hours, with POSIX's reversed sign.
    """
    zone = java_zone(name)
    if isinstance(zone, str):
        return zone
    posix = f"Etc/GMT{-zone / timedelta(hours=1):+g}"
    return posix if zone and java_zone(posix) == posix else "UTC"


def instant_text(instant: pl.Expr, zone: str) -> pl.Expr:
    """Hive's form, such as `2016-01-03 12:26:34.0 US/Pacific`."""
    is_whole = instant.to_physical() % MICROS_PER_SECOND == 0
    ending = pl.when(is_whole).then(pl.lit(f".0 {zone}")).otherwise(pl.lit(f" {zone}"))
    return timestamp_text(local_time(instant, zone)) + ending
