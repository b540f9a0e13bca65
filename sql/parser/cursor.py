"""A cursor over a statement's tokens, for the hand-written grammar rules."""

from __future__ import annotations

import re
from collections.abc import Callable, Container, Iterable, Sequence
from typing import TypeVar

from sqlglot.tokenizer_core import Token, TokenType

from warre.core.dialects import WARRE, Dialect
from warre.core.errors import ParseError, Position, Unsupported
from warre.core.near_names import near_names
from warre.sql.parser.tokens import regex_text
from warre.sql.statements.base import Statement
from warre.sql.statements.names import Name

T = TypeVar("T")

_WORD = re.compile(r"\w*[^\W\d]\w*")
_QUOTED = (TokenType.STRING, TokenType.RAW_STRING, TokenType.IDENTIFIER)
_END = "the end of the statement"
_MOST_LISTED = 10
_LONGEST_SHOWN = 40


class Cursor:
    """A position in the tokens. No word is reserved: a rule tries keywords, and then a name.

    A phrase is keywords and symbols with spaces between them, such as `"IF NOT EXISTS"`. Failed
    attempts are remembered, so that an error can list everything that was expected.
    """

    def __init__(
        self,
        tokens: Sequence[Token],
        text: str,
        first_line: int = 1,
        index: int = 0,
        dialect: Dialect = WARRE,
    ) -> None:
        self.tokens = tokens
        self.text = text
        self.first_line = first_line
        self.index = index
        self.dialect = dialect
        self._furthest = index
        self._expected: list[str] = []

    @property
    def position(self) -> Position:
        return self._position_of(self.index)

    @property
    def expected_at_end(self) -> list[str]:
        """What the rules asked for after the last token, if they got that far."""
        return self._expected if self._furthest == len(self.tokens) else []

    def at(self, phrase: str) -> bool:
        words = phrase.split()
        return self._matching(words) == len(words)

    def take(self, *phrases: str) -> str | None:
        """Move past the first of these phrases that stands here, if any."""
        for phrase in phrases:
            words = phrase.split()
            matching = self._matching(words)
            if matching == len(words):
                self.index += matching
                return phrase
            self._missed(words[matching], self.index + matching)
        return None

    def take_alone(self, words: Container[str]) -> str | None:
        """Move past one of many single words in one look, if a `)` follows it."""
        word = self._keyword(self.index)
        if word not in words or self._keyword(self.index + 1) != ")":
            return None
        self.index += 1
        return word

    def take_before_name(self, *words: str) -> bool:
        """Move past one of these words, unless it is itself the name, or its first part."""
        is_name = self._token(self.index + 1) is None or self._keyword(self.index + 1) == "."
        return not is_name and bool(self.take(*words))

    def next_is(self, phrase: str) -> bool:
        """Like `at`, but an error here will offer the phrase."""
        return self.at(phrase) or bool(self.take(phrase))

    def expect(self, *phrases: str) -> str:
        if phrase := self.take(*phrases):
            return phrase
        raise self.error()

    def refuse(self, *phrases: str, within: str = "") -> None:
        """Raise Unsupported if one of these phrases comes next."""
        for phrase in phrases:
            if self.at(phrase):
                name = f"{within} {phrase.removesuffix(' (')}".lstrip()
                raise Unsupported(f"{name} is not supported", self.position)

    def take_name(self, what: str) -> Name | None:
        token = self._token(self.index)
        if token and token.text and (_is_name(token) or self._is_double_quoted(token)):
            self.index += 1
            return Name(token.text.lower(), self._position_of(self.index - 1))
        self._missed(what, self.index)
        return None

    def name(self, what: str) -> Name:
        if name := self.take_name(what):
            return name
        raise self.error()

    def take_string(self, what: str) -> str | None:
        token = self._token(self.index)
        if token and token.token_type is TokenType.STRING:
            self.index += 1
            return token.text
        self._missed(f"{what} in quotes", self.index)
        return None

    def string(self, what: str) -> str:
        if (text := self.take_string(what)) is not None:
            return text
        raise self.error()

    def regex(self, what: str) -> str:
        """A string that is a regular expression."""
        self.string(what)
        return regex_text(self.tokens[self.index - 1], self.text, self.dialect)

    def code(self, what: str) -> tuple[str, Position]:
        """$$text$$, in which nothing is special, and where the text starts."""
        token = self._token(self.index)
        if token is None or token.token_type is not TokenType.RAW_STRING:
            self._missed(f"{what} between $$ and $$", self.index)
            raise self.error()
        self.index += 1
        start, end = token.start + len("$$"), token.end + 1 - len("$$")
        return self.text[start:end], Position(self.text, start, self.first_line)

    def string_after(self, phrase: str, what: str) -> str | None:
        """[phrase 'string']"""
        return self.string(what) if self.take(phrase) else None

    def matching(self, pattern: re.Pattern[str], what: str) -> re.Match[str]:
        """One unquoted token that fits the pattern."""
        if match := pattern.fullmatch(self._keyword(self.index)):
            self.index += 1
            return match
        self._missed(what, self.index)
        raise self.error()

    def separated(self, rule: Callable[[Cursor], T], separator: str = ",") -> tuple[T, ...]:
        """rule [separator rule]..."""
        items = [rule(self)]
        while self.take(separator):
            items.append(rule(self))
        return tuple(items)

    def parenthesized(self, rule: Callable[[Cursor], T]) -> tuple[T, ...]:
        """(rule [, rule]... [,])"""
        self.expect("(")
        items = [rule(self)]
        while self.take(",") and not self.at(")"):
            items.append(rule(self))
        self.expect(")")
        return tuple(items)

    def expect_end(self) -> None:
        if self.index < len(self.tokens):
            self._missed(_END, self.index)
            raise self.error()

    def error(self, summary: str | None = None) -> ParseError:
        """An error at the furthest token reached.

        `summary` replaces a long list of expected words.
        """
        token = self._token(self._furthest)
        found = repr(self.text[token.start : token.end + 1][:_LONGEST_SHOWN]) if token else _END
        expected = summary if summary and len(self._expected) > _MOST_LISTED else None
        keywords = [word for word in self._expected if word.isupper()]
        nearest = near_names(self._keyword(self._furthest).partition(" ")[0], keywords)
        hint = f"; did you mean {nearest[0]}?" if nearest else ""
        message = f"expected {expected or _either(self._expected)}, but found {found}{hint}"
        return ParseError(
            message, self._position_of(self._furthest), suggests_keyword=bool(nearest)
        )

    def _is_double_quoted(self, token: Token) -> bool:
        return token.token_type is TokenType.STRING and self.text[token.start] == '"'

    def _token(self, index: int) -> Token | None:
        return self.tokens[index] if index < len(self.tokens) else None

    def _keyword(self, index: int) -> str:
        token = self._token(index)
        return token.text.upper() if token and token.token_type not in _QUOTED else ""

    def _matching(self, words: Sequence[str]) -> int:
        for count, word in enumerate(words):
            if self._keyword(self.index + count) != word:
                return count
        return len(words)

    def _missed(self, expected: str, index: int) -> None:
        if index > self._furthest:
            self._furthest, self._expected = index, []
        if index == self._furthest and expected not in self._expected:
            self._expected.append(expected)

    def _position_of(self, index: int) -> Position:
        token = self._token(index)
        return Position(self.text, token.start if token else len(self.text), self.first_line)


Rule = Callable[[Cursor], Statement]
"""Parses a statement from just after its opening words."""


def _is_name(token: Token) -> bool:
    if token.token_type in (TokenType.STRING, TokenType.RAW_STRING, TokenType.NUMBER):
        return False
    return token.token_type is TokenType.IDENTIFIER or bool(_WORD.fullmatch(token.text))


def _either(choices: Iterable[str]) -> str:
    *others, last = (choice if choice[0].isalpha() else repr(choice) for choice in choices)
    return f"{', '.join(others)} or {last}" if others else last
