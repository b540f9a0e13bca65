"""Cuts a script into statements at its semicolons, in one pass."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from warre.core.dialects import WARRE, Dialect
from warre.sql.parser.lexemes import BLANK, CODE, COMMENT, QUOTED, STANDARD_QUOTED
from warre.sql.parser.trino_parts import trino_part

CurrentDialect = Callable[[], Dialect]
"""Asked before each statement, since the one before may have been SET warre.dialect."""

_PLAIN = r"--[^\n]*+|\\.|\w++|[^;]"
_SQL_BODY = re.compile(rf"(?:{COMMENT}|{CODE}|{QUOTED}|{_PLAIN})*+", re.DOTALL)
_TRINO_BODY = re.compile(rf"(?:{COMMENT}|{STANDARD_QUOTED}|\w++|[^;])*+", re.DOTALL)

# These take raw text. In it `/data/*/x` opens no comment, and a semicolon at the end of a line
# always counts, so that the apostrophe in `SET who=O'Brien;` cannot swallow the script.
_COMMAND = re.compile(r"(?:set|add|dfs|list|source|delete(?!\s+from\b))\b", re.IGNORECASE)
_COMMAND_QUOTED = "|".join(rf"{q}(?:[^{q}\\;]++|\\.|;(?![^\S\n]*+(?:\n|\Z)))*+{q}" for q in "'\"`")
_COMMAND_BODY = re.compile(rf"(?:{_COMMAND_QUOTED}|{_PLAIN})*+", re.DOTALL)
_PROGRAM_BODY = re.compile(rf"(?:{_COMMAND_QUOTED}|\\.|[^;])*+", re.DOTALL)  # -- is an option

_WIDEST_INDENT = 500  # keeps the cost linear when a whole script is on one line


@dataclass(frozen=True)
class ScriptStatement:
    """`text` has no semicolon, and is indented to its column so that errors can give it."""

    text: str
    first_line: int


def split_script(text: str, dialect: CurrentDialect = lambda: WARRE) -> Iterator[ScriptStatement]:
    """The statements, less empty ones. The last needs no semicolon."""
    line, line_start, counted = 1, 0, 0
    for start, end in statement_spans(text, dialect):
        line += text.count("\n", counted, start)
        line_start = max(line_start, text.rfind("\n", counted, start) + 1)
        counted = start
        indent = " " * min(start - line_start, _WIDEST_INDENT)
        yield ScriptStatement(indent + text[start:end].rstrip(), line)


def is_complete(text: str, dialect: CurrentDialect = lambda: WARRE) -> bool:
    """Whether no statement is still waiting for its semicolon."""
    return all(end < len(text) for _, end in statement_spans(text, dialect))


def statement_spans(
    text: str, dialect: CurrentDialect = lambda: WARRE
) -> Iterator[tuple[int, int]]:
    """Where each statement starts, past any comments, and where its semicolon is."""
    start = _end_of(BLANK, text, 0)
    while start < len(text):
        if (query := trino_part(text, start, dialect())) is None:
            end = _end_of(_body_at(text, start), text, start)
        else:
            end = _end_of(_TRINO_BODY, text, query)
        if end > start:
            yield start, end
        start = _end_of(BLANK, text, end + 1)


def _body_at(text: str, start: int) -> re.Pattern[str]:
    if text[start] == "!":
        return _PROGRAM_BODY
    return _COMMAND_BODY if _COMMAND.match(text, start) else _SQL_BODY


def _end_of(pattern: re.Pattern[str], text: str, offset: int) -> int:
    match = pattern.match(text, offset)
    return match.end() if match else offset
