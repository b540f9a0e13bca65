"""What the grammar can tell an editor about text that is not finished."""

from __future__ import annotations

from contextlib import suppress

from warre.core.errors import WarreError
from warre.sql.parser.cursor import Cursor
from warre.sql.parser.statement_parser import parse_tokens
from warre.sql.parser.tokens import NAMES, HiveQL, tokenize

_RESERVED = {word for word, kind in HiveQL.Tokenizer.KEYWORDS.items() if kind not in NAMES}


def is_reserved(word: str) -> bool:
    """Whether it needs backticks to be a name."""
    return word.upper() in _RESERVED


def expected_after(text: str) -> list[str]:
    """What may come next: keywords, symbols and descriptions such as "a table name".

    It covers only the hand-written rules, and not the inside of a query.
    """
    try:
        cursor = Cursor(tokenize(text), text)
    except WarreError:
        return []
    with suppress(WarreError):
        parse_tokens(cursor)
    return cursor.expected_at_end
