"""PIVOT and UNPIVOT: after a table or a join as in Spark, or opening a query as in DuckDB.

Each of a pivot's `fields` is an `In` of some columns and their choices.
"""

from __future__ import annotations

from collections.abc import Callable
from itertools import islice

from sqlglot import exp
from sqlglot.tokenizer_core import TokenType

from warre.sql.expr.long_lists import Members
from warre.sql.parser.grammar.base import placed
from warre.sql.parser.grammar.calls import constant_node
from warre.sql.parser.grammar.shorthands import ShorthandGrammar
from warre.sql.parser.tokens import NAMES


class PivotGrammar(ShorthandGrammar):
    def _at_pivot(self) -> bool:
        """Whether PIVOT or UNPIVOT starts here.

        `pivot (a, b)`, with only names, is a table alias.
        """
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
        self._expect(TokenType.IN, "IN")
        pivot.set(
            "fields", [exp.In(this=exp.Tuple(expressions=columns), expressions=self._choices())]
        )
        if not pivot.unpivot:
            pivot.set("group", self._kept_columns())
        self._match_r_paren()
        return pivot

    def _at_pivot_query(self) -> bool:
        """Whether a statement such as `PIVOT t ON ...` starts here.

        A table may be called `pivot`, but ON never follows the first table of a join.
        """
        if not self._at_word("PIVOT", "UNPIVOT"):
            return False
        depth = 0
        for token in islice(self._tokens, self._index + 1, None):
            kind = token.token_type
            depth += (kind is TokenType.L_PAREN) - (kind is TokenType.R_PAREN)
            if depth < 0 or (depth == 0 and kind in (TokenType.ON, TokenType.JOIN)):
                return kind is TokenType.ON
        return False

    def _pivot_query(self, table: Callable[[], exp.Expr]) -> exp.Select:
        """PIVOT table ON column [IN (choices)], ... [USING values] [GROUP BY columns]

        UNPIVOT table ON choices [INTO NAME name VALUE values]
        """
        token, is_unpivot = self._curr, self._at_word("UNPIVOT")
        self._advance()
        pivot = placed(exp.Pivot(this=table(), unpivot=is_unpivot), token)
        self._expect(TokenType.ON, "ON")
        if is_unpivot:
            choices = self._listed(self._unpivoted)
            name, values = exp.Identifier(this="name"), [exp.Identifier(this="value")]
            if self._match_text_seq("INTO", "NAME"):
                name = self._name()
                if not self._match_texts(("VALUE", "VALUES")):
                    self._expected("VALUE")
                values = self._parse_csv(self._name)
            pivot.set("fields", [exp.In(this=exp.Tuple(expressions=[name]), expressions=choices)])
            pivot.set("expressions", values)
        else:
            pivot.set("fields", self._parse_csv(self._spread_column))
            count = placed(exp.Anonymous(this="count", expressions=[exp.Star()]), token)
            has_values = self._match(TokenType.USING)
            pivot.set("expressions", self._parse_csv(self._labelled) if has_values else [count])
            pivot.set("group", self._kept_columns())
            pivot.meta["opens_query"] = True
        rows = exp.From(this=pivot, expressions=[])
        return placed(exp.Select(expressions=[exp.Star()], from_=rows), token)

    def _spread_column(self) -> exp.In:
        column = exp.Tuple(expressions=[self._parse_bitwise()])
        return exp.In(this=column, expressions=self._choices() if self._match(TokenType.IN) else [])

    def _unpivoted(self) -> exp.Expr:
        if not self._match_text_seq("COLUMNS", "(", "*"):
            return self._labelled()
        star = self._star(None, self._prev)
        self._match_r_paren()
        return star

    def _choices(self) -> list[exp.Expr]:
        token = self._next
        choices = self._parse_wrapped(lambda: self._listed(self._labelled))
        if isinstance(members := self._given.get(token.start), Members):
            return [constant_node(each, token) for each in members.literals()]
        return choices

    def _kept_columns(self) -> list[exp.Expr]:
        if not self._match(TokenType.GROUP_BY):
            return []
        return self._listed(lambda: self._accessors(self._atom()))

    def _labelled(self) -> exp.Expr:
        """An expression, and perhaps a name or a string that stands for it."""
        token, value = self._curr, self._expression()
        ends = self._at_word("FOR", "INTO") or self._at_clause()
        if self._match(TokenType.ALIAS) or (self._at(*NAMES) and not ends):
            text = self._curr.text  # UNPIVOT makes it a value, so its letter case counts
            if not self._match(TokenType.STRING):
                self._name("a label")
            label = exp.Identifier(this=text)
            return placed(exp.Alias(this=value, alias=label), token)
        return value
