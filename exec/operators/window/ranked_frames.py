"""Finds the nth smallest value of each frame without sorting any frame, by a wavelet matrix.

Each value becomes its rank. For each bit, from the highest, the rows with a 0 move in front of
those with a 1. A frame's rows of either kind stay together, and it follows those with its nth.
"""

from __future__ import annotations

import numpy as np
import polars as pl

from warre.exec.operators.window.stretches import Numbers


class RankedFrames:
    """The values of frames, as `Ranked` groups. No value may be NULL, and no frame empty."""

    def __init__(self, values: pl.Series, start: Numbers, end: Numbers) -> None:
        codes = values.to_physical().rank("dense") - 1
        self._codes = codes.to_numpy()
        rows = np.empty(int(self._codes.max()) + 1, np.uint32)
        rows[self._codes] = np.arange(len(values))
        self._distinct = values.gather(rows)
        self._start, self._end = start, end
        self.sizes = pl.Series(end - start)

    def at(self, ranks: pl.Series) -> pl.DataFrame:
        codes, left, start, end = self._codes, ranks.to_numpy(), self._start, self._end
        zeros_before = np.zeros(len(codes) + 1, np.int64)
        for bit in reversed(range((len(self._distinct) - 1).bit_length())):
            is_zero = codes & (1 << bit) == 0
            np.cumsum(is_zero, out=zeros_before[1:])
            codes = np.concatenate([codes.compress(is_zero), codes.compress(~is_zero)])
            low, high, ones_start = (
                zeros_before.take(start),
                zeros_before.take(end),
                zeros_before[-1],
            )
            is_one = left >= high - low
            left = left - is_one * (high - low)
            start = low + is_one * (ones_start + start - 2 * low)  # faster than `where`
            end = high + is_one * (ones_start + end - 2 * high)
        found = self._distinct.gather(codes.take(start))
        return pl.DataFrame(
            {"value": found, "before": ranks - pl.Series(left), "count": end - start}
        )
