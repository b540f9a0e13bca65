"""Makes columns of lists and structs from flat ones, with no copy of the values."""

from __future__ import annotations

from collections.abc import Sequence

import polars as pl
import pyarrow as pa


def lists_of(items: pl.Series, lengths: pl.Series, is_null: pl.Series | None = None) -> pl.Series:
    """Group consecutive items into lists of these lengths. A NULL list has no items."""
    offsets = pl.concat([pl.Series([0]), lengths.cast(pl.Int64).cum_sum()], rechunk=True)
    lists = pa.LargeListArray.from_arrays(_arrow(offsets), _arrow(items), mask=_mask(is_null))
    return pl.Series(lists)


def structs_of(
    names: Sequence[str], fields: Sequence[pl.Series], is_null: pl.Series | None = None
) -> pl.Series:
    arrays = list(map(_arrow, fields))
    return pl.Series(pa.StructArray.from_arrays(arrays, list(names), mask=_mask(is_null)))


def _mask(is_null: pl.Series | None) -> pa.Array | None:
    return _arrow(is_null) if is_null is not None and is_null.any() else None


def _arrow(column: pl.Series) -> pa.Array:
    return column.to_arrow(compat_level=pl.CompatLevel.newest())
