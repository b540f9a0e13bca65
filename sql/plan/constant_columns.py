"""Drops the trailing zeros of constant decimal columns in a result, as Hive's planner does.

So `SELECT 1.25 * 4` prints `5`, and not `5.00`. Tables and views keep the declared types.
"""

from __future__ import annotations

from contextlib import suppress

from warre.core.errors import DataError
from warre.core.types.coercion import narrowest_type
from warre.core.types.data_types import DecimalType
from warre.sql.expr.builder import cast_to
from warre.sql.expr.constants import evaluate
from warre.sql.expr.nodes import Column, Expr, is_constant
from warre.sql.plan.nodes import Distribute, Filter, Limit, Plan, Project, Sort


def with_narrow_constants(plan: Plan) -> Plan:
    items: dict[Column, Expr] = {}
    for column in plan.columns:
        narrow = isinstance(column.type, DecimalType) and _narrow_type(plan, column)
        items[Column(column.name, narrow) if narrow else column] = (
            cast_to(column, narrow) if narrow else column
        )
    return plan if tuple(items) == plan.columns else Project(plan, items)


def _narrow_type(plan: Plan, value: Expr) -> DecimalType | None:
    while isinstance(value, Column) and isinstance(
        plan, Project | Filter | Sort | Distribute | Limit
    ):
        value = plan.items[value] if isinstance(plan, Project) else value
        (plan,) = plan.inputs
    with suppress(DataError):  # leave it to fail at run time, if a row reaches it
        if is_constant(value) and (number := evaluate(value)) is not None:
            return narrowest_type(number)
    return None
