"""Cuts a task's output into one partition for each reducer."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import ClassVar

import polars as pl

from warre.core.context import TaskContext
from warre.core.frames.sizes import SMALLEST_CHUNK, size_of
from warre.exec.physical_nodes import Exchange
from warre.exec.shuffle.blocks import Block, BlockKeeper, Blocks, BlockStore
from warre.exec.shuffle.sorting import sort_rows
from warre.sql.expr.nodes import Column
from warre.sql.plan.nodes import SortKey

_SAMPLES_PER_RANGE = 200
_LARGEST_BUFFER = 64 << 20


@dataclass(frozen=True)
class HashPartitioner:
    """Rows with equal keys go to the same partition, whichever task they come from."""

    kind: ClassVar = Exchange.HASH
    keys: tuple[Column, ...]
    count: int

    def assign(self, rows: pl.DataFrame) -> pl.Series:
        return rows.select(key.key for key in dict.fromkeys(self.keys)).hash_rows() % self.count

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
    def stride(count: int, rows: Blocks) -> int:
        """The sampling interval, in rows, for choosing the bounds of `count` ranges."""
        return max(1, rows.rows // (count * _SAMPLES_PER_RANGE))

    @classmethod
    def from_sample(cls, keys: tuple[SortKey, ...], count: int, rows: Blocks) -> RangePartitioner:
        names = list(dict.fromkeys(key.column.key for key in keys))
        if not rows.rows:
            return cls(keys, count, pl.DataFrame())
        stride = cls.stride(count, rows)
        sample = pl.concat(frame.select(names).gather_every(stride) for frame in rows.frames())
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
        self._partitions: list[list[Block]] = [
            [] for _ in range(partitioner.count if partitioner else 1)
        ]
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

    def finish(self, find_schema: Callable[[], pl.Schema]) -> list[Blocks]:
        schema = self._buffer[0].schema if self._buffer else find_schema()
        self._flush()
        return [Blocks(schema, blocks) for blocks in self._partitions]

    def _emptied(self) -> pl.DataFrame:
        rows = pl.concat(self._buffer, rechunk=False)
        self._buffer, self._buffered = [], 0
        return rows

    def _flush(self) -> None:
        if not self._buffer:
            return
        rows = self._emptied()
        if self._partitioner is None:
            self._partitions[0] += self._store.keep_together([rows])
            return
        tagged = rows.with_columns(partition=self._partitioner.assign(rows))
        pieces = tagged.partition_by("partition", include_key=False, as_dict=True)
        blocks = self._store.keep_together(list(pieces.values()))
        for (partition,), block in zip(pieces, blocks, strict=True):
            self._partitions[partition].append(block)
