"""Equality of arrays, maps and rows, in which a NULL member makes the answer unknown."""

from __future__ import annotations

import polars as pl

from warre.core.frames.batch_kernels import over_batches
from warre.core.types.data_types import DataType, MapType, StructType, is_complex
from warre.core.values.casts import item_type
from warre.core.values.maps import KEY


def are_equal(left: pl.Expr, right: pl.Expr, data_type: DataType) -> pl.Expr:
    """False if any two members differ, and else NULL if any member is NULL."""
    if not is_complex(data_type):
        return left == right
    if isinstance(data_type, StructType):
        members = enumerate(field.type for field in data_type.fields)
        tests = [are_equal(left.struct[at], right.struct[at], member) for at, member in members]
        return pl.all_horizontal(tests)
    if isinstance(data_type, MapType):
        left, right = (each.list.eval(pl.element().sort_by(KEY)) for each in (left, right))
    item = are_equal(pl.col("left"), pl.col("right"), item_type(data_type))

    def kernel(lefts: pl.Series, rights: pl.Series) -> pl.Series:
        lengths = pl.col("left").list.len(), pl.col("right").list.len()
        rows = pl.DataFrame({"left": lefts, "right": rights}).with_row_index()
        rows = rows.with_columns(is_as_long=lengths[0] == lengths[1])
        pairs = rows.filter("is_as_long", lengths[0] > 0).explode("left", "right")
        by_row = pairs.select("index", same=item).group_by("index")
        verdicts = by_row.agg(pl.col("same").all(ignore_nulls=False), is_compared=True)
        joined = rows.join(verdicts, "index", "left", maintain_order="left")
        return joined.select(
            pl.when("is_compared").then("same").otherwise("is_as_long")
        ).to_series()

    return over_batches(kernel, [left, right], pl.Boolean())
