"""Sorts a stream of rows into their partitions, in bounded memory."""

from __future__ import annotations

import os
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import cached_property, partial
from typing import IO

import polars as pl

from warre.catalog.model import PartitionValues, TableColumn
from warre.core.context import TaskContext
from warre.core.frames.ipc import stream_of
from warre.core.frames.sizes import size_of
from warre.core.frames.streams import lazy_in_batches
from warre.core.values.text_forms import plain_text
from warre.storage.interface.partition_names import canonical_partition_value

_GROUP_SIZE = 24

_Part = Callable[[], pl.DataFrame]


class PartitionedRows(ExitStack):
    """Takes frames that end in the partition columns, and gives back the other columns.

    Rows gather into runs of a share of the task's memory. Each run but the last is spilled,
    a partition at a time, so that one partition can be read back without the others.
    """

    def __init__(self, columns: Sequence[TableColumn], context: TaskContext) -> None:
        super().__init__()
        self._columns = columns
        self._context = context
        self._parts: dict[PartitionValues, list[_Part]] = defaultdict(list)
        self._schema = pl.Schema()
        self._spilled = False

    def take(self, rows: pl.LazyFrame) -> None:
        run: list[pl.DataFrame] = []
        size = 0
        for batch in rows.collect_batches():
            self._context.cancellation.check()
            if size > self._context.operator_memory:
                for values, part in self._divide(run):
                    self._parts[values].append(self._spill(part()))
                size, self._spilled = 0, True
            run.append(batch)
            size += size_of(batch)
        for values, part in self._divide(run):
            self._parts[values].append(part)

    def groups(self) -> list[list[PartitionValues]]:
        """Partitions that are cheaper to write together. Spilled ones could each fill memory."""
        every, size = list(self._parts), 1 if self._spilled else _GROUP_SIZE
        return [every[start : start + size] for start in range(0, len(every), size)]

    def load(self, group: list[PartitionValues]) -> dict[PartitionValues, pl.LazyFrame]:
        """The rows of each partition, in the order in which they came."""
        return {values: self._load(self._parts[values]) for values in group}

    def values_of(self, keys: pl.DataFrame) -> Iterator[PartitionValues]:
        """The partition for each row of the partition columns."""
        texts = keys.select(
            plain_text(pl.nth(place), column.type) for place, column in enumerate(self._columns)
        )
        for row in texts.iter_rows():
            yield tuple(
                canonical_partition_value(text, column.type)
                for text, column in zip(row, self._columns, strict=True)
            )

    def _load(self, parts: list[_Part]) -> pl.LazyFrame:
        if len(parts) == 1:
            return parts[0]().lazy()
        return lazy_in_batches(lambda: (part() for part in parts), self._schema)

    def _divide(self, run: list[pl.DataFrame]) -> Iterator[tuple[PartitionValues, _Part]]:
        """Empties `run`."""
        if not run:
            return
        rows = pl.concat(run)
        run.clear()
        data_width = rows.width - len(self._columns)
        keys = rows.select(pl.nth(data_width + n).alias(str(n)) for n in range(len(self._columns)))
        data = rows[:, :data_width].rechunk()
        del rows
        self._schema = data.schema
        groups = keys.with_row_index("rows").group_by(keys.columns).agg("rows")
        for values, members in zip(
            self.values_of(groups.drop("rows")), groups["rows"], strict=True
        ):
            yield values, partial(_gather, data, members)

    @cached_property
    def _spill_file(self) -> IO[bytes]:
        self._context.scratch.mkdir(parents=True, exist_ok=True)
        return self.enter_context(tempfile.TemporaryFile(dir=self._context.scratch))

    def _spill(self, rows: pl.DataFrame) -> _Part:
        self._context.cancellation.check()
        data, start = stream_of(rows, "uncompressed"), self._spill_file.tell()
        self._context.disk.reserve(len(data), self._context.scratch)
        self.callback(self._context.disk.release, len(data))
        size = self._spill_file.write(data)
        self._spill_file.flush()
        self._context.counters.add("bytes spilled", size)
        return lambda: pl.read_ipc_stream(os.pread(self._spill_file.fileno(), size, start))


def _gather(rows: pl.DataFrame, members: pl.Series) -> pl.DataFrame:
    return rows[members]
