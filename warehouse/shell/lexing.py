"""The tokens of SQL as it is being typed. Unlike the parser's tokenizer, this takes any text."""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from warre.sql.parser.lexemes import CODE, COMMENT, QUOTED


class Kind(Enum):
    COMMENT = auto()
    CODE = auto()
    VARIABLE = auto()
    QUOTED_NAME = auto()
    STRING = auto()
    NUMBER = auto()
    WORD = auto()
    SYMBOL = auto()


_PATTERNS = {
    Kind.COMMENT: COMMENT,
    Kind.CODE: CODE,
    Kind.VARIABLE: r"\$\{[^}\s]*\}?",
    Kind.QUOTED_NAME: r"(?:`[^`]*+`?)++",
    Kind.STRING: QUOTED,
    Kind.NUMBER: r"\d++(?:\.\d*+)?(?:e[-+]?\d++)?(?:bd|[lsyd])?\b",
    Kind.WORD: r"\w+",
    Kind.SYMBOL: r"\S",
}
_TOKEN = re.compile(
    "|".join(f"(?P<{kind.name}>{pattern})" for kind, pattern in _PATTERNS.items()),
    re.DOTALL | re.IGNORECASE,
)

RAW_COMMAND = re.compile(
    r"(?:(?:re)?set|source|(?:add|list|delete)\s+(?:file|jar|archive)s?)\b", re.IGNORECASE
)
"""The opening of a statement whose remainder is plain text, with no tokens."""


class Token(NamedTuple):
    kind: Kind
    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def name(self) -> str:
        """The identifier that this token spells, or '' if it is not one."""
        if self.kind is Kind.QUOTED_NAME:
            return self.text[1:].removesuffix("`").replace("``", "`").lower()
        return self.text.lower() if self.kind is Kind.WORD else ""


def lex(text: str, start: int, end: int) -> Iterator[Token]:
    for found in _TOKEN.finditer(text, start, end):
        yield Token(Kind[str(found.lastgroup)], found[0], found.start())
