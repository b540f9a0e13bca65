"""Trino's equality, which ignores zones and a map's order, and which a NULL makes unknown."""

from __future__ import annotations

import polars as pl

from warre.core.frames.batch_kernels import over_batches
from warre.core.types.data_types import ArrayType, DataType, MapType, StructType, is_complex
from warre.core.types.trino_types import ZONED
from warre.core.values.casts import item_type
from warre.core.values.maps import KEY
from warre.core.values.trino.zoned_times import UTC_KEY, utc_of, zoned


def has_equal_forms(data_type: DataType) -> bool:
    """Whether unlike values may be equal: times in two zones, or maps in two orders."""
    match data_type:
        case ArrayType(element):
            return has_equal_forms(element)
        case StructType(fields):
            return any(has_equal_forms(field.type) for field in fields)
    return data_type == ZONED or isinstance(data_type, MapType)


def canonical(value: pl.Expr, data_type: DataType) -> pl.Expr:
    """The value with its times in UTC, and its maps in the order of their keys."""
    if not has_equal_forms(data_type):
        return value
    if data_type == ZONED:
        return zoned(utc_of(value), UTC_KEY)
    if isinstance(data_type, StructType):
        fields = enumerate(data_type.fields)
        members = [canonical(value.struct[at], f.type).alias(f.name) for at, f in fields]
        return pl.when(value.is_not_null()).then(pl.struct(members))
    items = value.list.eval(canonical(pl.element(), item_type(data_type)))
    return _by_key(items) if isinstance(data_type, MapType) else items


def distinct_items(items: pl.Expr, data_type: DataType) -> pl.Expr:
    """The first of each set of equal items."""
    forms = canonical(pl.element(), item_type(data_type))
    return items.list.eval(pl.element().filter(pl.struct(forms).is_first_distinct()))


def _by_key(entries: pl.Expr) -> pl.Expr:
    return entries.list.eval(pl.element().sort_by(KEY))


def are_equal(left: pl.Expr, right: pl.Expr, data_type: DataType) -> pl.Expr:
    """False if any two members differ, and else NULL if any member is NULL."""
    if not is_complex(data_type):
        return left == right
    if isinstance(data_type, StructType):
        members = enumerate(field.type for field in data_type.fields)
        tests = [are_equal(left.struct[at], right.struct[at], member) for at, member in members]
        return pl.all_horizontal(tests)
    if isinstance(data_type, MapType):
        left, right = _by_key(left), _by_key(right)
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
