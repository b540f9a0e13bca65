"""COPY and SUMMARIZE, which take the rows of a query, a table or some files."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from warre.core.errors import ParseError
from warre.sql.parser import clauses
from warre.sql.parser.cursor import Cursor, Rule
from warre.sql.parser.named_files import take_named_files
from warre.sql.parser.rules.tables import QUERY_OPENINGS, parse_final_query
from warre.sql.parser.syntax import Syntax, parse_query
from warre.sql.statements.base import Summarize
from warre.sql.statements.names import Name
from warre.sql.statements.nodes import CopyTo


def _copy(cursor: Cursor) -> CopyTo:
    """(query) | table TO 'path' [WITH] [(option [value], ...) | {CSV | option [value]}...]"""
    query = _query_in_parentheses(cursor) if cursor.next_is("(") else _all_rows(cursor)
    if cursor.at("FROM"):
        message = "COPY only writes files; read them with INSERT INTO table SELECT * FROM 'path'"
        raise ParseError(message, cursor.position)
    cursor.expect("TO")
    path = clauses.parse_location(cursor)
    options: dict[str, Any] = {}

    def option(cursor: Cursor) -> None:
        position, word = cursor.position, cursor.expect(*_OPTIONS)
        name, rule = _OPTIONS[word]
        if name in options:
            raise ParseError(f"{word} is given twice", position)
        options[name] = rule(cursor)

    cursor.take("WITH")
    if cursor.next_is("("):
        cursor.parenthesized(option)
    while cursor.index < len(cursor.tokens):  # PostgreSQL's older form
        if cursor.take("CSV"):
            options["format"] = "csv"
        else:
            option(cursor)
    return CopyTo(query, path, **options)


def _summarize(cursor: Cursor) -> Summarize:
    """query | [TABLE] table"""
    if any(map(cursor.at, QUERY_OPENINGS)):
        return Summarize(parse_final_query(cursor, cursor.dialect))
    cursor.take("TABLE")
    return Summarize(_all_rows(cursor))


def _query_in_parentheses(cursor: Cursor) -> Syntax:
    cursor.expect("(")
    start, depth = cursor.position, 0
    while cursor.index < len(cursor.tokens) and (depth or not cursor.at(")")):
        depth += cursor.at("(") - cursor.at(")")
        cursor.index += 1
    text = cursor.text[: cursor.position.offset]
    cursor.expect(")")
    return parse_query(text, start.first_line, start.offset, cursor.dialect)


def _all_rows(cursor: Cursor) -> Syntax:
    start = cursor.position
    if not take_named_files(cursor):
        clauses.parse_qualified_name(cursor)
    source = cursor.text[start.offset : cursor.position.offset]
    return parse_query(f"SELECT * FROM {source}", dialect=cursor.dialect)


def _word(cursor: Cursor) -> str:
    return (cursor.take_string("a name") or cursor.name("a name").text).lower()


def _truth(cursor: Cursor) -> bool:
    return cursor.take("TRUE", "FALSE", "1", "0") not in ("FALSE", "0")


def _character(cursor: Cursor) -> str:
    position, text = cursor.position, cursor.string("a character")
    if len(text) != 1 and text != r"\t":
        raise ParseError(f"a delimiter is one character, not {text!r}", position)
    return text


def _columns(cursor: Cursor) -> tuple[Name, ...]:
    def name(cursor: Cursor) -> Name:
        return cursor.name("a column name")

    return cursor.parenthesized(name) if cursor.next_is("(") else (name(cursor),)


_OPTIONS: dict[str, tuple[str, Callable[[Cursor], Any]]] = {
    "FORMAT": ("format", _word),
    "COMPRESSION": ("compression", _word),
    "PARTITION_BY": ("partition_by", _columns),
    "OVERWRITE": ("overwrite", _truth),
    "HEADER": ("header", _truth),
    "DELIMITER": ("delimiter", _character),
    "ESCAPE_FORMULAS": ("escapes_formulas", _truth),
}

RULES: dict[str, Rule] = {"COPY": _copy, "SUMMARIZE": _summarize}
