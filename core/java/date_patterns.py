"""java.text.SimpleDateFormat's patterns, and printing columns of timestamps by them.

Names are English and weeks start on Sunday, as in Java's US locale.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import lru_cache, partial
from typing import cast

import polars as pl

from warre.core.errors import SemanticError, Unsupported
from warre.core.frames.batch_kernels import over_batches
from warre.core.frames.repeats import map_once, map_range
from warre.core.values.datetimes import MICROS_PER_DAY, MICROS_PER_SECOND
from warre.core.values.time_zones import Zone, from_utc

MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July"),
    *("August", "September", "October", "November", "December"),
)
WEEKDAYS = ("Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday")

# Days are counted from 1970-01-01. Java's calendar is Julian before 1582-10-15.
FIRST_GREGORIAN_DAY = -141_427

_GREGORIAN_1904 = -24_107
_JULIAN_1904 = _GREGORIAN_1904 + 13
_FOUR_YEARS = 1461
_LETTERS = "GyYMLwWDdFEuaHkKhmsSzZX"
_MINUTE, _MILLISECOND = 60 * MICROS_PER_SECOND, MICROS_PER_SECOND // 1000
# The microseconds for which a field stays the same, if not a day. A zone may change at any time.
_UNITS = {
    **dict.fromkeys("aHkKhm", _MINUTE),
    "s": MICROS_PER_SECOND,
    "S": _MILLISECOND,
    **dict.fromkeys("zZX", 0),
}
_CYCLES = {_MINUTE: 24 * 60, MICROS_PER_SECOND: 60, _MILLISECOND: 1000}
_PART = re.compile(r"([A-Za-z])\1*|''|'((?:[^']|'')*)'?|[^A-Za-z']+")


@dataclass(frozen=True)
class DateField:
    """A run of one pattern letter: `yyyy` is `DateField("y", 4)`."""

    letter: str
    width: int

    @property
    def is_number(self) -> bool:
        return self.letter not in "GEazZX" and not (self.letter in "ML" and self.width > 2)


@lru_cache(maxsize=1024)
def pattern_parts(pattern: str) -> tuple[DateField | str, ...]:
    """Fields and literal texts. A bad pattern raises SemanticError."""

    def is_known(field: DateField) -> bool:
        return field.letter in _LETTERS and not (field.letter == "X" and field.width > 3)

    if pattern.count("'") % 2:
        raise SemanticError(f"the date pattern {pattern!r} has a quote that is never closed")
    return split_pattern(pattern, is_known, "put plain text in single quotes")


def split_pattern(
    pattern: str, is_known: Callable[[DateField], bool], remedy: str
) -> tuple[DateField | str, ...]:
    """The syntax that Java and Joda-Time share. A quote that is never closed runs to the end."""
    parts: list[DateField | str] = []
    for found in _PART.finditer(pattern):
        if found[1] is None:
            parts.append((found[0] if found[2] is None else found[2]).replace("''", "'"))
        elif is_known(field := DateField(found[1], len(found[0]))):
            parts.append(field)
        else:
            raise SemanticError(
                f"the date pattern {pattern!r} has the unknown field {found[0]!r}; {remedy}"
            )
    return tuple(parts)


def shows_zone(pattern: str) -> bool:
    return any(isinstance(p, DateField) and p.letter in "zZX" for p in pattern_parts(pattern))


def ends_in_z(pattern: str) -> bool:
    """Whether the pattern ends in a literal 'Z', which marks UTC in ISO 8601."""
    return pattern.endswith("'Z'") and not shows_zone(pattern)


def days_since_sunday(day_number: pl.Expr) -> pl.Expr:
    return (day_number + 4) % 7


def hybrid_date(day_number: pl.Expr) -> tuple[pl.Expr, pl.Expr]:
    """Java's date for a day number, as a stand-in date and the years to add to it.

    Java's calendar is Julian before 1582, and Polars' is not. The stand-in has the right month and
    day.
    """
    is_julian = day_number < FIRST_GREGORIAN_DAY
    since = day_number - _JULIAN_1904
    stand_in = pl.when(is_julian).then(since % _FOUR_YEARS + _GREGORIAN_1904).otherwise(day_number)
    return stand_in.cast(pl.Date), pl.when(is_julian).then(since // _FOUR_YEARS * 4).otherwise(0)


def print_moments(
    moment: pl.Expr, pattern: str, zone: Zone = timedelta(), *, hybrid: bool = False
) -> pl.Expr:
    """Format UTC timestamps in the local time of `zone`. With `hybrid`, old dates are Julian."""
    pieces = [
        (unit, partial(_print_piece, unit, _printed(parts, zone), hybrid))
        for unit, parts in _pieces(pattern)
    ]
    grain = _grain(pattern)

    def joined(local: pl.Series, utc: pl.Series | None = None) -> pl.Series:
        texts = [
            map_range(print_counts, _count_of(unit, local))
            if unit
            else map_once(print_counts, local, cast(pl.Series, utc))
            for unit, print_counts in pieces
        ]
        text = pl.select(pl.concat_str(map(pl.lit, texts))).to_series() if texts[1:] else texts[0]
        return text.set(local.is_null(), None)

    def by_grains(local: pl.Series) -> pl.Series:
        return map_range(lambda counts: joined(counts * grain), local // grain)

    local = from_utc(moment, zone).to_physical()
    if grain:
        return over_batches(by_grains, [local], pl.String())
    return over_batches(joined, [local, moment], pl.String())


def _grain(pattern: str) -> int:
    """The microseconds for which all that the pattern prints stays the same."""
    letters = {part.letter for part in pattern_parts(pattern) if not isinstance(part, str)}
    unit = min((_UNITS.get(letter, MICROS_PER_DAY) for letter in letters), default=MICROS_PER_DAY)
    return 60 * _MINUTE if unit == _MINUTE and "m" not in letters else unit


def _pieces(pattern: str) -> list[tuple[int, list[DateField | str]]]:
    """Runs of parts that change at one rate, each of which has few texts to print."""
    pieces: list[tuple[int, list[DateField | str]]] = []
    start: list[DateField | str] = []
    for part in pattern_parts(pattern):
        unit = None if isinstance(part, str) else _UNITS.get(part.letter, MICROS_PER_DAY)
        if unit is not None and not (pieces and pieces[-1][0] == unit):
            pieces.append((unit, [] if pieces else start))
        (pieces[-1][1] if pieces else start).append(part)
    return pieces or [(MICROS_PER_DAY, start)]


def _count_of(unit: int, micros: pl.Series) -> pl.Series:
    """The day's number, the minute of the day, or the like."""
    counts = micros // unit
    return counts % _CYCLES[unit] if unit in _CYCLES else counts


def _printed(parts: Sequence[DateField | str], zone: Zone) -> pl.Expr:
    texts = (pl.lit(part) if isinstance(part, str) else _print_field(part, zone) for part in parts)
    return pl.concat_str(pl.lit(""), *texts)


def _print_piece(
    unit: int, printed: pl.Expr, hybrid: bool, counts: pl.Series, utc: pl.Series | None = None
) -> pl.Series:
    local = (counts * (unit or 1)).cast(pl.Datetime("us"))
    rows = pl.DataFrame({"local": local, "utc": local if utc is None else utc})
    day_number = pl.col("local").dt.date().to_physical()
    date, years = hybrid_date(day_number) if hybrid else (day_number.cast(pl.Date), pl.lit(0))
    rows = rows.with_columns(date=date, years=years, weekday=days_since_sunday(day_number))
    return rows.with_columns(text=printed)["text"]


def _print_field(field: DateField, zone: Zone) -> pl.Expr:
    if field.is_number:
        number = _number(field.letter)
        if field.letter in "yY" and field.width == 2:
            number %= 100
        return number.cast(pl.String).str.zfill(field.width)
    match field.letter:
        case "M" | "L":
            return _name(MONTHS, _number("M") - 1, field)
        case "E":
            return _name(WEEKDAYS, pl.col("weekday"), field)
        case "a":
            return _name(("AM", "PM"), _number("H") // 12, field)
        case "G":
            return _name(("BC", "AD"), (_signed_year(pl.col("date")) > 0).cast(pl.Int8), field)
        case "z":
            return _zone_name(zone, field)
    return _offset(field)


def _number(letter: str) -> pl.Expr:
    date, clock, weekday = pl.col("date"), pl.col("local").dt, pl.col("weekday")
    saturday = (date.to_physical() + 6 - weekday).cast(pl.Date)
    match letter:
        case "y" | "Y":
            year = _signed_year(date if letter == "y" else saturday)
            return pl.when(year > 0).then(year).otherwise(1 - year)
        case "M" | "L":
            return date.dt.month()
    return {
        "d": date.dt.day(),
        "D": date.dt.ordinal_day(),
        "w": (saturday.dt.ordinal_day() + 6) // 7,
        "W": (date.dt.day() - weekday + 12) // 7,
        "F": (date.dt.day() + 6) // 7,
        "u": (weekday + 6) % 7 + 1,
        "H": clock.hour(),
        "k": (clock.hour() + 23) % 24 + 1,
        "K": clock.hour() % 12,
        "h": (clock.hour() + 11) % 12 + 1,
        "m": clock.minute(),
        "s": clock.second(),
        "S": clock.millisecond(),
    }[letter]


def _signed_year(date: pl.Expr) -> pl.Expr:
    return date.dt.year() + pl.col("years")


def _name(names: tuple[str, ...], index: pl.Expr, field: DateField) -> pl.Expr:
    shown = [name if field.width > 3 else name[:3] for name in names]
    return pl.lit(pl.Series(shown)).gather(index)


def _zone_name(zone: Zone, field: DateField) -> pl.Expr:
    if field.width > 3:
        raise Unsupported("the date field zzzz, a zone's long name; use z or Z")
    if isinstance(zone, str):
        return pl.col("utc").dt.convert_time_zone(zone).dt.strftime("%Z")
    return "GMT" + _offset(DateField("X", 3)) if zone else pl.lit("UTC")


def _offset(field: DateField) -> pl.Expr:
    minutes = (pl.col("local") - pl.col("utc")).dt.total_minutes()
    sign = pl.when(minutes < 0).then(pl.lit("-")).otherwise(pl.lit("+"))
    hours = sign + (minutes.abs() // 60).cast(pl.String).str.zfill(2)
    rest = (minutes.abs() % 60).cast(pl.String).str.zfill(2)
    if field.letter == "Z":
        return hours + rest
    forms = (hours, hours + rest, hours + ":" + rest)
    return pl.when(minutes == 0).then(pl.lit("Z")).otherwise(forms[field.width - 1])
