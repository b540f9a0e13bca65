"""Trino's literals, casts and predicates."""

from __future__ import annotations

from collections.abc import Callable

from sqlglot import exp
from sqlglot.tokenizer_core import Token, TokenType

from warre.core.errors import ParseError, Unsupported
from warre.core.types.data_types import DATE, INT, STRING, TIMESTAMP, CharType, DataType
from warre.core.types.trino_types import DEFAULT_DIGITS, ZONED
from warre.sql.expr.nodes import Literal
from warre.sql.parser.grammar import literals as hive_literals
from warre.sql.parser.grammar.base import placed
from warre.sql.parser.grammar.calls import call_node, constant_node
from warre.sql.parser.grammar.expressions import Level
from warre.sql.parser.grammar.writes import WriteGrammar
from warre.sql.parser.tokens import NAMES
from warre.sql.parser.trino import literals
from warre.sql.parser.trino.data_types import PLAIN_TYPES, parse_timestamp_type, parse_type

_BARE_FUNCTIONS = "CURRENT_DATE CURRENT_USER CURRENT_SCHEMA CURRENT_CATALOG"
_CLOCKS = ("CURRENT_TIMESTAMP", "LOCALTIMESTAMP")
_READERS: dict[str, Callable[[str], Literal]] = {
    "TIMESTAMP": literals.timestamp,
    "DECIMAL": literals.decimal,
    "X": literals.binary,
    "DATE": lambda text: hive_literals.date_or_timestamp(text, DATE),
}
_MISSING_COLUMNS = ("$bucket", "$file_modified_time", "$file_size", "$partition")


def text_node(text: str, token: Token) -> exp.Expr:
    return constant_node(Literal(text, STRING), token)


class TrinoExpressions(WriteGrammar):
    def _unsupported(self, feature: str, token: Token | None = None) -> Unsupported:
        return Unsupported(f"{feature} is not supported", self._position(token or self._curr))

    def _name(self, what: str = "a name") -> exp.Identifier:
        if self._source(self._curr).isalpha() and self._curr.token_type not in NAMES:
            self._expected(f'{what} (a keyword needs "double quotes")')
        if self._curr.text in _MISSING_COLUMNS:
            raise self._unsupported(f'the hidden column "{self._curr.text}"')
        return super()._name(what)

    def _string(self, what: str) -> str:
        self._expect(TokenType.STRING, f"{what} in single quotes")
        return self._prev.text

    def _text(self) -> exp.Expr:
        token = self._curr
        return text_node(self._string("a string"), token)

    def _bare_interval(self, text: str, token: Token) -> exp.Expr | None:
        return None

    def _number(self, minus: Token | None) -> exp.Expr:
        token = minus or self._curr
        text = "-" * bool(minus) + "." * bool(self._match(TokenType.DOT)) + self._curr.text
        self._advance()
        return self._checked(token, literals.number, text)

    def _interval(self, token: Token) -> exp.Expr:
        """INTERVAL [+ | -] 'text' unit [TO unit]"""
        is_negative = not self._match(TokenType.PLUS) and self._match(TokenType.DASH)
        text = self._string("an interval's length")
        interval = self._checked(token, literals.interval, text, self._interval_unit())
        return call_node("negative", token, interval) if is_negative else interval

    def _at_interval_amount(self) -> bool:
        is_signed = self._next.token_type in (TokenType.DASH, TokenType.PLUS)
        is_bare = self._next.token_type is TokenType.NUMBER  # so that the error asks for quotes
        return is_bare or self._kind(self._index + 1 + is_signed) is TokenType.STRING

    def _named(self) -> exp.Expr:
        token, following = self._curr, self._next.token_type
        word = token.text.upper() if token.token_type is TokenType.VAR else ""
        if word in ("CURRENT_TIME", "LOCALTIME") or (word, following) == ("TIME", TokenType.STRING):
            raise self._unsupported("the type TIME")
        if word and following is TokenType.STRING and word != "INTERVAL":
            self._advance()
            return self._typed_literal(word, token)
        if word == "U" and self.sql.startswith("&'", token.end + 1):
            self._advance(2)
            text = self._string("a string")
            escape = self._string("a character") if self._match_text_seq("UESCAPE") else "\\"
            return self._checked(token, literals.unicode_string, text, escape)
        if word in _CLOCKS:
            now = call_node(self._name().name, token)
            has_digits = self._at(TokenType.L_PAREN)
            digits = self._parse_wrapped(self._whole_number) if has_digits else DEFAULT_DIGITS
            return _at_precision(now, digits, token)
        if word in _BARE_FUNCTIONS.split() and following is not TokenType.L_PAREN:
            return call_node(self._name().name, token)
        if word == "DOUBLE" and self._match_text_seq("DOUBLE", "PRECISION"):
            return self._typed_literal(word, token)
        return super()._named()

    def _typed_literal(self, word: str, token: Token) -> exp.Expr:
        text = self._string("a value")
        if word in _READERS:
            return self._checked(token, _READERS[word], text)
        if word == "JSON":
            return call_node("json_parse", token, text_node(text, token))
        target: DataType | None = PLAIN_TYPES.get(word)
        if word in ("VARCHAR", "CHAR"):
            target = STRING if word == "VARCHAR" else CharType(len(text) or 1)
        if target is None:
            self.raise_error(f"{token.text} is no type, so a string cannot follow it", token)
        return placed(exp.Cast(this=text_node(text, token), to=target), token)

    def _cast(self, kind: type[exp.Cast], value: exp.Expr, token: Token) -> exp.Expr:
        start = self._index
        cast = placed(kind(this=value, to=self._shared_with_ddl(parse_type)), token)
        if cast.args["to"] not in (TIMESTAMP, ZONED):
            return cast
        self._retreat(start + 1)
        _, digits = self._shared_with_ddl(parse_timestamp_type)
        return _at_precision(cast, digits, token)

    def _like_patterns(self) -> tuple[str, list[exp.Expr]]:
        pattern = self._expression(Level.IS_NULL)
        if self._match_text_seq("ESCAPE"):
            return "like_escape", [pattern, self._expression(Level.IS_NULL)]
        return "like", [pattern]

    def _alias(
        self, check: Callable[[list[Token], int], ParseError | None]
    ) -> exp.Identifier | None:
        starts_hives_clause = self._at_word("MAP", "PARTITION", "REDUCE")
        return self._name() if starts_hives_clause else super()._alias(check)

    def _parse_ordered(
        self, parse_method: Callable[[], exp.Expr | None] | None = None
    ) -> exp.Ordered | None:
        """NULLs come last in either direction, unless the key says otherwise."""
        key = super()._parse_ordered(parse_method)
        if key and self._source(self._tokens[self._index - 2]).upper() != "NULLS":
            key.set("nulls_first", False)
        return key


def _at_precision(time: exp.Expr, digits: int, token: Token) -> exp.Expr:
    return call_node("at_precision", token, time, constant_node(Literal(digits, INT), token))
