"""Searching, cutting and combining arrays. Positions count from 1."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import polars as pl

from warre.core.types.data_types import (
    BIGINT,
    BOOLEAN,
    FLOATS,
    INTEGERS,
    STRING,
    VOID,
    ArrayType,
    Field,
    MapType,
    StructType,
)
from warre.core.types.trino_types import IP_ADDRESS
from warre.core.values.trino.addresses import is_in_network
from warre.udfs.binding import Invocation, Scalar
from warre.udfs.builtins.nested import array_lambdas, collections, sequences
from warre.udfs.builtins.nested import arrays as hive
from warre.udfs.kernels.adapting import as_bigint, followed_by, requiring, with_types
from warre.udfs.kernels.failures import failing
from warre.udfs.kernels.lists import flat
from warre.udfs.kernels.specializing import specialized
from warre.udfs.kernels.trino.casts import convert
from warre.udfs.registry import Example, scalar, share
from warre.udfs.signatures import ANY, ARRAY, LONG, STRICT_TEXT, TEXT, item_type, parameters

_MOST_IN_SEQUENCE = 10_000
_MOST_REPEATS = 100_000

share(__name__, "array_distinct array_except array_union array_sort arrays_overlap")
share(__name__, "filter transform reduce zip_with", any_match="exists", all_match="forall")


@scalar("cardinality", "cardinality(array | map)", Example("cardinality(ARRAY[7, 8])", "2"))
def cardinality(call: Invocation) -> Scalar:
    """The number of items or entries."""
    return as_bigint(collections.size(call))


@scalar(
    "element_at",
    "element_at(array, position), element_at(map, key)",
    Example("element_at(ARRAY[7, 8], -1)", "8"),
)
def element_at(call: Invocation) -> Scalar:
    """An array's item, counting from 1 or back from -1, or a map's value; NULL if there is none."""
    bound = hive.element_at(call)
    position = call.arguments[1].constant
    if isinstance(call.types[0], MapType) or (position and position(BIGINT)):
        return bound
    return requiring(call, bound, "a position from 1, or back from -1", lambda _, at: at != 0)


@scalar(
    "contains",
    "contains(array, value), contains(network, address)",
    Example("contains(ARRAY[1, NULL], 2)", "NULL"),
)
def contains(call: Invocation) -> Scalar:
    """Whether an item equals the value. If none does, NULL where a NULL item might have.

    With an IPADDRESS, whether it is in a network such as '10.0.0.0/8'.
    """
    if call.types[1:] == (IP_ADDRESS,) and not isinstance(call.types[0], ArrayType):
        types = parameters(call, STRICT_TEXT, ANY)
        return specialized(call, types, BOOLEAN, is_in_network, on=[0])
    types = hive.array_and_item(call)

    def lower(items: pl.Expr, sought: pl.Expr) -> pl.Expr:
        found = items.list.contains(sought, nulls_equal=False)
        if types[1] in FLOATS:
            found = found & sought.is_not_nan()
        return pl.when(sought.is_not_null() & (found | _has_no_nulls(items))).then(found)

    return Scalar(types, BOOLEAN, lower)


def _has_no_nulls(items: pl.Expr) -> pl.Expr:
    return items.list.drop_nulls().list.len() == items.list.len()


@scalar(
    "array_position", "array_position(array, value)", Example("array_position(ARRAY[7], 7)", "1")
)
def array_position(call: Invocation) -> Scalar:
    """The position of the first item that equals the value, or 0 if none does."""
    return _never_finding_nan(hive.array_position(call), lambda items: items.list.len() * 0)


@scalar(
    "array_remove", "array_remove(array, value)", Example("array_remove(ARRAY[7, 8], 7)", "[8]")
)
def array_remove(call: Invocation) -> Scalar:
    """The array without the items that equal the value."""
    return _never_finding_nan(hive.array_remove(call), lambda items: items)


def _never_finding_nan(bound: Scalar, if_absent: Callable[[pl.Expr], pl.Expr]) -> Scalar:
    def lower(items: pl.Expr, sought: pl.Expr) -> pl.Expr:
        return pl.when(sought.is_nan()).then(if_absent(items)).otherwise(bound.lower(items, sought))

    return replace(bound, lower=lower) if bound.parameters[1] in FLOATS else bound


@scalar("array_min", "array_min(array)", Example("array_min(ARRAY[8, 7])", "7"))
def array_min(call: Invocation) -> Scalar:
    """The smallest item, or NULL if any is NULL."""
    return _unless_any_null(hive.array_min(call))


@scalar("array_max", "array_max(array)", Example("array_max(ARRAY[8, NULL])", "NULL"))
def array_max(call: Invocation) -> Scalar:
    """The largest item, or NULL if any is NULL. Every number is larger than NaN."""
    bound = hive.array_max(call)
    if bound.result in FLOATS:
        bound = replace(bound, lower=lambda items: items.list.max())
    return _unless_any_null(bound)


def _unless_any_null(bound: Scalar) -> Scalar:
    return replace(bound, lower=lambda v: pl.when(_has_no_nulls(v)).then(bound.lower(v)))


@scalar(
    "array_intersect",
    "array_intersect(a, b)",
    Example("array_intersect(ARRAY[1, 2], ARRAY[3, 2, 1])", "[2,1]"),
)
def array_intersect(call: Invocation) -> Scalar:
    """The distinct items that both arrays have, in the order of the longer."""
    bound = hive.array_intersect(call)

    def lower(left: pl.Expr, right: pl.Expr) -> pl.Expr:
        swaps = pl.when(left.list.len() < right.list.len())
        return bound.lower(swaps.then(right).otherwise(left), swaps.then(left).otherwise(right))

    return replace(bound, lower=lower)


@scalar(
    "array_join",
    "array_join(array, separator[, for_null])",
    Example("array_join(ARRAY[1, NULL, 3], '-', '?')", "1-?-3"),
)
def array_join(call: Invocation) -> Scalar:
    """The items as text, with a separator between. NULLs are left out, or given as `for_null`."""
    types = parameters(call, ARRAY, TEXT, optional=[TEXT])
    joined = hive.array_join(call)

    def lower(items: pl.Expr, *rest: pl.Expr) -> pl.Expr:
        return joined.lower(convert(items, types[0], ArrayType(STRING), call.zone), *rest)

    return Scalar(types, STRING, lower)


@scalar("flatten", "flatten(arrays)", Example("flatten(ARRAY[ARRAY[1], NULL, ARRAY[2]])", "[1,2]"))
def flatten(call: Invocation) -> Scalar:
    """The items of all the arrays in an array."""
    (given,) = parameters(call, ARRAY)
    bound = hive.flatten(with_types(call, ArrayType(given) if item_type(given) is VOID else given))
    return replace(bound, lower=lambda arrays: arrays.list.eval(flat(pl.element())))


@scalar("slice", "slice(array, start, length)", Example("slice(ARRAY[1, 2, 3], 2, 5)", "[2,3]"))
def slice_array(call: Invocation) -> Scalar:
    """So many items from `start`, which counts from 1 or back from -1."""
    need = "a start that is not 0 and a length of 0 or more"
    return requiring(call, hive.slice_array(call), need)


@scalar("trim_array", "trim_array(array, n)", Example("trim_array(ARRAY[1, 2, 3], 1)", "[1,2]"))
def trim_array(call: Invocation) -> Scalar:
    """The array without its last `n` items."""
    types = parameters(call, ARRAY, LONG)
    sliced = hive.slice_array(with_types(call, types[0], BIGINT, BIGINT))

    def lower(items: pl.Expr, n: pl.Expr) -> pl.Expr:
        kept = pl.when(n >= 0).then(items.list.len() - n)
        return sliced.lower(items, pl.lit(1, pl.Int64), kept)

    return requiring(call, Scalar(types, types[0], lower), "a number from 0 to the array's size")


@scalar("repeat", "repeat(value, count)", Example("repeat('a', 2)", '["a","a"]'))
def repeat(call: Invocation) -> Scalar:
    """An array that holds the value so many times, up to 100,000."""
    bound = hive.array_repeat(call)

    def lower(value: pl.Expr, count: pl.Expr) -> pl.Expr:
        return bound.lower(value, pl.when(count.is_between(0, _MOST_REPEATS)).then(count))

    return failing(
        replace(bound, lower=lower),
        lambda _, n: f"{call.describe()} needs a count from 0 to {_MOST_REPEATS:,}, but got {n}",
        lambda result, _, count: result.is_null() & count.is_not_null(),
    )


@scalar("sequence", "sequence(start, stop[, step])", Example("sequence(1, 7, 3)", "[1,4,7]"))
def sequence(call: Invocation) -> Scalar:
    """The integers, dates or timestamps from `start` up to and including `stop`: 10,000 at most.

    Dates and timestamps step by an interval. The step is by default 1 or a day, towards `stop`.
    """
    types = (BIGINT if t in INTEGERS else t for t in parameters(call, ANY, ANY, optional=[ANY]))

    def fails(made: pl.Expr, _: pl.Expr, __: pl.Expr, *step: pl.Expr) -> pl.Expr:
        stands_still = [made.is_not_null() & (each.to_physical() == 0) for each in step]
        return pl.any_horizontal(made.list.len() > _MOST_IN_SEQUENCE, *stands_still)

    message = f"needs a step that is not 0, and makes at most {_MOST_IN_SEQUENCE:,} items"
    bound = sequences.sequence(with_types(call, *types))
    return failing(bound, lambda *_: f"{call.describe()} {message}", fails)


@scalar("zip", "zip(array, array, ...)", Example("zip(ARRAY[1, 2], ARRAY['a'])[2][1]", "2"))
def zip_arrays(call: Invocation) -> Scalar:
    """A row of the items at each position. NULLs fill the shorter arrays."""
    types = parameters(call, ARRAY, ARRAY, rest=ARRAY)
    fields = tuple(Field(f"col{at}", item_type(given)) for at, given in enumerate(types, 1))
    row = pl.element().struct.rename_fields([field.name for field in fields])
    result = ArrayType(StructType(fields))
    return followed_by(hive.arrays_zip(call), lambda rows: rows.list.eval(row), result)


@scalar(
    "none_match",
    "none_match(array, x -> condition)",
    Example("none_match(ARRAY[1], x -> x > 1)", "true"),
)
def none_match(call: Invocation) -> Scalar:
    """The opposite of `any_match`."""
    return followed_by(array_lambdas.exists(call), pl.Expr.not_)
