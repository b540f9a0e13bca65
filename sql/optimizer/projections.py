"""Removes projections that do nothing, merges those that only rename, and limits rows first.

Project(Project(t, x := a + 1), y := x)  ->  Project(t, y := a + 1)
Limit(Project(Sort(t)))                  ->  Project(Limit(Sort(t)))
"""

from __future__ import annotations

from warre.sql.expr.nodes import Column, substitute
from warre.sql.plan.nodes import Limit, Plan, Project
from warre.sql.plan.traversal import bottom_up, map_parts


def merge_projections(plan: Plan) -> Plan:
    return map_parts(plan, lambda part: bottom_up(part, _merge))


def _merge(node: Plan) -> Plan:
    if isinstance(node, Limit) and isinstance(node.input, Project):
        return node.input.with_inputs(_merge(node.with_inputs(node.input.input)))
    if not isinstance(node, Project):
        return node
    below = node.input
    if isinstance(below, Project) and (_only_renames(node) or _only_renames(below)):
        items = {column: substitute(expr, below.items) for column, expr in node.items.items()}
        node = Project(below.input, items)
    is_identity = node.columns == node.input.columns == tuple(node.items.values())
    return node.input if is_identity else node


def _only_renames(project: Project) -> bool:
    return all(isinstance(expr, Column) for expr in project.items.values())
