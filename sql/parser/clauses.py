"""The small clauses that many statements share."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from warre.core.dialects import STORED_DIALECTS, Dialect
from warre.core.errors import ParseError, unknown_name
from warre.sql.parser.cursor import Cursor
from warre.sql.statements.names import (
    Comparison,
    Name,
    PartitionSpec,
    PartitionTerm,
    PrincipalName,
    QualifiedName,
)

_NUMBER = re.compile(r"([0-9]+)(\.[0-9]*)?(E[-+]?[0-9]+)?(?:BD|[LSYDF])?")
_REGEX_PROPERTIES = ("input.regex", "input.format", "input.grokcustompatterns")
_COMPARISONS: dict[str, Comparison] = {
    "=": "=",
    "==": "=",
    "<>": "<>",
    "!=": "<>",
    "<": "<",
    "<=": "<=",
    ">": ">",
    ">=": ">=",
}


def parse_qualified_name(cursor: Cursor, what: str = "a table name") -> QualifiedName:
    """[[catalog.]database.]name"""
    dotted = _dotted_name(cursor, what, "catalog.database.name")
    database, _, name = dotted.text.rpartition(".")
    return QualifiedName(database or None, name, dotted.position)


def parse_database_name(cursor: Cursor) -> Name:
    """[catalog.]database"""
    return _dotted_name(cursor, "a database name", "catalog.database")


def _dotted_name(cursor: Cursor, what: str, longest: str) -> Name:
    """Its parts may be in one quoted token."""
    names = cursor.separated(lambda each: each.name(what), ".")
    text = ".".join(name.text for name in names)
    if text.count(".") > longest.count(".") or not all(text.split(".")):
        message = f"expected {what}, at most {longest}, but found {text!r}"
        raise ParseError(message, names[0].position)
    return Name(text, names[0].position)


def parse_principal(cursor: Cursor) -> PrincipalName:
    """[USER | ROLE | GROUP] (name | 'name')"""
    kind, position = cursor.take("USER", "ROLE", "GROUP"), cursor.position
    if not cursor.take_string("a name"):
        cursor.name("a name")
    if not (name := cursor.tokens[cursor.index - 1].text).isprintable():
        raise ParseError(f"{name!r} is not a name", position)
    return PrincipalName(kind, name, position)


def parse_properties(cursor: Cursor) -> dict[str, str]:
    """('key' = 'value', ...)"""
    return dict(cursor.parenthesized(_property))


def _property(cursor: Cursor) -> tuple[str, str]:
    key = cursor.string("a key")
    cursor.expect("=")
    read = cursor.regex if key.lower() in _REGEX_PROPERTIES else cursor.string
    return key, read("a value")


def parse_dialect(cursor: Cursor) -> Dialect:
    """What follows IN DIALECT: 'name'"""
    position, name = cursor.position, cursor.string("a dialect").lower()
    if name not in STORED_DIALECTS:
        raise unknown_name("dialect", name, STORED_DIALECTS).at(position)
    return STORED_DIALECTS[name]


def parse_comment(cursor: Cursor) -> str:
    return cursor.string("a comment")


def parse_location(cursor: Cursor) -> str:
    return cursor.string("a path")


def parse_options(cursor: Cursor, rules: Mapping[str, Callable[[Cursor], Any]]) -> dict[str, Any]:
    """Clauses in any order, each at most once, by the phrases that open them."""
    options: dict[str, Any] = {}
    while True:
        position = cursor.position
        phrase = cursor.take(*rules)
        if phrase is None:
            return options
        if phrase in options:
            raise ParseError(f"{phrase} is given twice", position)
        options[phrase] = rules[phrase](cursor)


def parse_partition_spec(cursor: Cursor, comparisons: bool = False) -> PartitionSpec:
    """(column = constant, ...)"""
    operators = tuple(_COMPARISONS) if comparisons else ("=",)
    return cursor.parenthesized(partial(_partition_term, operators=operators))


def parse_optional_partition(cursor: Cursor) -> PartitionSpec:
    """[PARTITION (column = constant, ...)]"""
    return parse_partition_spec(cursor) if cursor.take("PARTITION") else ()


def _partition_term(cursor: Cursor, operators: Sequence[str]) -> PartitionTerm:
    column = cursor.name("a partition column")
    return PartitionTerm(
        column, _COMPARISONS[cursor.expect(*operators)], parse_partition_value(cursor)
    )


def parse_partition_value(cursor: Cursor) -> str | None:
    """A constant as text, or None for NULL."""
    cursor.refuse("CURRENT_DATE", "CURRENT_TIMESTAMP", within="a partition value of")
    if (text := cursor.take_string("a value")) is not None:
        return text
    match cursor.take("NULL", "TRUE", "FALSE", "DATE", "TIMESTAMP"):
        case None:
            return _number(cursor)
        case "NULL":
            return None
        case "DATE" | "TIMESTAMP":
            return cursor.string("a value")
        case truth:
            return str(truth).lower()


def _number(cursor: Cursor) -> str:
    """A number without redundant zeros. In Hive `hr = 07` names `hr=7`, even for a STRING."""
    sign = "-" if cursor.at("-") else ""
    cursor.index += len(sign)
    whole, fraction, exponent = cursor.matching(_NUMBER, "a number").groups("")
    point_and_fraction = fraction.rstrip("0").removesuffix(".")
    return sign + (whole.lstrip("0") or "0") + point_and_fraction + exponent


OWNER_PHRASES = ("SET OWNER", "SET AUTHORIZATION", "OWNER TO")
