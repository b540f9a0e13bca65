"""Cuts what was typed into SQL statements and short commands."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from warre.core.dialects import WARRE
from warre.sql.parser.script import CurrentDialect, ScriptStatement, split_script, statement_spans

_SHORT = re.compile(
    r"""[.\\!](?:'[^'\n]*'|"[^"\n]*"|\\.|[^;\n])*+|(?:quit|exit|help)(?=[ \t]*(?:[;\n]|\Z))""",
    re.IGNORECASE,
)


class Span(NamedTuple):
    start: int
    end: int
    is_short: bool


@dataclass(frozen=True)
class ShortCommand:
    """A shell command, such as `.tables` or `quit`. It ends at a newline or semicolon."""

    text: str
    first_line: int


def entry_spans(text: str, dialect: CurrentDialect = lambda: WARRE) -> Iterator[Span]:
    offset = 0
    while True:
        for start, end in statement_spans(text[offset:], dialect):
            if short := _SHORT.match(text, offset + start):
                yield Span(*short.span(), is_short=True)
                offset = short.end()
                break
            yield Span(offset + start, offset + end, is_short=False)
        else:
            return


def is_ready(text: str, dialect: CurrentDialect = lambda: WARRE) -> bool:
    """Whether no statement is still waiting for its semicolon."""
    return all(span.is_short or span.end < len(text) for span in entry_spans(text, dialect))


def split_entries(
    text: str, dialect: CurrentDialect = lambda: WARRE
) -> Iterator[ScriptStatement | ShortCommand]:
    done, lines_done = 0, 0
    for start, end, is_short in entry_spans(text, dialect):
        if is_short:
            yield from split_script("\n" * lines_done + text[done:start], dialect)
            lines_done += text.count("\n", done, start)
            yield ShortCommand(text[start:end].rstrip(), lines_done + 1)
            done = end
    yield from split_script("\n" * lines_done + text[done:], dialect)
