"""Queries: WITH, set operations, SELECT and its clauses, in Hive's order."""

from __future__ import annotations

import re

from sqlglot import exp
from sqlglot.tokenizer_core import TokenType

from warre.catalog.model import Format
from warre.core.types.data_types import DataType
from warre.sql.parser.data_types import parse_data_type
from warre.sql.parser.grammar.aliases import column_alias_error
from warre.sql.parser.grammar.base import placed
from warre.sql.parser.grammar.tables import TableGrammar
from warre.sql.parser.row_formats import parse_row_format
from warre.sql.parser.tokens import NAMES, is_raw

_SET_OPERATIONS = {
    TokenType.UNION: exp.Union,
    TokenType.INTERSECT: exp.Intersect,
    TokenType.EXCEPT: exp.Except,
}


class QueryGrammar(TableGrammar):
    def _query(self, first: exp.Expr | None = None) -> exp.Expr:
        ctes = None if first else self._parse_with()
        query = self._set_operations(first or self._term())
        self._ordering(query)
        if ctes:
            query.set("with_", ctes)
        return query

    def _parse_with(self, skip_with_token: bool = False) -> exp.With | None:
        token = self._curr
        if not self._match(TokenType.WITH):
            return None
        recursive = self._next.token_type in NAMES and self._match_text_seq("RECURSIVE")
        ctes = [self._parse_cte()]
        while self._match(TokenType.COMMA) and not self._at(TokenType.SELECT, TokenType.FROM):
            ctes.append(self._parse_cte())
        return placed(exp.With(expressions=ctes, recursive=recursive), token)

    def _parse_cte(self) -> exp.CTE:
        name = self._name("a name for the subquery")
        columns = self._names() if self._at(TokenType.L_PAREN) else None
        has_limit = self._match_text_seq("MAX", "RECURSION", "LEVEL")
        limit = self._whole_number() if has_limit else None
        self._expect(TokenType.ALIAS, "AS")
        if not self._match_text_seq("MATERIALIZED"):  # the optimizer decides
            self._match_text_seq("NOT", "MATERIALIZED")
        alias = exp.TableAlias(this=name, columns=columns)
        return exp.CTE(this=self._parse_wrapped(self._query), alias=alias, limit=limit)

    def _set_operations(self, query: exp.Expr, only: TokenType | None = None) -> exp.Expr:
        """Parse set operations. A chain of the same one becomes a single node with many branches.

        The standard binds INTERSECT tighter than the others, and Hive binds all alike.
        """
        while (kind := _SET_OPERATIONS.get(self._curr.token_type)) and (not only or self._at(only)):
            token = self._curr
            self._advance()
            distinct = self._match(TokenType.DISTINCT) or not self._match(TokenType.ALL)
            by_name = kind is exp.Union and self._match_text_seq("BY", "NAME")
            manner = {"distinct": bool(distinct), "by_name": bool(by_name)}
            if type(query) is not kind or any(query.args[key] != manner[key] for key in manner):
                query = placed(kind(expressions=[query], **manner), token)
            branch = self._term()
            if self._rules.standard_results and kind is not exp.Intersect:
                branch = self._set_operations(branch, only=TokenType.INTERSECT)
            query.append("expressions", branch)
        return query

    def _term(self) -> exp.Expr:
        token = self._curr
        if self._at(TokenType.L_PAREN):
            return placed(exp.Subquery(this=self._parse_wrapped(self._query)), token)
        if self._at(TokenType.VALUES):
            return self._values()
        if self._at_pivot_query():
            return self._pivot_query(self._uncorrelated_table)
        return self._select(self._from())

    def _select(self, source: exp.From | None, may_have_from: bool = True) -> exp.Select:
        """`source` is the FROM clause, if it came first. Alone, it selects every column."""
        if source and not (self._at(TokenType.SELECT) or self._at_word("MAP", "REDUCE")):
            select = placed(exp.Select(expressions=[exp.Star()]), self._prev)
        else:
            select = self._select_list()
        if not source and may_have_from:
            source = self._from()
        select.set("from_", source)
        select.set("laterals", self._lateral_views())
        for key, rule in (
            ("where", self._parse_where),
            ("group", self._group_by),
            ("having", self._parse_having),
        ):
            token = self._curr
            if clause := rule():
                select.set(key, placed(clause, token))
        self._qualify(select)
        select.set("windows", self._parse_window_clause())
        self._qualify(select)
        return select

    def _qualify(self, select: exp.Select) -> None:
        """Parse QUALIFY if it is here.

        Engines differ on whether it comes before or after WINDOW.
        """
        token = self._curr
        if "qualify" not in select.args and self._match_text_seq("QUALIFY"):
            select.set("qualify", placed(exp.Qualify(this=self._expression()), token))

    def _parse_named_window(self) -> exp.Expr:
        token, name = self._curr, self._name("a name for the window")
        if not self._at(TokenType.ALIAS):
            self._expected("AS")
        return placed(self._parse_window(name, alias=True) or name, token)

    def _select_list(self) -> exp.Select:
        token = self._curr
        if self._match_texts(("MAP", "REDUCE")):
            script = self._script(self._parse_csv(self._expression_or_star))
            script.set("reduces", token.text.upper() == "REDUCE")
            return placed(exp.Select(transform=placed(script, token)), token)
        self._expect(TokenType.SELECT, "SELECT")
        select = placed(exp.Select(), token)
        if self._match(TokenType.HINT):
            select.set("hint", placed(exp.Hint(this=self._prev.text), self._prev))
        is_transform = self._at_word("TRANSFORM") and self._next.token_type is TokenType.L_PAREN
        if is_transform and not self._at_call_with_lambda():
            self._advance()
            script = self._script(self._parse_wrapped_csv(self._expression_or_star))
            select.set("transform", placed(script, token))
        else:
            select.set(
                "distinct", not self._match(TokenType.ALL) and self._match(TokenType.DISTINCT)
            )
            if select.args["distinct"] and self._match(TokenType.ON):
                select.set("distinct", False)
                select.set("distinct_on", self._parse_wrapped_csv(self._expression))
            select.set("expressions", self._listed(self._select_item))
        return select

    def _select_item(self) -> exp.Expr:
        token = self._curr
        item = self._expression_or_star()
        if isinstance(item, exp.Star):
            return item
        if self._at(TokenType.ALIAS) and self._next.token_type is TokenType.L_PAREN:
            self._advance()
            return placed(exp.Aliases(this=item, expressions=self._names()), token)
        has_as = self._at(TokenType.ALIAS)
        if not (alias := self._alias(column_alias_error)):
            return item
        named = placed(exp.Alias(this=item, alias=alias), token)
        named.meta["has_as"] = has_as
        return named

    def _script(self, arguments: list[exp.Expr]) -> exp.QueryTransform:
        script = exp.QueryTransform(expressions=arguments, row_format_before=self._row_format())
        if self._match_text_seq("RECORDWRITER"):
            script.set("record_writer", self._string("a class name"))
        self._expect(TokenType.USING, "USING and a command")
        script.set("command_script", self._command())
        if self._match(TokenType.ALIAS):
            listed = self._parse_wrapped_csv if self._at(TokenType.L_PAREN) else self._parse_csv
            script.set("schema", listed(self._script_column))
        script.set("row_format_after", self._row_format())
        if self._match_text_seq("RECORDREADER"):
            script.set("record_reader", self._string("a class name"))
        return script

    def _command(self) -> str:
        """A script's command.

        As in Hive, its backslashes reach the program as they were written.
        """
        self._expect(TokenType.STRING, "a command in quotes")
        quoted = self._source(self._prev)
        if is_raw(quoted):
            return self._prev.text
        quote = quoted[0]
        return re.sub(rf"[\\{quote}]{quote}", quote, quoted[1:-1])

    def _script_column(self) -> exp.ColumnDef:
        name = self._name("a column name")
        data_type: DataType | None = None
        if self._at(TokenType.VAR) and not self._at_word("ROW", "RECORDREADER", "LIMIT"):
            data_type = self._shared_with_ddl(parse_data_type)
        return exp.ColumnDef(this=name, kind=data_type)

    def _row_format(self) -> Format | None:
        if not self._match_text_seq("ROW"):
            return None
        self._expect_words("FORMAT")
        return self._shared_with_ddl(parse_row_format)

    def _group_by(self) -> exp.Expr | None:
        if not self._match(TokenType.GROUP_BY):
            return None
        if self._match(TokenType.ALL):
            return exp.Group(all=True)
        keys = [] if self._at(TokenType.GROUPING_SETS) else self._listed(self._grouping_key)
        group = exp.Group(expressions=keys, grouping_sets=self._parse_grouping_sets())
        if self._match(TokenType.WITH):
            if not self._match_set((TokenType.ROLLUP, TokenType.CUBE)):
                self._expected("ROLLUP or CUBE")
            group.set(self._prev.text.lower(), True)
        return group

    def _grouping_key(self) -> exp.Expr:
        token = self._curr
        if self._match_pair(TokenType.L_PAREN, TokenType.R_PAREN):
            return placed(exp.Tuple(expressions=[]), token)
        if self._next.token_type is TokenType.L_PAREN:
            if self._match_set((TokenType.CUBE, TokenType.ROLLUP)):
                kind = exp.Cube if token.token_type is TokenType.CUBE else exp.Rollup
                return placed(kind(expressions=self._parse_wrapped_csv(self._expression)), token)
            if sets := self._parse_grouping_sets():
                return placed(sets, token)
        return self._expression()

    def _parse_grouping_set(self) -> exp.Expr:
        return self._grouping_key()

    def _ordering(self, query: exp.Expr) -> None:
        """The clauses that follow the last branch, and belong to the whole query."""
        for key, opening, kind in (
            ("order", TokenType.ORDER_BY, exp.Order),
            ("cluster", TokenType.CLUSTER_BY, exp.Cluster),
            ("distribute", TokenType.DISTRIBUTE_BY, exp.Distribute),
            ("sort", TokenType.SORT_BY, exp.Sort),
        ):
            token = self._curr
            if key == "order" and self._match_pair(opening, TokenType.ALL):
                every = self._parse_ordered(exp.All)
                query.set(key, placed(kind(expressions=[every]), token))
            elif self._match(opening):
                sorts = key in ("order", "sort")
                keys = self._sort_keys() if sorts else self._parse_csv(self._expression)
                query.set(key, placed(kind(expressions=keys), token))
        if self._at_word("LIMIT", "OFFSET", "FETCH"):
            token = self._curr
            query.set("limit", placed(self._limit(), token))

    def _limit(self) -> exp.Limit:
        """Parse LIMIT, OFFSET and FETCH. A count of None keeps every row."""
        offset, count, with_ties = self._offset(), None, False
        if self._match_text_seq("FETCH"):
            count, with_ties = self._fetch()
        elif self._match_text_seq("LIMIT") and not self._match(TokenType.ALL):
            count = self._whole_number()
            if offset is None and self._match(TokenType.COMMA):
                offset, count = count, self._whole_number()
        if offset is None:
            offset = self._offset()
        return exp.Limit(expression=count, offset=offset or 0, with_ties=with_ties)

    def _offset(self) -> int | None:
        if not self._match_text_seq("OFFSET"):
            return None
        offset = self._whole_number()
        self._match_texts(("ROW", "ROWS"))
        return offset

    def _fetch(self) -> tuple[int, bool]:
        """{FIRST | NEXT} [count] {ROW | ROWS} {ONLY | WITH TIES}"""
        if not self._match_texts(("FIRST", "NEXT")):
            self._expected("FIRST")
        count = self._whole_number() if self._at(TokenType.NUMBER) else 1
        if not self._match_texts(("ROW", "ROWS")):
            self._expected("ROWS")
        with_ties = bool(self._match_text_seq("WITH", "TIES"))
        if not with_ties:
            self._expect_words("ONLY")
        return count, with_ties
