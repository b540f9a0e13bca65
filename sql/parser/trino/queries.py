"""Trino's queries: the clauses in which they differ from Hive's."""

from __future__ import annotations

from sqlglot import exp
from sqlglot.tokenizer_core import TokenType

from warre.sql.parser.grammar.base import placed
from warre.sql.parser.tokens import NAMES
from warre.sql.parser.trino.calls import TrinoCalls
from warre.sql.plan.nodes import JoinKind


class TrinoGrammar(TrinoCalls):
    def _term(self) -> exp.Expr:
        token = self._curr
        if not self._match_text_seq("TABLE"):
            return super()._term()
        source = exp.From(this=self._table_name(), expressions=[])
        return placed(exp.Select(expressions=[exp.Star()], from_=source), token)

    def _query_or_joins(self) -> exp.Expr:
        is_query = self._at_word("TABLE") and self._next.token_type in NAMES
        return self._query() if is_query else super()._query_or_joins()

    def _joined(self, first: exp.Expr) -> exp.From:
        """A comma binds less tightly than JOIN, which matters to a RIGHT or a FULL join."""
        joined = super()._joined(first)
        groups: list[list[exp.Expr]] = [[]]
        for step in joined.expressions:
            if self.sql.startswith(",", step.meta["start"]):
                groups.append([])
            groups[-1].append(step)
        for group in groups[1:]:
            comma, *steps = group
            if any(step.args.get("kind") in (JoinKind.RIGHT, JoinKind.FULL) for step in steps):
                comma.set("this", exp.From(this=comma.this, expressions=steps))
                del group[1:]
        joined.set("expressions", [step for group in groups for step in group])
        return joined

    def _at_script(self) -> bool:
        return False

    def _select_item(self) -> exp.Expr:
        item = super()._select_item()
        if isinstance(item, exp.Star) and self._match(TokenType.ALIAS):
            item.meta["names"] = [name.name for name in self._names()]
        return item

    def _row(self) -> exp.Tuple:
        """Any expression. If its value is a row, each field becomes a column."""
        token, value = self._curr, self._expression()
        is_call = isinstance(value, exp.Anonymous) and value.name == "struct"
        if is_call or isinstance(value, exp.Tuple):
            return placed(exp.Tuple(expressions=value.expressions), token)
        row = placed(exp.Tuple(expressions=[value]), token)
        row.meta["may_be_row"] = True
        return row

    def _group_by(self) -> exp.Expr | None:
        if not self._match(TokenType.GROUP_BY):
            return None
        is_distinct = not self._match(TokenType.ALL) and self._match(TokenType.DISTINCT)
        group = exp.Group(expressions=self._parse_csv(self._grouping_key))
        group.meta["keeps_repeats"] = not is_distinct
        return group

    def _uncorrelated_table(self) -> exp.Expr:
        if self._at_word("JSON_TABLE", "TABLE") and self._next.token_type is TokenType.L_PAREN:
            raise self._unsupported(f"{self._curr.text.upper()}(...) in FROM")
        token, table = self._curr, super()._uncorrelated_table()
        if isinstance(table, exp.From) and (alias := self._table_alias()):
            rows = exp.Select(expressions=[exp.Star()], from_=table)
            table = placed(exp.Subquery(this=rows, alias=alias), token)
        if self._at(TokenType.TABLE_SAMPLE):
            if not isinstance(table, exp.Table):
                raise self._unsupported("TABLESAMPLE of a subquery")
            table.set("sample", self._sample())
        return table

    def _table_alias(self) -> exp.TableAlias | None:
        self._refuse_missing_clauses()
        alias = super()._table_alias()
        self._refuse_missing_clauses()
        return alias

    def _refuse_missing_clauses(self) -> None:
        if self._at_word("MATCH_RECOGNIZE") and self._next.token_type is TokenType.L_PAREN:
            raise self._unsupported("MATCH_RECOGNIZE")

    def _sample(self) -> exp.TableSample | None:
        """TABLESAMPLE (BERNOULLI | SYSTEM) (percentage)"""
        token = self._curr
        if not self._match(TokenType.TABLE_SAMPLE):
            return None
        if not self._match_texts(("BERNOULLI", "SYSTEM")):
            self._expected("BERNOULLI or SYSTEM")
        return placed(exp.TableSample(percent=self._parse_wrapped(self._atom)), token)
