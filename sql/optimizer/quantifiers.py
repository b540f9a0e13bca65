"""Shrinks the rows that a quantified comparison needs, which a join would else pair in full.

x > ANY (q)  ->  x > ANY (the least of q, and a NULL if q has one)
"""

from __future__ import annotations

from dataclasses import replace

from warre.core.types.data_types import BOOLEAN, is_complex
from warre.sql.expr.builder import aggregate_call, operator
from warre.sql.expr.nodes import Call, Column, Subquery, is_harmless, with_arguments
from warre.sql.optimizer.decorrelation import reads_any
from warre.sql.plan.nodes import Aggregate, Project

_DECIDING = {">": "min", ">=": "min", "<": "max", "<=": "max"}


def with_deciding_rows(subquery: Subquery) -> Subquery:
    """The same answer from at most two rows, if the subquery tests an order."""
    test = subquery.test
    if not (isinstance(test, Call) and test.name in _DECIDING and is_harmless(test)):
        return subquery
    operand, member = test.arguments
    if is_complex(member.type) or reads_any(subquery.plan, set(subquery.parameters)):
        return subquery
    value, is_null = Column("member", member.type), Column("is_null", BOOLEAN)
    rows = Project(subquery.plan, {value: member, is_null: operator("isnull", member)})
    extreme = value.fresh()
    ends = Aggregate(rows, (is_null,), {extreme: aggregate_call(_DECIDING[test.name], value)})
    plan = Project(ends, {extreme: extreme})
    return replace(subquery, plan=plan, test=with_arguments(test, (operand, extreme)))
