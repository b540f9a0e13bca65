"""Syslog, by RFC 5424 or RFC 3164, as it is sent and as rsyslog and journalctl write it down."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime

import polars as pl

from warre.storage.formats.logs import times
from warre.storage.formats.logs.layout import (
    ANYTHING,
    END,
    ISO_8601,
    QUOTED,
    Field,
    Layout,
    literal,
    message_field,
    typed,
)
from warre.storage.formats.logs.levels import CODES
from warre.storage.formats.logs.months import FOREIGN_MONTHS
from warre.storage.formats.logs.spellings import Year
from warre.storage.formats.schema.zones import Zones

_PRIORITY = r"<(?P<priority>[0-9]{1,3})>"
_ELEMENT = rf'\[[^ \]"]+(?: [^ =\]"]+="{QUOTED}")*\]'
_RFC_5424 = (
    rf"(?:[0-9]+ )?{_PRIORITY}1 (?P<time>{times.ISO}|-) (?P<host>[^ ]+) (?P<app>[^ ]+)"
    rf" (?P<pid>[^ ]+) (?P<msgid>[^ ]+) (?P<data>-|(?:{_ELEMENT})+)"
    r"(?: +\x{feff}?(?P<message>(?s:.*)))?\z"
)
# journalctl names the months in its user's language.
_IN_ENGLISH = {f"{own} ": f"{name} " for own, name in FOREIGN_MONTHS.items()}
_DAY_AND_CLOCK = r"[ 0-9]?[0-9] [0-9]{2}:[0-9]{2}:[0-9]{2}(?:\.[0-9]+)?"
_YEARLESS = f"[A-Z][a-z]{{2}} {_DAY_AND_CLOCK}"
_LOCALIZED = f"(?:{'|'.join(map(literal, _IN_ENGLISH))}){_DAY_AND_CLOCK}"
_HOST = r"(?P<host>[^ \n]*[^ :\]\n]|[0-9A-Fa-f:]+|\[[0-9A-Fa-f:.]+\])(?: +|\z)"
# Details may follow the process's number, in place of the colon. They begin the message.
_TAG = (
    r"""(?P<app>[^ \["{<\n][^ \["=\n]*?)"""
    r"(?:\[(?P<pid>[^ \]\n]+)\](?:: ?| |\z)|:(?: |\z))"
)
_SPACED_TAG = r"(?P<app>[A-Z][A-Za-z0-9.]*(?: [A-Za-z0-9.()]+){1,4})\[(?P<pid>[0-9]+)\]: ?"
_RFC_3164 = tuple(
    rf"(?:{_PRIORITY} ?)?(?P<time>{time}) +{header}(?P<message>{ANYTHING})"
    for time in (f"{_YEARLESS}|{times.ISO}", _LOCALIZED)
    for header in (f"(?:{_HOST})?{_TAG}", _HOST + _SPACED_TAG, f"(?:{_HOST})?")
)
# A line with a time in another layout is rejected, not hidden in the message above it.
_RECORD_START = (
    r"(?:[0-9]+ )?<[0-9]+>|\[?(?:[A-Za-z0-9,/.-]+ +){0,4}[0-9T/:-]*[0-9]{2}:[0-9]{2}:"
    rf"|[^ \t\n]+ {_DAY_AND_CLOCK} "
)
# Many programs' lines begin with an ISO time too, and then have a level where a host would be.
_SIGNATURE = (
    rf"{_RFC_5424}|(?:{_PRIORITY} ?)?(?:{_YEARLESS} |{_LOCALIZED} "
    rf"|[0-9-]{{10}}T[0-9:.]+(?:Z|[+-][0-9:]+) [A-Za-z0-9][A-Za-z0-9._:-]* {_TAG})"
)
_JOURNAL_LINE = "-- (?:(?:Logs|Journal) begins? at |Boot |Reboot |No entries ).*--"
_FACILITIES = """kern user mail daemon auth syslog lpr news uucp cron authpriv ftp ntp audit alert
    clock local0 local1 local2 local3 local4 local5 local6 local7"""


def syslog_layout(year: Year, *, is_multiline: bool) -> Layout:
    def time(text: pl.Expr, zones: Zones) -> pl.Expr:
        has_year = text.str.contains(r"\A[0-9]")
        yearless = pl.when(~has_year).then(text.str.replace_many(_IN_ENGLISH, leftmost=True))
        return pl.coalesce(
            times.parse_iso(pl.when(has_year).then(text), zones),
            times.parse_in_year(yearless, year.stated, zones)
            if year.stated
            else times.parse_before(yearless, year.written, zones),
        )

    latest = datetime.max.replace(year.stated) if year.stated else year.written + times.ZONE_SLACK
    fields = (
        replace(times.time_field("time", time, ISO_8601), latest=latest),
        *(typed(name, name) for name in ("host", "app", "pid")),
        Field(
            "facility", "priority", read=lambda text: _name(_number(text) // 8, _FACILITIES.split())
        ),
        Field(
            "severity",
            "priority",
            read=lambda text: _name(_number(text) % 8, CODES["syslog"].values()),
        ),
        typed("msgid", "msgid"),
        typed("structured_data", "data"),
        message_field("message") if is_multiline else Field("message", "message"),
    )
    tagged, *others = _RFC_3164
    start = f"{_RECORD_START}|{_JOURNAL_LINE}" if is_multiline else None
    patterns = tagged, _RFC_5424, *others
    return Layout(patterns, fields, _SIGNATURE, start, f"{_JOURNAL_LINE}|{END}", needs_year=True)


def _number(text: pl.Expr) -> pl.Expr:
    return text.cast(pl.Int32)


def _name(number: pl.Expr, names: Iterable[str]) -> pl.Expr:
    return number.replace_strict(dict(enumerate(names)), default=None, return_dtype=pl.String)
