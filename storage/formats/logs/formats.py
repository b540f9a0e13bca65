"""From the properties of a table to the layout of its log.

Tables store these names and strings, so what each one means must never change.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from functools import lru_cache

import polars as pl

from warre.core.errors import SemanticError
from warre.core.types.data_types import INSTANT, DataType
from warre.storage.formats.logs import access, application, aws, w3c
from warre.storage.formats.logs.catalog import known_layouts
from warre.storage.formats.logs.generic import (
    GENERIC,
    Shape,
    generic_layout,
    with_other_lines,
    with_other_times,
)
from warre.storage.formats.logs.headers import header_layout
from warre.storage.formats.logs.layout import Layout
from warre.storage.formats.logs.logfmt import logfmt_layout
from warre.storage.formats.logs.spellings import Year
from warre.storage.formats.logs.syslog import syslog_layout

FORMAT = "log.format"
RECOGNIZED = "log.recognized.format"
TIME_FORMAT = "log.time.format"
YEAR = "log.year"
MULTILINE = "log.multiline"
LENIENT = "log.lenient"
LOCAL_TIME = "log.time.local"
TIME_KEY = "log.keys.ts"
JSON_FORMATS = JSON, CLOUD_TRAIL = "json", "cloudtrail"

_COMMON = '$remote_addr $ident $remote_user [$time_local] "$request" $status $body_bytes_sent'
_AGENT = ' "$http_referer" "$http_user_agent"'
_MOST_CHARACTERS = 4000

NAMED: dict[str, Callable[[], Layout]] = {
    "common": lambda: access.nginx_layout(_COMMON),
    "combined": lambda: access.nginx_layout(_COMMON, [_AGENT]),
    "main": lambda: _main_layout(),
    "vhost_combined": lambda: access.nginx_layout(f"$server_name:$server_port {_COMMON}{_AGENT}"),
    "vhost_common": lambda: access.nginx_layout(f"$server_name {_COMMON}", [_AGENT]),
    "alb": aws.alb_layout,
    "cloudfront": aws.cloudfront_layout,
    "s3": aws.s3_layout,
}
_OTHER_SPELLINGS = {
    "s3access": "s3",
    "rfc3164": "syslog",
    "rfc5424": "syslog",
    "logback": "log4j",
    "klog": "glog",
    "postgres": "postgresql",
}

SPARK = "%d{yy/MM/dd HH:mm:ss} %p %c: %m%n"
# Each name stands for the first of its patterns, unless CREATE TABLE recognized another.
FAMILIES = {
    "log4j": (
        "%d [%t] %p %c - %m%n",
        "%d %p [%t] %c - %m%n",
        "%d %p [%t] %c: %m%n",
        "%d %p [%c] (%t) %m%n",
        "%d %p %pid --- [%X{application}] [%15t] %-40c : %m%n",
        "%d %p %pid --- [%15t] %-40c : %m%n",
        "%d %p %c:%L - %m%n",
        "%d %p %c - %m%n",
        "%d %p [%c] %m%n",
        "%d{HH:mm:ss.SSS} [%t] %p %c - %m%n",
        "%d{HH:mm:ss.SSS} [%t] %p %c -%kvp- %m%n",
        "%d [%t] %p %c -%kvp- %m%n",
        SPARK,
        "%d{yyyy/MM/dd HH:mm:ss} [%p] %pid#%T: %m%n",
        "%-4r [%t] %p %-1c - %m%n",
    ),
    "python": (
        "%(levelname)s:%(name)s:%(message)s",
        "%(asctime)s - %(name)s - %(levelname)s - %(message)s",
        "%(asctime)s - %(levelname)s - %(name)s - %(message)s",
        "%(asctime)s:%(levelname)s:%(name)s:%(message)s",
        "%(asctime)s %(levelname)s:%(name)s:%(message)s",
        "%(asctime)s [%(levelname)s] %(name)s: %(message)s",
        "[%(asctime)s] [%(process)d] [%(levelname)s] %(message)s",
    ),
}
_BUILT_IN = (*NAMED, "syslog", "logfmt", *JSON_FORMATS, *FAMILIES, GENERIC)


def what_works() -> str:
    return (
        f"set {FORMAT} to an Apache LogFormat, an nginx log_format, a log4j or Python logging "
        f"pattern, or one of {', '.join([*_BUILT_IN, *known_layouts()])}"
    )


def named_format(properties: Mapping[str, str]) -> str:
    """The user's `log.format`, with a name in its usual spelling. It is empty if there is none."""
    format = properties.get(FORMAT, "")
    name = "".join(filter(lambda character: character not in " -_", format.lower()))
    if not name.isalnum() or format in _BUILT_IN:
        return format if name else ""
    known = {known.replace("_", ""): known for known in (*_BUILT_IN, *known_layouts())}
    return {**known, **_OTHER_SPELLINGS}.get(name, format)


def format_in_use(properties: Mapping[str, str]) -> str:
    format, recognized = named_format(properties), properties.get(RECOGNIZED, "")
    if format in FAMILIES:
        is_of_family = "%" in recognized or recognized.startswith(GENERIC)
        return recognized if is_of_family else FAMILIES[format][0]
    if format == GENERIC:
        return recognized if recognized.startswith(GENERIC) else str(Shape(("iso",), level="some"))
    if not (format or recognized):
        raise SemanticError(
            f"there is no log to recognize the format from: the files are "
            f"missing or empty; {what_works()}"
        )
    return format or recognized


def w3c_fields(format: str) -> tuple[Sequence[str], int] | None:
    """If the format's files have `#Fields:` lines, its fields and how many a line must have."""
    if format == "cloudfront":
        return aws.CLOUDFRONT_FIELDS, aws.OLDEST_CLOUDFRONT_WIDTH
    names = w3c.listed_fields(format)
    return (names, len(names)) if names else None


def layout_of(
    format: str,
    properties: Mapping[str, str],
    columns: Iterable[tuple[str, DataType]] = (),
    written: datetime = Year.written,
) -> Layout:
    if format == "logfmt":
        return _with_time(logfmt_layout(columns), properties.get(TIME_KEY))
    year = Year(_year(properties), written)
    if format == "syslog":
        return syslog_layout(year, is_multiline=_is_on(properties, MULTILINE))
    layout = _fixed_layout(format, properties.get(TIME_FORMAT), year)
    if w3c_fields(format) and _is_on(properties, LOCAL_TIME):
        return w3c.in_local_time(layout)
    if not _is_on(properties, LENIENT):
        return layout
    return with_other_times(with_other_lines(layout) if "%" in format else layout, year)


@lru_cache(maxsize=256)
def _fixed_layout(format: str, time_format: str | None, year: Year) -> Layout:
    if len(format) > _MOST_CHARACTERS:
        raise SemanticError(f"{FORMAT} is longer than the limit of {_MOST_CHARACTERS} characters")
    if format in NAMED:
        return NAMED[format]()
    if format.startswith(f"{GENERIC} "):
        return generic_layout(Shape.of(format), year)
    if format.isidentifier() and format in known_layouts():
        return known_layouts()[format].layout(year)
    described = header_layout(format)
    layout = described.layout(year) if described else _from_string(format, time_format)
    try:
        layout.match(pl.Series([""]), ())
    except pl.exceptions.ComputeError:
        raise SemanticError(f"{FORMAT} has too many fields: {format!r}") from None
    return layout


def _from_string(format: str, time_format: str | None) -> Layout:
    format = access.from_configuration(format)
    if fields := w3c_fields(format):
        return w3c.w3c_layout(*fields)
    if application.is_python_pattern(format):
        return application.python_layout(format, time_format)
    if application.is_log4j_pattern(format):
        return application.log4j_layout(format, time_format)
    if access.NGINX_VARIABLE.search(format):
        return access.declared_nginx_layout(format)
    if access.APACHE_DIRECTIVE.search(format):
        return access.apache_layout(format)
    raise SemanticError(f"there is no log format {format!r}; {what_works()}")


def _main_layout() -> Layout:
    """What nginx's packages configure. Another field after the agent goes to `extra`."""
    main = access.nginx_layout(_COMMON, [_AGENT, ' "$http_x_forwarded_for"'])
    return replace(main, patterns=(*main.patterns, NAMED["combined"]().patterns[-1]))


def _with_time(layout: Layout, key: str | None) -> Layout:
    """The column `ts` of logfmt may read a key of another name."""
    if key is None:
        return layout
    ts = replace(logfmt_layout([(key, INSTANT)]).fields[0], name="ts")
    return replace(layout, fields=tuple(ts if f.name == "ts" else f for f in layout.fields))


def _is_on(properties: Mapping[str, str], key: str) -> bool:
    return properties.get(key, "").lower() == "true"


def _year(properties: Mapping[str, str]) -> int | None:
    text = properties.get(YEAR)
    if text is not None and not (len(text) == 4 and text.isascii() and text.isdecimal()):
        raise SemanticError(f"{YEAR} must be a year such as 2024, not {text!r}")
    return int(text) if text else None
