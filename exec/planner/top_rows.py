"""Where a filter keeps only the first ranks of each partition, drops most rows before the sort.

    Filter(Window(rows), row_number <= 3)  ->  Filter(Window(Filter(rows, contends)), ...)

A row cannot be among the first three if three rows of its own batch and partition beat it. What
else passes still ranks after them, so the first ranks do not change.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from warre.core.frames.batch_kernels import over_batches
from warre.core.types.coercion import MOMENTS
from warre.core.types.data_types import BOOLEAN, INTEGERS, STRING, is_numeric
from warre.sql.expr.nodes import Call, Column, Expr, Literal, conjuncts
from warre.sql.plan.nodes import Filter, Project, SortKey, Window
from warre.udfs.binding import Scalar

_RANKS = ("row_number", "rank", "trino:row_number", "trino:rank")
_MOST_RANKS = 1_000
_ROWS_THAT_REPAY = 8  # dropped from each partition; with fewer, the sort costs less


def with_contenders_only(node: Filter) -> Filter:
    child = node.input
    window = child.input if isinstance(child, Project) and _only_picks(child) else child
    if not (isinstance(window, Window) and window.order and len(window.calls) == 1):
        return node
    ((rank, call),) = window.calls.items()
    count, key = min(_last_ranks(node.predicate, rank), default=0), window.order[0]
    is_simple = is_numeric(key.column.type) or key.column.type in (*MOMENTS, STRING)
    if not (call.name in _RANKS and is_simple and 0 < count <= _MOST_RANKS):
        return node
    thinned = replace(window, input=Filter(window.input, _contends(key, window.keys, count)))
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


def _contends(key: SortKey, partition: tuple[Column, ...], count: int) -> Call:
    """NULL and NaN beat nothing here, and always pass."""

    def kernel(values: pl.Series, *groups: pl.Series) -> pl.Series:
        named = {f"group_{at}": group for at, group in enumerate(groups)}
        partitions = pl.DataFrame(named).hash_rows().n_unique() if named else 1
        if partitions * (count + _ROWS_THAT_REPAY) > len(values):
            return pl.repeat(True, len(values), eager=True)
        values = values.fill_nan(None) if values.dtype.is_float() else values.to_physical()
        value, known = pl.col("value"), pl.col("value").drop_nulls()
        last = known.top_k(count).min() if key.descending else known.bottom_k(count).max()
        last = last.over(list(named)) if named else last
        passes = value >= last if key.descending else value <= last
        return pl.DataFrame({"value": values, **named}).select(passes.fill_null(True)).to_series()

    arguments = (key.column, *partition)
    implementation = Scalar(
        tuple(each.type for each in arguments),
        BOOLEAN,
        lambda *columns: over_batches(kernel, columns, pl.Boolean()),
    )
    return Call(f"may_rank_in_first_{count}", arguments, BOOLEAN, implementation)
