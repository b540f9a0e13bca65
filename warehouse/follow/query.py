"""The query that is followed, as a plan."""

from __future__ import annotations

from dataclasses import replace

from warre.catalog.model import Table
from warre.core.errors import SemanticError
from warre.query.engine import Engine
from warre.query.named_files import FileFinder
from warre.query.planning import analyze_query, query_environment
from warre.sql.analyzer.analyze import Selection
from warre.sql.expr.builder import ExpressionBuilder
from warre.sql.incremental.deltas import scans_of
from warre.sql.plan.nodes import Plan
from warre.sql.statements.base import Query, Statement
from warre.sql.statements.names import NamedFiles
from warre.state.streams import is_stream

_NOT_A_QUERY = "only a query can be followed, such as SELECT * FROM '/var/log/syslog'"


class FollowedQuery:
    """Its tables and settings are those at the start. Only `current_timestamp` moves on."""

    def __init__(self, statement: Statement, engine: Engine) -> None:
        if not isinstance(statement, Query):
            raise SemanticError(_NOT_A_QUERY)
        self._syntax, self._engine = statement.syntax, engine
        self._files = FileFinder(engine)
        self._environment = replace(query_environment(engine), find_files=self._find_files)
        self.reads_clock = False
        selection = self._analyzed()
        self.fields, self.plan = selection.fields, selection.plan
        if not scans_of(self.plan):
            raise SemanticError("this query reads no table or file, so there is nothing to follow")

    def current_plan(self) -> Plan:
        return self._analyzed().plan if self.reads_clock else self.plan

    def check_rights(self) -> None:
        """So that a REVOKE ends the following."""
        if self._engine.catalog.account:
            permissions = query_environment(self._engine).permissions
            self._environment = replace(self._environment, permissions=permissions)
            self._files = FileFinder(self._engine)
            self._analyzed()

    def _analyzed(self) -> Selection:
        context = replace(
            self._environment.builder.function_context,
            started=query_environment(self._engine).builder.function_context.started,
            note_clock_read=self._note_clock_read,
        )
        environment = replace(self._environment, builder=ExpressionBuilder(context))
        analyzed = analyze_query(self._syntax, self._engine, environment)
        if not isinstance(analyzed, Selection):
            raise SemanticError(_NOT_A_QUERY)
        return analyzed

    def _note_clock_read(self) -> None:
        self.reads_clock = True

    def _find_files(self, files: NamedFiles, folder: str = "") -> Table:
        if is_stream(files.path):
            raise SemanticError(f"{files.path} cannot be followed; name the file that is written")
        return self._files(files, folder)
