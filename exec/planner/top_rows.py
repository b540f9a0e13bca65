"""Where a filter keeps only the first ranks of each partition, drops most rows before the sort.

    Filter(Window(rows), row_number <= 3)  ->  Filter(Window(Filter(rows, contends)), ...)

A row cannot be among the first three if three rows of its own batch and partition beat it. What
else passes still ranks after them, so the first ranks do not change.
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
from warre.sql.plan.nodes import Filter, Project, Window
from warre.udfs.binding import Scalar
from warre.udfs.registry import without_overlay

_RANKS = ("row_number", "rank", "dense_rank")
_MOST_RANKS = 1_000


def with_contenders_only(node: Filter) -> Filter:
    child = node.input
    window = child.input if isinstance(child, Project) and _only_picks(child) else child
    if not (isinstance(window, Window) and window.order and len(window.calls) == 1):
        return node
    ((rank, call),) = window.calls.items()
    count, key = min(_last_ranks(node.predicate, rank), default=0), window.order[0]
    is_simple = is_numeric(key.column.type) or key.column.type in (*MOMENTS, STRING)
    name = without_overlay(call.name)
    if not (name in _RANKS and is_simple and 0 < count <= _MOST_RANKS):
        return node
    ranks = FirstRanks(key, count, is_dense=name == "dense_rank")
    rows = Filter(window.input, _contends(ranks, window.keys))
    thinned = RankingWindow(rows, window.keys, window.order, window.calls, ranks)
    return replace(node, input=thinned if child is window else child.with_inputs(thinned))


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
