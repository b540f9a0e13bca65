"""Syslog, by RFC 5424 or RFC 3164, as it is sent and as rsyslog and journalctl write it down."""

from __future__ import annotations

from datetime import datetime

import polars as pl

from warre.storage.formats.logs import times
from warre.storage.formats.logs.layout import QUOTED, Field, Layout, typed
from warre.storage.formats.schema.zones import Zones

_PRIORITY = r"<(?P<priority>[0-9]{1,3})>"
_ELEMENT = rf'\[[^ \]"]+(?: [^ =\]"]+="{QUOTED}")*\]'
_RFC_5424 = (
    rf"(?:[0-9]+ )?{_PRIORITY}1 (?P<time>{times.ISO}|-) (?P<host>[^ ]+) (?P<app>[^ ]+)"
    rf" (?P<pid>[^ ]+) (?P<msgid>[^ ]+) (?P<data>-|(?:{_ELEMENT})+)"
    r"(?: +\x{feff}?(?P<message>.*))?\z"
)
_YEARLESS = r"[A-Z][a-z]{2} [ 0-9]?[0-9] [0-9]{2}:[0-9]{2}:[0-9]{2}(?:\.[0-9]+)?"
_TAG = r"(?P<app>[^ \[]+?)(?:\[(?P<pid>[^ \]]+)\])?:(?: |\z)"
_HOST = r"(?P<host>[^ ]*[^ :]|[0-9A-Fa-f:]+)(?: +|\z)"
_RFC_3164 = (
    rf"(?:{_PRIORITY})?(?P<time>{_YEARLESS}|{times.ISO}) (?:{_HOST})?(?:{_TAG})?(?P<message>.*)"
)
# Many programs' lines begin with an ISO time too, and then have a level where a host would be.
_SIGNATURE = (
    rf"{_RFC_5424}|(?:{_PRIORITY})?"
    rf"(?:{_YEARLESS} |[0-9-]{{10}}T[0-9:.]+(?:Z|[+-][0-9:]+) [^ ]*[^ A-Z\]][^ \]]* {_TAG})"
)
_FACILITIES = """kern user mail daemon auth syslog lpr news uucp cron authpriv ftp ntp audit alert
    clock local0 local1 local2 local3 local4 local5 local6 local7"""
_SEVERITIES = "emerg alert crit err warning notice info debug"


def syslog_layout(year: int | None, written: datetime) -> Layout:
    """RFC 3164 has no year. It is `year`, or else follows from when the file was `written`."""

    def time(text: pl.Expr, zones: Zones) -> pl.Expr:
        has_year = text.str.contains(r"\A[0-9]")
        yearless = pl.when(~has_year).then(text)
        return pl.coalesce(
            times.parse_iso(pl.when(has_year).then(text), zones),
            times.parse_in_year(yearless, year, zones)
            if year
            else times.parse_before(yearless, written, zones),
        )

    fields = (
        times.time_field("time", time),
        *(typed(name, name) for name in ("host", "app", "pid")),
        Field("facility", "priority", read=lambda text: _name(_number(text) // 8, _FACILITIES)),
        Field("severity", "priority", read=lambda text: _name(_number(text) % 8, _SEVERITIES)),
        typed("msgid", "msgid"),
        typed("structured_data", "data"),
        Field("message", "message"),
    )
    return Layout((_RFC_3164, _RFC_5424), fields, _SIGNATURE)


def _number(text: pl.Expr) -> pl.Expr:
    return text.cast(pl.Int32)


def _name(number: pl.Expr, names: str) -> pl.Expr:
    return number.replace_strict(
        dict(enumerate(names.split())), default=None, return_dtype=pl.String
    )
