"""Constants in an expression: texts, numbers, intervals, and values given beside the query."""

from __future__ import annotations

import re
from collections.abc import Callable

from sqlglot import exp
from sqlglot.tokenizer_core import Token, TokenType

from warre.core.errors import ParseError
from warre.core.types import data_types
from warre.sql.expr.nodes import EscapedText, Literal
from warre.sql.parser.grammar import literals
from warre.sql.parser.grammar.base import placed
from warre.sql.parser.grammar.calls import CallGrammar, call_node, constant_node
from warre.sql.parser.tokens import regex_text

_UNITS = {f"{unit}{s}".upper(): unit for unit in literals.INTERVAL_UNITS for s in ("", "s")}
_BARE_UNITS = tuple(word for word, unit in _UNITS.items() if unit != "week")
_HEXADECIMAL = re.compile("[0-9a-fA-F]*")
_UNQUOTED_DATE = re.compile(r"(?:19|20)\d\d([-/])(?:0\d|1[012])\1[0-3]\d(?![\d.])")


class ConstantGrammar(CallGrammar):
    def _given_value(self) -> exp.Expr | None:
        token = self._curr
        if token.start not in self._given:
            return None
        self._advance()
        return constant_node(self._given[token.start], token)

    def _text(self) -> exp.Expr:
        """Parse a string literal. `double_quoted` lists pieces that may be meant as names."""
        token, start = self._curr, self._index
        text = self._string("a string")
        pieces = self._tokens[start : self._index]
        source = self.sql[token.start : self._prev.end]
        value = Literal(text, data_types.STRING)
        if "\\" in source:
            regex = "".join(regex_text(piece, self.sql, self._rules) for piece in pieces)
            value = EscapedText(text, data_types.STRING, regex)
        node = self._bare_interval(text, token) or constant_node(value, token)
        if len(pieces) > 1:
            node.meta["second_piece"] = start + 1
        if '"' in source and self._rules.standard_quotes:
            node.meta["double_quoted"] = [p.text for p in pieces if self.sql[p.start] == '"']
        return node

    def _at_number(self) -> bool:
        token = self._next if self._curr.token_type is TokenType.DOT else self._curr
        if token.token_type is TokenType.VAR:
            return token.text[0].isdigit() and bool(literals.NUMBER.fullmatch(token.text))
        return token.token_type is TokenType.NUMBER

    def _number(self, minus: Token | None) -> exp.Expr:
        token = minus or self._curr
        text = ("." if self._match(TokenType.DOT) else "") + self._curr.text
        digits = self._curr
        self._advance()
        if interval := self._bare_interval(f"-{text}" if minus else text, token):
            return interval
        if self._rules.rejects_likely_mistakes:
            self._refuse_false_number(digits)
        return self._checked(token, literals.number, text, bool(minus))

    def _refuse_false_number(self, digits: Token) -> None:
        """Reject 2024-01-31, which Hive subtracts, and 0x1F, which it reads as 0 with an alias."""
        if day := _UNQUOTED_DATE.match(self.sql, digits.start):
            self.raise_error(
                f"{day[0]} would be computed as a number; write '{day[0]}' for a date, "
                "or put spaces around the operators",
                digits,
            )
        if self._at(TokenType.VAR) and self._curr.start == digits.end + 1:
            self.raise_error(
                f"{digits.text}{self._curr.text} is no number; write it in decimal digits, "
                "and put a space before a word that follows",
                digits,
            )

    def _checked(self, token: Token, read: Callable[..., Literal], *parts: object) -> exp.Expr:
        try:
            return constant_node(read(*parts), token)
        except ParseError as error:
            raise error.at(self._position(token)) from None

    def _bare_interval(self, text: str, token: Token) -> exp.Expr | None:
        """Hive reads `30 days` as an interval, not as a number with an alias."""
        if self._curr.token_type is not TokenType.VAR or not self._at_word(*_BARE_UNITS):
            return None
        return self._checked(token, literals.interval, text, self._interval_unit())

    def _interval_unit(self) -> str:
        for span in ("year to month", "day to second", *literals.SHORT_SPANS):
            if self._match_text_seq(*span.upper().split()):
                return span
        if not self._match_texts(_UNITS):
            self._expected("a unit such as DAY or YEAR TO MONTH")
        return _UNITS[self._prev.text.upper()]

    def _interval(self, token: Token) -> exp.Expr:
        if self._at(TokenType.L_PAREN):
            amount = self._parse_wrapped(self._expression)
            unit = constant_node(Literal(self._interval_unit(), data_types.STRING), token)
            return call_node("interval", token, amount, unit)
        text = self._signed_text()
        is_clock = ":" in text and not self._at_word(*_UNITS)
        if (is_clock or any(map(str.isalpha, text))) and self._prev.token_type is TokenType.STRING:
            return self._spelt_interval(text, token)
        start = self._index
        quantities = [text]
        while self._at(TokenType.VAR) and literals.is_interval_unit(self._curr.text):
            quantities.append(self._word().name)
            if not self._at(TokenType.NUMBER):
                break
            quantities.append(self._signed_text())
        if len(quantities) > 2 or (quantities[1:] and quantities[1].upper() not in _UNITS):
            return self._spelt_interval(" ".join(quantities), token)
        self._retreat(start)
        return self._checked(token, literals.interval, text, self._interval_unit())

    def _spelt_interval(self, text: str, token: Token) -> exp.Expr:
        """A constant or, for both months and days, an `Interval` of the two."""
        try:
            parts = [constant_node(part, token) for part in literals.interval_parts(text)]
        except ParseError as error:
            raise error.at(self._position(token)) from None
        return placed(exp.Interval(expressions=parts), token) if parts[1:] else parts[0]

    def _at_interval_amount(self) -> bool:
        if self._next.token_type is TokenType.DASH:
            unit = self._tokens[self._index + 3 : self._index + 4]
            return bool(unit) and unit[0].text.upper() in _UNITS
        return self._next.token_type in (TokenType.STRING, TokenType.NUMBER, TokenType.L_PAREN)

    def _signed_text(self) -> str:
        text = ("-" if self._match(TokenType.DASH) else "") + self._curr.text
        self._advance()
        return text

    def _hexadecimal(self) -> exp.Expr:
        if not _HEXADECIMAL.fullmatch(self._curr.text):
            self._expected("hexadecimal digits")
        return self._text()
