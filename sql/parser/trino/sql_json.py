"""The standard's JSON functions. Their clauses become plain arguments, in a fixed order."""

from __future__ import annotations

from sqlglot import exp
from sqlglot.tokenizer_core import Token, TokenType

from warre.core.types.data_types import STRING, VOID, DataType
from warre.sql.expr.nodes import Literal
from warre.sql.parser.grammar.base import placed
from warre.sql.parser.grammar.calls import call_node, constant_node
from warre.sql.parser.trino.data_types import parse_type
from warre.sql.parser.trino.expressions import TrinoExpressions, text_node

_GIVE_JSON = ("json_query", "json_object", "json_array")
_WRAPPERS = {
    "WITHOUT ARRAY WRAPPER": "without",
    "WITHOUT WRAPPER": "without",
    "WITH CONDITIONAL ARRAY WRAPPER": "conditional",
    "WITH CONDITIONAL WRAPPER": "conditional",
    "WITH UNCONDITIONAL ARRAY WRAPPER": "always",
    "WITH UNCONDITIONAL WRAPPER": "always",
    "WITH ARRAY WRAPPER": "always",
    "WITH WRAPPER": "always",
}


class SqlJsonCalls(TrinoExpressions):
    def _sql_json(self, word: str, token: Token) -> exp.Expr | None:
        rules = {
            "JSON_EXISTS": self._json_exists,
            "JSON_QUERY": self._json_query,
            "JSON_VALUE": self._json_value,
            "JSON_ARRAY": self._json_array,
            "JSON_OBJECT": self._json_object,
        }
        return rules[word](token) if word in rules else None

    def _json_exists(self, token: Token) -> exp.Expr:
        document, path, variables = self._path_invocation(token)
        on_error = self._choice(("TRUE", "FALSE", "UNKNOWN", "ERROR"), "ON ERROR") or "FALSE"
        return call_node(
            "json_exists", token, document, path, text_node(on_error, token), *variables
        )

    def _json_query(self, token: Token) -> exp.Expr:
        document, path, variables = self._path_invocation(token)
        result = self._returning()
        wrapper = _WRAPPERS.get(self._choice(tuple(_WRAPPERS)) or "", "without")
        quotes = self._choice(("KEEP QUOTES", "OMIT QUOTES")) or "KEEP QUOTES"
        self._choice(("ON SCALAR STRING",))
        choices = ("ERROR", "NULL", "EMPTY ARRAY", "EMPTY OBJECT")
        fallbacks = [self._choice(choices, case) or "NULL" for case in ("ON EMPTY", "ON ERROR")]
        options = (text_node(option, token) for option in (wrapper, quotes, *fallbacks))
        return _as(result, call_node("json_query", token, document, path, *options, *variables))

    def _json_value(self, token: Token) -> exp.Expr:
        document, path, variables = self._path_invocation(token)
        result, null = self._returning(), Literal(None, VOID)
        fallbacks = {case: ("NULL", constant_node(null, token)) for case in ("EMPTY", "ERROR")}
        while self._at(TokenType.NULL) or self._at_word("ERROR", "DEFAULT"):
            kind = self._word().name.upper()
            value = self._expression() if kind == "DEFAULT" else constant_node(null, token)
            self._expect_words("ON")
            if not self._match_texts(fallbacks):
                self._expected("EMPTY or ERROR")
            fallbacks[self._prev.text.upper()] = kind, value
        options: list[exp.Expr] = []
        for kind, value in fallbacks.values():
            options += [text_node(kind, token), placed(exp.Cast(this=value, to=result), token)]
        return call_node("json_value", token, document, path, *options, *variables)

    def _json_array(self, token: Token) -> exp.Expr:
        is_empty = self._at(TokenType.R_PAREN) or self._at_word("RETURNING")
        items = [] if is_empty else self._parse_csv(self._json_argument)
        nulls = text_node(self._choice(("NULL", "ABSENT"), "ON NULL") or "ABSENT", token)
        return _as(self._returning(), call_node("json_array", token, nulls, *items))

    def _json_object(self, token: Token) -> exp.Expr:
        is_empty = self._at(TokenType.R_PAREN) or self._at_word("RETURNING")
        members = [] if is_empty else self._parse_csv(self._json_member)
        nulls = text_node(self._choice(("NULL", "ABSENT"), "ON NULL") or "NULL", token)
        self._choice(("WITH UNIQUE KEYS", "WITH UNIQUE", "WITHOUT UNIQUE KEYS", "WITHOUT UNIQUE"))
        parts = (part for member in members for part in member)
        return _as(self._returning(), call_node("json_object", token, nulls, *parts))

    def _json_member(self) -> tuple[exp.Expr, exp.Expr]:
        """[KEY] key VALUE value | key : value"""
        if self._next.token_type is not TokenType.COLON and self._next.text.upper() != "VALUE":
            self._match_text_seq("KEY")
        key = self._expression()
        if not self._match(TokenType.COLON):
            self._expect_words("VALUE")
        return key, self._json_argument()

    def _path_invocation(self, token: Token) -> tuple[exp.Expr, exp.Expr, list[exp.Expr]]:
        """document [FORMAT JSON], 'path' [PASSING value AS name, ...]"""
        document = self._expression()
        self._json_format()
        self._expect(TokenType.COMMA, "','")
        path = self._text()
        variables: list[exp.Expr] = []
        while self._match(TokenType.COMMA) if variables else self._match_text_seq("PASSING"):
            value = self._json_argument()
            self._expect(TokenType.ALIAS, "AS")
            is_quoted, name = self._at(TokenType.IDENTIFIER), self._curr.text
            self._name()
            variables += [text_node(name if is_quoted else name.upper(), token), value]
        return document, path, variables

    def _json_argument(self) -> exp.Expr:
        token, value = self._curr, self._expression()
        gives_json = isinstance(value, exp.Anonymous) and value.name in _GIVE_JSON
        return call_node("json_input", token, value) if self._json_format() or gives_json else value

    def _json_format(self) -> bool:
        if not self._match_text_seq("FORMAT", "JSON"):
            return False
        if self._match_text_seq("ENCODING") and not self._match_text_seq("UTF8"):
            raise self._unsupported(f"JSON in the encoding {self._curr.text}")
        return True

    def _returning(self) -> DataType:
        result = self._shared_with_ddl(parse_type) if self._match_text_seq("RETURNING") else STRING
        self._json_format()
        return result

    def _choice(self, phrases: tuple[str, ...], ending: str = "") -> str | None:
        """The first of the phrases that stands here, followed by `ending`."""
        found = (p for p in phrases if self._match_text_seq(*p.split(), *ending.split()))
        return next(found, None)


def _as(result: DataType, call: exp.Expr) -> exp.Expr:
    cast = call if result is STRING else exp.Cast(this=call, to=result)
    cast.meta.update(call.meta)
    return cast
