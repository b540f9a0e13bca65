"""Searching, cutting and combining arrays."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal

import polars as pl

from warre.core.types.data_types import (
    BIGINT,
    BOOLEAN,
    FLOATS,
    STRING,
    ArrayType,
    DataType,
    Field,
    MapType,
    StructType,
    is_complex,
)
from warre.udfs.binding import Invocation, Scalar
from warre.udfs.builtins.nested.collections import index, size
from warre.udfs.checks.declaring import at_least, check_integer, checks_integer
from warre.udfs.kernels.lists import (
    Items,
    check_lengths,
    in_batches,
    joined_lists,
    side_by_side,
)
from warre.udfs.registry import Example, scalar
from warre.udfs.signatures import ANY, ARRAY, LONG, TEXT, item_type, parameters, unified


def _not_zero(position: int) -> str | None:
    return None if position else "positions count from 1, or back from -1"


def _offset(items: pl.Expr, position: pl.Expr) -> pl.Expr:
    """Convert a 1-based or negative position to a 0-based offset. Position 0 gives NULL."""
    return pl.when(position > 0).then(position - 1).when(position < 0).then(_size(items) + position)


def _size(items: pl.Expr) -> pl.Expr:
    return items.list.len().cast(pl.Int64)


def array_and_item(call: Invocation) -> tuple[ArrayType, DataType]:
    items, value = parameters(call, ARRAY, ANY)
    met = unified(call, [item_type(items), value])
    return ArrayType(met), met


def _two_arrays(call: Invocation) -> tuple[DataType, DataType]:
    met = unified(call, parameters(call, ARRAY, ARRAY))
    return met, met


@scalar(
    "cardinality array_size array_length", "cardinality(array | map)",
    Example("cardinality(array('a', 'b'))", "2"),
)  # fmt: skip
def cardinality(call: Invocation) -> Scalar:
    """The number of items or entries, as `size` gives it."""
    return size(call)


@scalar(
    "element_at try_element_at",
    "element_at(array, position), element_at(map, key)",
    Example("element_at(array('a', 'b'), -1)", "b"),
)
def element_at(call: Invocation) -> Scalar:
    """An array's item, counting from 1 or back from -1, or a map's value; NULL if there is none."""
    if call.types and isinstance(call.types[0], MapType):
        return index(call)
    types = parameters(call, ARRAY, LONG)
    check_integer(call, 1, _not_zero)

    def lower(items: pl.Expr, position: pl.Expr) -> pl.Expr:
        at = pl.when(position > 0).then(position - 1).when(position < 0).then(position)
        return items.list.get(at, null_on_oob=True)

    return Scalar(types, item_type(types[0]), lower)


@scalar("get", "get(array, position)", Example("get(array('a', 'b'), 0)", "a"))
def get(call: Invocation) -> Scalar:
    """An array's item, counting from 0, or NULL if there is none."""
    types = parameters(call, ARRAY, LONG)

    def lower(items: pl.Expr, at: pl.Expr) -> pl.Expr:
        return items.list.get(pl.when(at >= 0).then(at), null_on_oob=True)

    return Scalar(types, item_type(types[0]), lower)


@scalar("slice", "slice(array, start, length)", Example("slice(array(1, 2, 3), 2, 5)", "[2,3]"))
@checks_integer(1, _not_zero)
@checks_integer(2, at_least(0, "it takes a length, not an end"))
def slice_array(call: Invocation) -> Scalar:
    """So many items from `start`, which counts from 1 or back from -1."""
    types = parameters(call, ARRAY, LONG, LONG)

    def kernel(arrays: pl.Series, starts: pl.Series, counts: pl.Series) -> pl.Series:
        first = pl.select(_offset(pl.lit(arrays), pl.lit(starts))).to_series()
        items = Items(arrays)
        past = items.positions - first.gather(items.rows)
        keep = (past >= 0) & (past < counts.gather(items.rows)) & (first >= 0).gather(items.rows)
        return _null_unless(
            items.regrouped(items.values, keep), first.is_not_null() & (counts >= 0)
        )

    return in_batches(types, types[0], kernel)


def _null_unless(values: pl.Series, is_known: pl.Series) -> pl.Series:
    return pl.select(pl.when(is_known).then(values)).to_series()


@scalar(
    "array_position",
    "array_position(array, value)",
    Example("array_position(array('a', 'b'), 'b')", "2"),
)
def array_position(call: Invocation) -> Scalar:
    """The position of the first item that equals the value, from 1, or 0 if none does."""

    def kernel(arrays: pl.Series, sought: pl.Series) -> pl.Series:
        items = Items(arrays)
        matches = items.regrouped(items.positions + 1, items.values == sought.gather(items.rows))
        found = matches.list.first().fill_null(0).cast(pl.Int64)
        return found.set(arrays.is_null() | sought.is_null(), None)

    return in_batches(array_and_item(call), BIGINT, kernel)


@scalar(
    "array_remove", "array_remove(array, value)", Example("array_remove(array(1, 2, 1), 1)", "[2]")
)
def array_remove(call: Invocation) -> Scalar:
    """The array without the items that equal the value."""

    def kernel(arrays: pl.Series, unwanted: pl.Series) -> pl.Series:
        items = Items(_null_unless(arrays, unwanted.is_not_null()))
        return items.regrouped(items.values, items.values.ne_missing(unwanted.gather(items.rows)))

    types = array_and_item(call)
    return in_batches(types, types[0], kernel)


@scalar("array_append", "array_append(array, value)", Example("array_append(array(1), 2)", "[1,2]"))
def array_append(call: Invocation) -> Scalar:
    """The array with one more item at its end, which may be NULL."""
    types = array_and_item(call)
    return Scalar(types, types[0], lambda items, value: joined_lists(items, pl.list(value)))


@scalar(
    "array_prepend", "array_prepend(array, value)", Example("array_prepend(array(1), 2)", "[2,1]")
)
def array_prepend(call: Invocation) -> Scalar:
    """The array with one more item at its start, which may be NULL."""
    types = array_and_item(call)
    return Scalar(types, types[0], lambda items, value: joined_lists(pl.list(value), items))


@scalar(
    "array_insert",
    "array_insert(array, position, value)",
    Example("array_insert(array(1, 3), 2, 2)", "[1,2,3]"),
)
@checks_integer(1, _not_zero)
def array_insert(call: Invocation) -> Scalar:
    """The array with the value at a position, from 1 or back from -1. NULLs fill any gap."""
    given, position, value = parameters(call, ARRAY, LONG, ANY)
    met = unified(call, [item_type(given), value])

    def kernel(arrays: pl.Series, positions: pl.Series, values: pl.Series) -> pl.Series:
        old, count, asked = Items(arrays), _size(pl.lit(arrays)), pl.lit(positions)
        length = pl.when(count.is_not_null() & (asked != 0)).then(
            pl.max_horizontal(count + 1, asked.abs())
        )
        at = pl.when(asked > 0).then(asked - 1).otherwise(length + asked)
        gap = pl.when(asked < 0).then(length - count - 1).otherwise(0)
        plan = pl.select(length=length, at=at, gap=gap, count=count, start=old.starts)
        check_lengths(call, plan["length"])
        new = Items(plan.select(pl.int_ranges("length")).to_series())
        rows = plan[new.rows].with_columns(place=new.values, value=values.gather(new.rows))
        source = pl.col("place") - (pl.col("place") > pl.col("at")).cast(pl.Int64) - pl.col("gap")
        number = pl.when(source.is_between(0, pl.col("count") - 1)).then(pl.col("start") + source)
        kept = old.values.gather(rows.select(number).to_series())
        item = pl.when(pl.col("place") == pl.col("at")).then("value").otherwise(kept)
        return new.regrouped(rows.select(item).to_series())

    return in_batches((ArrayType(met), position, met), ArrayType(met), kernel, may_fail=True)


@scalar("array_repeat", "array_repeat(value, count)", Example("array_repeat(7, 2)", "[7,7]"))
def array_repeat(call: Invocation) -> Scalar:
    """An array that holds the value so many times."""
    types = parameters(call, ANY, LONG)

    def kernel(values: pl.Series, counts: pl.Series) -> pl.Series:
        check_lengths(call, counts)
        places = Items(pl.int_ranges(0, counts.clip(0), eager=True))
        return places.regrouped(values.gather(places.rows))

    return in_batches(types, ArrayType(types[0]), kernel, may_fail=True)


def _rearranged(call: Invocation, change: Callable[[pl.Expr], pl.Expr]) -> Scalar:
    types = parameters(call, ARRAY)
    return Scalar(types, types[0], change)


@scalar("array_compact", "array_compact(array)", Example("array_compact(array(1, NULL))", "[1]"))
def array_compact(call: Invocation) -> Scalar:
    """The items that are not NULL."""
    return _rearranged(call, lambda items: items.list.drop_nulls())


@scalar(
    "array_distinct", "array_distinct(array)", Example("array_distinct(array(2, 1, 2))", "[2,1]")
)
def array_distinct(call: Invocation) -> Scalar:
    """The first of each set of equal items."""
    types = parameters(call, ARRAY)
    return in_batches(types, types[0], _distinct)


def _numbered(items: Items) -> pl.DataFrame:
    return pl.DataFrame({"row": items.rows, "value": items.values})


def _distinct(arrays: pl.Series) -> pl.Series:
    items = Items(arrays)
    return items.collected(_numbered(items).unique(keep="first", maintain_order=True))


@scalar(
    "array_union", "array_union(a, b)", Example("array_union(array(1, 2), array(2, 3))", "[1,2,3]")
)
def array_union(call: Invocation) -> Scalar:
    """The distinct items of both arrays."""
    types = _two_arrays(call)
    distinct = in_batches(types[:1], types[0], _distinct).lower
    return Scalar(types, types[0], lambda left, right: distinct(joined_lists(left, right)))


@scalar(
    "array_intersect",
    "array_intersect(a, b)",
    Example("array_intersect(array(1, 2), array(2, 3))", "[2]"),
)
def array_intersect(call: Invocation) -> Scalar:
    """The distinct items of `a` that are in `b`."""
    return _compared(call, "semi")


@scalar(
    "array_except", "array_except(a, b)", Example("array_except(array(1, 2), array(2, 3))", "[1]")
)
def array_except(call: Invocation) -> Scalar:
    """The distinct items of `a` that are not in `b`."""
    return _compared(call, "anti")


def _compared(call: Invocation, how: Literal["semi", "anti"]) -> Scalar:
    def kernel(left: pl.Series, right: pl.Series) -> pl.Series:
        items = Items(_null_unless(left, right.is_not_null()))
        own = _numbered(items).unique(keep="first", maintain_order=True)
        others = _numbered(Items(right))
        kept = own.join(others, own.columns, how, nulls_equal=True, maintain_order="left")
        return items.collected(kept)

    types = _two_arrays(call)
    return in_batches(types, types[0], kernel)


@scalar(
    "arrays_overlap", "arrays_overlap(a, b)", Example("arrays_overlap(array(1), array(1))", "true")
)
def arrays_overlap(call: Invocation) -> Scalar:
    """Whether the arrays share an item. If not, NULL where a NULL item might have been one."""
    shared = _compared(call, "semi")

    def lower(left: pl.Expr, right: pl.Expr) -> pl.Expr:
        found = shared.lower(left.list.drop_nulls(), right).list.len() > 0
        known = _size(left.list.drop_nulls()) * _size(right.list.drop_nulls())
        return found | pl.when(known == _size(left) * _size(right)).then(False)

    return Scalar(shared.parameters, BOOLEAN, lower)


@scalar("array_min", "array_min(array)", Example("array_min(array(2, NULL, 1))", "1"))
def array_min(call: Invocation) -> Scalar:
    """The smallest item that is not NULL."""
    types = parameters(call, ARRAY)
    return Scalar(types, item_type(types[0]), lambda items: _extreme(items, types[0], False))


@scalar("array_max", "array_max(array)", Example("array_max(array(2, NULL, 1))", "2"))
def array_max(call: Invocation) -> Scalar:
    """The largest item that is not NULL. NaN is larger than every number."""
    types = parameters(call, ARRAY)
    return Scalar(types, item_type(types[0]), lambda items: _extreme(items, types[0], True))


def _extreme(items: pl.Expr, given: DataType, largest: bool) -> pl.Expr:
    if is_complex(item_type(given)) or item_type(given) in FLOATS:
        return items.list.sort(descending=largest, nulls_last=True).list.first()
    return items.list.max() if largest else items.list.min()


@scalar(
    "array_join array_to_string",
    "array_join(array, separator[, for_null])",
    Example("array_join(array('a', NULL, 'b'), '-')", "a-b"),
)
def array_join(call: Invocation) -> Scalar:
    """The items as text, with a separator between. NULLs are left out, or given as `for_null`."""
    items, *texts = parameters(call, ARRAY, TEXT, optional=[TEXT])
    if is_complex(item_type(items)):
        raise call.mismatch("an array of primitives and a separator")

    def kernel(arrays: pl.Series, separator: pl.Series, *for_null: pl.Series) -> pl.Series:
        for filling in for_null:
            items = Items(_null_unless(arrays, filling.is_not_null()))
            filled = items.values.zip_with(items.values.is_not_null(), filling.gather(items.rows))
            arrays = items.regrouped(filled)
        return pl.select(pl.lit(arrays).list.join(pl.lit(separator))).to_series()

    return in_batches((ArrayType(STRING), *texts), STRING, kernel)


@scalar("flatten", "flatten(arrays)", Example("flatten(array(array(1), array(2, 3)))", "[1,2,3]"))
def flatten(call: Invocation) -> Scalar:
    """The items of all the arrays in an array, or NULL if one of them is NULL."""
    types = parameters(call, ARRAY)
    if not isinstance(item_type(types[0]), ArrayType):
        raise call.mismatch("an array of arrays")

    def kernel(arrays: pl.Series) -> pl.Series:
        outer = Items(arrays)
        inner = Items(outer.values)
        items = pl.DataFrame({"row": outer.rows.gather(inner.rows), "value": inner.values})
        has_null = outer.regrouped(outer.values.is_null()).list.any()
        return pl.select(pl.when(~has_null).then(outer.collected(items))).to_series()

    return in_batches(types, item_type(types[0]), kernel)


@scalar(
    "arrays_zip",
    "arrays_zip(array, ...)",
    Example("arrays_zip(array(1), array('a'))", '[{"0":1,"1":"a"}]'),
)
def arrays_zip(call: Invocation) -> Scalar:
    """A struct of the items at each position, with fields named from 0. NULLs fill short arrays."""
    types = parameters(call, ARRAY, rest=ARRAY)
    fields = tuple(Field(str(at), item_type(given)) for at, given in enumerate(types))

    def kernel(*arrays: pl.Series) -> pl.Series:
        places, values = side_by_side(*arrays)
        named = {field.name: column for field, column in zip(fields, values, strict=True)}
        return places.regrouped(pl.DataFrame(named).to_struct())

    return in_batches(types, ArrayType(StructType(fields)), kernel)
