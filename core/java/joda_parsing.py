"""Reads columns of text as Joda-Time does, by a pattern or as ISO 8601. Bad text gives NULL.

Either way a regex cuts the text into groups, and the same code puts a time together from them.
"""

from __future__ import annotations

from collections.abc import Mapping
from datetime import date
from itertools import zip_longest

import polars as pl

from warre.core.java.date_patterns import MONTHS, DateField
from warre.core.java.joda_patterns import ISO_WEEKDAYS, MICROSECONDS, SHORT_YEAR, Parts, is_number
from warre.core.types.data_types import polars_type
from warre.core.types.trino_types import ZONED
from warre.core.values.trino.time_text import (
    clock_at,
    day_number,
    from_groups,
    micros_in,
    number_in,
    usually,
)
from warre.core.values.trino.zoned_times import UTC_KEY, zone_key, zone_keys, zoned, zoned_at

Fields = Mapping[str, pl.Expr]
"""Numbers, by the letters of Joda's patterns. `S` is in microseconds."""

_MOST_DIGITS = {"D": 3, "e": 1, "y": 9, "Y": 9, "x": 9}
_SAME_FIELD = {"Y": "y", SHORT_YEAR.letter: "y", MICROSECONDS.letter: "S", "E": "e", "z": "Z"}
_OFFSET = r"Z|[+-][0-9]{2}(?::?[0-9]{2})?"
_NORTH_AMERICA = {
    "America/New_York": ("EST", "EDT"),
    "America/Chicago": ("CST", "CDT"),
    "America/Denver": ("MST", "MDT"),
    "America/Los_Angeles": ("PST", "PDT"),
}
_ZONE_NAMES = {name: zone for zone, names in _NORTH_AMERICA.items() for name in names}
# The fields that Polars' own parser reads, with their shapes and their formats.
_USUAL = {
    DateField("y", 4): ("[1-9][0-9]{3}", "%Y"),
    DateField("M", 2): ("[0-9]{2}", "%m"),
    DateField("M", 3): ("[A-Z][a-z]{2}", "%b"),
    DateField("d", 2): ("[0-9]{2}", "%d"),
    DateField("H", 2): ("[0-9]{2}", "%H"),
    DateField("m", 2): ("[0-9]{2}", "%M"),
    DateField("s", 2): ("[0-5][0-9]", "%S"),
}
_ISO_DATE = (
    r"(?P<y>[0-9]{4})(?:-W(?P<w>[0-9]{1,2})(?:-(?P<e>[0-9]))?|-(?P<D>[0-9]{3})"
    r"|-(?P<M>[0-9]{1,2})(?:-(?P<d>[0-9]{1,2}))?)?"
)
_ISO_TIME = (
    r"(?:[Tt](?:(?P<H>[0-9]{1,2})(?::(?P<m>[0-9]{1,2})"
    rf"(?::(?P<s>[0-9]{{1,2}})(?:[.,](?P<S>[0-9]+))?)?)?)?(?P<Z>(?i:{_OFFSET}))?)?"
)
_USUAL_ISO = r"^[1-9][0-9]{3}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-5][0-9](?:\.[0-9]{1,6})?Z$"


def read_clocks(text: pl.Expr, parts: Parts) -> pl.Expr:
    """Plain timestamps, by a pattern that has no zone."""
    pattern, fields = _groups(parts)

    def in_full(text: pl.Expr) -> pl.Expr:
        return from_groups(text, pattern, _clock(fields), pl.Datetime("us"))

    letters = sorted(part.letter for part in parts if isinstance(part, DateField))
    is_usual = all(isinstance(part, str) or part in _USUAL for part in parts)
    if not is_usual or letters not in (sorted("yMd"), sorted("yMdHms")):
        return in_full(text)
    pieces = [
        (pl.escape_regex(part), part.replace("%", "%%")) if isinstance(part, str) else _USUAL[part]
        for part in parts
    ]
    shape, form = map("".join, zip(*pieces, strict=True))

    def quickly(text: pl.Expr) -> pl.Expr:
        return text.str.strptime(pl.Datetime("us"), form, strict=False, cache=False)

    return usually(text, f"^{shape}$", quickly, in_full, pl.Datetime("us"))


def read_times(text: pl.Expr, parts: Parts, session_zone: str) -> pl.Expr:
    """Times with the zone that the text names, or else with the session's."""
    pattern, fields = _groups(parts)
    if "Z" not in fields:
        return zoned_at(read_clocks(text, parts), pl.lit(zone_key(session_zone), pl.Int64))
    return from_groups(text, pattern, zoned_at(_clock(fields), fields["Z"]), polars_type(ZONED))


def read_iso_dates(text: pl.Expr) -> pl.Expr:
    return from_groups(text, f"^{_ISO_DATE}$", _iso_days().cast(pl.Date), pl.Date())


def read_iso_times(text: pl.Expr, session_zone: str, *, keeps_micros: bool) -> pl.Expr:
    def cut(micros: pl.Expr) -> pl.Expr:
        return micros if keeps_micros else micros // 1000 * 1000

    def in_full(text: pl.Expr) -> pl.Expr:
        hour, minute, second = (number_in(group).fill_null(0) for group in "Hms")
        micros = cut(micros_in(pl.col("S").str.head(6))).fill_null(0)
        clock, zone = clock_at(_iso_days(), hour, minute, second, micros), pl.col("Z")
        key = pl.when(zone.is_null()).then(zone_key(session_zone)).otherwise(zone_keys(zone))
        pattern = f"^{_ISO_DATE}{_ISO_TIME}$"
        return from_groups(text, pattern, zoned_at(clock, key), polars_type(ZONED))

    def quickly(text: pl.Expr) -> pl.Expr:
        form = "%Y-%m-%dT%H:%M:%S%.fZ"
        utc = text.str.to_datetime(form, time_unit="us", strict=False, cache=False)
        return zoned(cut(utc.to_physical()), UTC_KEY)

    return usually(text, _USUAL_ISO, quickly, in_full, polars_type(ZONED))


def _iso_days() -> pl.Expr:
    year, week, weekday, ordinal, month, day = map(number_in, "yweDMd")
    return (
        pl.when(week.is_not_null())
        .then(_day_of_week(year, week, weekday.fill_null(1)))
        .when(ordinal.is_not_null())
        .then(_day_of_year(year, ordinal))
        .otherwise(day_number(year, month.fill_null(1), day.fill_null(1)))
    )


def _groups(parts: Parts) -> tuple[str, Fields]:
    """A regex, and each field's value in terms of its groups."""
    pattern, fields = "^(?P<matched>)", {}
    for at, (part, following) in enumerate(zip_longest(parts, parts[1:])):
        if isinstance(part, str):
            pattern += f"(?i:{pl.escape_regex(part)})"
        else:
            pattern += f"(?P<field{at}>{_shape(part, following)})"
            fields[_SAME_FIELD.get(part.letter, part.letter)] = _value(part, f"field{at}")
    return pattern + "$", fields


def _shape(field: DateField, following: DateField | str | None) -> str:
    if field.letter in "zZ":
        return _OFFSET if field.letter == "Z" and field.width < 3 else r"[A-Za-z][\w/+-]*"
    if not is_number(field):
        names = _names(field)
        return f"(?i:{'|'.join([*names, *(name[:3] for name in names)])})"
    if field == SHORT_YEAR:
        return "[0-9]{2}"
    if field.letter in ("S", MICROSECONDS.letter):
        return f"[0-9]{{1,{9 if field == MICROSECONDS else field.width}}}"
    most = max(_MOST_DIGITS.get(field.letter, 2), field.width)
    if field.letter in "yYx" and isinstance(following, DateField) and is_number(following):
        most = field.width
    return f"[0-9]{{1,{most}}}"


def _names(field: DateField) -> tuple[str, ...]:
    return {"E": ISO_WEEKDAYS, "a": ("AM", "PM"), "G": ("AD",)}.get(field.letter, MONTHS)


def _value(field: DateField, group: str) -> pl.Expr:
    text, number = pl.col(group), number_in(group)
    if field.letter in "zZ":
        return zone_keys(text.replace(_ZONE_NAMES))
    if not is_number(field):
        numbers = {name[:3].upper(): at for at, name in enumerate(_names(field), 1)}
        short = text.str.head(3).str.to_uppercase()
        return short.replace_strict(numbers, default=None, return_dtype=pl.Int64)
    if field.letter in ("S", MICROSECONDS.letter):
        return micros_in(text.str.head(3))
    if field == SHORT_YEAR or (field.letter in "yYx" and field.width == 2):
        earliest = 1970 if field == SHORT_YEAR else date.today().year - 80
        nearby = (number - earliest) % 100 + earliest
        return pl.when(text.str.len_bytes() == 2).then(nearby).otherwise(number)
    return number


def _clock(fields: Fields) -> pl.Expr:
    def field(letter: str, default: int) -> pl.Expr:
        return fields.get(letter, pl.lit(default, pl.Int64))

    def wrapped(hour: pl.Expr, least: int, count: int) -> pl.Expr:
        return pl.when(hour.is_between(least, least + count - 1)).then(hour % count)

    hour = (field("a", 1) - 1) * 12
    if "H" in fields or "k" in fields:
        hour = fields["H"] if "H" in fields else wrapped(fields["k"], 1, 24)
    elif "h" in fields or "K" in fields:
        hour += wrapped(fields["h"], 1, 12) if "h" in fields else wrapped(fields["K"], 0, 12)
    year = field("y", 2000 if fields.keys() & {"M", "d", "D"} else 1970)
    if "w" in fields or ("x" in fields and "M" not in fields):
        days = _day_of_week(fields.get("x", year), field("w", 1), field("e", 1))
    elif "D" in fields:
        days = _day_of_year(year, fields["D"])
    else:
        days = day_number(fields.get("x", year), field("M", 1), field("d", 1))
        if "e" in fields:  # it moves the day within its week
            days += wrapped(fields["e"] - 1, 0, 7) - (days + 3) % 7
    clock = clock_at(days, hour, field("m", 0), field("s", 0), field("S", 0))
    return pl.when(pl.col("matched").is_not_null()).then(clock)


def _new_year(year: pl.Expr) -> pl.Expr:
    return day_number(year, pl.lit(1, pl.Int64), pl.lit(1, pl.Int64))


def _day_of_year(year: pl.Expr, ordinal: pl.Expr) -> pl.Expr:
    days = _new_year(year) + ordinal - 1
    return pl.when(days.cast(pl.Date).dt.year() == year).then(days)


def _day_of_week(year: pl.Expr, week: pl.Expr, weekday: pl.Expr) -> pl.Expr:
    fourth = _new_year(year) + 3  # it is always in the first week
    days = fourth - (fourth + 3) % 7 + (week - 1) * 7 + weekday - 1
    exists = weekday.is_between(1, 7) & (days.cast(pl.Date).dt.iso_year() == year)
    return pl.when(exists).then(days)
