"""Programs' logs, from a pattern of log4j, Logback or Python. A record may have many lines."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace

from warre.core.errors import Unsupported
from warre.core.types.data_types import BIGINT, INT, STRING
from warre.storage.formats.logs import times
from warre.storage.formats.logs.layout import (
    ANYTHING,
    Field,
    Layout,
    column_name,
    group,
    literal,
    with_distinct_names,
    without_empty_lines,
)

_LOG4J_CONVERSION = re.compile(r"%(-?[0-9]*(?:\.-?[0-9]+)?)([A-Za-z]+|%)((?:\{[^}]*\})*)")
_COLOUR = (
    r"%(?:highlight|style|clr|black|white|gray|(?:bold)?(?i:red|green|yellow|blue|magenta|cyan))"
)
_COLOURED = re.compile(_COLOUR + r"(?:\(([^()]*)\)|\{((?:[^{}]|\{[^{}]*\})*)\})(?:\{[^}]*\})*")
_LOGBACK_ZONE = re.compile(r", *((?:UTC|GMT)(?:[+-][0-9:]+)?|[A-Z]\w+/[\w/]+)\Z")
_PYTHON_FIELD = re.compile(r"%\((\w+)\)([-#0 +]*[0-9]*)(?:\.[0-9]+)?[a-z]|\{(\w+)(:[^}]*)?\}")

_LOG4J_NAMES = {
    word: name
    for name, words in {
        "ts": "d date",
        "level": "p le level",
        "thread": "t tn thread threadName",
        "thread_id": "T tid threadId",
        "logger": "c lo logger",
        "class_name": "C class",
        "method": "M method",
        "file": "F file",
        "line": "L line",
        "location": "l location",
        "message": "m msg message",
        "elapsed_ms": "r relative",
        "pid": "pid processId",
        "context": "x NDC X mdc MDC",
        "marker": "marker",
        "key_values": "kvp",
        "": "ex exception throwable xEx xException xThrowable rEx wEx nopex",
    }.items()
    for word in words.split()
}
_LOG4J_DATES = {
    "ABSOLUTE": "HH:mm:ss,SSS",
    "DATE": "dd MMM yyyy HH:mm:ss,SSS",
    "ISO8601_BASIC": "yyyyMMdd'T'HHmmss,SSS",
}
_PYTHON_NAMES = {
    "asctime": "ts",
    "levelname": "level",
    "name": "logger",
    "threadName": "thread",
    "thread": "thread_id",
    "process": "pid",
    "processName": "process_name",
    "funcName": "function_name",
    "filename": "file",
    "lineno": "line",
    "relativeCreated": "elapsed_ms",
}
_NUMBERS = {"line": INT, "pid": INT, "levelno": INT, "thread_id": BIGINT, "elapsed_ms": BIGINT}
_PATTERNS = {
    "level": "[A-Z]+|Level [0-9]+|trace|debug|info|notice|warn|warning|error|crit|alert|emerg",
    "logger": r"[^ \n]+?",
    "message": "(?s:.*?)",
    "key_values": r'(?:[^ =\n]+=(?:"[^"\n]*"|[^ \n]*) ?)*?',
    **dict.fromkeys(_NUMBERS, r"[0-9]+(?:\.[0-9]+)?|\?"),
}

_Piece = tuple[str, Field | None]


def is_log4j_pattern(format: str) -> bool:
    """Whether it has a conversion that only log4j has. Apache's directives look much alike."""
    words = {found[2] for found in _LOG4J_CONVERSION.finditer(re.sub(r"%\{[^}]*\}", "", format))}
    return bool(words & {"d", "date", "c", "logger", "level", "msg", "message"}) or "%m%n" in format


def is_python_pattern(format: str) -> bool:
    return bool(re.search(r"%\(\w+\)|(?<![$%\w])\{(message|levelname|asctime)[:}]", format))


def log4j_layout(format: str, time_format: str | None) -> Layout:
    def piece(found: re.Match[str], source: str) -> _Piece:
        width, word, options = found.groups()
        if word in ("%", "n"):
            return "%" if word == "%" else "\n", None
        if word not in _LOG4J_NAMES:
            raise Unsupported(f"%{word} in a log4j pattern")
        name, (option, *others) = _LOG4J_NAMES[word], options[1:].split("}")
        if name == "ts":
            return _zoned_log4j_time(option, "".join(others[:1])[1:], time_format, source)
        name = column_name(option) if name == "context" and option else name
        return _field(name, source, is_padded=bool(width)) if name else ("", None)

    format = _COLOURED.sub(lambda found: found[1] or found[2] or "", format)
    # The line ending is not part of the record, and only an exception may follow it.
    format = re.sub(r"%n(%\w*(?:[eE]x|[tT]hrow)\w*(\{[^}]*\})*)?\Z", "", format)
    return _layout(format, _LOG4J_CONVERSION, piece)


def python_layout(format: str, time_format: str | None) -> Layout:
    def piece(found: re.Match[str], source: str) -> _Piece:
        word = found[1] or found[3]
        if word == "asctime":
            return _time(time_format, source)
        if word == "created":
            return times.epoch_field(source, 1_000_000)
        name = _PYTHON_NAMES.get(word) or column_name(word)
        return _field(name, source, is_padded=bool(found[2] or found[4]))

    # The time's own pattern takes the fraction.
    with_fraction = r"(?<=%\(asctime\)s)[.,]%\(msecs\)0?3?d"
    if time_format and re.search(with_fraction, format):
        time_format += ".%f"
    return _layout(re.sub(with_fraction, "", format), _PYTHON_FIELD, piece)


def _zoned_log4j_time(option: str, zone: str, time_format: str | None, source: str) -> _Piece:
    """Log4j gives a zone as a second option, and Logback after a comma in the first."""
    if found := _LOGBACK_ZONE.search(option):
        option, zone = option[: found.start()], found[1]
    pattern, field = _log4j_time(time_format or option.strip('"'), source)
    return pattern, times.in_zone(field, zone) if field and zone else field


def _log4j_time(option: str, source: str) -> _Piece:
    if option in ("UNIX", "UNIX_MILLIS"):
        return times.epoch_field(source, 1_000_000 if option == "UNIX" else 1000)
    is_iso = re.fullmatch(r"|DEFAULT\w*|ISO8601(?!_BASIC)\w*", option)
    return _time(None if is_iso else _LOG4J_DATES.get(option, option), source)


def _time(format: str | None, source: str) -> _Piece:
    return times.formatted_field(source, format) if format else times.iso_field(source)


def _field(name: str, source: str, *, is_padded: bool) -> _Piece:
    pattern = group(source, _PATTERNS.get(name, ".*?"))
    is_padded = (is_padded or name == "level") and name != "message"
    field = Field(name, source, _NUMBERS.get(name, STRING))
    if name == "message":
        field = replace(field, read=without_empty_lines)
    return f" *{pattern} *" if is_padded else pattern, field


def _layout(
    format: str, placeholder: re.Pattern[str], piece: Callable[[re.Match[str], str], _Piece]
) -> Layout:
    """A record starts at a line that begins with a time or, failing that, has the whole layout.

    So a line with a time and another layout is rejected, not hidden in the message above it.
    """
    pattern, end = "", 0
    start: str | None = None
    fields: list[Field] = []
    for found in placeholder.finditer(format):
        own, field = piece(found, f"f{len(fields)}")
        pattern += literal(format[end : found.start()]) + own
        end = found.end()
        if field and not fields and field.name in ("ts", "time_text"):
            start = pattern
        fields += [field] if field else []
    pattern += literal(format[end:])
    message = next((field for field in fields if field.name == "message"), None)
    last = group(message.group, _PATTERNS["message"]) if message else None
    if message and last and pattern.endswith(last):
        # An editor may have trimmed the space before an empty message.
        header = re.sub(r"\\? \Z", r"(?: |\\z)", pattern.removesuffix(last))
        whole = header + group(message.group, ANYTHING)
    else:
        header = pattern + r"(?:\n|\z)"
        whole = pattern + rf"(?:\n{group('trace', ANYTHING)})?\z"
        fields.append(Field("stack_trace", "trace", read=without_empty_lines))
    return Layout((whole,), with_distinct_names(fields), header, start or header)
