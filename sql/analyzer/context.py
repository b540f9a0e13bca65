"""What every step of the analysis is given, and the one way to open a node of the tree."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from sqlglot import exp

from warre.catalog.model import Table
from warre.core.dialects import Dialect
from warre.core.errors import SemanticError, Unsupported, WarreError
from warre.core.settings import Settings
from warre.sql.analyzer.environment import Environment
from warre.sql.analyzer.scope import Relation
from warre.sql.expr.builder import ExpressionBuilder
from warre.sql.expr.nodes import Expr
from warre.sql.parser.syntax import Syntax

# Users' names for what the grammar takes and nothing analyzes, by kind of node or by part.
_FEATURES: dict[type[exp.Expr] | str, str] = {
    "filter": "FILTER on a function that is not an aggregate",
    "nulls": "IGNORE NULLS or RESPECT NULLS on this function",
}


@dataclass(frozen=True)
class Context:
    """`plan_query` is handed down, so that a clause can hold a query without importing it.

    `ctes` gives a new use of each WITH query in sight. `depth` counts the queries around.
    `views` are those whose text this is within, the innermost last.
    In a subquery of an expression, `outer` binds a name in the query around it.
    """

    environment: Environment
    syntax: Syntax
    plan_query: Callable[[exp.Expr, Context], Relation]
    ctes: Mapping[str, Callable[[Context], Relation]] = field(default_factory=dict)
    depth: int = 0
    views: tuple[Table, ...] = ()
    outer: Callable[[exp.Expr], Expr] | None = None
    is_outer_column: Callable[[str], bool] = lambda _: False

    @property
    def builder(self) -> ExpressionBuilder:
        return self.environment.builder

    @property
    def settings(self) -> Settings:
        return self.builder.function_context.settings

    @property
    def dialect(self) -> Dialect:
        return self.settings.dialect

    def parts(self, node: exp.Expr, *keys: str) -> list[Any]:
        """These parts of the node. If it has any other, that is refused, never dropped."""
        for key, part in node.args.items():
            if part and key not in keys:
                first = part[0] if isinstance(part, list) else part
                place = first if isinstance(first, exp.Expr) else node
                raise self.unsupported(place, _FEATURES.get(key, key.replace("_", " ").upper()))
        return [node.args.get(key) for key in keys]

    def unsupported(self, node: exp.Expr, feature: str | None = None) -> Unsupported:
        feature = feature or _FEATURES.get(type(node), node.key.upper())
        return Unsupported(f"{feature} is not supported", self.syntax.position(node))

    def error(self, node: exp.Expr, message: str) -> SemanticError:
        return SemanticError(message, self.syntax.position(node))

    @contextmanager
    def blaming(self, node: exp.Expr) -> Iterator[None]:
        """Place at the node any error that has no place yet."""
        try:
            yield
        except WarreError as error:
            error.at(self.syntax.position(node))
            raise
