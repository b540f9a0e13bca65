"""Parses log times into instants. A time with no zone is read in the log's time zone."""

from __future__ import annotations

import re
from collections.abc import Callable
from datetime import datetime, timedelta

import polars as pl

from warre.core.errors import SemanticError, Unsupported
from warre.core.frames.batch_kernels import over_distinct
from warre.core.frames.fast_paths import amended
from warre.core.types.data_types import INSTANT, TIMESTAMP, polars_type
from warre.core.values.time_zones import offset_name, strict_zone
from warre.storage.formats.cells.timestamp_formats import (
    parse_clock,
    parse_timestamps,
    timestamp_formats,
)
from warre.storage.formats.logs.abbreviations import ABBREVIATION, abbreviated_instant
from warre.storage.formats.logs.layout import ISO_8601, Field, group, literal
from warre.storage.formats.schema.zones import Zones

_OFFSET = r"(?:Z|[+-][0-9]{2}(?::?[0-9]{2})?)"
ISO = r"[0-9]{4}-[0-9]{2}-[0-9]{2}[ T][0-9]{2}:[0-9]{2}:[0-9]{2}(?:[.,][0-9]+)?" + f"{_OFFSET}?"
# Only a real zone's offset, since a message may begin with a number.
ZONE_APART = rf"(?: (?:{ABBREVIATION}|[+-](?:0[0-9]|1[0-4]):?(?:00|30|45)|[+-]0[0-9])\b)?"
COMMON_LOG = "%d/%b/%Y:%H:%M:%S %z"

_INSTANTS = polars_type(INSTANT)
_ISO_CLOCK = "%Y-%m-%d %H:%M:%S%.f"
_ISO_SPELLINGS = {" UTC": "Z", " GMT": "Z", " +": "+", " -": "-", "T": " ", "\t": " ", ",": "."}
_SHORTHANDS = {"%F": "%Y-%m-%d", "%T": "%H:%M:%S", "%z": "%#z", ".%f": "%.f", ",%f": "%.f"}
_DIRECTIVES = {
    "%Y": "[0-9]{4}",
    "%j": "[0-9]{1,3}",
    "%e": " ?[0-9]{1,2}",
    "%.f": "[.,][0-9]+",
    "%#z": _OFFSET,
    **dict.fromkeys(["%y", "%m", "%d", "%H", "%I", "%M", "%S"], "[0-9]{1,2}"),
    **dict.fromkeys(["%a", "%A", "%b", "%B", "%p"], "[A-Za-z]+"),
}
# A file's clock and its lines' may be in different zones.
ZONE_SLACK = timedelta(days=2)

Parse = Callable[[pl.Expr, Zones], pl.Expr]


def time_field(source: str, read: Parse, format: str | None = None) -> Field:
    return Field("ts", source, INSTANT, read_time=read, time_format=format)


def in_zone(field: Field, zone: str) -> Field:
    """Make a field's times be read in a fixed zone, for a layout that specifies one."""
    if strict_zone(zone) is None:
        raise SemanticError(f"there is no time zone {zone!r}; write one such as Europe/Paris")
    if not (read := field.read_time):
        return field
    return time_field(field.group, lambda text, _: read(text, Zones(assumed=offset_name(zone))))


def iso_field(source: str) -> tuple[str, Field]:
    return group(source, ISO + ZONE_APART), time_field(source, parse_iso, ISO_8601)


def formatted_field(source: str, format: str) -> tuple[str, Field]:
    """`format` is in strftime's terms or Java's. A time without its date stays text."""
    if "%" not in format:
        (format,) = timestamp_formats(format.replace(",S", ".S").replace(",", "\\,"))
    for short, long in _SHORTHANDS.items():
        format = format.replace(short, long)
    parts = re.findall(r"%[.#]?.|[^%]+", format)
    if unknown := [part for part in parts if part[0] == "%" and part not in _DIRECTIVES]:
        raise Unsupported(f"{unknown[0]} in the time format {format!r} of a log")
    pattern = group(source, "".join(_DIRECTIVES.get(part) or literal(part) for part in parts))
    if not re.search("%[Yy]", format):
        return pattern, Field("time_text", source)

    def parse(text: pl.Expr, zones: Zones) -> pl.Expr:
        dotted = text.str.replace(r"([0-9]),([0-9])", "$1.$2") if "%.f" in format else text
        return parse_timestamps(dotted, format, INSTANT, zones)

    try:
        pl.select(parse(pl.lit(None, pl.String), Zones()))
    except pl.exceptions.PolarsError:
        raise Unsupported(f"the time format {format!r}, which gives only part of a time") from None
    return pattern, time_field(source, lambda text, zones: by_runs(text, zones, parse), format)


def epoch_field(source: str, microseconds_in_unit: int) -> tuple[str, Field]:
    def parse(text: pl.Expr, zones: Zones) -> pl.Expr:
        count = (text.cast(pl.Float64, strict=False) * microseconds_in_unit).round()
        return pl.when(count < 1e17).then(count).cast(pl.Int64).cast(_INSTANTS)

    return group(source, r"[0-9]+(?:\.[0-9]+)?"), time_field(source, parse)


def parse_iso(text: pl.Expr, zones: Zones) -> pl.Expr:
    return by_runs(text, zones, _iso, _abbreviated)


def parse_any_iso(text: pl.Expr, zones: Zones) -> pl.Expr:
    """Parse ISO 8601, including a bare date, a time without seconds, or a zone name."""

    def otherwise(text: pl.Expr, zones: Zones) -> pl.Expr:
        return pl.coalesce(_abbreviated(text, zones), zones.parse(text, INSTANT))

    return by_runs(text, zones, _iso, otherwise)


def parse_in_year(text: pl.Expr, year: int, zones: Zones) -> pl.Expr:
    """Parse a time with no year, such as `Feb  9 07:15:00`, in the given year."""

    def parse(text: pl.Expr, zones: Zones) -> pl.Expr:
        return zones.cast(_in_year(text, year), TIMESTAMP, INSTANT)

    return by_runs(text, zones, parse)


def parse_before(text: pl.Expr, written: datetime, zones: Zones) -> pl.Expr:
    """Parse a time with no year, in the latest year that keeps it before `written`."""
    latest = written + ZONE_SLACK

    def parse(text: pl.Expr, zones: Zones) -> pl.Expr:
        this_year = _in_year(text, latest.year)
        leap_day = pl.when(text.str.starts_with("Feb 29")).then(text)
        clock = pl.coalesce(
            pl.when(this_year <= latest).then(this_year),
            _in_year(text, latest.year - 1),
            _in_year(leap_day, (latest.year - 1) // 4 * 4),
        )
        return zones.cast(clock, TIMESTAMP, INSTANT)

    return by_runs(text, zones, parse)


def _iso(text: pl.Expr, zones: Zones) -> pl.Expr:
    plain = text.str.replace_many(_ISO_SPELLINGS, leftmost=True)
    is_zoned = plain.str.slice(19).str.contains("[Z+-]")
    return pl.coalesce(
        parse_timestamps(pl.when(~is_zoned).then(plain), _ISO_CLOCK, INSTANT, zones),
        parse_timestamps(pl.when(is_zoned).then(plain), f"{_ISO_CLOCK}%#z", INSTANT, zones),
    )


def _abbreviated(text: pl.Expr, zones: Zones) -> pl.Expr:
    written, name = (text.str.extract(r"\A(.*) ([A-Z]+)\z", part) for part in (1, 2))
    clock = parse_clock(written.str.replace_many(_ISO_SPELLINGS, leftmost=True), _ISO_CLOCK)
    return abbreviated_instant(clock, name, zones.assumed)


def _in_year(text: pl.Expr, year: int) -> pl.Expr:
    dated = f"{year} " + text.str.replace("  ", " ", literal=True)
    return parse_clock(dated, "%Y %b %d %H:%M:%S%.f")


def by_runs(text: pl.Expr, zones: Zones, parse: Parse, *others: Parse) -> pl.Expr:
    """Parse each run of equal texts once. `others` are fallback parsers, tried in turn."""

    def kernel(texts: pl.Series) -> pl.Series:
        instants = texts.to_frame().lazy().select(parse(pl.first(), zones)).collect().to_series()
        for other in others:
            unread = instants.is_null() & texts.is_not_null()
            instants = amended(instants, unread, texts, lambda text: other(text, zones))  # noqa: B023
        return instants

    return over_distinct(kernel, [text], _INSTANTS)
