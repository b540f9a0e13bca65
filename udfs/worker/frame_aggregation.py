"""Runs a user's aggregate over window frames, in a worker process.

A frame that starts where the last one did adds its new rows to the same instance. Any other gets a
new instance, as in a segment tree: it merges the cached states of aligned blocks of 64, 128, 256...
rows, and is updated with the rows that are left.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import polars as pl

from warre.udfs.worker.aggregation import Aggregation

_SMALLEST_BLOCK = 64


def frame_results(
    aggregation: Aggregation, spans: pl.DataFrame, rows: pl.DataFrame, core: pl.DataFrame
) -> pl.DataFrame:
    """The aggregate of each frame in `spans`, which has the columns start, end and gap.

    `core` has the states of rows that are in every frame, and so were left out of `rows`. They
    belong just before the row numbered `gap`.
    """
    return aggregation.result_column(_Frames(aggregation, rows, core).instances(spans))


class _Frames:
    def __init__(self, aggregation: Aggregation, rows: pl.DataFrame, core: pl.DataFrame) -> None:
        self._aggregation = aggregation
        self._rows = aggregation.rows_of(rows)
        self._previous = rows["previous"].fill_null(-1).to_list() if "previous" in rows else None
        pickles = core["instance"].to_list()
        self._core = aggregation.pack(aggregation.merge_all(pickles)) if pickles else None
        self._blocks: dict[tuple[int, int], bytes] = {}

    def instances(self, spans: pl.DataFrame) -> Iterator[Any]:
        """An instance for each frame. It is valid only until the next is taken."""
        instance, last_start, last_end = None, -1, -1
        for start, end, gap in spans.iter_rows():
            if start != last_start:
                instance, last_start, last_end = self._aggregation.new(), start, start
                if self._core is not None:
                    self._add(instance, start, gap)
                    self._aggregation.merge_into(instance, self._core)
                    last_end = gap
            if self._previous is None:
                self._add(instance, last_end, end)
            else:
                firsts = [row for row in range(last_end, end) if self._previous[row] < start]
                self._aggregation.update(instance, self._rows, firsts)
            last_end = end
            yield instance

    def _add(self, instance: Any, start: int, end: int) -> None:
        while start < end:
            size = 1 << (end - start).bit_length() - 1
            size = min(size, start & -start or size)
            if size >= _SMALLEST_BLOCK:
                self._aggregation.merge_into(instance, self._block(start, size))
            else:
                size = min(end - start, _SMALLEST_BLOCK - start % _SMALLEST_BLOCK)
                self._aggregation.update(instance, self._rows, range(start, start + size))
            start += size

    def _block(self, start: int, size: int) -> bytes:
        if (start, size) not in self._blocks:
            instance = self._aggregation.new()
            if size == _SMALLEST_BLOCK:
                self._aggregation.update(instance, self._rows, range(start, start + size))
            else:
                for half in (start, start + size // 2):
                    self._aggregation.merge_into(instance, self._block(half, size // 2))
            self._blocks[start, size] = self._aggregation.pack(instance)
        return self._blocks[start, size]
