"""Keeps the plans of a session's latest queries, for when one is run again. It keeps no rows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from warre.core.dialects import Dialect
from warre.core.types.data_types import Field
from warre.query.dependencies import Dependencies
from warre.sql.analyzer.environment import Environment
from warre.sql.expr.nodes import Literal
from warre.sql.optimizer.pipeline import Preparation
from warre.sql.parser.statement_parser import parse_statement
from warre.sql.parser.syntax import Syntax
from warre.sql.statements.base import Query, Statement

_MOST_QUERIES = 32
_LONGEST_QUERY = 20_000  # characters; a tree takes some hundred bytes for each


@dataclass(frozen=True)
class PreparedSelection:
    fields: tuple[Field, ...]
    preparation: Preparation


class PlanCache:
    """A query's text leads to its syntax, and that to its plan while its dependencies hold."""

    def __init__(self) -> None:
        self._queries: dict[tuple[str, int, str], Query] = {}  # the least recently used first
        self._plans: dict[Syntax, tuple[PreparedSelection, Dependencies]] = {}

    def parse(
        self, text: str, first_line: int, dialect: Dialect, values: Sequence[Literal] = ()
    ) -> Statement:
        if values:
            return parse_statement(text, first_line, dialect, values)
        key = text, first_line, dialect.name
        statement = self._queries.pop(key, None) or parse_statement(text, first_line, dialect)
        if isinstance(statement, Query) and len(text) <= _LONGEST_QUERY:
            self._queries[key] = statement
        if len(self._queries) > _MOST_QUERIES:
            oldest = self._queries.pop(next(iter(self._queries)))
            self._plans.pop(oldest.syntax, None)
        return statement

    def find(self, syntax: Syntax, environment: Environment) -> PreparedSelection | None:
        if syntax not in self._plans:
            return None
        selection, dependencies = self._plans[syntax]
        return selection if dependencies.hold_in(environment) else None

    def keep(
        self, syntax: Syntax, selection: PreparedSelection, dependencies: Dependencies
    ) -> None:
        if any(query.syntax is syntax for query in self._queries.values()):
            self._plans[syntax] = selection, dependencies
