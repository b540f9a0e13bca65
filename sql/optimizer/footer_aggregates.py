"""Answers count(*), min and max over whole files from their footers.

Aggregate(Scan(hits), count(*), max(t) BY dt)  ->  Values(a row for each dt)
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from warre.catalog.model import TableColumn
from warre.sql.expr.nodes import TRUE, AggregateCall, Column, Literal
from warre.sql.plan.nodes import Aggregate, Plan, Project, Scan, Values
from warre.sql.plan.traversal import bottom_up, map_parts
from warre.storage.interface.source import FileStatistics


def aggregate_from_footers(plan: Plan) -> Plan:
    def visit(node: Plan) -> Plan:
        return _answer(node) or node if isinstance(node, Aggregate) else node

    return map_parts(plan, lambda part: bottom_up(part, visit))


def _answer(node: Aggregate) -> Values | None:
    scan = node.input.input if isinstance(node.input, Project) else node.input
    if not (isinstance(scan, Scan) and scan.snapshot and scan.predicate == TRUE):
        return None
    items = node.input.items if isinstance(node.input, Project) else {c: c for c in scan.fields}
    fields = {own: scan.fields[item] for own, item in items.items() if isinstance(item, Column)}
    if len(fields) < len(items) or not all(map(_is_in_footers, node.calls.values())):
        return None
    if not all(fields[key] in scan.table.partition_columns for key in node.keys):
        return None
    if not (found := scan.snapshot.file_statistics(list(fields.values()))):
        return None

    groups: dict[tuple[Any, ...], list[FileStatistics]] = defaultdict(list)
    for file in found:
        groups[tuple(file.ranges[fields[key]][0] for key in node.keys)].append(file)
    rows = [
        (*key, *(_value(call, fields, group) for call in node.calls.values()))
        for key, group in groups.items()
    ]
    types = [column.type for column in node.columns]
    return Values(node.columns, tuple(tuple(map(Literal, row, types)) for row in rows))


def _is_in_footers(call: AggregateCall) -> bool:
    match call.name, call.arguments:
        case _ if call.implementation.user:
            return False
        case "count", ():
            return True
        case "count", (Literal(value),):
            return value is not None
        case "min" | "max", (Column() as column,):
            return column.type == call.type
    return False


def _value(
    call: AggregateCall, fields: Mapping[Column, TableColumn], group: Sequence[FileStatistics]
) -> Any:
    if call.name == "count":
        return sum(file.rows for file in group)
    (column,) = call.arguments
    assert isinstance(column, Column)
    ends = [end for file in group for end in file.ranges[fields[column]]]
    return (min if call.name == "min" else max)((e for e in ends if e is not None), default=None)
