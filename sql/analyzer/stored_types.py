"""Where rows leave a query, the types of its own dialect become types that every dialect has."""

from __future__ import annotations

from warre.core.types.data_types import STRING, replacing
from warre.core.types.trino_types import ZONED
from warre.sql.analyzer.scope import Relation
from warre.sql.expr.builder import ExpressionBuilder
from warre.sql.expr.nodes import Column, Expr
from warre.sql.plan.nodes import Project


def with_stored_types(
    rows: Relation, builder: ExpressionBuilder, *, is_printed: bool = False
) -> Relation:
    """A time that `is_printed` becomes text, so that it shows its own zone."""
    items: dict[Column, Expr] = {}
    for column in rows.plan.columns:
        shown = replacing(column.type, ZONED, STRING) if is_printed else column.type
        value = builder.stored(builder.cast(column, shown))
        items[column if value is column else Column(column.name, value.type)] = value
    if tuple(items) == rows.plan.columns:
        return rows
    return Relation(Project(rows.plan, items), rows.scope.over(rows.plan.columns, tuple(items)))
