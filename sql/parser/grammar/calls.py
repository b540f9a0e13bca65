"""Calls of functions: what may stand between their parentheses, and after them."""

from __future__ import annotations

from sqlglot import exp
from sqlglot.tokenizer_core import Token, TokenType

from warre.core.types import data_types
from warre.sql.expr.nodes import Literal
from warre.sql.parser.grammar.base import Grammar, placed
from warre.sql.parser.tokens import NAMES

CAST_FUNCTIONS = {str(each): each for each in data_types.Primitive if each is not data_types.VOID}

_FLOOR_UNITS = ("YEAR", "QUARTER", "MONTH", "WEEK", "DAY", "HOUR", "MINUTE", "SECOND")
_DATE_PARTS = {
    **{part: part.lower() for part in (*_FLOOR_UNITS, "DAYOFWEEK")},
    "WEEK": "weekofyear",
}
_TRIMS = {"BOTH": "trim", "LEADING": "ltrim", "TRAILING": "rtrim"}
# The words that stand for commas in the standard's spelling of a call.
_SEPARATORS = {
    "substr": ("FROM", "FOR"),
    "substring": ("FROM", "FOR"),
    "overlay": ("PLACING", "FROM", "FOR"),
}
_NESTING = {TokenType.L_PAREN: 1, TokenType.R_PAREN: -1}


def call_node(name: str, token: Token, *arguments: exp.Expr) -> exp.Expr:
    return placed(exp.Anonymous(this=name, expressions=list(arguments)), token)


def constant_node(value: Literal, token: Token) -> exp.Expr:
    return placed(exp.Literal(this=value), token)


class CallGrammar(Grammar):
    def _expression(self) -> exp.Expr:
        raise NotImplementedError

    def _cast(self, kind: type[exp.Cast], value: exp.Expr, token: Token) -> exp.Expr:
        raise NotImplementedError

    def _star(self, table: exp.Expr | None, token: Token) -> exp.Star:
        raise NotImplementedError

    def _sort_keys(self) -> list[exp.Ordered]:
        raise NotImplementedError

    def _word(self) -> exp.Identifier:
        """Consume the next token as a name, even if it is a keyword."""
        self._advance()
        return placed(exp.Identifier(this=self._prev.text.lower(), quoted=False), self._prev)

    def _at_qualified_call(self) -> bool:
        ahead = [token.token_type for token in self._tokens[self._index + 1 : self._index + 4]]
        return ahead[::2] == [TokenType.DOT, TokenType.L_PAREN]

    def _qualified_function(self) -> exp.Expr:
        """`database.name(...)` calls a function whose name has the dot in it."""
        database = self._name("an expression").name
        self._advance()
        return self._function("", prefix=f"{database}.")

    def _function(self, word: str, prefix: str = "") -> exp.Expr:
        token = self._curr
        self._advance(2)
        call = self._special_arguments(word, token) or self._arguments(token, prefix)
        self._null_treatment(call)
        if self._match(TokenType.ORDER_BY):
            call.set("order", self._sort_keys())
        self._match_r_paren()
        if not call.args.get("order") and self._match_text_seq("WITHIN", "GROUP"):
            call.set("order", self._parse_wrapped(self._order_by))
            call.meta["within_group"] = True
        self._null_treatment(call)
        if self._at_word("FILTER") and self._next.token_type is TokenType.L_PAREN:
            self._advance()
            call.set("filter", self._parse_wrapped(self._parse_where))
        if self._at(TokenType.OVER):
            return placed(self._parse_window(call) or call, token)
        return call

    def _order_by(self) -> list[exp.Ordered]:
        self._expect(TokenType.ORDER_BY, "ORDER BY")
        return self._sort_keys()

    def _null_treatment(self, call: exp.Expr) -> None:
        if self._match_text_seq("IGNORE", "NULLS") or self._match_text_seq("RESPECT", "NULLS"):
            call.set("nulls", self._tokens[self._index - 2].text.lower())

    def _arguments(self, token: Token, prefix: str) -> exp.Expr:
        name = prefix + token.text.lower()
        distinct = self._match(TokenType.DISTINCT)
        is_empty = not distinct and not self._match(TokenType.ALL) and self._at(TokenType.R_PAREN)
        arguments = (
            [] if is_empty else self._parse_csv(self._field if name == "struct" else self._argument)
        )
        if name in CAST_FUNCTIONS and len(arguments) == 1 and not distinct:
            return placed(exp.Cast(this=arguments[0], to=CAST_FUNCTIONS[name]), token)
        if name == "floor" and len(arguments) == 1 and self._match_text_seq("TO"):
            name = f"floor_{self._floor_unit()}"
        for separator in _SEPARATORS.get(name, ()):
            if not self._match_text_seq(separator):
                break
            arguments.append(self._expression())
        call = call_node(name, token, *arguments)
        if distinct:
            call.set("distinct", True)
        return call

    def _special_arguments(self, word: str, token: Token) -> exp.Expr | None:
        if word in ("CAST", "TRY_CAST"):
            value = self._expression()
            self._expect(TokenType.ALIAS, "AS")
            return self._cast(exp.Cast if word == "CAST" else exp.TryCast, value, token)
        if word == "EXTRACT":
            return self._extract(token)
        if word == "TRIM" and self._inside_call(TokenType.FROM, self._index):
            return self._trim(token)
        if word == "POSITION" and self._inside_call(TokenType.IN, self._index):
            start, piece = self._index, self._parse_bitwise()
            if piece and self._match(TokenType.IN):
                return call_node("locate", token, piece, self._expression())
            self._retreat(start)
        return None

    def _extract(self, token: Token) -> exp.Expr:
        if not self._at(TokenType.VAR, TokenType.STRING):
            self._expected("a part of a date, such as YEAR")
        part = self._word().name
        self._expect(TokenType.FROM, "FROM")
        if name := _DATE_PARTS.get(part.upper()):
            return call_node(name, token, self._expression())
        named = constant_node(Literal(part, data_types.STRING), token)
        return call_node("date_part", token, named, self._expression())

    def _trim(self, token: Token) -> exp.Expr | None:
        start = self._index
        name = _TRIMS[self._word().name.upper()] if self._at_word(*_TRIMS) else "trim"
        unwanted = [] if self._at(TokenType.FROM) else [self._expression()]
        if self._match(TokenType.FROM):
            return call_node(name, token, self._expression(), *unwanted)
        self._retreat(start)  # it was that of IS DISTINCT FROM
        return None

    def _floor_unit(self) -> str:
        if not self._match_texts(_FLOOR_UNITS):
            self._expected(f"one of {', '.join(_FLOOR_UNITS)}")
        return self._prev.text.lower()

    def _expression_or_star(self) -> exp.Expr:
        return self._star(None, self._prev) if self._match(TokenType.STAR) else self._expression()

    def _argument(self) -> exp.Expr:
        token = self._curr
        if not self._at_lambda(self._index):
            return self._expression_or_star()
        if self._kind(self._index + 1) in NAMES and self._match_text_seq("LAMBDA"):
            parameters = self._parse_csv(self._name)
            self._expect(TokenType.COLON, "':'")
        else:
            parameters = self._one_or_wrapped(self._name)
            self._advance(2)
        return placed(exp.Lambda(this=self._expression(), expressions=parameters), token)

    def _field(self) -> exp.Expr:
        value = self._expression_or_star()
        if isinstance(value, exp.Star) or not self._match(TokenType.ALIAS):
            return value
        return exp.Alias(this=value, alias=self._name("a field's name"))

    def _at_lambda(self, at: int) -> bool:
        """Whether `x ->`, `(x, y) ->` or DuckDB's `lambda x:` starts at that token."""
        if self._kind(at + 1) in NAMES and self._source(self._tokens[at]).upper() == "LAMBDA":
            return self._kind(at + 2) in (TokenType.COLON, TokenType.COMMA)
        if self._kind(at) is TokenType.L_PAREN:
            while self._kind(at + 1) in NAMES and self._kind(at + 2) is TokenType.COMMA:
                at += 2
            if self._kind(at + 1) not in NAMES or self._kind(at + 2) is not TokenType.R_PAREN:
                return False
            at += 2
        elif self._kind(at) not in NAMES:
            return False
        if not self._is_arrow(at + 1) or self._kind(at + 3) is TokenType.GT:
            return False
        is_key = self._kind(at + 3) in (TokenType.STRING, TokenType.NUMBER)
        return not (is_key and self._is_arrow(at + 4))  # as in `json -> 'a' ->> 'b'`

    def _is_arrow(self, at: int) -> bool:
        return self._kind(at) is TokenType.DASH and self._kind(at + 1) is TokenType.GT

    def _at_call_with_lambda(self) -> bool:
        """Whether a call with a lambda argument starts here.

        This distinguishes the functions `transform` and `exists` from the keywords.
        """
        commas = self._inside_call(TokenType.COMMA, self._index + 2)
        return any(self._at_lambda(at + 1) for at in commas)

    def _inside_call(self, wanted: TokenType, start: int) -> list[int]:
        """The indexes of `wanted` tokens in an argument list, skipping nested brackets."""
        found, depth = [], 0
        for at in range(start, len(self._tokens)):
            kind = self._tokens[at].token_type
            if (depth := depth + _NESTING.get(kind, 0)) < 0:
                break
            if depth == 0 and kind is wanted:
                found.append(at)
        return found

    def _kind(self, at: int) -> TokenType | None:
        return self._tokens[at].token_type if at < len(self._tokens) else None
