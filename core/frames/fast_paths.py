"""A quick rule that is right for most rows, mended by the full rule where it may be wrong."""

from __future__ import annotations

from collections.abc import Callable

import polars as pl


def amended(
    results: pl.Series, doubtful: pl.Series, inputs: pl.Series, redo: Callable[[pl.Expr], pl.Expr]
) -> pl.Series:
    """The results, with those of the doubtful rows computed again from their inputs."""
    if not doubtful.any():
        return results
    rows = doubtful.arg_true()
    redone = inputs.gather(rows).to_frame("input").select(redo(pl.col("input")))
    return results.scatter(rows, redone.to_series())
