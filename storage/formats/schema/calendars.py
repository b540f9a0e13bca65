"""The calendar by which a file counts its days. Warre's is the Gregorian, from year 1 to 9999."""

from __future__ import annotations

from enum import Enum, auto
from typing import Any

import polars as pl

from warre.core.values.datetimes import FIRST_DAY, LAST_DAY, MICROS_PER_DAY

FIRST_GREGORIAN_DAY = -141_427  # 1582-10-15
UNITS_PER_DAY = {"ms": MICROS_PER_DAY // 1000, "us": MICROS_PER_DAY}

_JULIAN_MARCH_OF_YEAR_0 = -719_470
_JULIAN_CENTURY = 36_525


class Calendar(Enum):
    PROLEPTIC = auto()
    HYBRID = auto()  # Julian before October 1582, as in Java's old classes


def in_our_calendar(value: pl.Expr, stored: Any, calendar: Calendar) -> pl.Expr:
    """The day or time that the writer meant, or NULL outside the years 1 to 9999."""
    if not (day := _units_per_day(stored)):
        return value
    count = value.to_physical()
    if calendar is Calendar.HYBRID:
        century = (count // day - _JULIAN_MARCH_OF_YEAR_0) // _JULIAN_CENTURY
        renamed = count - (century - century // 4 - 2) * day
        count = pl.when(count < FIRST_GREGORIAN_DAY * day).then(renamed).otherwise(count)
    is_kept = count.is_between(FIRST_DAY * day, (LAST_DAY + 1) * day, closed="left")
    return pl.when(is_kept).then(count).cast(stored)


def is_recent(times: pl.Series) -> bool:
    """Whether all lie between October 1582 and 9999, where the calendars agree."""
    day, counts = _units_per_day(times.dtype), times.to_physical()
    least, greatest = counts.min(), counts.max()
    if not (day and isinstance(least, int) and isinstance(greatest, int)):
        return True
    return least // day >= FIRST_GREGORIAN_DAY and greatest // day <= LAST_DAY


def _units_per_day(stored: Any) -> int | None:
    """None if it is no time, or is in nanoseconds, which span only 1677 to 2262."""
    if isinstance(stored, pl.Datetime):
        return UNITS_PER_DAY.get(stored.time_unit)
    return 1 if stored == pl.Date else None
