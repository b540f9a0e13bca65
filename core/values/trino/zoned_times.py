"""TIMESTAMP WITH TIME ZONE. Each value is one number: its instant, and then a key for its zone.

So these values sort, and have a least and a greatest, as their instants do.
"""

from __future__ import annotations

import re
import zlib
from collections.abc import Callable, Sequence
from datetime import timedelta
from functools import cache, lru_cache
from zoneinfo import available_timezones

import polars as pl

from warre.core.frames.batch_kernels import over_batches, over_groups
from warre.core.types.data_types import polars_type
from warre.core.types.trino_types import ZONED
from warre.core.values.decimals import wide
from warre.core.values.time_zones import Zone, from_utc, java_zone, to_utc, zone_name

# An offset's key is its minutes past UTC_KEY. A name's key is a checksum, the same in any process.
UTC_KEY = 1440
_KEYS = 1 << 33
_FIRST_NAME_KEY = 1 << 32
_LONGEST_OFFSET = timedelta(hours=14)
_NAMES_OF_UTC = re.compile(r"(?:ETC/)?(?:Z|UT|UTC|UCT|GMT0?|GREENWICH|UNIVERSAL|ZULU)")
_names: dict[int, str] = {}

InZone = Callable[..., pl.Expr]
"""Takes a zone and then expressions."""


@lru_cache(maxsize=4096)
def zone_key(text: str) -> int | None:
    """The key of a zone's name or of an offset such as +05:30, or None if it is neither."""
    if _NAMES_OF_UTC.fullmatch(text.upper()):
        return UTC_KEY
    if (name := zone_name(text)) is None:
        return None
    zone = java_zone(name)
    if isinstance(zone, timedelta):
        return UTC_KEY + zone // timedelta(minutes=1) if abs(zone) <= _LONGEST_OFFSET else None
    _names[_name_key(zone)] = zone
    return _name_key(zone)


def zone_of_key(key: int) -> Zone:
    if key < _FIRST_NAME_KEY:
        return timedelta(minutes=key - UTC_KEY)
    return _names.get(key) or _every_name()[key]


def zone_text(zone: Zone) -> str:
    if isinstance(zone, str):
        return zone
    hours, minutes = divmod(abs(zone) // timedelta(minutes=1), 60)
    return f"{'-' if zone < timedelta() else '+'}{hours:02}:{minutes:02}" if zone else "UTC"


def zone_keys(texts: pl.Expr) -> pl.Expr:
    def kernel(names: pl.Series) -> pl.Series:
        keys = {name: zone_key(name) for name in names.drop_nulls().unique()}
        return names.replace_strict(keys, default=None, return_dtype=pl.Int64)

    return over_batches(kernel, [texts], pl.Int64())


def zoned(instant: pl.Expr, key: pl.Expr | int | None) -> pl.Expr:
    """`instant` may also be a timestamp in UTC."""
    keys = key if isinstance(key, pl.Expr) else pl.lit(key, pl.Int64)
    packed = instant.to_physical().cast(pl.Int128) * wide(_KEYS) + keys.cast(pl.Int128)
    return packed.reinterpret(dtype=polars_type(ZONED))


def zoned_at(clock: pl.Expr, key: pl.Expr) -> pl.Expr:
    """The time at which clocks in that zone show `clock`: the earlier one, if there are two."""

    def in_zone(zone: Zone, local: pl.Expr, keys: pl.Expr) -> pl.Expr:
        return zoned(to_utc(local, zone, "earliest"), keys)

    return by_zone(in_zone, key, [clock, key], polars_type(ZONED))


def utc_of(time: pl.Expr) -> pl.Expr:
    return (time.to_physical() // wide(_KEYS)).cast(pl.Int64).cast(pl.Datetime("us"))


def instant_of(time: pl.Expr) -> pl.Expr:
    return utc_of(time).to_physical().cast(pl.Datetime("us", "UTC"))


def key_of(time: pl.Expr) -> pl.Expr:
    return (time.to_physical() & wide(_KEYS - 1)).cast(pl.Int64)


def clock_of(time: pl.Expr) -> pl.Expr:
    """The time on the clocks of its own zone."""
    return by_zone(
        lambda zone, utc: from_utc(utc, zone), key_of(time), [utc_of(time)], pl.Datetime("us")
    )


def by_zone(
    lower: InZone, key: pl.Expr, arguments: Sequence[pl.Expr], result: pl.DataType
) -> pl.Expr:
    """Evaluate `lower` on the rows of each zone. Most batches have only one."""

    def of_key(known: int, *values: pl.Expr) -> pl.Expr:
        return lower(zone_of_key(known), *values)

    def kernel(*columns: pl.Series) -> pl.Series:
        rows = pl.DataFrame({str(at): column for at, column in enumerate(columns)})
        keys, *values = map(pl.col, rows.columns)
        least = columns[0].min()
        if isinstance(least, int) and least == columns[0].max():
            value: pl.Expr = pl.when(keys.is_not_null()).then(of_key(least, *values))
        else:
            value = over_groups(of_key, [0], [keys, *values], result)
        return rows.select(value).to_series()

    return over_batches(kernel, [key, *arguments], result)


def _name_key(name: str) -> int:
    return _FIRST_NAME_KEY + zlib.crc32(name.encode())


@cache
def _every_name() -> dict[int, str]:
    return {_name_key(name): name for name in available_timezones()}
