"""Finds the nth smallest value of each frame without sorting any frame, by a wavelet matrix.

Each value becomes its rank. For each bit, from the highest, the rows with a 0 move in front of
those with a 1. A frame's rows of either kind stay together, and it follows those with its nth.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from warre.exec.operators.window.frames import totals_before
from warre.exec.operators.window.stretches import Numbers, frame_edges

_MOST_ROWS_WITH_LEVELS_KEPT = 1 << 16  # for more, each search makes them anew, to save memory


class RankedFrames:
    """The values of frames, as `Ranked` groups. No value may be NULL, and no frame empty."""

    def __init__(self, values: pl.Series, start: Numbers, end: Numbers) -> None:
        self._codes = (values.to_physical().rank("dense") - 1).to_numpy()
        rows = np.empty(int(self._codes.max()) + 1, np.uint32)
        rows[self._codes] = np.arange(len(values))
        self._distinct = values.gather(rows)
        self._edges = np.array([start, end], np.int32)
        self._kept = list(self._levels()) if len(values) <= _MOST_ROWS_WITH_LEVELS_KEPT else []
        self.sizes = pl.Series(end - start)

    def at(self, ranks: pl.Series) -> pl.DataFrame:
        edges, left = self._edges.copy(), ranks.to_numpy().astype(np.int32)
        code = np.zeros_like(left)
        for zeros_before in self._kept or self._levels():
            among_zeros = zeros_before.take(edges)
            zeros = among_zeros[1] - among_zeros[0]
            is_one = (left >= zeros).astype(np.int32)  # products are faster than `where`
            left -= is_one * zeros
            code += code + is_one
            edges = among_zeros + is_one * (zeros_before[-1] + edges - 2 * among_zeros)
        before, count = ranks - pl.Series(left), edges[1] - edges[0]
        return pl.DataFrame(
            {"value": self._distinct.gather(code), "before": before, "count": count}
        )

    def _levels(self) -> Iterator[NDArray[np.int32]]:
        """For each bit, how many rows with a 0 stand before each place."""
        codes = self._codes
        for bit in reversed(range((len(self._distinct) - 1).bit_length())):
            is_zero = codes & (1 << bit) == 0
            zeros_before = np.zeros(len(codes) + 1, np.int32)
            np.cumsum(is_zero, out=zeros_before[1:])
            yield zeros_before
            codes = np.concatenate([codes.compress(is_zero), codes.compress(~is_zero)])


class RankedAroundCore:
    """Frames that each have the `core` too: a tally, in rising order, of rows that are not read.

    The values can push a row of the core up by only so many ranks, so few of its rows matter.
    """

    def __init__(
        self, values: pl.Series, frames: pl.DataFrame, gap: int, core: pl.DataFrame
    ) -> None:
        known_before = totals_before(values.is_not_null().cast(pl.Int64)).to_numpy()
        self._start, self._end = (known_before[edge] for edge in frame_edges(frames))
        self._values, self._gap = values.drop_nulls(), int(known_before[gap])
        self._core, self._before = core["value"], totals_before(core["count"])
        self.sizes = pl.Series(self._end - self._start) + self._before[-1]

    def at(self, ranks: pl.Series) -> pl.DataFrame:
        asked = ranks.to_frame("rank").with_row_index()
        bands = asked.group_by(band=pl.col("rank") // max(len(self._values), 1))
        return pl.concat(self._at_near_ranks(band) for _, band in bands).sort("index").drop("index")

    def _at_near_ranks(self, asked: pl.DataFrame) -> pl.DataFrame:
        ranks, frames = asked["rank"].to_numpy(), asked["index"].to_numpy()
        low = max(int(ranks.min()) - len(self._values), 0)
        high = min(int(ranks.max()) + 1, self._before[-1])
        near = self._core.gather(self._before.search_sorted(np.arange(low, high), "right") - 1)
        values = pl.concat([self._values[: self._gap], near, self._values[self._gap :]])
        ranked = RankedFrames(values, self._start[frames], self._end[frames] + len(near))
        found = ranked.at(asked["rank"] - low)

        def left_out(side: Literal["left", "right"]) -> pl.Series:
            rows = self._before.gather(self._core.search_sorted(found["value"], side))
            return rows - rows.clip(low, high) + low

        below, through = left_out("left"), left_out("right")
        return found.with_columns(
            asked["index"], pl.col("before") + below, pl.col("count") + (through - below)
        )
