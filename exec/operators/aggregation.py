"""The two halves of an aggregate: partial, on the map side, and final, on the reduce side."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from functools import partial

import polars as pl

from warre.core.frames.sizes import SMALLEST_CHUNK, chunks_of, size_of
from warre.core.frames.streams import batches_of, lazy_from
from warre.core.types.data_types import polars_type
from warre.exec.operators.rows import FILLER, argument_columns, select_named
from warre.exec.physical_nodes import FinalAggregate, PartialAggregate
from warre.exec.python.aggregates import PythonAggregates
from warre.sql.expr.lowering import CallUser, Lowering
from warre.sql.expr.nodes import AggregateCall, Column
from warre.udfs.python.kinds import UserAggregate

Merge = Callable[[Sequence[pl.DataFrame]], pl.DataFrame]

_LARGEST_CHUNK = 32 << 20
_SHARE_LEFT_BY_A_USELESS_MERGE = 0.8


def partial_aggregate(
    frame: pl.LazyFrame,
    node: PartialAggregate,
    call_user: CallUser,
    python: PythonAggregates,
    memory: int,
    has_dictionaries: bool = False,
) -> pl.LazyFrame:
    """`memory` is the bytes of states that it may hold if it flushes."""
    lowering = Lowering(frame, call_user, has_dictionaries)
    states: dict[str, pl.Expr] = {}
    for_users: dict[str, dict[str, pl.Expr]] = {}
    for column, call in node.calls.items():
        arguments = list(map(lowering.column, call.arguments))
        if call.implementation.user:
            name = _state_name(column, 0)
            for_users[name], arguments = argument_columns(arguments), [pl.col(name)]
        for at, state in enumerate(call.implementation.partial(*arguments)):
            states[_state_name(column, at)] = state
    has_sketch = any(call.implementation.is_sketch for call in node.calls.values())
    if not (for_users or node.flushes or has_sketch):
        return reduce_by(lowering.frame(), node.keys, states)

    def with_instances(rows: pl.DataFrame) -> pl.DataFrame:
        keys, first_row = [key.key for key in node.keys], pl.col("row").first()
        numbered = rows.with_row_index("row")
        groups = numbered.with_columns(first_row.over(keys) if keys else first_row)
        instances = {
            name: python.updated(function, rows.select(**for_users[name]), groups["row"])
            for name, function in _user_states(node.calls).items()
        }
        return rows.with_columns(**instances)

    def combined(rows: pl.DataFrame) -> pl.DataFrame:
        rows = with_instances(rows) if for_users else rows
        return reduce_by(rows.lazy(), node.keys, states).collect()

    def merged(parts: Sequence[pl.DataFrame]) -> pl.DataFrame:
        together = pl.concat(parts).lazy()
        if len(parts) > 1:
            together = reduce_by(together, node.keys, merged_states(node.calls))
        return merge_instances(together.collect(), node.calls, python)

    read = {name for state in states.values() for name in state.meta.root_names()}
    rows = lowering.frame()
    if not for_users:
        rows = rows.select(read.union(key.key for key in node.keys))
    over_no_rows = combined(pl.DataFrame(schema=rows.collect_schema()))
    memory = max(memory, SMALLEST_CHUNK)

    def all_states() -> Generator[pl.DataFrame]:
        parts = map(combined, chunks_of(batches_of(rows), min(memory, _LARGEST_CHUNK)))
        if node.flushes:
            yield from _merged_within(parts, merged, memory)
        else:
            yield _merged_whole(parts, merged, over_no_rows)

    return lazy_from(all_states, over_no_rows.schema)


def _merged_whole(
    parts: Iterator[pl.DataFrame], merged: Merge, empty: pl.DataFrame
) -> pl.DataFrame:
    """All the states as one frame. Merging each time that they double keeps the work linear."""
    held: list[pl.DataFrame] = []
    for part in parts:
        if len(held) > 1 and sum(map(len, held[1:])) >= len(held[0]):
            held = [merged(held)]
        held.append(part)
    return merged(held or [empty])


def _merged_within(
    parts: Iterator[pl.DataFrame], merged: Merge, memory: int
) -> Iterator[pl.DataFrame]:
    """Merge the states whenever they fill the memory, and flush them if they still take half.

    If a merge hardly shrinks them, the keys are nearly unique, and the rest pass on unmerged.
    """
    held: list[pl.DataFrame] = []
    for part in parts:
        held.append(part)
        if (size := sum(map(size_of, held))) > memory:
            held = [merged(held)]
            if size_of(held[0]) > size * _SHARE_LEFT_BY_A_USELESS_MERGE:
                yield held.pop()
                yield from parts
            elif size_of(held[0]) > memory / 2:
                yield held.pop()
    yield from [merged(held)] if 0 < sum(map(size_of, held)) < _LARGEST_CHUNK else held


def merge_instances(
    states: pl.DataFrame, calls: Mapping[Column, AggregateCall], python: PythonAggregates
) -> pl.DataFrame:
    """Leave at most one instance in each state of a user's aggregate."""
    users = _user_states(calls).items()
    return states.with_columns(**{name: python.merged(f, states[name]) for name, f in users})


def final_aggregate(
    frame: pl.LazyFrame, node: FinalAggregate, python: PythonAggregates
) -> pl.LazyFrame:
    values = {key.key: pl.col(key.key) for key in node.keys}
    for column, call in node.calls.items():
        values[column.key] = call.implementation.final(*map(pl.col, _state_names(column, call)))
        if function := call.implementation.user:
            values[column.key] = values[column.key].map_batches(
                partial(python.results, function), polars_type(call.type), is_elementwise=True
            )
    if node.merges:
        frame = reduce_by(frame, node.keys, merged_states(node.calls))
    return select_named(frame, values)


def merged_states(calls: Mapping[Column, AggregateCall]) -> dict[str, pl.Expr]:
    merged: dict[str, pl.Expr] = {}
    for column, call in calls.items():
        names = _state_names(column, call)
        merged.update(zip(names, call.implementation.merge(*map(pl.col, names)), strict=True))
    return merged


def reduce_by(
    frame: pl.LazyFrame, keys: Sequence[Column], states: Mapping[str, pl.Expr]
) -> pl.LazyFrame:
    if keys:
        return frame.group_by(key.key for key in keys).agg(**states)
    return frame.select(**states or {FILLER: pl.len()})


def _user_states(calls: Mapping[Column, AggregateCall]) -> dict[str, UserAggregate]:
    return {
        _state_name(column, 0): call.implementation.user
        for column, call in calls.items()
        if call.implementation.user
    }


def _state_names(column: Column, call: AggregateCall) -> list[str]:
    states = call.implementation.partial(*(pl.col(FILLER) for _ in call.arguments))
    return [_state_name(column, at) for at in range(len(states))]


def _state_name(column: Column, at: int) -> str:
    return f"{column.key}_{at}"
