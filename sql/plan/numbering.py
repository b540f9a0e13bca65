"""Numbers the rows of a plan, for rewrites that tell equal rows apart or keep the first few."""

from __future__ import annotations

from collections.abc import Sequence

from warre.sql.expr.builder import analytic_call
from warre.sql.expr.nodes import Column
from warre.sql.plan.nodes import Plan, SortKey, Window


def numbered(
    plan: Plan, keys: Sequence[Column], order: Sequence[SortKey] = (), function: str = "row_number"
) -> tuple[Plan, Column]:
    """The plan with one more column, which counts from 1 among the rows with equal keys."""
    call = analytic_call(function)
    number = Column(call.name, call.type)
    return Window(plan, tuple(keys), tuple(order), {number: call}), number
