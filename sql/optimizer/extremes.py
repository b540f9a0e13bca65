"""Tests whether some row compares in a way against the least or greatest row, and not every row.

x > ANY (q)                       ->  x > ANY (the least of q, and a NULL if q has one)
Semi(a, b, a.k = b.k, a.x > b.y)  ->  Semi(a, Aggregate(b, min(y) BY k), a.k = b.k, a.x > min)
"""

from __future__ import annotations

from dataclasses import replace

from warre.core.types.data_types import BOOLEAN, is_complex
from warre.sql.expr.builder import aggregate_call, conjunction, disjunction, operator
from warre.sql.expr.nodes import Call, Column, Expr, Subquery, is_harmless, with_arguments
from warre.sql.optimizer.decorrelation import reads_any
from warre.sql.plan.estimates import Estimator
from warre.sql.plan.join_keys import split_condition
from warre.sql.plan.nodes import Aggregate, Join, JoinKind, Plan, Project
from warre.sql.plan.traversal import bottom_up, map_parts, widened

_DECIDING = {">": "min", ">=": "min", "<": "max", "<=": "max"}
_OPPOSITE = {"min": "max", "max": "min"}


def compare_with_extremes(plan: Plan) -> Plan:
    estimator = Estimator()

    def visit(node: Plan) -> Plan:
        if isinstance(node, Join) and node.kind in (JoinKind.SEMI, JoinKind.ANTI):
            test = _only_comparison(node)
            return _over_extremes(node, test) if test and estimator.has_weak_keys(node) else node
        return node

    return map_parts(plan, lambda part: bottom_up(part, visit))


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


def _only_comparison(join: Join) -> Call | None:
    """The one term beside the keys that reads the right side, if it compares it with the left."""
    left, right = (set(side.columns) for side in join.inputs)
    match [term for term in split_condition(join)[1] if term.reads & right]:
        case [Call("<" | "<=" | ">" | ">=" | "<>", (a, b)) as test] if not is_complex(a.type):
            are_apart = (a.reads <= left and b.reads <= right) or (
                b.reads <= left and a.reads <= right
            )
            return test if are_apart and is_harmless(join.condition) else None
    return None


def _over_extremes(join: Join, test: Call) -> Join:
    keys, others = split_condition(join)
    a, b = test.arguments
    is_second = b.reads & set(join.right.columns)
    if test.name == "<>":
        wanted = ["min", "max"]
    else:
        wanted = [_DECIDING[test.name] if is_second else _OPPOSITE[_DECIDING[test.name]]]
    rows, groups = widened(join.right, [key.right for key in keys])
    value = b if is_second else a
    calls = {Column(name, value.type): aggregate_call(name, value) for name in wanted}
    terms: list[Expr] = [
        operator("<=>" if key.null_safe else "=", key.left, group)
        for key, group in zip(keys, groups, strict=True)
    ]
    terms += (term for term in others if term is not test)
    terms.append(
        disjunction(with_arguments(test, (a, end) if is_second else (end, b)) for end in calls)
    )
    extremes = Aggregate(rows, tuple(dict.fromkeys(groups)), calls)
    return Join(join.kind, join.left, extremes, conjunction(terms))
