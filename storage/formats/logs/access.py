"""Access logs, from Apache's LogFormat, nginx's log_format or a W3C `#Fields:` line."""

from __future__ import annotations

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl

from warre.core.errors import SemanticError, Unsupported
from warre.core.types.data_types import BIGINT, DOUBLE, INT, STRING, DataType
from warre.storage.formats.logs import times
from warre.storage.formats.logs.layout import (
    END,
    EXTRA,
    QUOTED,
    Field,
    Layout,
    column_name,
    group,
    literal,
    request_line,
    typed,
    unescaped,
    with_distinct_names,
)

NGINX_VARIABLE = re.compile(r"\$(?:\{(\w+)\}|([A-Za-z]\w*))")
APACHE_DIRECTIVE = re.compile(r"%[<>]?(?:!?[0-9,]+)?(?:\{([^}]*)\})?[<>]?(\^t[io]|[A-Za-z%])")

_CONFIGURATION = re.compile(
    r"""\s*(?:(?i:LogFormat)|log_format\s+\S+(?:\s+escape=\w+)?)\s+(?=["'])"""
)
_APACHE_TIME = re.compile(r"%\{([^}]*%[^}]*)\}t(?:([.,])%\{[mu]sec_frac\}t)?( ?)%\{%z\}t")
_SEPARATORS = "\t|,;"
_NAME_PART = r'[^- \["][^ \["]*'  # a dash is the next field, so the line has more than its format
_BASIC_VARIABLES = ("time_local", "time_iso8601", "ts", "request", "status", "body_bytes_sent")

# Apache's directives as nginx's variables, or as names of ours where it has none.
_APACHE = {
    "a": "remote_addr",
    "A": "server_addr",
    "b": "body_bytes_sent",
    "B": "body_bytes_sent",
    "D": "duration_us",
    "f": "request_filename",
    "h": "remote_addr",
    "H": "server_protocol",
    "I": "request_length",
    "k": "keepalive_requests",
    "l": "ident",
    "L": "log_id",
    "m": "request_method",
    "O": "bytes_sent",
    "p": "server_port",
    "P": "pid",
    "q": "query",
    "r": "request",
    "R": "handler",
    "s": "status",
    "S": "bytes_transferred",
    "T": "request_time",
    "u": "remote_user",
    "U": "uri",
    "v": "server_name",
    "V": "server_name",
    "X": "connection_status",
}
_APACHE_PREFIXES = {"i": "http_", "o": "sent_http_", "C": "cookie_", "e": "", "n": "", "x": ""}
_EPOCH_UNITS = {"sec": 1_000_000, "msec": 1000, "usec": 1}
_COLUMN_NAMES = {
    "remote_addr": "host",
    "host": "virtual_host",
    "remote_user": "username",
    "request_method": "method",
    "request_uri": "url",
    "server_protocol": "protocol",
    "body_bytes_sent": "bytes",
    "http_referer": "referer",
    "http_user_agent": "agent",
}
FIELD_TYPES: dict[str, DataType] = {
    name: data_type
    for data_type, names in {
        INT: """status server_port remote_port pid keepalive_requests connection_requests
            elb_status_code target_status_code sc_status c_port s_port""",
        BIGINT: """body_bytes_sent bytes_sent request_length bytes_transferred duration_us
            duration_ms connection received_bytes sent_bytes object_size total_time
            turnaround_time sc_bytes cs_bytes sc_content_len sc_range_start sc_range_end""",
        DOUBLE: """request_time gzip_ratio request_processing_time target_processing_time
            response_processing_time time_taken time_to_first_byte""",
    }.items()
    for name in names.split()
}


@dataclass(frozen=True)
class _Variable:
    name: str
    time_format: str | None = None
    is_quoted: bool = False


_Part = str | _Variable


def from_configuration(text: str) -> str:
    """The format in a pasted `LogFormat "..." name` or `log_format name '...' '...';`."""
    if not (start := _CONFIGURATION.match(text)):
        return text
    try:
        strings = shlex.split(text[start.end() :].rstrip().removesuffix(";").replace("\\\n", ""))
    except ValueError:
        raise SemanticError(
            f"a quote is not closed in {text!r}; in an SQL string, write \\\\ for a backslash"
        ) from None
    return "".join(strings) if "log_format" in start[0] else strings[0]


def nginx_layout(format: str, optional: Sequence[str] = ()) -> Layout:
    """The layout for an nginx `log_format`.

    A line may end before each of the `optional` parts, which follow the format.
    """
    sections = [_nginx_parts(_unescaped(text)) for text in (format, *optional)]
    return _layout([_with_quotes_joined(section) for section in sections])


def declared_nginx_layout(format: str) -> Layout:
    return _growing_layout(_nginx_parts(_unescaped(format)))


def apache_layout(format: str) -> Layout:
    format = _APACHE_TIME.sub(_whole_time, _unescaped(format))
    parts: list[_Part] = []
    end = 0
    for found in APACHE_DIRECTIVE.finditer(format):
        parts += [format[end : found.start()], *_apache_parts(found)]
        end = found.end()
    return _growing_layout([*parts, format[end:]])


def _unescaped(format: str) -> str:
    return format.replace('\\"', '"').replace("\\t", "\t")


def _whole_time(found: re.Match[str]) -> str:
    """Merge Apache's three directives for a time, its fraction and its offset into one."""
    time, point, space = found.groups()
    return f"%{{{time}{f'{point}%f' if point else ''}{space}%z}}t"


def _nginx_parts(format: str) -> list[_Part]:
    parts: list[_Part] = []
    end = 0
    for found in NGINX_VARIABLE.finditer(format):
        parts += [format[end : found.start()], _Variable((found[1] or found[2]).lower())]
        end = found.end()
    return [*parts, format[end:]]


def _apache_parts(found: re.Match[str]) -> list[_Part]:
    argument, letter = found.groups()
    if letter == "%":
        return ["%"]
    if letter == "t" and argument:
        return [_Variable("ts", re.sub("^(begin|end):", "", argument))]
    if letter == "t":
        return ["[", _Variable("time_local"), "]"]
    if letter == "T" and argument in ("ms", "us"):
        return [_Variable(f"duration_{argument}")]
    if letter == "p" and argument == "remote":
        return [_Variable("remote_port")]
    if letter in _APACHE_PREFIXES and argument:
        return [_Variable(column_name(_APACHE_PREFIXES[letter] + argument))]
    if letter not in _APACHE:
        raise Unsupported(f"{found[0]} in an Apache LogFormat")
    return [_Variable(_APACHE[letter])]


def _layout(sections: Sequence[Sequence[_Part]]) -> Layout:
    """A layout with a strict pattern that needs no backtracking, and a lenient one as fallback."""
    fields: list[Field] = []
    strict, lenient = [""] * len(sections), [""] * len(sections)
    separator = _separator(sections[0])
    for number, parts in enumerate(sections):
        for part, following in zip(parts, [*parts[1:], separator], strict=True):
            if isinstance(part, str):
                exact = loose = literal(part)
            else:
                after = '"' if part.is_quoted else following
                (exact, loose), own = _variable(part, f"f{len(fields)}", after)
                fields += own
                if part.is_quoted:
                    exact, loose = f'"{exact}"', f'(?:"{loose}"|-)'
            strict[number] += exact
            lenient[number] += loose
    if not any(field.name == "bytes" for field in fields):
        fields = [replace(f, name="bytes") if f.name == "bytes_sent" else f for f in fields]
    # The whole request repeats three other columns, so it comes last.
    fields.sort(key=lambda field: field.name == "request")
    fields.append(Field(EXTRA, EXTRA, read=_unless_blank))
    gap = r"[ \t]" if separator.isspace() else rf"[ \t{literal(separator)}]"
    more = rf"(?:\z|{gap}{group(EXTRA, '.*')})"
    whole = _joined(strict, more, r"\z"), _joined(lenient, more, END)
    return Layout(whole, with_distinct_names(fields), lenient[0] + more)


def _growing_layout(format: Sequence[_Part]) -> Layout:
    """A layout that also accepts older lines, which lack fields that were appended later.

    A line must still have the first half of the fields, and all of `_BASIC_VARIABLES`.
    """
    parts = _with_quotes_joined(format)
    layout, separator = _layout([parts]), _separator(parts)
    names = {at: part.name for at, part in enumerate(parts) if isinstance(part, _Variable)}
    basic = [at for at, name in names.items() if name in _BASIC_VARIABLES]
    last_needed = max([*basic, *list(names)[: (len(names) + 1) // 2]], default=len(parts))
    sections: list[list[_Part]] = [[]]
    for at, part in enumerate(parts):
        if isinstance(part, str) and last_needed < at < max(names) and separator in part:
            closing, _, opening = part.partition(separator)
            sections[-1] += filter(None, [closing])
            sections.append([separator + opening])
        else:
            sections[-1].append(part)
    if len(sections) == 1:
        return layout
    return replace(layout, patterns=(*layout.patterns, _layout(sections).patterns[-1]))


def _unless_blank(text: pl.Expr) -> pl.Expr:
    return text.str.strip_chars(" \t").replace("", None)


def _separator(section: Sequence[_Part]) -> str:
    """The commonest separator, which a field that is added at the end would follow."""
    between = "".join(part for part in section if isinstance(part, str))
    return max(f" {_SEPARATORS}", key=between.count)


def _with_quotes_joined(section: Sequence[_Part]) -> list[_Part]:
    """Move the quotes around a variable from the literal text into its `is_quoted`."""
    parts = list(section)
    for place in range(1, len(parts) - 1):
        match parts[place - 1 : place + 2]:
            case [str(before), _Variable() as inner, str(after)] if before[-1:] == after[:1] == '"':
                quoted = replace(inner, is_quoted=True)
                parts[place - 1 : place + 2] = [before[:-1], quoted, after[1:]]
    return [part for part in parts if part]


def _joined(sections: Sequence[str], rest: str, end: str) -> str:
    for section in reversed(sections[1:]):
        rest = f"(?:{section}{rest}|{end})"
    return sections[0] + rest


def _variable(
    variable: _Variable, source: str, following: _Part
) -> tuple[tuple[str, str], Sequence[Field]]:
    """A variable's strict and lenient patterns, and the fields that it gives."""
    if time := _time(variable, source):
        pattern, field = time
        name = variable.name if variable.name == "request_creation_time" else field.name
        return (pattern, pattern), [replace(field, name=name)]
    if isinstance(following, str):
        end = following[0]
    else:
        end = " /" if following.name in ("uri", "request_uri") else " ?"
    word = rf"[^{literal(end)}\x00\x1b]*"
    if variable.name == "request":
        return request_line(source, None if end == '"' else word)
    data_type = FIELD_TYPES.get(variable.name, STRING)
    field = typed(_COLUMN_NAMES.get(variable.name, variable.name), source, data_type)
    if data_type != STRING:
        strict = lenient = "[-0-9.]*" if data_type == DOUBLE else "[-0-9]*"
    elif end == '"':
        strict, lenient = QUOTED, f"{QUOTED}|{word}"
        field = replace(field, read=unescaped)
    elif variable.name == "remote_user":
        strict, lenient = word, f"{word}|{_NAME_PART}(?: +{_NAME_PART})*?"
    elif variable.name == "http_user_agent" and end == " ":  # only what follows can end it
        strict = lenient = ".*"
    elif end == ":":  # perhaps an IPv6 address before its port
        strict, lenient = word, "[^ ]*"
    else:
        lenient = f"(?:{word}(?:, | : ))*{word}"
        if variable.name == "remote_addr" and end == " ":  # the proxy's may follow a forwarded list
            lenient += f"|(?:{word}, )+{word} {word}"
        strict = lenient if re.search("upstream_|forwarded_for", variable.name) else word
    return (group(source, strict), group(source, lenient)), [field]


def _time(variable: _Variable, source: str) -> tuple[str, Field] | None:
    match variable:
        case _Variable("time_local"):
            return times.formatted_field(source, times.COMMON_LOG)
        case _Variable("time_iso8601" | "request_creation_time"):
            return times.iso_field(source)
        case _Variable("msec"):
            return times.epoch_field(source, _EPOCH_UNITS["sec"])
        case _Variable(_, str(unit)) if unit in _EPOCH_UNITS:
            return times.epoch_field(source, _EPOCH_UNITS[unit])
        case _Variable(_, "msec_frac" | "usec_frac" as name):
            return group(source, "[0-9]+"), typed(name, source, INT)
        case _Variable(_, str(format)):
            return times.formatted_field(source, format)
    return None
