"""Cuts a task's output into one partition for each reducer."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import polars as pl

from warre.core.context import TaskContext
from warre.core.frames.ipc import detached
from warre.core.frames.sizes import SMALLEST_CHUNK, size_of
from warre.exec.physical_nodes import Exchange
from warre.exec.shuffle.blocks import Block, BlockKeeper, Blocks, BlockStore
from warre.exec.shuffle.shares import Share
from warre.exec.shuffle.sorting import sort_rows
from warre.sql.expr.nodes import Column
from warre.sql.plan.nodes import SortKey

_SAMPLES_PER_RANGE = 200
_LEAST_SAMPLES_PER_RANGE = 20
_SAMPLES_IN_ALL = 1_000_000
_LARGEST_HASH = (1 << 64) - 1
_LARGEST_BUFFER = 64 << 20


@dataclass(frozen=True)
class HashPartitioner:
    """Rows with equal keys go to the same partition, whichever task they come from."""

    kind: ClassVar = Exchange.HASH
    keys: tuple[Column, ...]
    count: int

    def assign(self, rows: pl.DataFrame) -> pl.Series:
        """Each partition is a range of hashes, so a coarse one is some neighbouring fine ones."""
        hashes = rows.select(key.key for key in dict.fromkeys(self.keys)).hash_rows()
        return hashes // (_LARGEST_HASH // self.count + 1) if self.count > 1 else hashes * 0

    def coarsened(self, count: int) -> HashPartitioner:
        """Merge the partitions into `count`, which must divide the current number."""
        return replace(self, count=count)


@dataclass(frozen=True)
class RangePartitioner:
    """Every row of a partition sorts before every row of the next. `starts` divide them."""

    kind: ClassVar = Exchange.RANGE
    keys: tuple[SortKey, ...]
    count: int
    starts: pl.DataFrame

    @staticmethod
    def stride(count: int, rows: Share) -> int:
        """The sampling interval, in rows, for choosing the bounds of `count` ranges."""
        for_each = min(max(_SAMPLES_IN_ALL // count, _LEAST_SAMPLES_PER_RANGE), _SAMPLES_PER_RANGE)
        return max(1, rows.rows // (count * for_each))

    @classmethod
    def from_sample(cls, keys: tuple[SortKey, ...], count: int, rows: Share) -> RangePartitioner:
        names = list(dict.fromkeys(key.column.key for key in keys))
        if not rows.rows:
            return cls(keys, count, pl.DataFrame())
        stride = cls.stride(count, rows)
        picks = (frame.select(names).gather_every(stride) for frame in rows.frames())
        sample = pl.concat(map(detached, picks))  # or a picked text would keep its whole block
        ordered = sort_rows(sample.lazy(), keys).collect()
        return cls(keys, count, ordered[[ordered.height * at // count for at in range(1, count)]])

    def coarsened(self, count: int) -> RangePartitioner:
        """Merge the partitions into `count`, which must divide the current number."""
        step = self.count // count
        return replace(self, count=count, starts=self.starts.gather_every(step, offset=step - 1))

    def assign(self, rows: pl.DataFrame) -> pl.Series:
        """Binary search on the first key places most rows. NULLs and ties need all the keys."""
        first = self.keys[0]
        values, starts = rows[first.column.key], self.starts[first.column.key]
        if values.dtype.is_nested() or values.dtype in (pl.Boolean, pl.Binary, pl.Null):
            return self._by_all_keys(rows)
        search = starts.drop_nulls().search_sorted
        places, is_undecided = (
            search(values, "right", descending=first.descending),
            values.is_null(),
        )
        if len(self.keys) > 1:
            is_undecided |= places != search(values, "left", descending=first.descending)
        places += 0 if first.nulls_last else starts.null_count()
        if not is_undecided.any():
            return places
        return places.scatter(is_undecided.arg_true(), self._by_all_keys(rows.filter(is_undecided)))

    def _by_all_keys(self, rows: pl.DataFrame) -> pl.Series:
        """Sorted among the starts, a row belongs to the partition of the last start before it."""
        starts = self.starts.with_columns(row=pl.lit(None, pl.get_index_type()))
        numbered = rows.select(*self.starts.columns, row=pl.row_index())
        merged = sort_rows(pl.concat([starts, numbered]).lazy(), self.keys, stable=True)
        placed = merged.select("row", partition=pl.col("row").is_null().cum_sum()).drop_nulls()
        return placed.sort("row").collect()["partition"]


@dataclass(frozen=True)
class ColumnPartitioner:
    """Each row names its own partition."""

    kind: ClassVar = Exchange.COLUMN
    column: Column
    count: int

    def assign(self, rows: pl.DataFrame) -> pl.Series:
        return rows[self.column.key]


@dataclass(frozen=True)
class EvenPartitioner:
    """Cuts a batch into equal parts, unless it has fewer bytes than `least_size`."""

    kind: ClassVar = Exchange.POSITION
    count: int
    least_size: int

    def assign(self, rows: pl.DataFrame) -> pl.Series:
        parts = self.count if rows.estimated_size() >= self.least_size else 1
        return pl.int_range(rows.height, eager=True) * parts // rows.height


Partitioner = HashPartitioner | RangePartitioner | ColumnPartitioner | EvenPartitioner


@dataclass(frozen=True)
class Partitions:
    """What one task wrote: the blocks of those of the `count` partitions that got any rows."""

    schema: pl.Schema
    count: int
    blocks: Mapping[int, Sequence[Block]]

    @property
    def rows(self) -> int:
        return sum(block.rows for blocks in self.blocks.values() for block in blocks)

    @property
    def size(self) -> int:
        return sum(block.size for blocks in self.blocks.values() for block in blocks)

    def frames(self) -> Iterator[pl.DataFrame]:
        return (block.load() for blocks in self.blocks.values() for block in blocks)


def gathered(outputs: Iterable[Partitions]) -> list[Blocks]:
    """Each partition has the blocks of all the tasks, in the tasks' order."""
    first, *others = outputs
    partitions: list[list[Block]] = [[] for _ in range(first.count)]
    for output in (first, *others):
        for at, blocks in output.blocks.items():
            partitions[at] += blocks
    return [Blocks(first.schema, blocks) for blocks in partitions]


class ShuffleWriter:
    """Collects a task's batches as blocks. With no partitioner they stay whole, uncopied.

    A task with an outlet gives each full buffer to that, and keeps only the last rows.
    """

    def __init__(
        self,
        partitioner: Partitioner | None,
        context: TaskContext,
        store: BlockKeeper | None = None,
    ) -> None:
        self._partitioner = partitioner
        self._store = store or BlockStore(context)
        self._blocks: dict[int, list[Block]] = defaultdict(list)
        self._buffer_limit = min(_LARGEST_BUFFER, context.operator_memory)
        self._outlet = context.outlet
        self._buffer: list[pl.DataFrame] = []
        self._buffered = 0

    def write(self, batch: pl.DataFrame) -> None:
        if batch.height:
            self._buffer.append(batch)
            self._buffered += size_of(batch)
        if self._buffered < self._buffer_limit:
            return
        if self._outlet is None:
            self._flush()
        elif self._buffered >= SMALLEST_CHUNK:
            self._outlet(self._emptied())

    def finish(self, find_schema: Callable[[], pl.Schema]) -> Partitions:
        schema = self._buffer[0].schema if self._buffer else find_schema()
        self._flush()
        return Partitions(schema, self._partitioner.count if self._partitioner else 1, self._blocks)

    def _emptied(self) -> pl.DataFrame:
        rows = pl.concat(self._buffer, rechunk=False)
        self._buffer, self._buffered = [], 0
        return rows

    def _flush(self) -> None:
        if not self._buffer:
            return
        rows = self._emptied()
        pieces = {0: rows}
        if self._partitioner:
            tagged = rows.with_columns(partition=self._partitioner.assign(rows))
            by_key = tagged.partition_by("partition", include_key=False, as_dict=True)
            pieces = {partition: piece for (partition,), piece in by_key.items()}
        for partition, block in self._store.keep_partitions(pieces).items():
            self._blocks[partition].append(block)
