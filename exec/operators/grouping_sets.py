"""The map side of GROUPING SETS: the rows are read once, and coarser sets merge finer ones."""

from __future__ import annotations

from collections.abc import Generator

import polars as pl

from warre.core.frames.sizes import SMALLEST_CHUNK, chunks_of
from warre.core.frames.streams import batches_of, lazy_from
from warre.core.types.data_types import polars_type
from warre.exec.operators.aggregation import (
    merge_instances,
    merged_states,
    partial_aggregate,
    reduce_by,
)
from warre.exec.physical_nodes import PartialAggregate, PartialGroupingSets
from warre.exec.python.aggregates import PythonAggregates
from warre.sql.expr.lowering import CallUser
from warre.sql.expr.nodes import Column

_MOST_SOURCES_TRIED = 64


def partial_grouping_sets(
    frame: pl.LazyFrame,
    node: PartialGroupingSets,
    call_user: CallUser,
    python: PythonAggregates,
    memory: int,
) -> pl.LazyFrame:
    keys = tuple(dict.fromkeys(node.keys.values()))
    sources = {at: frozenset(node.keys[key] for key in own) for at, own in node.sets.items()}
    by_all_keys = PartialAggregate(node.input, keys, node.calls, node.flushes and bool(keys))
    finest = partial_aggregate(frame, by_all_keys, call_user, python, memory)
    merges = merged_states(node.calls)

    def labelled(states: pl.LazyFrame, set_id: int) -> pl.LazyFrame:
        labels = {
            own.key: pl.col(key.key)
            if own in node.sets[set_id]
            else pl.lit(None, polars_type(key.type))
            for own, key in node.keys.items()
        }
        labels[node.set_id.key] = pl.lit(set_id, pl.Int64)
        return states.with_columns(**labels).select(*labels, *merges)

    def all_sets(states: pl.DataFrame) -> pl.DataFrame:
        done: dict[frozenset[Column], pl.DataFrame] = {frozenset(keys): states}
        for kept in sorted(sources.values(), key=len, reverse=True):
            if kept not in done:
                recent = list(done)[-_MOST_SOURCES_TRIED:]
                source = min((states, *(done[finer] for finer in recent if finer > kept)), key=len)
                coarser = reduce_by(source.lazy(), tuple(kept), merges).collect()
                done[kept] = merge_instances(coarser, node.calls, python)
        parts = [labelled(done[kept].lazy(), at) for at, kept in sources.items()]
        return pl.concat(parts).collect()

    def by_chunk() -> Generator[pl.DataFrame]:
        chunks = chunks_of(batches_of(finest), max(memory // len(node.sets), SMALLEST_CHUNK))
        yield all_sets(next(chunks, pl.DataFrame(schema=finest.collect_schema())))
        yield from map(all_sets, chunks)

    schema = labelled(finest, next(iter(node.sets))).collect_schema()
    if node.flushes:
        return lazy_from(by_chunk, schema)
    return finest.map_batches(
        all_sets,
        schema=schema,
        predicate_pushdown=False,
        projection_pushdown=False,
        slice_pushdown=False,
    )
