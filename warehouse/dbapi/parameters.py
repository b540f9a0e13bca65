"""Puts Python values in the place of `?` or `:name`, as literals that can be nothing else."""

from __future__ import annotations

import datetime
import numbers
import re
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence, Set
from decimal import Decimal
from itertools import groupby
from operator import itemgetter
from typing import TypeGuard

from warre.dbapi.exceptions import ProgrammingError
from warre.sql.parser.lexemes import CODE, COMMENT, QUOTED
from warre.sql.parser.script import split_script

Parameters = Sequence[object] | Mapping[str, object]


def _marker_or_skipped(marker: str) -> re.Pattern[str]:
    """A marker that is all of an IN's list is matched with the IN and any parentheses."""
    after_in = r"(?P<in>\b(?i:IN)\b\s*+(?P<open>\(\s*+)?)?"
    found = rf"{after_in}(?P<marker>{marker})(?(open)\s*+\))"
    return re.compile(rf"{found}|{QUOTED}|{CODE}|{COMMENT}", re.DOTALL)


_MARKER_OR_SKIPPED = _marker_or_skipped(r"\?")
# Not the colons of `x::INT`, `STRUCT<a:INT>` and `{'a':x}`.
_NAMED_OR_SKIPPED = _marker_or_skipped(r"\?|(?<![\w:`$'])[:$][^\W\d]\w*+")
_HIDDEN = re.compile(rf"{QUOTED}|{COMMENT}", re.DOTALL)
_INSERT_VALUES = re.compile(r"(\s*INSERT\s+INTO\b.*?\bVALUES)\s*\(.*\)\s*", re.DOTALL | re.I)
_READS_ROWS = re.compile(r"\b(?:SELECT|FROM|UNION|INTERSECT|EXCEPT|MINUS|BY|LIMIT)\b", re.I)

# Whatever could end a string, a name, a comment or a statement, or start a variable.
_STRING_ESCAPES = {code: f"\\u{code:04x}" for code in (*range(0x20), *b"'\"`\\;$*")}
_BIGINT_RANGE = range(-(2**63) + 1, 2**63)  # the least is no literal: its digits overflow


def bind_parameters(text: str, parameters: Parameters) -> str:
    is_named = isinstance(parameters, Mapping)
    pattern = _NAMED_OR_SKIPPED if is_named else _MARKER_OR_SKIPPED
    markers = [found["marker"] for found in pattern.finditer(text) if found["marker"]]
    values = iter(_values(markers, parameters))

    def bound(found: re.Match[str]) -> str:
        if not found["marker"]:
            return found[0]
        value = next(values)
        if found["in"] and _is_list(value):
            return f" IN ({_members(value)}) "
        # The spaces keep `1-?` from becoming the comment `1--2`.
        start, end = (at - found.start() for at in found.span("marker"))
        return f"{found[0][:start]} {literal(value)} {found[0][end:]}"

    return pattern.sub(bound, text)


def _values(markers: Sequence[str], parameters: Parameters) -> Iterable[object]:
    if isinstance(parameters, Mapping):
        for marker in markers:
            if marker == "?":
                raise ProgrammingError("a ? takes its value from a list; with a dict, write :name")
            if marker[1:] not in parameters:
                raise ProgrammingError(f"no value is given for the parameter {marker}")
        return [parameters[marker[1:]] for marker in markers]
    if isinstance(parameters, str | bytes | Set) or not hasattr(parameters, "__len__"):
        given = type(parameters).__name__
        raise ProgrammingError(f"parameters must be a list or tuple, or a dict, not {given}")
    if len(markers) != len(parameters):
        counts = f"{len(markers)} ? but got {len(parameters)}"
        raise ProgrammingError(f"the statement has {counts} values")
    return parameters


def _is_list(value: object) -> TypeGuard[Collection[object]]:
    is_single = isinstance(value, str | bytes | bytearray | memoryview | Mapping)
    return isinstance(value, Collection) and not is_single


def _members(values: Collection[object]) -> str:
    """What IN has between its parentheses. A tuple there is a row, as in `(a, b) IN ?`."""
    members = (
        f"({', '.join(map(literal, value))})" if isinstance(value, tuple) else literal(value)
        for value in values
    )
    return ", ".join(members) or "SELECT NULL WHERE FALSE"


def bind_each(text: str, many: Iterable[Parameters]) -> list[str]:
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
