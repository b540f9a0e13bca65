"""Finds the part of a statement that is written in Trino's grammar.

As in Athena, DDL is Hive's in every dialect, up to the query that it may end with.
"""

from __future__ import annotations

import re

from warre.core.dialects import STORED_DIALECTS, Dialect
from warre.sql.parser.lexemes import BLANK, CODE, COMMENT, QUOTED

_FLAGS = re.IGNORECASE | re.DOTALL
_EXPLAIN = re.compile(r"(?:explain\b(?:\s+(?:extended|analyze|verbose|graphviz)\b)*\s*)?", _FLAGS)
_QUERY = re.compile(r"\(|(?:select|with|values|table|insert|update|delete\s+from|merge)\b", _FLAGS)
_HOLDS_QUERY = re.compile(r"(?:create|alter|copy|unload|summarize)\b", _FLAGS)
_LEXEME = re.compile(
    rf"\bin\s+dialect\s+'(?P<dialect>[\w-]+)'"
    rf"|(?P<query>(?=\b(?:select|values)\b)|\bas\b{BLANK.pattern}(?=\(|with\b|table\b))"
    rf"|(?P<end>;)|{COMMENT}|{CODE}|{QUOTED}",
    _FLAGS,
)


def trino_part(text: str, start: int, dialect: Dialect) -> int | None:
    """Where it starts, in the statement at `start`, or None if the statement has none."""
    explain = _EXPLAIN.match(text, start)
    start = explain.end() if explain else start
    if _QUERY.match(text, start):
        return start if dialect.trino_grammar else None
    for found in _LEXEME.finditer(text, start) if _HOLDS_QUERY.match(text, start) else ():
        if found["end"]:
            break
        if found["dialect"]:
            dialect = STORED_DIALECTS.get(found["dialect"].lower(), dialect)
        elif found["query"] is not None:
            return found.end() if dialect.trino_grammar else None
    return None
