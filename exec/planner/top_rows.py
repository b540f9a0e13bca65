"""Where a filter keeps only the first ranks of each partition, drops most rows before the sort.

    Filter(Window(rows), row_number <= 3)  ->  Filter(Window(Filter(rows, contends)), ...)

A row cannot be among the first three if three rows of its own batch and partition beat it. What
else passes still ranks after them, so the first ranks do not change. ORDER BY a rank, under a
LIMIT, needs only the first ranks too.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import polars as pl

from warre.core.frames.batch_kernels import over_batches
from warre.core.types.coercion import MOMENTS
from warre.core.types.data_types import BOOLEAN, INTEGERS, STRING, is_numeric
from warre.exec.operators.window.contenders import may_rank_first
from warre.exec.physical_nodes import FirstRanks, RankingWindow
from warre.sql.expr.nodes import Call, Column, Expr, Literal, conjuncts
from warre.sql.plan.nodes import Filter, Plan, Project, Sort, Window
from warre.udfs.binding import Scalar
from warre.udfs.registry import without_overlay

_RANKS = ("row_number", "rank", "dense_rank")
_MOST_RANKS = 1_000


def with_contenders_only(node: Filter) -> Filter:
    child = node.input
    window = child.input if isinstance(child, Project) and _only_picks(child) else child
    if not isinstance(window, Window):
        return node
    counts = (last for rank in window.calls for last in _last_ranks(node.predicate, rank))
    return replace(node, input=_thinned(child, min(counts, default=0)))


def with_first_ranks(plan: Plan, count: int) -> Plan:
    """The plan, if only so many of its first rows are read."""
    match plan:
        case Project(child):
            return plan.map_inputs(lambda _: with_first_ranks(child, count))
        case Sort(child, (first, *_)) if not first.descending and _is_call(child, first.column):
            return plan.map_inputs(lambda _: _thinned(child, count))
    return plan


def _is_call(plan: Plan, column: Expr) -> bool:
    """Whether the column is the value of a call of the window that gives the plan's rows."""
    if isinstance(plan, Project) and isinstance(column, Column):
        return _is_call(plan.input, plan.items[column])
    return isinstance(plan, Window) and column in plan.calls


def _thinned(window: Plan, count: int) -> Plan:
    if isinstance(window, Project):
        return window.map_inputs(lambda child: _thinned(child, count))
    if not (type(window) is Window and window.order and len(window.calls) == 1):
        return window
    (call,), key = window.calls.values(), window.order[0]
    is_simple = is_numeric(key.column.type) or key.column.type in (*MOMENTS, STRING)
    name = without_overlay(call.name)
    if not (name in _RANKS and is_simple and 0 < count <= _MOST_RANKS):
        return window
    ranks = FirstRanks(key, count, is_dense=name == "dense_rank")
    rows = Filter(window.input, _contends(ranks, window.keys))
    return RankingWindow(rows, window.keys, window.order, window.calls, ranks)


def _only_picks(node: Project) -> bool:
    return all(column == value for column, value in node.items.items())


def _last_ranks(predicate: Expr, rank: Column) -> Iterator[int]:
    for term in conjuncts(predicate):
        match term:
            case Call("=" | "<=" | "<" as name, (value, Literal(int(last), data_type))):
                if data_type in INTEGERS and _uncast(value) == rank:
                    yield last - (name == "<")


def _uncast(value: Expr) -> Expr:
    return value.arguments[0] if isinstance(value, Call) and value.name == "cast" else value


def _contends(ranks: FirstRanks, partition: tuple[Column, ...]) -> Call:
    arguments = (ranks.key.column, *partition)
    implementation = Scalar(
        tuple(each.type for each in arguments),
        BOOLEAN,
        lambda *columns: over_batches(partial(may_rank_first, ranks), columns, pl.Boolean()),
    )
    return Call(f"may_rank_in_first_{ranks.count}", arguments, BOOLEAN, implementation)
