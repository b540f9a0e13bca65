"""Joda-Time's patterns and MySQL's formats, which Trino turns into them, and printing by them.

Names are English, and weeks are ISO's.
"""

from __future__ import annotations

import re
from functools import lru_cache

import polars as pl

from warre.core.errors import SemanticError, Unsupported
from warre.core.frames.batch_kernels import over_batches
from warre.core.frames.repeats import map_once
from warre.core.java.date_patterns import MONTHS, WEEKDAYS, DateField, split_pattern
from warre.core.values.time_zones import Zone, from_utc
from warre.core.values.trino.zoned_times import zone_text

Parts = tuple[DateField | str, ...]

# Letters that no Joda pattern has, for what only MySQL's formats can say.
SHORT_YEAR, MICROSECONDS = DateField("%y", 2), DateField("%f", 6)

ISO_WEEKDAYS = (*WEEKDAYS[1:], WEEKDAYS[0])
_LETTERS = "GCYxweEyDMdaKhHkmsSzZ"
_MYSQL = {
    "a": "EEE",
    "b": "MMM",
    "c": "M",
    "d": "dd",
    "e": "d",
    "H": "HH",
    "h": "hh",
    "I": "hh",
    "i": "mm",
    "j": "DDD",
    "k": "H",
    "l": "h",
    "M": "MMMM",
    "m": "MM",
    "p": "a",
    "S": "ss",
    "r": "hh:mm:ss a",
    "s": "ss",
    "T": "HH:mm:ss",
    "v": "ww",
    "W": "EEEE",
    "x": "xxxx",
    "Y": "yyyy",
}


@lru_cache(maxsize=1024)
def joda_parts(pattern: str) -> Parts:
    remedy = "put plain text in single quotes, which are doubled inside a string"
    return split_pattern(pattern, lambda field: field.letter in _LETTERS, remedy)


@lru_cache(maxsize=1024)
def mysql_parts(format: str) -> Parts:
    parts: list[DateField | str] = []
    for letter, text in re.findall(r"%(.)|([^%]+)", format, re.DOTALL):
        if letter and letter in "DUuVwX":
            raise SemanticError(f"the date format {format!r} has %{letter}, which Trino lacks")
        own = {"y": SHORT_YEAR, "f": MICROSECONDS}.get(letter) or text or letter
        parts += joda_parts(_MYSQL[letter]) if letter in _MYSQL else [own]
    return tuple(parts)


def is_number(field: DateField) -> bool:
    return field.letter not in "GEazZ" and not (field.letter == "M" and field.width > 2)


def print_times(utc: pl.Expr, parts: Parts, zone: Zone) -> pl.Expr:
    printed = [pl.lit(part) if isinstance(part, str) else _printed(part, zone) for part in parts]
    text = pl.when(pl.col("utc").is_not_null()).then(pl.concat_str(pl.lit(""), *printed))

    def kernel(times: pl.Series) -> pl.Series:
        clocks = times.to_frame("utc").with_columns(local=from_utc(pl.col("utc"), zone))
        return clocks.select(text).to_series()

    return over_batches(lambda times: map_once(kernel, times), [utc], pl.String())


def offset_text(minutes: pl.Expr, separator: str) -> pl.Expr:
    sign = pl.when(minutes < 0).then(pl.lit("-")).otherwise(pl.lit("+"))
    return sign + _padded(minutes.abs() // 60, 2) + separator + _padded(minutes.abs() % 60, 2)


def _printed(field: DateField, zone: Zone) -> pl.Expr:
    clock, letter = pl.col("local").dt, field.letter
    if letter in ("S", MICROSECONDS.letter):
        millis = _padded(clock.millisecond(), 3)
        return millis.str.pad_end(field.width, "0").str.head(field.width)
    if is_number(field):
        is_short_year = field == SHORT_YEAR or (letter in "yYx" and field.width == 2)
        return _padded(_number(letter) % 100 if is_short_year else _number(letter), field.width)
    match letter:
        case "M":
            return _name(MONTHS, clock.month() - 1, field)
        case "E":
            return _name(ISO_WEEKDAYS, clock.weekday() - 1, field)
        case "a":
            return _name(("AM", "PM"), clock.hour() // 12, field)
        case "G":
            return pl.lit("AD")
        case "z" if field.width > 3:
            raise Unsupported("the date field zzzz, a zone's long name; use z or ZZZ")
        case "z" if isinstance(zone, str):
            return pl.col("utc").dt.convert_time_zone(zone).dt.strftime("%Z")
        case "Z" if field.width < 3:
            minutes = (pl.col("local") - pl.col("utc")).dt.total_minutes()
            return offset_text(minutes, ":" * (field.width - 1))
    return pl.lit(zone_text(zone))


def _number(letter: str) -> pl.Expr:
    clock = pl.col("local").dt
    return {
        **dict.fromkeys(("y", "Y", SHORT_YEAR.letter), clock.year()),
        "C": clock.year() // 100,
        "x": clock.iso_year(),
        "w": clock.week(),
        "e": clock.weekday(),
        "D": clock.ordinal_day(),
        "M": clock.month(),
        "d": clock.day(),
        "H": clock.hour(),
        "k": (clock.hour() + 23) % 24 + 1,
        "K": clock.hour() % 12,
        "h": (clock.hour() + 11) % 12 + 1,
        "m": clock.minute(),
        "s": clock.second(),
    }[letter]


def _padded(number: pl.Expr, width: int) -> pl.Expr:
    return number.cast(pl.String).str.zfill(width)


def _name(names: tuple[str, ...], index: pl.Expr, field: DateField) -> pl.Expr:
    shown = [name if field.width > 3 else name[:3] for name in names]
    return pl.lit(pl.Series(shown)).gather(index)
