"""Whole statements: a query, INSERT in both its orders, UPDATE, DELETE and MERGE."""

from __future__ import annotations

from sqlglot import exp
from sqlglot.tokenizer_core import TokenType

from warre.sql.parser.clauses import parse_partition_value
from warre.sql.parser.grammar.base import placed
from warre.sql.parser.grammar.expressions import QUERY_STARTS
from warre.sql.parser.grammar.queries import QueryGrammar
from warre.sql.parser.row_formats import combined_format, parse_file_format
from warre.storage.formats.registry import TEXT


class WriteGrammar(QueryGrammar):
    def statement(self) -> exp.Expr:
        token = self._curr
        ctes = self._parse_with()
        statement = self._statement_body()
        if ctes:
            statement.set("with_", ctes)
        self._match(TokenType.SEMICOLON)
        if self._curr:
            self._expected("the end of the statement")
        return placed(statement, token)

    def whole_expression(self) -> exp.Expr:
        expression = self._expression()
        if self._curr:
            self._expected("the end of the statement")
        return expression

    def _statement_body(self) -> exp.Expr:
        if self._at(TokenType.INSERT):
            insert = self._insert_target()
            insert.set("expression", self._query())
            return exp.MultitableInserts(expressions=[insert])
        if source := self._from():
            if self._at(TokenType.INSERT):
                return exp.MultitableInserts(source=source, expressions=self._inserts())
            return self._query(self._select(source))
        if self._match_text_seq("UPDATE"):
            table, assignments, source = self._changed_table(), self._assignments(), self._from()
            return exp.Update(
                this=table, expressions=assignments, from_=source, where=self._parse_where()
            )
        if self._match_text_seq("DELETE", "FROM"):
            table = self._changed_table()
            source = self._joined(self._table()) if self._match(TokenType.USING) else None
            return exp.Delete(this=table, using=source, where=self._parse_where())
        if self._match_text_seq("MERGE", "INTO"):
            return self._merge()
        return self._query(self._term())

    def _inserts(self) -> list[exp.Insert]:
        inserts = []
        while self._at(TokenType.INSERT):
            insert = self._insert_target()
            views = self._lateral_views()
            select = self._select(None, may_have_from=False)
            select.set("laterals", views + select.args["laterals"])
            self._ordering(select)
            insert.set("expression", select)
            inserts.append(insert)
        return inserts

    def _insert_target(self) -> exp.Insert:
        insert = placed(exp.Insert(), self._curr)
        self._advance()
        if not self._match_texts(("INTO", "OVERWRITE")):
            self._expected("INTO or OVERWRITE")
        overwrite = self._prev.token_type is not TokenType.INTO
        insert.set("overwrite", overwrite)
        if overwrite and self._at_word("LOCAL", "DIRECTORY"):
            insert.set("directory", self._directory())
            return insert
        if not self._match_text_seq("TABLE") and overwrite:
            self._expected("TABLE or DIRECTORY")
        insert.set("this", self._table_name())
        if self._match_text_seq("PARTITION"):
            insert.set("partition", self._parse_wrapped_csv(self._partition_term))
        insert.set("exists", overwrite and self._match_text_seq("IF", "NOT", "EXISTS"))
        insert.set("by_name", self._match_text_seq("BY", "NAME"))
        if insert.args["by_name"] or self._match_text_seq("BY", "POSITION"):
            return insert
        starts_query = self._next.token_type in (*QUERY_STARTS, TokenType.L_PAREN)
        if self._at(TokenType.L_PAREN) and not starts_query:
            insert.set("columns", self._names())
        return insert

    def _directory(self) -> exp.Directory:
        token = self._curr
        self._match_text_seq("LOCAL")  # LOCAL makes no difference
        self._expect_words("DIRECTORY")
        path, rows = self._string("a path"), self._row_format()
        is_named = self._match_text_seq("STORED", "AS")
        files = self._shared_with_ddl(parse_file_format) if is_named else TEXT
        format = combined_format(files, rows) if rows else files
        return placed(exp.Directory(this=path, format=format), token)

    def _partition_term(self) -> exp.Expr:
        """column [= constant]. A static value is kept as text, or as None for NULL."""
        name = self._name("a partition column")
        if not self._match(TokenType.EQ):
            return name
        return exp.EQ(this=name, expression=self._shared_with_ddl(parse_partition_value))

    def _assignments(self) -> list[exp.Expr]:
        self._expect_words("SET")
        return self._parse_csv(self._assignment)

    def _assignment(self) -> exp.Expr:
        column = self._target_column()
        self._expect(TokenType.EQ, "'='")
        return exp.EQ(this=column, expression=self._expression())

    def _target_column(self) -> exp.Column:
        """[table.]column"""
        token, name = self._curr, self._name("a column name")
        if self._match(TokenType.DOT):
            return placed(exp.Column(table=name, this=self._name("a column name")), token)
        return placed(exp.Column(this=name), token)

    def _changed_table(self) -> exp.Table:
        table = self._table_name()
        if self._curr.text.upper() != "SET":
            table.set("alias", self._table_alias())
        return table

    def _merge(self) -> exp.Merge:
        target = self._table()
        self._expect(TokenType.USING, "USING")
        source = self._table()
        self._expect(TokenType.ON, "ON")
        merge = exp.Merge(this=target, using=source, on=self._expression())
        self._expect(TokenType.WHEN, "WHEN")
        merge.set("whens", self._parse_csv(self._merge_action, sep=TokenType.WHEN))
        return merge

    def _merge_action(self) -> exp.When:
        token = self._prev
        matched = not self._match(TokenType.NOT)
        self._expect_words("MATCHED")
        by_source = not matched and self._match_text_seq("BY", "SOURCE")
        if not (matched or by_source):
            self._match_text_seq("BY", "TARGET")
        condition = self._expression() if self._match(TokenType.AND) else None
        self._expect(TokenType.THEN, "THEN")
        action: exp.Expr
        if not (matched or by_source):
            action = self._merge_insert()
        elif self._match_text_seq("DELETE"):
            action = exp.Delete()
        else:
            self._expect_words("UPDATE")
            takes_all = matched and self._match_text_seq("SET", "*")
            action = (
                exp.Update(star=True) if takes_all else exp.Update(expressions=self._assignments())
            )
        when = exp.When(matched=matched, source=by_source, condition=condition, then=action)
        return placed(when, token)

    def _merge_insert(self) -> exp.Insert:
        self._expect(TokenType.INSERT, "INSERT")
        if self._match(TokenType.STAR) or self._match_text_seq("BY", "NAME"):
            return exp.Insert(star=True)
        has_list = self._at(TokenType.L_PAREN)
        columns = self._parse_wrapped_csv(self._target_column) if has_list else None
        return exp.Insert(columns=columns, expression=self._values())
