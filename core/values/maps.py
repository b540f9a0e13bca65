"""Maps, which are held as lists of `key`, `value` structs."""

from __future__ import annotations

import polars as pl

from warre.core.frames.batch_kernels import over_batches
from warre.core.types.data_types import MapType, polars_type

KEY = pl.element().struct.field("key")
VALUE = pl.element().struct.field("value")

_MOST_COMPARED = 32  # entries of one map that are compared pair by pair


def without_repeated_keys(entries: pl.Expr, data_type: MapType) -> pl.Expr:
    """Deduplicate each map's keys. A repeated key keeps its first position and its last value."""

    def kernel(maps: pl.Series) -> pl.Series:
        if not _may_repeat_keys(maps):
            return maps
        rows = maps.to_frame("entries").with_row_index()
        flat = rows.filter(pl.col("entries").list.len() > 0).explode("entries").unnest("entries")
        if not flat.select("index", "key").is_duplicated().any():
            return maps
        latest = flat.group_by("index", "key", maintain_order=True).last()
        rebuilt = latest.group_by("index").agg(rebuilt=pl.struct("key", "value"))
        joined = rows.join(rebuilt, "index", "left", maintain_order="left")
        return joined.select(pl.coalesce("rebuilt", "entries")).to_series()

    return over_batches(kernel, [entries], polars_type(data_type))


def _may_repeat_keys(maps: pl.Series) -> bool:
    """A quick look at the keys' hashes, where maps are small."""
    import numpy as np

    sizes = maps.list.len().fill_null(0).to_numpy()
    if not 1 < sizes.max() <= _MOST_COMPARED:
        return bool(sizes.max() > 1)
    keys = maps.explode(empty_as_null=False, keep_nulls=False).struct.field("key")
    marks = keys.hash().to_numpy() + np.arange(len(maps), dtype=np.uint64).repeat(sizes)
    return any((marks[gap:] == marks[:-gap]).any() for gap in range(1, sizes.max()))
