"""Where rows leave a query, the types of its own dialect become types that every dialect has."""

from __future__ import annotations

from warre.sql.analyzer.scope import Relation
from warre.sql.expr.builder import ExpressionBuilder
from warre.sql.expr.nodes import Column, Expr
from warre.sql.plan.nodes import Project


def with_stored_types(rows: Relation, builder: ExpressionBuilder) -> Relation:
    items: dict[Column, Expr] = {}
    for column in rows.plan.columns:
        value = builder.stored(column)
        items[column if value is column else Column(column.name, value.type)] = value
    if tuple(items) == rows.plan.columns:
        return rows
    return Relation(Project(rows.plan, items), rows.scope.over(rows.plan.columns, tuple(items)))
