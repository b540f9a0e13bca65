"""PIVOT and UNPIVOT, which follow a table or a join."""

from __future__ import annotations

from sqlglot import exp
from sqlglot.tokenizer_core import TokenType

from warre.sql.parser.grammar.base import placed
from warre.sql.parser.grammar.expressions import ExpressionGrammar
from warre.sql.parser.tokens import NAMES


class PivotGrammar(ExpressionGrammar):
    def _at_pivot(self) -> bool:
        """`pivot (a, b)` is an alias and its columns: only names and commas are in parentheses."""
        if not self._at_word("PIVOT", "UNPIVOT"):
            return False
        if self._next.token_type is not TokenType.L_PAREN:
            return self._source(self._next).upper() in ("INCLUDE", "EXCLUDE")
        kinds = (token.token_type for token in self._tokens[self._index + 2 :])
        other = next((k for k in kinds if k not in NAMES and k is not TokenType.COMMA), None)
        return other is not TokenType.R_PAREN

    def _pivot(self, rows: exp.Expr) -> exp.Pivot:
        """{PIVOT | UNPIVOT [{INCLUDE | EXCLUDE} NULLS]} (values FOR columns IN (choices))"""
        pivot = placed(exp.Pivot(this=rows, unpivot=self._at_word("UNPIVOT")), self._curr)
        self._advance()
        if pivot.unpivot and not self._match_text_seq("EXCLUDE", "NULLS"):
            pivot.set("include_nulls", self._match_text_seq("INCLUDE", "NULLS"))
        self._match_l_paren()
        if pivot.unpivot:
            pivot.set("expressions", self._one_or_wrapped(self._name))
        else:
            pivot.set("expressions", self._parse_csv(self._labelled))
        self._expect_words("FOR")
        columns = [self._name()] if pivot.unpivot else self._one_or_wrapped(self._operand)
        pivot.set("columns", columns)
        self._expect(TokenType.IN, "IN")
        pivot.set("fields", self._parse_wrapped(lambda: self._listed(self._labelled)))
        self._match_r_paren()
        return pivot

    def _labelled(self) -> exp.Expr:
        """An expression, and perhaps a name or a string that stands for it."""
        token, value = self._curr, self._expression()
        if self._match(TokenType.ALIAS) or (self._at(*NAMES) and not self._at_word("FOR")):
            is_text = self._at(TokenType.STRING)
            label = exp.Identifier(this=self._string("a label")) if is_text else self._name()
            return placed(exp.Alias(this=value, alias=label), token)
        return value
