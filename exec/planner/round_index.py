"""Finds the rounds of a recursion that may hold a row, so that the others are not read again."""

from __future__ import annotations

import polars as pl

from warre.exec.shuffle.shares import Rows


class RoundIndex:
    """The hash of each row and the number of its round, in runs that are sorted by hash.

    Each run is over twice as long as the next, so there are few, and a row is seldom merged.
    """

    def __init__(self) -> None:
        self._runs: list[pl.DataFrame] = []
        self._count = 0

    def add(self, rows: Rows) -> None:
        """Add the next round. The first has the number 0."""
        run = _hashes(rows).to_frame("hash").with_columns(round=pl.lit(self._count, pl.UInt32))
        while self._runs and self._runs[-1].height <= 2 * run.height:
            run = self._runs.pop().merge_sorted(run, "hash")
        self._runs.append(run.rechunk())
        self._count += 1

    def rounds_like(self, rows: Rows) -> list[int]:
        """The rounds in which some row has the hash of one of these."""
        hashes, found = _hashes(rows), set[int]()
        for run in self._runs:
            starts = run["hash"].search_sorted(hashes, "left")
            ends = run["hash"].search_sorted(hashes, "right")
            while (are_left := starts < ends).any():  # again only if two rows share a hash
                starts, ends = starts.filter(are_left), ends.filter(are_left)
                found.update(run["round"].gather(starts).unique())
                starts += 1
        return sorted(found)


def _hashes(rows: Rows) -> pl.Series:
    parts = [frame.hash_rows() for frame in rows.frames()]
    return pl.concat(parts).sort() if parts else pl.Series(dtype=pl.UInt64)
