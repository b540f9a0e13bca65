"""The ways in which logs spell a time. Tables store their names, so none may change its meaning."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import polars as pl

from warre.storage.formats.logs import times
from warre.storage.formats.logs.abbreviations import ABBREVIATION
from warre.storage.formats.logs.layout import ISO_8601, Field, capturing, literal
from warre.storage.formats.logs.months import FOREIGN_MONTHS
from warre.storage.formats.schema.zones import Zones

_MONTHS = "January February March April May June July August September October November December"
_MONTH_NUMBERS = {name[:3].lower(): f"{n:02}" for n, name in enumerate(_MONTHS.split(), 1)}
_NAMES = "|".join(f"{name}|{name[:3]}" for name in _MONTHS.split())
_FIRST_SHORT_YEAR = "69"

_WEEKDAY = "(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,? +)?"
_YEAR = "(?P<year>(?:19|20)[0-9]{2})"
_SHORT_YEAR = "(?P<year>[0-9]{2})"
_ANY_YEAR = "(?P<year>(?:19|20)?[0-9]{2})"
_MONTH, _MM = "(?P<month>1[0-2]|0?[1-9])", "(?P<month>1[0-2]|0[1-9])"
_DAY, _DD = "(?P<day>[12][0-9]|3[01]|0?[1-9])", "(?P<day>[12][0-9]|3[01]|0[1-9])"
_NAME = f"(?P<month>{_NAMES}|{_NAMES.upper()}|{_NAMES.lower()})"
_ANY_NAME = f"(?P<month>{_NAMES}|{'|'.join(map(literal, FOREIGN_MONTHS))})"
_HALF = r"(?: ?(?P<half>[AP]M|[ap]m)\b)?"
_SECOND = "(?P<second>[0-5]?[0-9])(?:[.,](?P<fraction>[0-9]+)|:(?P<millis>[0-9]{1,3})\\b)?"
_CLOCK = f"(?P<hour>[012]?[0-9]):(?P<minute>[0-5]?[0-9]):{_SECOND}{_HALF}"
_ANY_CLOCK = f"(?P<hour>[012]?[0-9])[-:.](?P<minute>[0-5]?[0-9])(?:[-:.]{_SECOND})?{_HALF}"
_PACKED_CLOCK = (
    "(?P<hour>[01][0-9]|2[0-3]):?(?P<minute>[0-5][0-9]):?(?P<second>[0-5][0-9])"
    "(?:[.,](?P<fraction>[0-9]+))?"
)
_OFFSET = "[+-](?:0[0-9]|1[0-4]):?(?:00|30|45)"
_REGION = "(?:Africa|America|Asia|Atlantic|Australia|Europe|Indian|Pacific)(?:/[A-Z][A-Za-z_-]+)+"
_ZONE = (
    f"(?:(?: ?(?:GMT|UTC)?(?P<offset>Z|{_OFFSET}|[+-]0[0-9])"
    rf"| (?P<zone>{ABBREVIATION}|{_REGION}))\b)?"
)
_THEN = "(?:, | - | at |[ \t]+|[-T_:@,|])"
_TIME = f"{_THEN}{_ANY_CLOCK}{_ZONE}"

EPOCH = "epoch"
CLOCK_ALONE = "clock"
UNSETTLED = "unsettled_date"
_TAI64N, _ORDINAL = "tai64n", "year_day"
_ISO = ("iso", "iso_zoned")
_WITH_YEAR = {
    "iso": times.ISO + times.ZONE_APART,
    "iso_zoned": times.ISO + r"(?: (?:[A-Z]{2,5}|[+-][0-9:]{2,5})\b)?",
    "year_first": f"{_WEEKDAY}{_YEAR}[-/.:]{_MONTH}[-/.:]{_DAY}{_TIME}",
    "year_name_day": f"{_YEAR}[-/ ]{_NAME}[-/ ] ?{_DAY}{_TIME}",
    "day_name_year": f"{_WEEKDAY}{_DAY}[-/ ]?{_NAME}[-/ ]?{_ANY_YEAR}{_THEN}{_CLOCK}{_ZONE}",
    "name_day_year": f"{_WEEKDAY}{_NAME}[-/. ]+{_DAY}(?:st|nd|rd|th)?[-/, ]+{_YEAR}{_TIME}",
    "name_day_short_year": f"{_NAME}[-/]{_DD}[-/]{_SHORT_YEAR} {_CLOCK}{_ZONE}",
    "ctime": f"{_WEEKDAY}{_NAME} +{_DAY} +{_CLOCK}{_ZONE} {_YEAR}",
    "packed_date": f"{_YEAR}{_MM}{_DD}[-T_ ]{_CLOCK}{_ZONE}",
    "packed": f"{_YEAR}{_MM}{_DD}[-T_: ]?{_PACKED_CLOCK}{_ZONE}",
    "short_packed": f"{_SHORT_YEAR}{_MM}{_DD} +(?P<hour>[012]?[0-9]):?(?P<minute>[0-5][0-9]):?"
    "(?P<second>[0-5][0-9])",
    "day_foreign_name": f"{_DAY}[-/. ]+{_ANY_NAME}[-/ ]{_YEAR}{_THEN}{_CLOCK}{_ZONE}",
    "east_asian": f"{_YEAR}[年년] ?{_MONTH}[月월] ?{_DAY}[日일] ?{_CLOCK}{_ZONE}",
    _ORDINAL: f"{_YEAR}-[0-3][0-9]{{2}}T[0-9]{{2}}:[0-9]{{2}}:[0-9]{{2}}(?:[.,][0-9]+)?{_ZONE}",
    _TAI64N: "@40000000[0-9a-f]{16}",
}
# The same text may fit several of these.
NUMERIC = {
    "month_first": f"{_WEEKDAY}{_MONTH}[-/]{_DAY}[-/]{_ANY_YEAR}{_TIME}",
    "day_first": f"{_WEEKDAY}{_DAY}[-/.]{_MONTH}[-/.]{_ANY_YEAR}{_TIME}",
    "short_year_first": f"{_SHORT_YEAR}[-/]{_MM}[-/]{_DD}{_TIME}",
}
YEARLESS = {
    "name_day": f"{_WEEKDAY}{_NAME}[-/ ] ?{_DAY},? +{_CLOCK}{_ZONE}",
    "day_name": f"{_WEEKDAY}{_DAY}[-/ ]{_NAME} +{_CLOCK}{_ZONE}",
    "month_day": f"{_MM}[-/.]?{_DD}[ /]{_CLOCK}{_ZONE}",
}
UNDATED = {
    UNSETTLED: f"{_WEEKDAY}[0-9]{{1,2}}[-/.][0-9]{{1,2}}[-/.]{_ANY_YEAR}{_TIME}",
    CLOCK_ALONE: "[012]?[0-9]:[0-5][0-9]:[0-5][0-9](?:[.,:][0-9]+)?(?: [AP]M)?",
}
_SINCE_1970 = r"(?:9[0-9]{8}|1[0-9]{9}(?:[0-9]{3}){0,3}|2[01][0-9]{8})(?:\.[0-9]+)?"
# Where a line has several times, the first of these is taken.
SPELLINGS = {**_WITH_YEAR, **NUMERIC, EPOCH: _SINCE_1970, **YEARLESS, **UNDATED}
UNAMBIGUOUS = tuple(
    name for name in (EPOCH, *_WITH_YEAR) if name not in ("iso_zoned", "short_packed")
)
_PARTS = ("year", "month", "day", "hour", "minute", "second", "fraction", "millis", "half")


@dataclass(frozen=True)
class Year:
    """How to choose a year for times that lack one.

    It is `stated` if given, and otherwise inferred from when the file was last `written`.
    """

    stated: int | None = None
    written: datetime = datetime(1970, 1, 1)


def time_pattern(names: Sequence[str]) -> str:
    return "|".join(capturing(SPELLINGS[name], ()) for name in names)


def spelled_field(source: str, names: Sequence[str], year: Year) -> Field:
    """The field of a time that has any of these spellings."""
    if any(name in UNDATED for name in names):
        return Field("time_text", source)
    usual = ISO_8601 if names[0] in _ISO else None
    return times.time_field(
        source, lambda text, zones: parse_spelled(text, zones, names, year), usual
    )


def parse_spelled(text: pl.Expr, zones: Zones, names: Sequence[str], year: Year) -> pl.Expr:
    def parser(name: str) -> times.Parse:
        if name == EPOCH:
            return _from_epoch
        if name == _TAI64N:
            return _from_tai64n
        if name == _ORDINAL:
            return _from_ordinal
        if name in _ISO:
            return times.parse_iso
        return lambda text, zones: _from_parts(text, zones, SPELLINGS[name], year)

    return times.by_runs(text, zones, *map(parser, names))


def _from_epoch(text: pl.Expr, zones: Zones) -> pl.Expr:
    """Parse Unix time. The digit count gives the unit, from seconds to nanoseconds."""
    digits = pl.when(text.str.contains(rf"\A(?:{SPELLINGS[EPOCH]})\z")).then(text)
    padded = pl.when(digits.str.starts_with("9")).then("0" + digits).otherwise(digits)
    micros = padded.str.replace(".", "", literal=True).str.pad_end(16, "0").str.head(16)
    return micros.cast(pl.Int64).cast(pl.Datetime("us", "UTC"))


def _from_tai64n(text: pl.Expr, zones: Zones) -> pl.Expr:
    """Parse TAI64N, which daemontools and runit write as Unix time plus ten seconds."""
    label = pl.when(text.str.starts_with("@")).then(text)
    seconds, nanos = (
        label.str.slice(at, 8).str.to_integer(base=16, strict=False) for at in (9, 17)
    )
    return ((seconds - 10) * 1_000_000 + nanos // 1000).cast(pl.Datetime("us", "UTC"))


def _from_ordinal(text: pl.Expr, zones: Zones) -> pl.Expr:
    date = text.str.head(8).str.to_date("%Y-%j", strict=False)
    return times.parse_any_iso(date.cast(pl.String) + text.str.slice(8), zones)


def _from_parts(text: pl.Expr, zones: Zones, pattern: str, year: Year) -> pl.Expr:
    """Parse a time by rewriting the named groups of `pattern` as ISO 8601."""

    def part(name: str) -> pl.Expr:
        return pl.field(name) if f"<{name}>" in pattern else pl.lit(None, pl.String)

    years, month, day, hour, minute, second, fraction, millis, half = map(part, _PARTS)
    if _ANY_NAME in pattern:
        month = month.replace(FOREIGN_MONTHS)
    month = month.str.head(3).str.to_lowercase().replace(_MONTH_NUMBERS).str.zfill(2)
    date = month + "-" + day.str.zfill(2)
    written = hour.cast(pl.Int32)
    afternoon = pl.when(half.str.to_uppercase() == "PM").then(12).otherwise(0)
    hours = (
        pl.when(half.is_null() | (written > 12)).then(written).otherwise(written % 12 + afternoon)
    )
    clock = pl.format(
        "{}:{}:{}.{}",
        hours.cast(pl.String).str.zfill(2),
        minute.str.zfill(2),
        second.fill_null("0").str.zfill(2),
        pl.coalesce(fraction.str.head(6), millis.str.zfill(3), pl.lit("0")),
    )
    years = _in_full(years) if "<year>" in pattern else _missing_year(date, year)
    zone = pl.coalesce(part("offset"), " " + part("zone"), pl.lit(""))
    parts = text.str.extract_groups(rf"\A(?:{pattern})\z")
    respelled = parts.struct.with_fields(iso=years + "-" + date + " " + clock + zone)
    return times.parse_any_iso(respelled.struct.field("iso"), zones)


def _in_full(years: pl.Expr) -> pl.Expr:
    century = pl.when(years >= _FIRST_SHORT_YEAR).then(pl.lit("19")).otherwise(pl.lit("20"))
    return pl.when(years.str.len_bytes() == 2).then(century + years).otherwise(years)


def _missing_year(date: pl.Expr, year: Year) -> pl.Expr:
    """The latest year that does not put a date such as `03-01` after its file was written."""
    if year.stated:
        return pl.lit(str(year.stated))
    latest = year.written + times.ZONE_SLACK
    years = pl.when(date <= f"{latest:%m-%d}").then(latest.year).otherwise(latest.year - 1)
    return pl.when(date == "02-29").then(years // 4 * 4).otherwise(years).cast(pl.String)
