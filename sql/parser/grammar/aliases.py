"""Detects words that would parse as an alias, but were meant as something else.

Each check takes the index of a word with no AS before it, and returns an error or None.
"""

from __future__ import annotations

from itertools import pairwise

from sqlglot.tokenizer_core import Token, TokenType

from warre.core.errors import ParseError

_JOIN_WORDS = {
    *(TokenType.JOIN, TokenType.INNER, TokenType.CROSS),
    *(TokenType.LEFT, TokenType.RIGHT, TokenType.FULL, TokenType.OUTER),
}
_OUTER_JOINS = ("LEFT", "RIGHT", "FULL")
_OTHER_JOINS = {
    "ANY": "keep one row of each key with row_number()",
    "ARRAY": "use LATERAL VIEW explode(...)",
    "EXCEPTION": "use NOT EXISTS",
    "PASTE": "join on row_number()",
    "POSITIONAL": "join on row_number()",
}
_NULL_TESTS = {"ISNULL": "IS NULL", "NOTNULL": "IS NOT NULL"}
_OTHER_UNITS = ("WEEK", "QUARTER", "MILLISECOND", "MICROSECOND")


def table_alias_error(tokens: list[Token], at: int) -> ParseError | None:
    """Check a word before JOIN. It is a real alias if it qualifies a column, as in `asof.ts`."""
    word = _word(tokens[at])
    error = _join_word_error(word) if _is_before_join(tokens, at) else None
    return None if error is None or _qualifies(word, tokens) else error


def is_kind_of_join(tokens: list[Token], at: int) -> bool:
    """Whether the word starts a join that Hive lacks, and is not used as a table's alias."""
    word = _word(tokens[at])
    is_kind = word in ("ANTI", "ASOF", "NATURAL", "SEMI")
    return is_kind and _is_before_join(tokens, at) and not _qualifies(word, tokens)


def column_alias_error(tokens: list[Token], at: int) -> ParseError | None:
    word = _word(tokens[at])
    if word in _NULL_TESTS:
        return ParseError(f"{word} is no operator: use {_NULL_TESTS[word]}")
    sign, amount = tokens[at - 2 : at]
    is_added = sign.token_type in (TokenType.PLUS, TokenType.DASH)
    if is_added and amount.token_type is TokenType.NUMBER and word.rstrip("S") in _OTHER_UNITS:
        return ParseError(
            f"{amount.text} {word} is no interval: use INTERVAL with a unit such as DAY"
        )
    return None


def _is_before_join(tokens: list[Token], at: int) -> bool:
    return any(token.token_type in _JOIN_WORDS for token in tokens[at + 1 : at + 2])


def _join_word_error(word: str) -> ParseError | None:
    if word in _OTHER_JOINS:
        return ParseError(f"{word} JOIN is not supported: {_OTHER_JOINS[word]}")
    if len(word) < 3:  # a short alias, which skips the slow import
        return None
    from warre.sql.parser.misspellings import one_edit_from

    if not (meant := one_edit_from(word, _OUTER_JOINS)):
        return None
    return ParseError(f"{word} is no kind of join: did you mean {meant[0]}?", suggests_keyword=True)


def _qualifies(word: str, tokens: list[Token]) -> bool:
    return any(
        dot.token_type is TokenType.DOT and name.text.upper() == word
        for name, dot in pairwise(tokens)
    )


def _word(token: Token) -> str:
    return token.text.upper() if token.token_type is TokenType.VAR else ""
