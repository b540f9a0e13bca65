"""Groups values that are equal but not the same, such as one instant in two zones."""

from __future__ import annotations

from collections.abc import Sequence

from warre.sql.expr.builder import ExpressionBuilder, operator
from warre.sql.expr.nodes import Column, Literal
from warre.sql.plan.nodes import Aggregate, Filter, Plan
from warre.sql.plan.numbering import numbered
from warre.sql.plan.traversal import keep_only, widened


def with_equality_keys(plan: Plan, builder: ExpressionBuilder) -> tuple[Plan, Sequence[Column]]:
    """The plan, and the key by which each of its columns is compared: usually that column."""
    return widened(plan, list(map(builder.equality_key, plan.columns)))


def distinct_rows(plan: Plan, builder: ExpressionBuilder) -> Plan:
    """One of each set of equal rows, in the same columns."""
    columns = plan.columns
    if all(builder.equality_key(column) is column for column in columns):
        return Aggregate(plan, columns, {})
    keyed, keys = with_equality_keys(plan, builder)
    first, place = numbered(keyed, keys)
    return keep_only(Filter(first, operator("=", place, Literal(1, place.type))), columns)
