"""Rows in blocks, of which any range can be read back."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate

import polars as pl

from warre.exec.shuffle.blocks import Block

_BLOCKS_KEPT_LOADED = 3


class StoredRows:
    """Block `at` has the rows from `bounds[at]` up to `bounds[at + 1]`. There is at least one."""

    def __init__(self, blocks: Sequence[Block]) -> None:
        self.bounds = [0, *accumulate(block.rows for block in blocks)]
        self.height = self.bounds[-1]
        self.block = lru_cache(_BLOCKS_KEPT_LOADED)(lambda at: blocks[at].load())
        self._none = self.block(0).clear()

    def __iter__(self) -> Iterator[pl.DataFrame]:
        return map(self.block, range(len(self.bounds) - 1))

    def between(self, start: int, end: int, columns: Sequence[pl.Expr]) -> pl.DataFrame:
        """Row numbers outside the stored ones give NULLs."""
        before, after = min(end, 0) - start, end - max(start, self.height)
        start, end = max(start, 0), min(end, self.height)
        parts = [self._none.clear(max(before, 0))]
        if start < end:
            for at in range(bisect_right(self.bounds, start) - 1, bisect_left(self.bounds, end)):
                first = self.bounds[at]
                parts.append(self.block(at)[max(start - first, 0) : end - first])
        parts.append(self._none.clear(max(after, 0)))
        names = [column.meta.output_name() for column in columns]
        return pl.concat(part.with_columns(columns).select(names) for part in parts)


def with_changes(
    frames: Iterator[pl.DataFrame], names: Sequence[str]
) -> Iterator[tuple[pl.DataFrame, pl.Series]]:
    """Each frame, and which of its rows differ in those columns from the row before, if any."""
    differs = [pl.col(name).ne_missing(pl.col(name).shift()) for name in names]
    is_change = pl.any_horizontal(pl.row_index() == 0, *differs)
    previous: list[pl.DataFrame] = []
    for frame in frames:
        yield frame, pl.concat([*previous, frame]).select(is_change).to_series()[len(previous) :]
        previous = [frame.tail(1)]
