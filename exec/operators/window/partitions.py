"""Cuts a window's input into what fits in memory, and partitions that do not."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain

import polars as pl

from warre.core.context import TaskContext
from warre.core.frames.sizes import SMALLEST_CHUNK, chunks_of, size_of
from warre.core.types.data_types import BIGINT
from warre.exec.operators.external_sort import sorted_frames
from warre.exec.shuffle.blocks import Block, BlockStore
from warre.exec.shuffle.stored_rows import StoredRows, with_changes
from warre.sql.expr.nodes import Column
from warre.sql.plan.nodes import SortKey, Window

_SIZE_OF_SPANS = 24  # the bytes that partition, peer and frame bounds add to each row
_MEMORY_TOLERANCE = 1.5
_PIECES_IN_BUDGET = 4
_ARRIVAL = Column.working("arrival", BIGINT)


def window_size(size: float, rows: int) -> float:
    """The memory that rows of that size take while windows are computed over them."""
    return size + rows * _SIZE_OF_SPANS


def whole_partitions(
    frames: Iterator[pl.DataFrame], node: Window, context: TaskContext
) -> Iterator[pl.DataFrame | StoredRows]:
    """Frames that each hold whole partitions. One too large for memory comes as `StoredRows`."""
    held: deque[pl.DataFrame] = deque()
    size = 0.0
    for frame in frames:
        held.append(frame)
        size += window_size(size_of(frame), frame.height)
        if size > _MEMORY_TOLERANCE * _operator_memory(context):
            del frame
            every = chain((held.popleft() for _ in range(len(held))), frames)
            yield from _cut_at_keys(
                pieces_of(_sorted(every, node, context), context), node, context
            )
            return
    if size:
        yield pl.concat([held.popleft() for _ in range(len(held))], rechunk=True)


def pieces_of(frames: Iterable[pl.DataFrame], context: TaskContext) -> Iterator[pl.DataFrame]:
    """The same rows, in frames of which a task can work on a few at once."""
    size = max(_operator_memory(context) // _PIECES_IN_BUDGET, 1)
    for chunk in chunks_of(frames, size):
        count = int(window_size(size_of(chunk), chunk.height) // size) or 1
        for piece in chunk.iter_slices(-(-chunk.height // count)):
            context.cancellation.check()
            yield piece.rechunk()


def numbered(frames: Iterable[pl.DataFrame], column: Column) -> Iterator[pl.DataFrame]:
    count = 0
    for frame in frames:
        yield frame.with_columns(pl.int_range(count, count + frame.height).alias(column.key))
        count += frame.height


def _operator_memory(context: TaskContext) -> int:
    return max(context.operator_memory, SMALLEST_CHUNK)


def _sorted(
    frames: Iterator[pl.DataFrame], node: Window, context: TaskContext
) -> Iterator[pl.DataFrame]:
    """Sort externally by partition and order. The sort is stable, as it is in memory."""
    if not (node.keys or node.order):
        return frames
    keys = (*map(SortKey, node.keys), *node.order, SortKey(_ARRIVAL))
    ordered = sorted_frames(numbered(frames, _ARRIVAL), keys, context)
    return (frame.drop(_ARRIVAL.key) for frame in ordered)


def _cut_at_keys(
    pieces: Iterator[pl.DataFrame], node: Window, context: TaskContext
) -> Iterator[pl.DataFrame | StoredRows]:
    store = BlockStore(context)
    unfinished: list[Block] = []

    def finished() -> pl.DataFrame | StoredRows:
        blocks = unfinished.copy()
        unfinished.clear()
        if sum(window_size(block.size, block.rows) for block in blocks) > _operator_memory(context):
            return StoredRows(blocks)
        return pl.concat(block.load() for block in blocks)

    for piece, is_first in with_changes(pieces, [key.key for key in node.keys]):
        starts = is_first.arg_true()
        if starts.is_empty():
            unfinished.append(store.keep(piece))
            continue
        first, last = starts[0], starts[-1]
        if first:
            unfinished.append(store.keep(piece[:first]))
        if unfinished:
            yield finished()
        if first < last:
            yield piece[first:last]
        unfinished.append(store.keep(piece[last:]))
    yield finished()
