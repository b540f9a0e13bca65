"""Runs a fast path on all rows, and the slow, exact path on those where it may be wrong."""

from __future__ import annotations

from collections.abc import Callable

import polars as pl


def amended(
    results: pl.Series, doubtful: pl.Series, inputs: pl.Series, redo: Callable[[pl.Expr], pl.Expr]
) -> pl.Series:
    """The results, with the `doubtful` rows computed again from their inputs by `redo`."""
    if not doubtful.any():
        return results
    rows = doubtful.arg_true()
    redone = inputs.gather(rows).to_frame("input").select(redo(pl.col("input")))
    return results.scatter(rows, redone.to_series())
