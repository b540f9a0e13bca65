"""Turns the text of one statement into a `Statement`, by the words that open it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import islice

from warre.core.dialects import WARRE, Dialect
from warre.core.errors import ParseError, Position
from warre.sql.expr.nodes import Literal
from warre.sql.parser.cursor import Cursor
from warre.sql.parser.script import statement_spans
from warre.sql.parser.syntax import parse_query
from warre.sql.parser.tokens import tokenize
from warre.sql.statements.base import Explain, Query, Statement

_QUERY_WORDS: tuple[str, ...] = ("SELECT", "WITH", "FROM", "INSERT", "VALUES", "MAP", "REDUCE")
_QUERY_WORDS += ("UPDATE", "DELETE FROM", "MERGE", "PIVOT", "UNPIVOT")
_QUERY_START = re.compile(rf"\(|(?:{'|'.join(_QUERY_WORDS)})\b", re.IGNORECASE)
_COMMAND_WORDS = ("SET", "RESET", "ADD FILE", "LIST FILES")


def _phrases(opening: str, endings: str) -> list[str]:
    return [f"{opening} {ending}".strip() for ending in endings.split(", ")]


_UNSUPPORTED = (
    *_phrases("CREATE", "INDEX"),
    *_phrases("CREATE", "RESOURCE PLAN, TRIGGER, POOL"),
    *_phrases("CREATE", "USER MAPPING, GROUP MAPPING, APPLICATION MAPPING"),
    *_phrases("DROP", "INDEX"),
    *_phrases("DROP", "RESOURCE PLAN, TRIGGER, POOL"),
    *_phrases("DROP", "USER MAPPING, GROUP MAPPING, APPLICATION MAPPING"),
    *_phrases("ALTER", "INDEX"),
    *_phrases("ALTER", "RESOURCE PLAN, TRIGGER, POOL"),
    *_phrases("ALTER", "USER MAPPING, GROUP MAPPING, APPLICATION MAPPING"),
    *_phrases("SHOW", "INDEX, INDEXES, FORMATTED, LOCKS"),
    *_phrases("SHOW", "COMPACTIONS, TRANSACTIONS, RESOURCE PLAN, RESOURCE PLANS"),
    *_phrases("", "REPL"),
    *_phrases("", "LOCK, UNLOCK, KILL QUERY, ABORT TRANSACTIONS"),
    *_phrases("", "START TRANSACTION, COMMIT, ROLLBACK, REPLACE RESOURCE PLAN"),
    *_phrases("", "REPLACE ACTIVE RESOURCE PLAN"),
    *_phrases("", "ENABLE WORKLOAD MANAGEMENT, DISABLE WORKLOAD MANAGEMENT"),
)
_UNSUPPORTED_EXPLAINS = _phrases(
    "", "FORMATTED, DEPENDENCY, AUTHORIZATION, LOGICAL, VECTORIZATION, REOPTIMIZATION, LOCKS"
)


def parse_statement(
    text: str, first_line: int = 1, dialect: Dialect = WARRE, values: Sequence[Literal] = ()
) -> Statement:
    """Comments may stand around the statement, and a semicolon after it.

    If it `is_query`, each `?` in it takes one of the `values`.
    """
    start = _only_statement(text, first_line, dialect)
    if _QUERY_START.match(start.text, start.offset):  # spares a long query a second tokenizing
        return Query(parse_query(start.text, first_line, start.offset, dialect, values))

    from warre.sql.parser.commands import parse_command  # a query starts sooner without it

    if command := parse_command(start):
        return command
    tokens = tokenize(start.text, first_line, start.offset, dialect)
    return parse_tokens(Cursor(tokens, start.text, first_line, dialect=dialect))


def is_query(text: str, dialect: Dialect) -> bool:
    """Whether the text is just one query, or one statement that writes a query's rows."""
    spans = list(islice(statement_spans(text, lambda: dialect), 2))
    return len(spans) == 1 and bool(_QUERY_START.match(text, spans[0][0]))


def parse_tokens(cursor: Cursor) -> Statement:
    return _explain(cursor) if cursor.take("EXPLAIN") else _statement(cursor)


def _only_statement(text: str, first_line: int, dialect: Dialect) -> Position:
    """The start of the statement, in the text cut off at its end."""
    spans = statement_spans(text, lambda: dialect)
    first, second = next(spans, None), next(spans, None)
    if first is None:
        raise ParseError("expected a statement, but found none")
    if second is not None:
        message = "expected one statement, but found a second"
        raise ParseError(message, Position(text, second[0], first_line))
    return Position(text[: first[1]].rstrip(), first[0], first_line)


def _explain(cursor: Cursor) -> Statement:
    """EXPLAIN [EXTENDED] [ANALYZE] [GRAPHVIZ] statement"""
    cursor.take("EXTENDED")
    analyze = not cursor.at("ANALYZE TABLE") and bool(cursor.take("ANALYZE"))
    cursor.refuse(*_UNSUPPORTED_EXPLAINS, within="EXPLAIN")
    cursor.refuse("( TYPE", "( FORMAT", within="EXPLAIN")
    graphviz = bool(cursor.take("GRAPHVIZ"))
    return Explain(_statement(cursor), analyze, graphviz)


def _statement(cursor: Cursor) -> Statement:
    start = cursor.position
    if cursor.take(*_QUERY_WORDS, "(") or (cursor.dialect.trino_grammar and cursor.at("TABLE")):
        return Query(parse_query(start.text, start.first_line, start.offset, cursor.dialect))

    from warre.sql.parser.rules.registry import RULES  # a query starts sooner without them

    if cursor.dialect.trino_grammar:
        from warre.sql.parser.rules.trino import take_statement

        if own := take_statement(cursor):
            return own
    cursor.refuse(*_UNSUPPORTED)
    opening = cursor.take(*RULES)
    if opening is None:
        if cursor.take(*_COMMAND_WORDS):  # tried in any case, so that a typo is offered them
            raise ParseError("EXPLAIN takes a statement, not a command", start)
        if any(cursor.at(words.split()[0]) for words in RULES):
            raise cursor.error()
        raise cursor.error("a statement such as SELECT, INSERT, CREATE or SHOW")
    statement = RULES[opening](cursor)
    cursor.expect_end()
    return statement
