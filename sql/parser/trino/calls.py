"""The calls that have a syntax of their own in Trino."""

from __future__ import annotations

from sqlglot import exp
from sqlglot.tokenizer_core import Token, TokenType

from warre.sql.parser.grammar.calls import call_node
from warre.sql.parser.trino.expressions import text_node
from warre.sql.parser.trino.sql_json import SqlJsonCalls

_DATE_PARTS = """
    year quarter month week day day_of_month day_of_week dow day_of_year doy year_of_week yow
    hour minute second timezone_hour timezone_minute
"""
_NORMAL_FORMS = ("NFC", "NFD", "NFKC", "NFKD")


class TrinoCalls(SqlJsonCalls):
    def _special_arguments(self, word: str, token: Token) -> exp.Expr | None:
        if word == "POSITION" and self._inside_call(TokenType.IN, self._index):
            piece = self._parse_bitwise()
            self._expect(TokenType.IN, "IN")
            return call_node("strpos", token, self._expression(), piece)
        if word == "TRIM" and self._at_word("BOTH", "LEADING", "TRAILING"):
            return self._trim(token)
        if word == "TYPEOF" and self._at(TokenType.STRING) and self._ends_call(1):
            return text_node(f"varchar({len(self._string('a string'))})", token)
        if word == "COUNT" and self._ends_call(0):
            return call_node("count", token, exp.Star())
        return self._sql_json(word, token) or super()._special_arguments(word, token)

    def _function(self, word: str, prefix: str = "") -> exp.Expr:
        token = self._curr
        whole = super()._function(word, prefix)
        call = whole.this if isinstance(whole, exp.Window) else whole
        if not (isinstance(call, exp.Anonymous) and call.name == "reduce_agg"):
            return whole
        # reduce_agg(x, start, step, merge) folds the collected values, so it never needs `merge`.
        if len(call.expressions) != 4:
            self.raise_error("reduce_agg takes a value, a start and two lambdas", token)
        value, start, step, _ = call.expressions
        is_known = call_node("isnotnull", token, value.copy())
        if where := call.args.get("filter"):
            is_known = call_node("and", token, where.this, is_known)
        call.set("this", "array_agg")
        call.set("expressions", [value])
        call.set("filter", exp.Where(this=is_known))
        return call_node("reduce", token, whole, start, step)

    def _ends_call(self, ahead: int) -> bool:
        return self._kind(self._index + ahead) is TokenType.R_PAREN

    def _extract(self, token: Token) -> exp.Expr:
        if not self._at_word(*_DATE_PARTS.upper().split()):
            self._expected("a part of a date, such as YEAR")
        part = self._word().name
        self._expect(TokenType.FROM, "FROM")
        return call_node(part, token, self._expression())

    def _arguments(self, token: Token, prefix: str) -> exp.Expr:
        name = prefix + token.text.lower()
        distinct = self._match(TokenType.DISTINCT)
        is_empty = not distinct and not self._match(TokenType.ALL) and self._ends_call(0)
        arguments = [] if is_empty else self._parse_csv(self._argument)
        for separator in ("FROM", "FOR") if name == "substring" else ():
            if self._match_text_seq(separator):
                arguments.append(self._expression())
        match name, arguments:
            case "normalize", [text, exp.Column(name=form)] if form.upper() in _NORMAL_FORMS:
                arguments = [text, text_node(form.upper(), token)]
            case "listagg", _ if self._match_text_seq("ON", "OVERFLOW"):
                self._overflow_behaviour()
        call = call_node("struct" if name == "row" else name, token, *arguments)
        call.set("distinct", distinct or None)
        return call

    def _overflow_behaviour(self) -> None:
        """ERROR | TRUNCATE ['filler'] (WITH | WITHOUT) COUNT. No text is too long here."""
        if not self._match_text_seq("ERROR"):
            self._expect_words("TRUNCATE")
            self._match(TokenType.STRING)
            self._match_texts(("WITH", "WITHOUT"))
            self._expect_words("COUNT")
