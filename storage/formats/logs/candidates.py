"""Tells the format of a log from some of its lines."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import date

import polars as pl

from warre.core.java.regex import MATCHED
from warre.storage.formats.logs import aws, formats, w3c
from warre.storage.formats.logs.catalog import known_layouts
from warre.storage.formats.logs.generic import GENERIC, Shape, find_shape
from warre.storage.formats.logs.headers import header_format
from warre.storage.formats.logs.json_logs import json_format
from warre.storage.formats.logs.layout import Layout, starts_with
from warre.storage.formats.logs.levels import LEVEL, are_levels
from warre.storage.formats.schema.zones import Zones

# More specific formats come before those that would match their lines too.
_STANDARD = (
    *("alb", "s3", "cloudfront", "vhost_combined", "common", "vhost_common"),
    *("syslog", "logfmt"),
)
_PLAIN_PATTERNS = (
    *("%d %p %c: %m%n", "%d %p - %m%n", "%d - %p - %m%n"),
    "%(asctime)s %(name)-12s %(levelname)s %(message)s",
)
# Only for a time whose format the user has given. The generic layout reads the others.
_BARE_PATTERNS = ("%d [%p] %m%n", "[%d] %p %m%n", "%d %p %m%n", "%d %m%n", "[%d] %m%n")
_UNTIMED = "leveled"
_FIRST_SPARK_YEAR = 2010
_NAMES = {
    "logger": r"\A[A-Za-z_<][\w$.<>/:@#\[\]-]*\z",
    "host": r"\A(?:[\w.@/-]*[A-Za-z.][\w.@/-]*|\[?[0-9A-Fa-f]*:[0-9A-Fa-f]*:[\w:.%]*\]?)\z",
    "app": r"\w",
}
_SERVER_NAME = r"[\w.-]*[A-Za-z_][\w-]*(?::[0-9]+)? "
_ADDRESSES = r"\A(?:unknown|[0-9A-Fa-f.:]*[.:][0-9A-Fa-f.:]*)(?:,|\z)"


def recognize(lines: pl.Series, family: str, properties: Mapping[str, str]) -> str | None:
    """The first format that fits most lines, and nearly as many as any other does."""
    if not family and (format := header_format(lines) or _w3c_format(lines) or json_format(lines)):
        return format
    patterns = [*formats.FAMILIES["python"], *formats.FAMILIES["log4j"], *_PLAIN_PATTERNS]
    candidates = [*(name for name in known_layouts() if name != _UNTIMED), *_STANDARD, *patterns]
    if family:
        candidates = [*formats.FAMILIES[family], *_PLAIN_PATTERNS] if family != GENERIC else []
    if formats.TIME_FORMAT in properties:
        candidates += _BARE_PATTERNS
    counts = {format: _records(lines, format, properties) for format in candidates}
    most = max(counts.values(), default=0)
    best = next((f for f, n in counts.items() if n and n >= most - max(most // 10, most > 2)), None)
    if best == "common":
        return _access_format(lines, properties)
    if best and best != "syslog" and (best in _STANDARD or formats.TIME_FORMAT in properties):
        return best
    if not (shape := find_shape(lines, properties)):
        return best or (_UNTIMED if not family and _records(lines, _UNTIMED, properties) else None)
    if best is None or (best == formats.SPARK and not _has_spark_dates(lines, shape)):
        return str(shape)
    # Where many records are of other layouts, only the generic one reads them all.
    timed = int(starts_with(lines, formats.layout_of(str(shape), properties).signature).sum())
    return best if most >= (0.5 if family or shape.prefix else 0.8) * timed else str(shape)


def _has_spark_dates(lines: pl.Series, shape: Shape) -> bool:
    """Spark puts the year first, but other programs write `03/04/25` in the same layout."""
    if shape.spellings[0] in ("month_first", "day_first"):
        return False
    years = 2000 + lines.str.extract(r"\A([0-9]{2})/[0-9]{2}/").drop_nulls().cast(pl.Int32)
    return bool(years.is_between(_FIRST_SPARK_YEAR, date.today().year + 1).all())


def _records(lines: pl.Series, format: str, properties: Mapping[str, str]) -> int:
    """How many records have this format, or 0 if most of those that should have it do not."""
    layout = formats.layout_of(format, {**properties, formats.MULTILINE: "true"})
    is_own = starts_with(lines, layout.signature)
    if not (count := int(is_own.sum())):
        return 0
    records = lines.filter(is_own | ~starts_with(lines, f"#|{layout.comment}"))
    expected = len(records)
    if layout.record_start:
        starts = starts_with(records, layout.record_start)
        # Stack traces may outnumber the records, but a single match may be a coincidence.
        if not (starts[0] or count >= max(len(records) // 50, 2)):
            return 0
        expected = int(starts.sum())
    if known := known_layouts().get(format):
        is_likely = (4 if known.other_lines else 2) * count >= expected
        return max(layout.match(records, ()).to_series().count(), count) if is_likely else 0
    is_likely = 2 * count >= expected and _has_likely_values(lines.filter(is_own), layout, format)
    return count if is_likely else 0


def _has_likely_values(records: pl.Series, layout: Layout, format: str) -> bool:
    """A field counts as a time, level, logger or host only if its values look like one."""
    if format == "vhost_common":  # and not a second address
        return 2 * starts_with(records, _SERVER_NAME).sum() >= len(records)
    if format in _STANDARD and format != "syslog":
        return True
    checked = ("host", "app") if format == "syslog" else ("ts", "level", "logger")
    fields = [field for field in layout.fields if field.name in checked]
    found = layout.match(records, [field.group for field in fields])
    values = found.select(field.value(Zones()).alias(field.name) for field in fields).to_dict()
    if "ts" in values and 2 * values["ts"].count() <= len(records):
        return False
    if "level" in values and not are_levels(values["level"]):
        return False
    if format == "syslog" and not _has_tags_or_hosts(records, values["app"], values["host"]):
        return False
    return all(_are_names(values[name], _NAMES[name]) for name in _NAMES.keys() & values.keys())


def _has_tags_or_hosts(records: pl.Series, apps: pl.Series, hosts: pl.Series) -> bool:
    """Whether these look like syslog: they have priorities, tags, or a few recurring hosts."""
    if records[0].startswith("<") or 2 * apps.count() >= len(records):
        return True
    return 2 * hosts.count() >= len(records) and hosts.n_unique() <= max(len(records) // 4, 1)


def _are_names(values: pl.Series, pattern: str) -> bool:
    given = values.drop_nulls()
    is_name = given.str.contains(pattern) & ~given.str.contains(rf"\A(?:{LEVEL})\z")
    return is_name.sum() >= 0.9 * len(given)


def _access_format(lines: pl.Series, properties: Mapping[str, str]) -> str:
    """Choose `common`, `combined` or `main`, by the fields that follow the common ones."""
    layout = formats.layout_of("main", properties)
    groups = {field.name: field.group for field in layout.fields}
    wanted = [groups["agent"], groups["http_x_forwarded_for"]]
    agents, forwarded = (own.drop_nulls() for own in layout.match(lines, wanted).drop(MATCHED))
    given = forwarded.filter(~forwarded.is_in(["-", ""]))
    if len(forwarded) and 2 * given.str.contains(_ADDRESSES).sum() >= len(given):
        return "main"
    return "combined" if len(agents) else "common"


def _w3c_format(lines: pl.Series) -> str | None:
    """The format that a W3C header gives. CloudFront's usual one has a name."""
    for header in lines.filter(lines.str.starts_with(w3c.HEADER)).head(1):
        names: Sequence[str] = w3c.listed_fields(header)
        usual = aws.CLOUDFRONT_FIELDS
        shared = max(min(len(names), len(usual)), aws.OLDEST_CLOUDFRONT_WIDTH)
        if tuple(names[:shared]) == usual[:shared]:
            return "cloudfront"
        return " ".join([w3c.HEADER, *names]) if names else None
    return None
