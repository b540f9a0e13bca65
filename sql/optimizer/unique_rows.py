"""Drops a DISTINCT whose rows are distinct already.

Aggregate(Aggregate(t, BY a, b), BY a, b)  ->  Aggregate(t, BY a, b)
"""

from __future__ import annotations

from collections.abc import Set

from warre.sql.expr.nodes import Column
from warre.sql.plan.nodes import Aggregate, Filter, Join, JoinKind, Limit, Plan, Project
from warre.sql.plan.traversal import bottom_up, keep_only, map_parts


def drop_needless_distinct(plan: Plan) -> Plan:
    def visit(node: Plan) -> Plan:
        is_distinct = isinstance(node, Aggregate) and node.keys and not node.calls
        if is_distinct and _is_unique_on(node.inputs[0], set(node.columns)):
            return keep_only(node.inputs[0], node.columns)
        return node

    return map_parts(plan, lambda part: bottom_up(part, visit))


def _is_unique_on(plan: Plan, columns: Set[Column]) -> bool:
    match plan:
        case Aggregate(_, keys):
            return columns >= set(keys)
        case Project(child, items):
            copied = (items[column] for column in columns)
            return _is_unique_on(child, {each for each in copied if isinstance(each, Column)})
        case Filter(child) | Limit(child) | Join(JoinKind.SEMI | JoinKind.ANTI, child):
            return _is_unique_on(child, columns)
    return False
