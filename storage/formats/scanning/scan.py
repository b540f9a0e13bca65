"""A kernel's result for a block, and the merging of its rows with the exact parser's."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from warre.core.scanning.blocks import Block, Bytes, Ints
from warre.core.scanning.kernels import codes
from warre.core.scanning.spans import NO_ESCAPES, Escapes
from warre.storage.formats.base import Fault, Parsed, ParsedColumns
from warre.storage.formats.scanning.cells import Cells

Lines = NDArray[np.intp]


@dataclass(frozen=True)
class Scan:
    """A block with a status for each line. `unknown_keys` are some keys that no column reads."""

    block: Block
    statuses: Bytes
    unknown_keys: frozenset[str] = frozenset()

    @cached_property
    def taken(self) -> Lines | None:
        """The first line of each record that the kernel parsed, or None if that is every line."""
        is_taken = self.statuses == codes.TAKEN
        return None if is_taken.all() else np.flatnonzero(is_taken)

    def cells(self, spans: Ints, escapes: Escapes = NO_ESCAPES) -> Cells:
        """The cells of the parsed records, from a row of starts and a row of ends for all lines."""
        starts, ends = spans if self.taken is None else spans.take(self.taken, axis=1)
        return Cells(self.block, starts, ends, escapes)

    def frame(self, columns: Mapping[str, pl.Series]) -> pl.DataFrame:
        height = len(self.statuses if self.taken is None else self.taken)
        return pl.DataFrame(dict(columns) or None, height=height)

    def merged(
        self,
        values: Mapping[int, pl.Series | None],
        from_texts: Callable[[Sequence[int]], Parsed],
        exactly: Callable[[Sequence[bytes]], Parsed],
    ) -> ParsedColumns:
        """All the rows of the block, in order.

        `values` has the kernel's columns by position, with None for one that it could not convert.
        The SerDe converts those in `from_texts`, and parses the records that the kernel left in
        `exactly`.
        """
        columns = {at: column for at, column in values.items() if column is not None}
        faults: dict[Fault, pl.Series] = {}
        if unread := [at for at in values if at not in columns]:
            _, converted, faults = from_texts(unread).evaluate()
            columns |= converted
        starts, line_count = self.taken, len(self.statuses)
        if starts is None:
            return ParsedColumns(line_count, line_count, columns, faults, None, self.unknown_keys)
        unknown_keys = self.unknown_keys
        if left := self._left():
            records, lines = left
            parsed = exactly(records)
            unknown_keys |= parsed.unknown_keys
            _, other_columns, other_faults = parsed.evaluate()
            lines = lines if parsed.starts is None else lines[parsed.starts.to_numpy()]
            merge = _Merge(starts, lines)
            columns = {at: merge.columns(columns[at], other_columns[at]) for at in values}
            faults = {
                fault: merge.masks(faults.get(fault), other_faults.get(fault))
                for fault in parsed.faults
                if fault in faults or fault in other_faults
            }
            starts = merge.lines
        is_row_per_line = len(starts) == line_count and (starts[1:] > starts[:-1]).all()
        firsts = None if is_row_per_line else pl.Series(starts)
        return ParsedColumns(len(starts), line_count, columns, faults, firsts, unknown_keys)

    def _left(self) -> tuple[list[bytes], Lines] | None:
        """The records that the kernel left, and the numbers of all their lines."""
        firsts = np.flatnonzero((self.statuses == codes.LEFT) | (self.statuses == codes.UNMATCHED))
        if not len(firsts):
            return None
        heads = np.append(np.flatnonzero(self.statuses != codes.CONTINUED), len(self.statuses))
        counts = heads[heads.searchsorted(firsts) + 1] - firsts
        lines = np.repeat(firsts - (counts.cumsum() - counts), counts) + np.arange(counts.sum())
        ends = self.block.ends
        starts = np.where(firsts > 0, ends[firsts - 1] + 1, 0)
        spans = zip(starts.tolist(), (ends[firsts + counts - 1] + 1).tolist(), strict=True)
        return [self.block.data[start:end] for start, end in spans], lines


class _Merge:
    """Puts the kernel's rows and the exact parser's in the order of their `lines`."""

    def __init__(self, taken: Lines, others: Lines) -> None:
        lines = np.concatenate([taken, others])
        order = lines.argsort(kind="stable")  # which merges two sorted runs in one pass
        self.lines: Lines = lines[order]
        self._order = order.astype(np.uint32)
        self._counts = len(taken), len(others)

    def columns(self, taken: pl.Series, others: pl.Series) -> pl.Series:
        return pl.concat([taken, others], rechunk=True).gather(self._order)

    def masks(self, *masks: pl.Series | None) -> pl.Series:
        pairs = zip(masks, self._counts, strict=True)
        parts = [
            np.zeros(count, bool) if mask is None else mask.to_numpy() for mask, count in pairs
        ]
        return pl.Series(np.concatenate(parts).take(self._order))
