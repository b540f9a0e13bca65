"""The order of rows, on which range partitioning and the sort operators must agree."""

from __future__ import annotations

from collections.abc import Sequence

import polars as pl

from warre.sql.plan.nodes import SortKey


def sort_rows(
    frame: pl.LazyFrame, keys: Sequence[SortKey], *, stable: bool = False
) -> pl.LazyFrame:
    deciding = {key.column: key for key in reversed(keys)}  # a repeated column decides nothing
    keys = [key for key in keys if deciding[key.column] is key]
    return frame.sort(
        [key.column.key for key in keys],
        descending=[key.descending for key in keys],
        nulls_last=[key.nulls_last for key in keys],
        maintain_order=stable,
    )
