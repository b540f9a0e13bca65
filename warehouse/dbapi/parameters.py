"""Puts Python values in the place of `?`, as literals that can only be read as values."""

from __future__ import annotations

import datetime
import numbers
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import groupby
from operator import itemgetter

from warre.dbapi.exceptions import ProgrammingError
from warre.sql.parser.lexemes import CODE, COMMENT, QUOTED
from warre.sql.parser.script import split_script

_MARKER_OR_SKIPPED = re.compile(rf"\?|{QUOTED}|{CODE}|{COMMENT}", re.DOTALL)
_HIDDEN = re.compile(rf"{QUOTED}|{COMMENT}", re.DOTALL)
_INSERT_VALUES = re.compile(r"(\s*INSERT\s+INTO\b.*?\bVALUES)\s*\(.*\)\s*", re.DOTALL | re.I)
_READS_ROWS = re.compile(r"\b(?:SELECT|FROM|UNION|INTERSECT|EXCEPT|MINUS|BY|LIMIT)\b", re.I)

# Whatever could end a string, a name, a comment or a statement, or start a variable.
_STRING_ESCAPES = {code: f"\\u{code:04x}" for code in (*range(0x20), *b"'\"`\\;$*")}
_BIGINT_RANGE = range(-(2**63) + 1, 2**63)  # the least is no literal: its digits overflow


def bind_parameters(text: str, parameters: Sequence[object]) -> str:
    if isinstance(parameters, str | bytes | Mapping) or not hasattr(parameters, "__len__"):
        given = type(parameters).__name__
        raise ProgrammingError(f"parameters must be a list or tuple, one for each ?, not {given}")
    markers = _MARKER_OR_SKIPPED.findall(text).count("?")
    if markers != len(parameters):
        raise ProgrammingError(f"the statement has {markers} ? but got {len(parameters)} values")
    values = iter(parameters)
    # The spaces keep `1-?` from becoming the comment `1--2`.
    return _MARKER_OR_SKIPPED.sub(
        lambda found: f" {literal(next(values))} " if found[0] == "?" else found[0], text
    )


def bind_each(text: str, many: Iterable[Sequence[object]]) -> list[str]:
    """The statements that run `text` for each row of parameters: one, if it is INSERT ... VALUES.

    Parameters that choose a PARTITION start a new statement whenever they change.
    """
    rows = (_split_at_values(bind_parameters(text, parameters)) for parameters in many)
    return list(_joined(rows))


def _split_at_values(text: str) -> tuple[str, str | None]:
    """Split a plain INSERT ... VALUES after the word VALUES. Other statements are not split."""
    statements = [statement.text for statement in split_script(text)]
    if len(statements) == 1:
        bare = _HIDDEN.sub(lambda hidden: " " * len(hidden[0]), statements[0])
        if (found := _INSERT_VALUES.fullmatch(bare)) and not _READS_ROWS.search(bare):
            return statements[0][: found.end(1)], statements[0][found.end(1) :]
    return text, None


def _joined(parts: Iterable[tuple[str, str | None]]) -> Iterator[str]:
    for start, group in groupby(parts, itemgetter(0)):
        rows = [row for _, row in group]
        if rows[0] is None:
            yield from [start] * len(rows)
        else:
            yield start + "\n,".join(map(str, rows))


def literal(value: object) -> str:
    match value:
        case None:
            return "NULL"
        case bool():
            return "TRUE" if value else "FALSE"
        case numbers.Integral():
            return f"{int(value)}" if int(value) in _BIGINT_RANGE else f"{int(value)}BD"
        case Decimal() if value.is_finite():
            return f"{value:f}BD"
        case numbers.Real():
            digits = repr(float(value)).replace("inf", "Infinity").replace("nan", "NaN")
            return f"CAST('{digits}' AS DOUBLE)"
        case str():
            return f"'{str.translate(value, _STRING_ESCAPES)}'"
        case bytes() | bytearray() | memoryview():
            return f"unhex('{value.hex()}')"
        case datetime.datetime() if value != value:  # pandas' NaT
            return "NULL"
        case datetime.datetime() if value.tzinfo:
            utc = value.astimezone(datetime.UTC).replace(tzinfo=None)
            return f"TIMESTAMPLOCALTZ '{utc} UTC'"
        case datetime.datetime():
            return f"TIMESTAMP {literal(value.isoformat(' '))}"
        case datetime.date():
            return f"DATE {literal(value.isoformat())}"
        case datetime.time():
            return literal(value.isoformat())
        case datetime.timedelta():
            return _interval(value)
        case list() | tuple():
            return f"array({', '.join(map(literal, value))})"
        case Mapping():
            return f"map({', '.join(literal(part) for entry in value.items() for part in entry)})"
    if (numpy := sys.modules.get("numpy")) and isinstance(value, numpy.bool_):
        return literal(bool(value))
    if (pandas := sys.modules.get("pandas")) and value is pandas.NA:
        return "NULL"
    raise ProgrammingError(f"no SQL type holds the parameter {value!r}")


def _interval(value: datetime.timedelta) -> str:
    sign, length = "-" if value.days < 0 else "", abs(value)
    clock = (datetime.datetime.min + length % datetime.timedelta(days=1)).time()
    return f"INTERVAL '{sign}{length.days} {clock}' DAY TO SECOND"
