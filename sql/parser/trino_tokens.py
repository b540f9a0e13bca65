"""Trino's tokens. Its strings have no escapes, and double quotes hold a name."""

from __future__ import annotations

import re
from contextlib import suppress

from sqlglot.tokenizer_core import Token, TokenType

from warre.sql.parser.lexemes import COMMENT, STANDARD_QUOTED

_NUMBER = r"(?<![\w.])(?:0[xX][0-9a-fA-F_]+|0[oO][0-7_]+|0[bB][01_]+|\d+(?:_\d+)+(?:\.[\d_]+)?)\b"
_LEXEME = re.compile(rf"(?P<quoted>{STANDARD_QUOTED})|(?P<number>{_NUMBER})|{COMMENT}", re.DOTALL)
_RESERVED_BY_HIVE = {
    *(TokenType.WINDOW, TokenType.OVER, TokenType.LATERAL, TokenType.RLIKE, TokenType.EXCEPT)
}
_OPERATORS_OF_HIVE = ("REGEXP", "RLIKE", "MINUS")


def in_hive_form(text: str, start: int) -> tuple[str, dict[int, str]]:
    """Text from `start` on that Hive's tokenizer cuts as Trino's would, and its tokens' texts.

    The text keeps its length. Only the tokens that were blanked are listed, by offset.
    """
    texts: dict[int, str] = {}

    def respelt(found: re.Match[str]) -> str:
        source, offset = found[0], start + found.start()
        if found["number"]:
            with suppress(ValueError):
                is_decimal = source[1] not in "xXoObB"
                texts[offset] = source.replace("_", "") if is_decimal else str(int(source, 0))
                return "1" * len(source)
        if not found["quoted"]:
            return source.replace("/*+", "/* ", 1)
        quote = source[0]
        mark = "'" if quote == "'" else "`"
        if source.count(quote) % 2:  # never closed
            return mark.ljust(len(source))
        texts[offset] = source[1:-1].replace(quote * 2, quote)
        return mark.ljust(len(source) - 1) + mark

    return _LEXEME.sub(respelt, text[start:]), texts


def free_unreserved_words(tokens: list[Token]) -> None:
    """Make names of the words that only Hive reserves."""
    for at, token in enumerate(tokens):
        if token.token_type not in _RESERVED_BY_HIVE:
            continue
        ahead = [each.token_type for each in tokens[at + 1 : at + 4]]
        match token.token_type:
            case TokenType.WINDOW:
                is_name = ahead[1:] != [TokenType.ALIAS, TokenType.L_PAREN]
            case TokenType.OVER:
                is_name = tokens[at - 1].text.upper() not in (")", "NULLS")
            case TokenType.LATERAL:
                is_name = ahead[:1] not in ([TokenType.L_PAREN], [TokenType.VAR])
            case _:
                is_name = token.text.upper() in _OPERATORS_OF_HIVE
        if is_name:
            token.token_type = TokenType.VAR
