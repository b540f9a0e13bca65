"""The FROM clause: tables, subqueries, VALUES, functions, joins, lateral views and samples."""

from __future__ import annotations

from sqlglot import exp
from sqlglot.tokenizer_core import TokenType

from warre.core.errors import SemanticError, Unsupported
from warre.sql.parser.grammar.aliases import is_kind_of_join, table_alias_error
from warre.sql.parser.grammar.base import placed
from warre.sql.parser.grammar.expressions import QUERY_STARTS
from warre.sql.parser.grammar.pivots import PivotGrammar
from warre.sql.parser.limits import MAX_NESTING
from warre.sql.parser.named_files import take_named_files
from warre.sql.parser.versions import take_as_of
from warre.sql.plan.nodes import JoinKind
from warre.sql.statements.names import NamedFiles

_OUTER_JOINS = {
    TokenType.LEFT: JoinKind.LEFT,
    TokenType.RIGHT: JoinKind.RIGHT,
    TokenType.FULL: JoinKind.FULL,
}
_FILTERING_JOINS = {"SEMI": JoinKind.SEMI, "ANTI": JoinKind.ANTI}


class TableGrammar(PivotGrammar):
    def _from(self) -> exp.From | None:
        if not self._match(TokenType.FROM):
            return None
        if self._at_word("UNIQUEJOIN"):
            raise Unsupported("UNIQUEJOIN is not supported", self._position(self._curr))
        return self._joined(self._table())

    def _joined(self, first: exp.Expr) -> exp.From:
        """Joins and lateral views stay in one list, since each applies to all before it."""
        steps: list[exp.Expr] = [*self._lateral_views()]
        while join := self._join():
            steps += [join, *self._lateral_views()]
            if len(steps) > MAX_NESTING:
                message = f"a FROM clause may have at most {MAX_NESTING} joins"
                raise SemanticError(message, self._position(self._prev))
        joined = exp.From(this=first, expressions=steps)
        return self._joined(self._pivoted(joined)) if self._at_pivot() else joined

    def _pivoted(self, rows: exp.Expr) -> exp.Expr:
        nesting = self._nesting
        while self._at_pivot():
            self._descend()
            rows = self._pivot(rows)
            rows.set("alias", self._table_alias())
        self._nesting = nesting
        return rows

    def _join(self) -> exp.Join | None:
        token = self._curr
        method = self._prev.text.upper() if self._match_texts(("ASOF", "NATURAL")) else None
        kind = self._join_kind()
        if kind is None:
            return self._expected("JOIN") if method else None
        join = placed(exp.Join(this=self._table(), kind=kind, method=method), token)
        join.set("laterals", self._lateral_views())
        if method == "NATURAL":
            return join
        if self._match(TokenType.ON):
            join.set("on", self._expression())
        elif self._match(TokenType.USING):
            join.set("using", self._names())
        return join

    def _join_kind(self) -> JoinKind | None:
        if self._match_set((TokenType.COMMA, TokenType.JOIN)):
            return JoinKind.INNER
        if self._match_set((TokenType.INNER, TokenType.CROSS)):
            kind = JoinKind.INNER
        elif (
            self._match_text_seq("LEFT", "SEMI")
            or self._match_text_seq("LEFT", "ANTI")
            or self._match_texts(_FILTERING_JOINS)
        ):
            kind = _FILTERING_JOINS[self._prev.text.upper()]
        elif self._match_set(_OUTER_JOINS):
            kind = _OUTER_JOINS[self._prev.token_type]
            self._match(TokenType.OUTER)
        else:
            return None
        self._expect(TokenType.JOIN, "JOIN")
        return kind

    def _table(self) -> exp.Expr:
        token = self._curr
        if self._match(TokenType.LATERAL):
            return placed(exp.Lateral(this=self._uncorrelated_table()), token)
        return self._pivoted(self._uncorrelated_table())

    def _uncorrelated_table(self) -> exp.Expr:
        token = self._curr
        if self._match_text_seq("TABLE", "("):
            self._retreat(self._index - 1)
        if self._at(TokenType.VALUES):
            return placed(exp.Subquery(this=self._values(), alias=self._table_alias()), token)
        if files := self._shared_with_ddl(take_named_files):
            return placed(self._file_table(files), token)
        if self._at_table_function():
            return self._table_function()
        if self._at(TokenType.L_PAREN):
            inside = self._parse_wrapped(self._query_or_joins)
            if isinstance(inside, exp.From):
                return inside
            return placed(exp.Subquery(this=inside, alias=self._table_alias()), token)
        table = self._table_name()
        if self._at(TokenType.L_PAREN):
            if self._next.token_type is TokenType.ON:
                position = self._position(token)
                raise Unsupported("partitioned table functions are not supported", position)
            message = "a list of table properties in FROM is not supported"
            raise Unsupported(message, self._position(self._next))
        table.set("version", self._as_of())
        table.set("sample", self._sample())
        table.set("alias", self._table_alias())
        return table

    def _as_of(self) -> exp.Version | None:
        token = self._curr
        if not (token and (kind := self._shared_with_ddl(take_as_of))):
            return None
        return placed(exp.Version(this=kind, expression=self._expression()), token)

    def _file_table(self, files: NamedFiles) -> exp.Table:
        """A file path in FROM. Its default alias is the file's name without extensions."""
        version = self._as_of()
        table = exp.Table(
            files=files, version=version, sample=self._sample(), alias=self._table_alias()
        )
        stem = files.path.rstrip("/").rpartition("/")[2].partition(".")[0].lower()
        if stem.isidentifier() and not table.args["alias"]:
            table.set("alias", exp.TableAlias(this=exp.Identifier(this=stem)))
        return table

    def _at_table_function(self) -> bool:
        """Whether a function call starts here, and not Hive's `t('key'='value')` or `f(ON t)`."""
        is_qualified = self._next.token_type is TokenType.DOT
        start = self._index + (3 if is_qualified else 1)
        ahead = [token.token_type for token in self._tokens[start : start + 3]]
        if self._at(TokenType.L_PAREN) or ahead[:1] != [TokenType.L_PAREN]:
            return False
        return ahead[1:2] != [TokenType.ON] and ahead[1:] != [TokenType.STRING, TokenType.EQ]

    def _table_function(self) -> exp.TableFromRows:
        token = self._curr
        function = exp.TableFromRows(this=self._atom())
        function.set("ordinality", self._match_text_seq("WITH", "ORDINALITY"))
        function.set("alias", self._table_alias())
        return placed(function, token)

    def _query_or_joins(self) -> exp.Expr:
        if self._at(*QUERY_STARTS) or self._at_script() or self._at_pivot_query():
            return self._query()
        first = self._table()
        joined = self._joined(first)
        is_alone = joined.this is first and not joined.expressions
        if is_alone and isinstance(first, exp.Subquery) and not first.args.get("alias"):
            return self._query(first.pop())
        return joined

    def _at_script(self) -> bool:
        return self._at_word("MAP", "REDUCE") and self._next.token_type is not TokenType.JOIN

    def _table_name(self) -> exp.Table:
        """[[catalog.]database.]name"""
        token, names = self._curr, [self._name("a table name")]
        while len(names) < 3 and self._match(TokenType.DOT):
            names.append(self._name("a table name"))
        *owners, name = names
        database = exp.Identifier(this=".".join(each.name for each in owners)) if owners else None
        return placed(exp.Table(db=database, this=name), token)

    def _table_alias(self) -> exp.TableAlias | None:
        may_be_asof = self._rules.checks_aliases or not self._at_word("ASOF")
        if self._at_pivot() or (
            self._curr and may_be_asof and is_kind_of_join(self._tokens, self._index)
        ):
            return None
        name = self._alias(table_alias_error)
        if name is None:
            return None
        columns = self._names() if self._at(TokenType.L_PAREN) else None
        return exp.TableAlias(this=name, columns=columns)

    def _values(self) -> exp.Values:
        token = self._curr
        self._expect(TokenType.VALUES, "VALUES")
        return placed(exp.Values(expressions=self._listed(self._row)), token)

    def _row(self) -> exp.Tuple:
        token = self._curr
        cells = self._one_or_wrapped(self._expression)
        return placed(exp.Tuple(expressions=cells), token)

    def _lateral_views(self) -> list[exp.Lateral]:
        views = []
        while self._match_text_seq("LATERAL", "VIEW"):
            token = self._tokens[self._index - 2]
            outer = self._match(TokenType.OUTER)
            function = self._atom()
            name = (
                None if self._at(TokenType.ALIAS) else self._name("an alias for the lateral view")
            )
            columns = self._parse_csv(self._name) if self._match(TokenType.ALIAS) else None
            alias = exp.TableAlias(this=name, columns=columns)
            views.append(placed(exp.Lateral(this=function, outer=outer, alias=alias), token))
        return views

    def _sample(self) -> exp.TableSample | None:
        token = self._curr
        if not self._match(TokenType.TABLE_SAMPLE):
            return None
        return placed(self._parse_wrapped(self._sample_size), token)

    def _sample_size(self) -> exp.TableSample:
        if self._match_text_seq("BUCKET"):
            numerator = self._whole_number()
            self._expect_words("OUT", "OF")
            sample = exp.TableSample(
                bucket_numerator=numerator, bucket_denominator=self._whole_number()
            )
            if self._match(TokenType.ON):
                sample.set("expressions", self._parse_csv(self._expression))
            return sample
        if self._at(TokenType.VAR) and self._curr.text[:-1].isdecimal():
            return exp.TableSample(size=self._name().name)
        amount = self._atom()
        if not self._match_texts(("PERCENT", "ROWS")):
            self._expected("PERCENT or ROWS")
        return exp.TableSample(**{self._prev.text.lower(): amount})
