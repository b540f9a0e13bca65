"""Maps. A key is never NULL and never comes twice."""

from __future__ import annotations

from collections.abc import Callable

import polars as pl

from warre.core.errors import Unsupported
from warre.core.frames.batch_kernels import over_batches
from warre.core.types.data_types import (
    BIGINT,
    VOID,
    ArrayType,
    DataType,
    Field,
    MapType,
    StructType,
    is_complex,
    polars_type,
)
from warre.core.values.casts import literal
from warre.core.values.maps import KEY, VALUE
from warre.udfs.binding import Invocation, Scalar
from warre.udfs.builtins.nested import maps as hive
from warre.udfs.kernels.adapting import requiring, with_types
from warre.udfs.kernels.failures import failing
from warre.udfs.kernels.higher_order import lambda_at
from warre.udfs.kernels.lists import Items, in_batches
from warre.udfs.registry import Example, scalar, share
from warre.udfs.signatures import ARRAY, LAMBDA, MAP, entry_types, item_type, parameters

_NO_PAIRS = ArrayType(StructType((Field("key", VOID), Field("value", VOID))))

share(__name__, "map_concat map_entries map_filter map_zip_with transform_values")


def map_type(call: Invocation, key: DataType, value: DataType) -> MapType:
    if is_complex(key):
        raise Unsupported(f"{call.name} would make keys of {key}, which are not supported")
    return MapType(key, value)


def gathered_by_key(entries: pl.Expr, result: MapType) -> pl.Expr:
    """Each list of entries as a map from its keys to arrays of their values."""

    def kernel(lists: pl.Series) -> pl.Series:
        items = Items(lists)
        return _grouped(items, items.values.struct.unnest(), pl.col("value"))

    return over_batches(kernel, [entries], polars_type(result))


def _grouped(items: Items, entries: pl.DataFrame, value: pl.Expr) -> pl.Series:
    rows = entries.with_columns(row=items.rows)
    groups = rows.group_by("row", "key", maintain_order=True).agg(value=value)
    return items.collected(groups.select("row", value=pl.struct("key", "value")))


@scalar("map", "map([keys, values])", Example("map(ARRAY['a'], ARRAY[1])", '{"a":1}'))
def map_of(call: Invocation) -> Scalar:
    """A map from two arrays of one length, or an empty one."""
    if not call.types:
        empty = MapType(VOID, VOID)
        return Scalar((), empty, lambda: literal([], empty))
    map_type(call, *map(item_type, parameters(call, ARRAY, ARRAY)))
    return _with_sound_keys(call, hive.map_from_arrays(call))


@scalar(
    "map_from_entries",
    "map_from_entries(array(row(key, value)))",
    Example("map_from_entries(ARRAY[ROW('a', 1)])", '{"a":1}'),
)
def map_from_entries(call: Invocation) -> Scalar:
    """A map of the pairs."""
    pairs = _pairs(call)[0]
    built = hive.map_from_entries(with_types(call, pairs))
    return _with_sound_keys(call, built, lambda made, given: made.is_null() & given.is_not_null())


@scalar(
    "multimap_from_entries",
    "multimap_from_entries(array(row(key, value)))",
    Example("multimap_from_entries(ARRAY[ROW('a', 1), ROW('a', 2)])", '{"a":[1,2]}'),
)
def multimap_from_entries(call: Invocation) -> Scalar:
    """A map from each key of the pairs to an array of its values."""
    pairs, entry = _pairs(call)
    result = MapType(entry.key, ArrayType(entry.value))
    renamed = pl.element().struct.rename_fields(["key", "value"])
    built = Scalar(
        (pairs,), result, lambda given: gathered_by_key(given.list.eval(renamed), result)
    )
    has_key = pl.element().struct[0].is_not_null()
    return requiring(
        call, built, "keys that are not NULL", lambda given: given.list.eval(has_key).list.all()
    )


def _pairs(call: Invocation) -> tuple[DataType, MapType]:
    (given,) = parameters(call, ARRAY)
    match pairs := _NO_PAIRS if item_type(given) is VOID else given:
        case ArrayType(StructType((key, value))):
            return pairs, map_type(call, key.type, value.type)
    raise call.mismatch("an array of rows with two fields")


@scalar(
    "transform_keys",
    "transform_keys(map, (k, v) -> key)",
    Example("transform_keys(map(ARRAY[1], ARRAY['a']), (k, v) -> k + 1)", '{2:"a"}'),
)
def transform_keys(call: Invocation) -> Scalar:
    """The map with the keys that the lambda gives."""
    key, value = entry_types(parameters(call, MAP, LAMBDA)[0])
    map_type(call, lambda_at(call, 1, key, value).type, value)
    return _with_sound_keys(call, hive.transform_keys(call))


def _with_sound_keys(
    call: Invocation, bound: Scalar, is_lost: Callable[[pl.Expr, pl.Expr], pl.Expr] | None = None
) -> Scalar:
    """Fail on a NULL key, or where the map has fewer entries than the first argument has items."""

    def fails(made: pl.Expr, given: pl.Expr, *_: pl.Expr) -> pl.Expr:
        is_short = made.list.eval(KEY).list.drop_nulls().list.len() < given.list.len()
        return is_short | is_lost(made, given) if is_lost else is_short

    return failing(
        bound, lambda *_: f"{call.describe()} has a key that is NULL or comes twice", fails
    )


@scalar("map_keys", "map_keys(map)", Example("map_keys(map(ARRAY[1], ARRAY[2]))", "[1]"))
def map_keys(call: Invocation) -> Scalar:
    """An array of the keys."""
    types = parameters(call, MAP)
    return Scalar(types, ArrayType(entry_types(types[0])[0]), lambda maps: maps.list.eval(KEY))


@scalar("map_values", "map_values(map)", Example("map_values(map(ARRAY[1], ARRAY[2]))", "[2]"))
def map_values(call: Invocation) -> Scalar:
    """An array of the values."""
    types = parameters(call, MAP)
    return Scalar(types, ArrayType(entry_types(types[0])[1]), lambda maps: maps.list.eval(VALUE))


@scalar(
    "array_histogram", "array_histogram(array)", Example("array_histogram(ARRAY[7, 7])", "{7:2}")
)
def array_histogram(call: Invocation) -> Scalar:
    """A map from each item that is not NULL to the number of times that it occurs."""
    types = parameters(call, ARRAY)

    def kernel(arrays: pl.Series) -> pl.Series:
        items = Items(arrays.list.drop_nulls())
        return _grouped(items, items.values.to_frame("key"), pl.len().cast(pl.Int64))

    return in_batches(types, map_type(call, item_type(types[0]), BIGINT), kernel)
