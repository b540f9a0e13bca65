"""From the properties of a table to the layout of its log.

Tables store these names and strings, so what each one means must never change.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from functools import lru_cache

import polars as pl

from warre.core.errors import SemanticError
from warre.core.types.data_types import DataType
from warre.storage.formats.logs import access, application, aws, w3c
from warre.storage.formats.logs.layout import Layout
from warre.storage.formats.logs.logfmt import logfmt_layout
from warre.storage.formats.logs.syslog import syslog_layout

FORMAT = "log.format"
RECOGNIZED = "log.recognized.format"
TIME_FORMAT = "log.time.format"
YEAR = "log.year"

_COMMON = '$remote_addr $ident $remote_user [$time_local] "$request" $status $body_bytes_sent'
_AGENT = ' "$http_referer" "$http_user_agent"'
_MOST_CHARACTERS = 4000

_NAMED: dict[str, Callable[[], Layout]] = {
    "common": lambda: access.nginx_layout(_COMMON),
    "combined": lambda: access.nginx_layout(_COMMON, [_AGENT]),
    "vhost_combined": lambda: access.nginx_layout(f"$server_name:$server_port {_COMMON}{_AGENT}"),
    "alb": aws.alb_layout,
    "cloudfront": aws.cloudfront_layout,
    "s3": aws.s3_layout,
}
_OTHER_SPELLINGS = {"s3access": "s3", "rfc3164": "syslog", "rfc5424": "syslog", "logback": "log4j"}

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
        "%d{yy/MM/dd HH:mm:ss} %p %c: %m%n",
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
WHAT_WORKS = (
    f"set {FORMAT} to an Apache LogFormat, an nginx log_format, a log4j or Python logging "
    f"pattern, or one of {', '.join([*_NAMED, 'syslog', 'logfmt', *FAMILIES])}"
)


def named_format(properties: Mapping[str, str]) -> str:
    """The user's `log.format`, with a name in its usual spelling. It is empty if there is none."""
    format = properties.get(FORMAT, "")
    name = "".join(filter(lambda character: character not in " -_", format.lower()))
    known = {known.replace("_", ""): known for known in (*_NAMED, "syslog", "logfmt", *FAMILIES)}
    return {"": "", **known, **_OTHER_SPELLINGS}.get(name, format)


def format_in_use(properties: Mapping[str, str]) -> str:
    format, recognized = named_format(properties), properties.get(RECOGNIZED, "")
    if format in FAMILIES:
        return recognized if "%" in recognized else FAMILIES[format][0]
    if not (format or recognized):
        raise SemanticError(f"there is no log to recognize the format from; {WHAT_WORKS}")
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
    written: datetime = datetime.min,
) -> Layout:
    if format == "logfmt":
        return logfmt_layout(columns)
    if format == "syslog":
        return syslog_layout(_year(properties), written)
    return _fixed_layout(format, properties.get(TIME_FORMAT))


@lru_cache(maxsize=128)
def _fixed_layout(format: str, time_format: str | None) -> Layout:
    if len(format) > _MOST_CHARACTERS:
        raise SemanticError(f"{FORMAT} is longer than the limit of {_MOST_CHARACTERS} characters")
    layout = _NAMED[format]() if format in _NAMED else _from_string(format, time_format)
    try:
        layout.match(pl.Series([""]), ())
    except pl.exceptions.ComputeError:
        raise SemanticError(f"{FORMAT} has too many fields: {format!r}") from None
    return layout


def _from_string(format: str, time_format: str | None) -> Layout:
    format = access.from_configuration(format)
    if fields := w3c_fields(format):
        return access.w3c_layout(*fields)
    if application.is_python_pattern(format):
        return application.python_layout(format, time_format)
    if application.is_log4j_pattern(format):
        return application.log4j_layout(format, time_format)
    if access.NGINX_VARIABLE.search(format):
        return access.nginx_layout(format)
    if access.APACHE_DIRECTIVE.search(format):
        return access.apache_layout(format)
    raise SemanticError(f"there is no log format {format!r}; {WHAT_WORKS}")


def _year(properties: Mapping[str, str]) -> int | None:
    text = properties.get(YEAR)
    if text is not None and not (len(text) == 4 and text.isascii() and text.isdecimal()):
        raise SemanticError(f"{YEAR} must be a year such as 2024, not {text!r}")
    return int(text) if text else None
