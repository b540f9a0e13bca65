"""The SerDe property `timestamp.formats`: Joda patterns that are tried before Hive's own form."""

from __future__ import annotations

import re

import polars as pl

from warre.core.errors import Unsupported
from warre.core.java.date_patterns import DateField, pattern_parts
from warre.core.types.data_types import INSTANT, TIMESTAMP, DataType
from warre.storage.formats.schema.zones import Zones

_MILLIS = "millis"
_ZONE = re.compile(r"%#?z|(?<!%)Z\b|UTC|GMT")
_LAST_MILLISECOND = 253_402_300_799_999  # of the year 9999

# For each letter, the directives for runs of one, two, three and more of it.
_DIRECTIVES = {
    "y": ("%Y", "%y", "%Y"),
    "Y": ("%Y", "%y", "%Y"),
    "M": ("%m", "%m", "%b", "%B"),
    "d": ("%d",),
    "D": ("%j",),
    "E": ("%a", "%a", "%a", "%A"),
    "a": ("%p",),
    "H": ("%H",),
    "h": ("%I",),
    "m": ("%M",),
    "s": ("%S",),
    "S": ("%f",),
    "Z": ("%#z",),
    "X": ("%#z",),
}


def timestamp_formats(text: str) -> tuple[str, ...]:
    """The patterns, which unescaped commas divide, in the form that `parse_timestamps` takes."""
    patterns = [pattern.replace("\\,", ",").strip() for pattern in re.split(r"(?<!\\),", text)]
    return tuple(
        _MILLIS if pattern.lower() == _MILLIS else _for_polars(pattern)
        for pattern in filter(None, patterns)
    )


def is_zoned(format: str) -> bool:
    """Whether its times are instants: they count from 1970, have an offset, or say they are UTC."""
    return format == _MILLIS or _ZONE.search(format) is not None


def parse_timestamps(text: pl.Expr, format: str, target: DataType, zones: Zones) -> pl.Expr:
    if is_zoned(format):
        return zones.cast(parse_clock(text, format).dt.replace_time_zone("UTC"), INSTANT, target)
    return zones.cast(parse_clock(text, format), TIMESTAMP, target)


def parse_clock(text: pl.Expr, format: str) -> pl.Expr:
    """The time as it is written or, if the format `is_zoned`, in UTC."""
    if format == _MILLIS:
        millis = text.str.replace(r"\.[0-9]*$", "").cast(pl.Int64, strict=False)
        in_range = millis.is_between(-_LAST_MILLISECOND, _LAST_MILLISECOND)
        return (pl.when(in_range).then(millis) * 1000).cast(pl.Datetime("us"))
    return text.str.to_datetime(format, time_unit="us", strict=False).dt.replace_time_zone(None)


def _for_polars(pattern: str) -> str:
    def directive(field: DateField) -> str:
        choices = _DIRECTIVES.get(field.letter, ("%?",))
        return choices[min(field.width, len(choices)) - 1]

    parts = pattern_parts(pattern)
    format = "".join(p.replace("%", "%%") if isinstance(p, str) else directive(p) for p in parts)
    format = format.replace(".%f", "%.f")
    if not ("%?" in format or "%f" in format):
        try:
            pl.select(parse_clock(pl.lit(None, pl.String), format))
            return format
        except pl.exceptions.PolarsError:
            pass
    raise Unsupported(
        f"the pattern {pattern!r} in timestamp.formats; write one such as 'yyyy-MM-dd HH:mm:ss'"
    )
