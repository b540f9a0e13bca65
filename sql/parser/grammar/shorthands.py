"""Expressions of PostgreSQL and DuckDB that are short for Hive's: each becomes plain calls."""

from __future__ import annotations

import re

from sqlglot import exp
from sqlglot.tokenizer_core import Token, TokenType

from warre.core.errors import ParseError
from warre.core.types.data_types import INTEGERS, STRING
from warre.sql.expr.nodes import Literal
from warre.sql.parser.grammar.base import placed
from warre.sql.parser.grammar.calls import call_node, constant_node
from warre.sql.parser.grammar.expressions import ExpressionGrammar, Level

_OPPOSITES = {"=": "<>", "<>": "=", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}
_ELEMENT = "Element"  # names that users write are lowered, so none can hide it
_ARROW = re.compile(r"->>?")
_FOREIGN_OPERATOR = re.compile(r"!?~\*?|//|\*\*(?!/)")
_OUR_OPERATORS = {"//": "a DIV b", "**": "power(a, b)"}


class ShorthandGrammar(ExpressionGrammar):
    def _atom(self) -> exp.Expr:
        token = self._curr
        if token.token_type is TokenType.L_BRACE:
            return self._braces("named_struct", token)
        if self._next.token_type is TokenType.L_BRACE and self._match_text_seq("MAP"):
            return self._braces("map", token)
        return super()._atom()

    def _braces(self, function: str, token: Token) -> exp.Expr:
        """{key: value, ...}"""

        def entry() -> tuple[exp.Expr, exp.Expr]:
            start = self._curr
            if function == "map" or self._at(TokenType.STRING):
                key = self._expression()
            else:
                self._name("a field's name")
                key = constant_node(Literal(start.text, STRING), start)
            self._expect(TokenType.COLON, "':'")
            return key, self._expression()

        self._advance()
        entries = self._listed(entry)
        self._expect(TokenType.R_BRACE, "'}'")
        return call_node(function, token, *(part for pair in entries for part in pair))

    def _accessors(self, node: exp.Expr) -> exp.Expr:
        """`json -> 'a' ->> 0` is one call, with the path `$.a[0]`."""
        node, token, path = super()._accessors(node), self._curr, ""
        while self._at(TokenType.DASH) and (arrow := _ARROW.match(self.sql, self._curr.start)):
            self._advance(len(arrow[0]))
            path += self._path_step()
        if not path:
            return node
        whole_path = constant_node(Literal(f"${path}", STRING), token)
        return self._accessors(call_node("get_json_object", token, node, whole_path))

    def _path_step(self) -> str:
        token, step = self._curr, self._atom()
        match step.this if isinstance(step, exp.Literal) else None:
            case Literal(int(place), data_type) if data_type in INTEGERS:
                return f"[{place}]"
            case Literal(str(path)) if path.startswith(("$.", "$[")):
                return path[1:]
            case Literal(str(key)) if not re.search(r"[.\[]", key):
                return f".{key}"
        raise ParseError(
            "an arrow takes a position, a path such as '$.a.b', or a key with no dot or bracket; "
            "json_tuple reads any key",
            self._position(token),
        )

    def _operation(self, left: exp.Expr, loosest: int) -> exp.Expr | None:
        if self._curr and (foreign := _FOREIGN_OPERATOR.match(self.sql, self._curr.start)):
            ours = _OUR_OPERATORS.get(foreign[0], "text [NOT] RLIKE regex")
            self.raise_error(f"{foreign[0]} is no operator here; write {ours}")
        return super()._operation(left, loosest)

    def _infix(self, left: exp.Expr, level: Level, name: str) -> exp.Expr:
        token = self._curr
        if name in _OPPOSITES:
            self._advance()
            if self._at_quantifier():
                return self._quantified(left, name, token)
            self._retreat(self._index - 1)
        call = super()._infix(left, level, name)
        return _added_in_turn(call, token) if name in ("+", "-") else call

    def _quantified(self, left: exp.Expr, name: str, token: Token) -> exp.Expr:
        """`a < ALL (...)` is `NOT a >= ANY (...)`, also where there are NULLs."""
        is_all = self._at(TokenType.ALL)
        self._advance()
        items = self._parse_wrapped(self._list_or_query)
        test = _for_any(left, _OPPOSITES[name] if is_all else name, items, token)
        return call_node("not", token, test) if is_all else test


def _for_any(left: exp.Expr, name: str, items: list[exp.Expr] | exp.Expr, token: Token) -> exp.Expr:
    """Whether the comparison holds for a query's row, an array's element or a list's item."""
    if not isinstance(items, list):
        return placed(exp.In(this=left, query=items, operator=name), token)
    array = items[0] if len(items) == 1 else placed(exp.Array(expressions=items), token)
    if name == "=" and isinstance(array, exp.Array) and len(array.expressions) > 1:
        return call_node("in", token, left, *array.expressions)
    element = exp.Identifier(this=_ELEMENT)
    test = call_node(name, token, left, exp.Column(this=element.copy()))
    return call_node("exists", token, array, exp.Lambda(this=test, expressions=[element]))


def _added_in_turn(call: exp.Expr, token: Token) -> exp.Expr:
    """No type holds both months and days, so such an interval is added as two."""
    moment: exp.Expr
    moment, interval = call.expressions
    if call.name == "+" and isinstance(moment, exp.Interval):
        moment, interval = interval, moment
    if not isinstance(interval, exp.Interval):
        return call
    for part in list(interval.expressions):
        moment = call_node(call.name, token, moment, part)
    return moment
