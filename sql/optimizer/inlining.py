"""Replaces a use of a shared plan by the plan itself, where sharing would not pay.

Shared(Filter(Scan))  ->  Project(Filter(Scan))

Filters and column pruning can then reach into it.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

from warre.sql.plan.nodes import Filter, Plan, Project, Reread, Scan, Shared, Write
from warre.sql.plan.traversal import bottom_up, expressions_of, parts_of, with_fresh_columns


def inline_shared(plan: Plan) -> Plan:
    parts = parts_of(plan)
    nodes = [node for part in parts for node in part.walk()]
    uses = Counter(node.source for node in nodes if isinstance(node, Shared))
    # A multi-insert, or a Write over a Reread, must read its input only once.
    keeps_scans_shared = sum(isinstance(node, Write | Reread) for node in nodes) > 1
    inlined: dict[Plan, Plan] = {}

    def inline(node: Plan) -> Plan:
        if not isinstance(node, Shared):
            return node
        source = inlined[node.source]
        if uses[node.source] == 1:
            return Project(source, node.fields)
        if keeps_scans_shared or not _is_bare_scan(source):
            return replace(node, source=source)
        copy, fresh = with_fresh_columns(source)
        return Project(copy, {column: fresh[origin] for column, origin in node.fields.items()})

    for part in reversed(parts):
        inlined[part] = bottom_up(part, inline)
    return inlined[plan]


def _is_bare_scan(plan: Plan) -> bool:
    return all(
        isinstance(node, Scan | Filter | Project)
        and not any(expr.is_volatile for expr in expressions_of(node))
        for node in plan.walk()
    )
