"""The context that every step of the analysis is given."""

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

# What to call a feature that parses but is unsupported, by node class or child name.
_FEATURES: dict[type[exp.Expr] | str, str] = {
    exp.Interval: "an interval of both months and days, except when added to a time,",
    "filter": "FILTER on a function that is not an aggregate",
    "nulls": "IGNORE NULLS or RESPECT NULLS on this function",
}


@dataclass(frozen=True)
class Context:
    """Where in the statement the analyzer is, and what it can see there.

    - `plan_query` is passed down so that a clause can plan a subquery with no circular import.
    - `ctes` maps each visible WITH query to a function that plans one use of it.
    - `depth` counts the enclosing queries, and `views` lists the enclosing views, innermost last.
    - `outer` binds a name in the enclosing query, if this one may be correlated.
    - `is_target` is set while planning the table that an UPDATE, a DELETE or a MERGE changes.
    """

    environment: Environment
    syntax: Syntax
    plan_query: Callable[[exp.Expr, Context], Relation]
    ctes: Mapping[str, Callable[[Context], Relation]] = field(default_factory=dict)
    depth: int = 0
    views: tuple[Table, ...] = ()
    outer: Callable[[exp.Expr], Expr] | None = None
    is_outer_column: Callable[[str], bool] = lambda _: False
    is_target: bool = False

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
        """The named children of a syntax node. Any other child is an error, so none is ignored."""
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
    def errors_at(self, node: exp.Expr) -> Iterator[None]:
        """Give the node's position to any error in the block that has none yet."""
        try:
            yield
        except WarreError as error:
            error.at(self.syntax.position(node))
            raise
