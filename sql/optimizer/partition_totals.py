"""Computes aggregates over a window's whole partitions once for each, and joins them to the rows.

Window(rows, sum(x) OVER (PARTITION BY k))  ->  Join(rows, Aggregate(rows, sum(x) BY k), on k)

The totals then combine on the map side, and no task has to hold a whole partition.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from warre.core.types.data_types import FLOATS, is_complex
from warre.sql.expr.builder import conjunction, operator
from warre.sql.expr.nodes import AggregateCall, Column, Expr, is_harmless, substitute
from warre.sql.plan.estimates import Estimator
from warre.sql.plan.nodes import (
    Aggregate,
    EarlierRows,
    Join,
    JoinKind,
    Plan,
    Reread,
    Shared,
    Window,
)
from warre.sql.plan.traversal import all_nodes, bottom_up_in_parts, keep_only, with_fresh_columns
from warre.udfs.binding import Aggregator

_FEWEST_ROWS = 200_000  # fewer take less time than the extra stages


def join_partition_totals(plan: Plan) -> Plan:
    # A recursion's step runs many times, and a rewrite of files must find its own scan.
    if any(isinstance(node, EarlierRows | Reread) for node in all_nodes(plan)):
        return plan
    estimator = Estimator()

    def visit(node: Plan) -> Plan:
        if isinstance(node, Window) and (calls := _as_aggregates(node)):
            return _joined(node, calls) if estimator.rows(node) >= _FEWEST_ROWS else node
        return node

    return bottom_up_in_parts(plan, visit)


def _as_aggregates(node: Window) -> dict[Column, AggregateCall] | None:
    if node.order or any(key.type in FLOATS or is_complex(key.type) for key in node.keys):
        return None
    calls = {}
    for column, call in node.calls.items():
        function = call.implementation
        if not (isinstance(function, Aggregator) and call.frame.is_whole) or function.user:
            return None
        if is_complex(call.type) or not all(map(is_harmless, call.arguments)):
            return None
        calls[column] = AggregateCall(call.name, call.arguments, call.distinct, function)
    return calls


def _joined(node: Window, calls: dict[Column, AggregateCall]) -> Plan:
    source, in_source = with_fresh_columns(node.input)
    own: dict[Column, Column] = {column: column.fresh() for column in node.input.columns}
    rows = Shared(source, {column: in_source[column] for column in own})
    counted = Shared(source, {copy: in_source[column] for column, copy in own.items()})
    keys = {key: own[key] for key in node.keys}
    totals = Aggregate(counted, tuple(keys.values()), {c: _over(own, f) for c, f in calls.items()})
    same_keys = conjunction(map(partial(operator, "<=>"), keys, keys.values()))
    return keep_only(Join(JoinKind.INNER, rows, totals, same_keys), node.columns)


def _over(columns: Mapping[Column, Expr], call: AggregateCall) -> AggregateCall:
    return replace(call, arguments=tuple(substitute(each, columns) for each in call.arguments))
