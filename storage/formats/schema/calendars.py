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
    if stored == pl.Date:
        day = 1
    elif isinstance(stored, pl.Datetime) and stored.time_unit in UNITS_PER_DAY:
        day = UNITS_PER_DAY[stored.time_unit]
    else:  # not a time, or nanoseconds, which span only 1677 to 2262
        return value
    count = value.to_physical()
    if calendar is Calendar.HYBRID:
        century = (count // day - _JULIAN_MARCH_OF_YEAR_0) // _JULIAN_CENTURY
        renamed = count - (century - century // 4 - 2) * day
        count = pl.when(count < FIRST_GREGORIAN_DAY * day).then(renamed).otherwise(count)
    is_kept = count.is_between(FIRST_DAY * day, (LAST_DAY + 1) * day, closed="left")
    return pl.when(is_kept).then(count).cast(stored)
