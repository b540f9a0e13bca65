"""HiveQL's tokens, from sqlglot's tokenizer."""

from __future__ import annotations

import re
from typing import ClassVar

import sqlglot
from sqlglot import TokenError, tokens
from sqlglot.tokenizer_core import Token, TokenType

from warre.core.dialects import WARRE, Dialect
from warre.core.errors import ParseError, Position
from warre.sql.parser import trino_tokens
from warre.sql.parser.lexemes import BLANK, CODE, COMMENT, QUOTED
from warre.sql.parser.trino_parts import trino_part

_OPERATORS = ("==", "!=", "<>", "<=", ">=", "||", "::", "/*+")
_RESERVED = """
    ALL AND AS BETWEEN CASE CROSS DISTINCT ELSE END EXCEPT EXISTS FALSE FROM FULL HAVING IN INNER
    INSERT INTERSECT INTO IS JOIN LATERAL LEFT LIKE NOT NULL ON OR OUTER OVER REGEXP RIGHT RLIKE
    SELECT TABLESAMPLE THEN TRUE UNION USING VALUES WHEN WHERE WINDOW WITH
"""
_UNRESERVED = "ASC CUBE DESC RANGE ROLLUP ROWS"
_PHRASES = (
    *(f"{word} BY" for word in ("CLUSTER", "DISTRIBUTE", "GROUP", "ORDER", "PARTITION", "SORT")),
    "GROUPING SETS",
)
_QUOTED_OR_SKIPPED = re.compile(rf"({QUOTED})|{COMMENT}|{CODE}", re.DOTALL)
_UNKNOWN_TO_HIVE = re.compile(r"""''|""|[rR]['"]""")
_ESCAPE_OR_TWO_QUOTES = {q: re.compile(rf"\\.|{q}{q}", re.DOTALL) for q in "'\""}
# After an odd number of doubled backslashes, the regex has its escape already.
_REGEX_BACKSLASH = re.compile(r"""(?<!\\)(?:\\{4})*+\\(?![\\'"nrt0]|1[0-7]{2}|u[0-9A-Fa-f]{4})""")

NAMES = frozenset({TokenType.VAR, TokenType.IDENTIFIER}) | {
    tokens.Tokenizer.KEYWORDS[word] for word in _UNRESERVED.split()
}
"""The tokens that may name a table or a column. An IDENTIFIER is one in backticks."""


class HiveQL(sqlglot.Dialect):
    """The sqlglot dialect that tokenizes queries.

    Only structural words are keywords. Every other word is a VAR, and so is a number with a suffix,
    such as `1L`, since names may start with a digit.
    """

    IDENTIFIERS_CAN_START_WITH_DIGIT = True
    UNESCAPED_SEQUENCES: ClassVar = {  # type: ignore[misc]
        "\\0": "\0",
        "\\Z": "\x1a",
        **{f"\\{letter}": letter for letter in "afv"},
        **{f"\\{wildcard}": f"\\{wildcard}" for wildcard in "%_"},
    }

    class Tokenizer(tokens.Tokenizer):
        QUOTES: ClassVar = ["'", '"']
        RAW_STRINGS: ClassVar = ["$$"]
        STRING_ESCAPES_ALLOWED_IN_RAW_STRINGS = False
        IDENTIFIERS: ClassVar = ["`"]
        STRING_ESCAPES: ClassVar = ["\\"]
        NUMERIC_ESCAPES: ClassVar = {"u": (16, 4, 4, 0xFFFF), "0": (8, 3, 3, 0x7F)}
        DROP_UNKNOWN_ESCAPES = True
        LONE_SURROGATE_REPLACEMENT = "?"
        NESTED_COMMENTS = False
        COMMANDS: ClassVar = set()
        TOKENS_PRECEDING_HINT: ClassVar = {TokenType.SELECT}
        SINGLE_TOKENS: ClassVar = {**tokens.Tokenizer.SINGLE_TOKENS, "$": TokenType.UNKNOWN}
        KEYWORDS: ClassVar = {
            "<=>": TokenType.NULLSAFE_EQ,
            "MINUS": TokenType.EXCEPT,
            "CLUSTER BY": TokenType.CLUSTER_BY,
            "DISTRIBUTE BY": TokenType.DISTRIBUTE_BY,
        } | {
            text: token_type
            for text, token_type in tokens.Tokenizer.KEYWORDS.items()
            if text in (*_OPERATORS, *_RESERVED.split(), *_UNRESERVED.split(), *_PHRASES)
        }


DIALECT = HiveQL()


def tokenize(
    text: str, first_line: int = 1, start: int = 0, dialect: Dialect = WARRE
) -> list[Token]:
    """The tokens from character `start` on. Their offsets count from the start of `text`."""
    return _tokens(text, first_line, start, trino_part(text, start, dialect), dialect)


def tokenize_query(text: str, first_line: int, start: int, dialect: Dialect) -> list[Token]:
    """Like `tokenize`, for a query or an expression."""
    return _tokens(text, first_line, start, start if dialect.trino_grammar else None, dialect)


def _tokens(
    text: str, first_line: int, start: int, trino_start: int | None, dialect: Dialect
) -> list[Token]:
    tokenizer = DIALECT.tokenizer()
    in_hive_form, raw_texts = _in_hive_form(" " * start + text[start:trino_start], dialect)
    if trino_start is not None:
        rest, texts = trino_tokens.in_hive_form(text, trino_start)
        in_hive_form, raw_texts = in_hive_form + rest, raw_texts | texts
    try:
        found = tokenizer.tokenize(in_hive_form)
    except TokenError:
        after_last = tokenizer.tokens[-1].end + 1 if tokenizer.tokens else start
        gap = BLANK.match(text, after_last)
        offset = gap.end() if gap else after_last
        what = "quote" if text.startswith(("'", '"', "`", "$$", "r", "R"), offset) else "comment"
        position = Position(text, offset, first_line)
        raise ParseError(f"this {what} is never closed", position) from None
    for token in found if raw_texts else ():
        token.text = raw_texts.get(token.start, token.text)
    if trino_start is not None:
        trino_tokens.free_unreserved_words(found)
    return found


def regex_text(string: Token, text: str, dialect: Dialect) -> str:
    """What a string in `text` means where a regular expression is wanted."""
    source = text[string.start : string.end + 1]
    if not dialect.keeps_regex_backslashes or is_raw(source) or "\\" not in source:
        return string.text
    return tokenize(_REGEX_BACKSLASH.sub(r"\g<0>\\", source), dialect=dialect)[0].text


def is_raw(string: str) -> bool:
    return string[0] in "rR"


def _in_hive_form(text: str, dialect: Dialect) -> tuple[str, dict[int, str]]:
    """Text of the same length with only Hive's strings, and the raw ones' values by offset."""
    raw_texts: dict[int, str] = {}

    def respelt(found: re.Match[str]) -> str:
        source = found[0]
        if not found[1] or source[0] == "`":
            return source
        if is_raw(source):
            quote = source[1]
            if source.count(quote) % 2:  # never closed
                return quote.ljust(len(source))
            raw_texts[found.start()] = source[2:-1].replace(quote * 2, quote)
            return quote.ljust(len(source) - 1) + quote
        if not dialect.standard_quotes:
            return source
        quote = source[0]
        return quote + _ESCAPE_OR_TWO_QUOTES[quote].sub(lambda two: f"\\{two[0][1]}", source[1:])

    if _UNKNOWN_TO_HIVE.search(text):
        text = _QUOTED_OR_SKIPPED.sub(respelt, text)
    return text, raw_texts
