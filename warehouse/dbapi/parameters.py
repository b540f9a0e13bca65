"""Puts Python values in the place of `?` or `:name`, as literals that can be nothing else."""

from __future__ import annotations

import datetime
import numbers
import re
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence, Set
from decimal import Decimal
from functools import cache, partial
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple, SupportsInt, TypeGuard

from warre.core.dialects import Dialect
from warre.core.types.data_types import BINARY, STRING
from warre.dbapi.exceptions import ProgrammingError
from warre.sql.expr.long_lists import FEWEST_MEMBERS, Members
from warre.sql.expr.nodes import Literal
from warre.sql.parser.lexemes import CODE, COMMENT, QUOTED, STANDARD_QUOTED
from warre.sql.parser.script import split_script
from warre.sql.parser.script_parts import script_parts
from warre.sql.parser.statement_parser import is_query

Parameters = Sequence[object] | Mapping[str, object]
Spell = Callable[[object], str]


def _marker_or_skipped(marker: str, skipped: str) -> re.Pattern[str]:
    """A marker that is all of an IN's list is matched with the IN and any parentheses."""
    after_in = r"(?P<in>\b(?i:IN)\b\s*+(?P<open>\(\s*+)?)?"
    found = rf"{after_in}(?P<marker>{marker})(?(open)\s*+\))"
    return re.compile(rf"{found}|{skipped}|{COMMENT}", re.DOTALL)


# Not the colons of `x::INT`, `STRUCT<a:INT>` and `{'a':x}`.
_ANY_MARKER = r"\?|(?<![\w:`$'])[:$][^\W\d]\w*+"
_INSERT_VALUES = re.compile(r"(\s*INSERT\s+INTO\b.*?\bVALUES)\s*\(.*\)\s*", re.DOTALL | re.I)
_READS_ROWS = re.compile(r"\b(?:SELECT|FROM|UNION|INTERSECT|EXCEPT|MINUS|BY|LIMIT)\b", re.I)

# Whatever could end a string, a name, a comment or a statement, or start a variable.
_STRING_ESCAPES = {code: f"\\u{code:04x}" for code in (*range(0x20), *b"'\"`\\;$*")}
_UNICODE_ESCAPES = {code: f"\\{code:04x}" for code in _STRING_ESCAPES}
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")
_SHORTEST_KEPT = 5_000  # longer than a path, or anything else that the grammar takes as text
_BIGINT_RANGE = range(-(2**63) + 1, 2**63)  # the least is no literal: its digits overflow


class BoundText(NamedTuple):
    """Each `?` that is left in the text takes one of the values."""

    text: str
    values: Sequence[Literal] = ()


def bind_parameters(
    text: str, parameters: Parameters, dialect: Dialect, keeps_large: bool = False
) -> BoundText:
    """With `keeps_large`, a query's large values are not spelt out, and so never parsed."""
    marker = _ANY_MARKER if isinstance(parameters, Mapping) else r"\?"
    parts = [
        (part, _marker_or_skipped(marker, STANDARD_QUOTED), _trino_literal)
        if is_trino
        else (part, _marker_or_skipped(marker, f"{QUOTED}|{CODE}"), literal)
        for part, is_trino in script_parts(text, dialect)
    ]
    matches = (found for part, pattern, _ in parts for found in pattern.finditer(part))
    values = iter(_values([found["marker"] for found in matches if found["marker"]], parameters))

    kept: list[Literal] = []
    takes_values = cache(lambda: not dialect.trino_grammar and is_query(text, dialect))

    def bound(spell: Spell, found: re.Match[str]) -> str:
        if not found["marker"]:
            return found[0]
        value = next(values)
        members = value if found["in"] and _is_list(value) else None
        large = _long_text(value) if members is None else _long_list(members)
        if large and keeps_large and takes_values():
            kept.append(large)
            spelt = "?"
        else:
            spelt = spell(value) if members is None else _members(members, spell)
        if members is not None:
            return f" IN ({spelt}) "
        # The spaces keep `1-?` from becoming the comment `1--2`.
        start, end = (at - found.start() for at in found.span("marker"))
        return f"{found[0][:start]} {spelt} {found[0][end:]}"

    pieces = (pattern.sub(partial(bound, spell), part) for part, pattern, spell in parts)
    return BoundText("".join(pieces), kept)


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


def _long_list(values: Collection[object]) -> Members | None:
    if len(values) < FEWEST_MEMBERS:
        return None
    texts = [each for each in values if type(each) is str]
    if len(texts) == len(values):
        return None if _LONE_SURROGATE.search("".join(texts)) else Members.of(texts)
    integers = [int(each) for each in values if _is_bigint(each)]
    return Members.of(integers) if len(integers) == len(values) else None


def _is_bigint(value: object) -> TypeGuard[SupportsInt]:
    if isinstance(value, bool) or not isinstance(value, int | numbers.Integral):
        return False
    return int(value) in _BIGINT_RANGE


def _long_text(value: object) -> Literal | None:
    match value:
        case bytes() if len(value) >= _SHORTEST_KEPT:
            return Literal(value, BINARY)
        case str() if len(value) >= _SHORTEST_KEPT and not _LONE_SURROGATE.search(value):
            return Literal(str.__str__(value), STRING)
    return None


def _members(values: Collection[object], spell: Spell) -> str:
    """What IN has between its parentheses. A tuple there is a row, as in `(a, b) IN ?`."""
    members = (
        f"({', '.join(map(spell, value))})" if isinstance(value, tuple) else spell(value)
        for value in values
    )
    return ", ".join(members) or "SELECT NULL WHERE FALSE"


def bind_each(text: str, many: Iterable[Parameters], dialect: Dialect) -> list[str]:
    """The statements that run `text` for each row of parameters: one, if it is INSERT ... VALUES.

    Parameters that choose a PARTITION start a new statement whenever they change.
    """
    rows = (
        _split_at_values(bind_parameters(text, parameters, dialect).text, dialect)
        for parameters in many
    )
    return list(_joined(rows))


def _split_at_values(text: str, dialect: Dialect) -> tuple[str, str | None]:
    """Split a plain INSERT ... VALUES after the word VALUES. Other statements are not split."""
    statements = [statement.text for statement in split_script(text, lambda: dialect)]
    if len(statements) == 1:
        quoted = STANDARD_QUOTED if dialect.trino_grammar else QUOTED
        hidden = re.compile(f"{quoted}|{COMMENT}", re.DOTALL)
        bare = hidden.sub(lambda found: " " * len(found[0]), statements[0])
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


def _trino_literal(value: object) -> str:
    match value:
        case str():
            escaped = str.translate(value, _UNICODE_ESCAPES)
            return f"'{escaped}'" if escaped == value else f"U&'{escaped}'"
        case bytes() | bytearray() | memoryview():
            return f"X'{value.hex()}'"
        case list() | tuple():
            return f"ARRAY[{', '.join(map(_trino_literal, value))}]"
        case Mapping():
            return f"map({_trino_literal(list(value))}, {_trino_literal(list(value.values()))})"
    hive = literal(value)
    if hive.endswith("BD"):
        return f"DECIMAL '{hive.removesuffix('BD')}'"
    return hive.replace("TIMESTAMPLOCALTZ", "TIMESTAMP")


def _interval(value: datetime.timedelta) -> str:
    sign, length = "-" if value.days < 0 else "", abs(value)
    clock = (datetime.datetime.min + length % datetime.timedelta(days=1)).time()
    return f"INTERVAL '{sign}{length.days} {clock}' DAY TO SECOND"
