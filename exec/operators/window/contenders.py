"""Finds the rows that may be among the first ranks of their partitions, without sorting."""

from __future__ import annotations

from typing import cast

import polars as pl

from warre.exec.physical_nodes import FirstRanks

_ROWS_THAT_REPAY = 4  # dropped from each partition; with fewer, the sort costs less


def may_rank_first(ranks: FirstRanks, values: pl.Series, *groups: pl.Series) -> pl.Series:
    """A row is out if enough of these rows beat it. NULL and NaN beat nothing, and always pass."""
    named = {f"group_{at}": group for at, group in enumerate(groups)}
    partitions = cast(int, pl.DataFrame(named).hash_rows().approx_n_unique()) if named else 1
    if partitions * ranks.count * _ROWS_THAT_REPAY > len(values):
        return pl.repeat(True, len(values), eager=True)
    values = values.fill_nan(None) if values.dtype.is_float() else values.to_physical()
    value, last = pl.col("value"), _last_ranked(ranks, pl.col("value"))
    last = last.over(list(named)) if named else last
    passes = value >= last if ranks.key.descending else value <= last
    return pl.DataFrame({"value": values, **named}).select(passes.fill_null(True)).to_series()


def _last_ranked(ranks: FirstRanks, value: pl.Expr) -> pl.Expr:
    if ranks.count == 1:
        return value.max() if ranks.key.descending else value.min()
    known = value.drop_nulls().unique() if ranks.is_dense else value.drop_nulls()
    if ranks.key.descending:
        return known.top_k(ranks.count).min()
    return known.bottom_k(ranks.count).max()
