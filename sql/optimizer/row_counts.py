"""Counts rows in place of a column that has no NULL, so that the column need not be read.

Aggregate(Scan(hits), count(url))  ->  Aggregate(Scan(hits), count(*))
"""

from __future__ import annotations

from dataclasses import replace

from warre.sql.expr.nodes import AggregateCall, Column
from warre.sql.plan.nodes import Aggregate, Filter, Join, JoinKind, Plan, Project, Scan
from warre.sql.plan.traversal import bottom_up, map_parts


def count_rows(plan: Plan) -> Plan:
    def visit(node: Plan) -> Plan:
        if not isinstance(node, Aggregate):
            return node
        counts = {
            column: replace(call, arguments=())
            for column, call in node.calls.items()
            if _counts_every_row(call, node.input)
        }
        return replace(node, calls={**node.calls, **counts}) if counts else node

    return map_parts(plan, lambda part: bottom_up(part, visit))


def _counts_every_row(call: AggregateCall, rows: Plan) -> bool:
    match call:
        case AggregateCall("count", (Column() as column,), False) if not call.implementation.user:
            return _has_no_null(rows, column)
    return False


def _has_no_null(plan: Plan, column: Column) -> bool:
    match plan:
        case Scan(fields=fields, snapshot=snapshot) if snapshot:
            return snapshot.has_no_null(fields[column])
        case Project(child, items) if isinstance(source := items[column], Column):
            return _has_no_null(child, source)
        case Filter(child):
            return _has_no_null(child, column)
        case Join(JoinKind.INNER, left, right):
            return _has_no_null(left if column in left.columns else right, column)
    return False
