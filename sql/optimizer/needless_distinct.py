"""Drops a DISTINCT whose rows are distinct already.

Aggregate(Aggregate(t, BY a, b), BY a, b)  ->  Aggregate(t, BY a, b)
"""

from __future__ import annotations

from warre.sql.plan.nodes import Aggregate, Plan
from warre.sql.plan.traversal import bottom_up, keep_only, map_parts
from warre.sql.plan.uniqueness import is_unique_on


def drop_needless_distinct(plan: Plan) -> Plan:
    def visit(node: Plan) -> Plan:
        is_distinct = isinstance(node, Aggregate) and node.keys and not node.calls
        if is_distinct and is_unique_on(node.inputs[0], set(node.columns)):
            return keep_only(node.inputs[0], node.columns)
        return node

    return map_parts(plan, lambda part: bottom_up(part, visit))
