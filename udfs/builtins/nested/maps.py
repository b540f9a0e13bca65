"""Making maps from other values, and applying lambdas to their entries."""

from __future__ import annotations

from dataclasses import replace

import polars as pl

from warre.core.errors import DataError, SemanticError
from warre.core.types.data_types import (
    BOOLEAN,
    STRING,
    ArrayType,
    DataType,
    Field,
    MapType,
    StructType,
    is_complex,
)
from warre.core.values.casts import literal
from warre.core.values.maps import KEY, without_repeated_keys
from warre.udfs.binding import Body, Invocation, Scalar
from warre.udfs.kernels.higher_order import higher_order, lambda_at
from warre.udfs.kernels.lists import Items, entries_of, in_batches, joined_lists
from warre.udfs.registry import Example, scalar
from warre.udfs.signatures import (
    ARRAY,
    LAMBDA,
    MAP,
    PRIMITIVE,
    entry_types,
    item_type,
    parameters,
    unified,
)


def _map_type(call: Invocation, key: DataType, value: DataType) -> MapType:
    if is_complex(key):
        raise SemanticError(f"{call.name} would make keys of {key}, and a map's are primitive")
    return MapType(key, value)


def _last_wins(function: Scalar) -> Scalar:
    result = function.result
    assert isinstance(result, MapType)
    return replace(function, lower=lambda *v: without_repeated_keys(function.lower(*v), result))


@scalar(
    "map_contains_key",
    "map_contains_key(map, key)",
    Example("map_contains_key(map('a', NULL), 'a')", "true"),
)
def map_contains_key(call: Invocation) -> Scalar:
    """Whether the map has the key."""
    entries, sought = parameters(call, MAP, PRIMITIVE)
    key, value = entry_types(entries)
    met = unified(call, [key, sought])

    def lower(maps: pl.Expr, key: pl.Expr) -> pl.Expr:
        return maps.list.eval(KEY).list.contains(key, nulls_equal=False)

    return Scalar((MapType(met, value), met), BOOLEAN, lower)


@scalar(
    "map_entries",
    "map_entries(map)",
    Example("map_entries(map('a', 1))", '[{"key":"a","value":1}]'),
)
def map_entries(call: Invocation) -> Scalar:
    """An array with a struct of `key` and `value` for each entry."""
    types = parameters(call, MAP)
    entry = StructType(tuple(map(Field, ("key", "value"), entry_types(types[0]))))
    return Scalar(types, ArrayType(entry), lambda maps: maps, plain=True)


@scalar(
    "map_from_entries",
    "map_from_entries(array<struct<key, value>>)",
    Example("map_from_entries(array(struct('a', 1)))", '{"a":1}'),
)
def map_from_entries(call: Invocation) -> Scalar:
    """A map of the pairs, or NULL if one is NULL. A key that comes again takes its last value."""
    match call.types:
        case (ArrayType(StructType((key, value))),):
            result = _map_type(call, key.type, value.type)
        case _:
            raise call.mismatch("an array of structs with two fields")

    def lower(pairs: pl.Expr) -> pl.Expr:
        is_whole = pairs.list.drop_nulls().list.len() == pairs.list.len()
        entry = pl.struct(key=pl.element().struct[0], value=pl.element().struct[1])
        return pl.when(is_whole).then(pairs.list.eval(entry))

    return _last_wins(Scalar(call.types, result, lower))


@scalar(
    "map_from_arrays",
    "map_from_arrays(keys, values)",
    Example("map_from_arrays(array('a', 'b'), array(1, 2))", '{"a":1,"b":2}'),
)
def map_from_arrays(call: Invocation) -> Scalar:
    """A map from two arrays of one length. A key that comes again takes its last value."""
    types = parameters(call, ARRAY, ARRAY)

    def kernel(keys: pl.Series, values: pl.Series) -> pl.Series:
        if (keys.list.len() != values.list.len()).any():
            raise DataError(f"{call.describe()} needs as many keys as values")
        known = pl.int_range(len(keys), eager=True).set(keys.is_null() | values.is_null(), None)
        items = Items(keys.gather(known))
        return items.regrouped(entries_of(items.values, Items(values.gather(known)).values))

    result = _map_type(call, *map(item_type, types))
    return _last_wins(in_batches(types, result, kernel, may_fail=True))


@scalar(
    "map_concat",
    "map_concat(map, ...)",
    Example("map_concat(map('a', 1), map('a', 2, 'b', 3))", '{"a":2,"b":3}'),
)
def map_concat(call: Invocation) -> Scalar:
    """The entries of all the maps. A key that comes again takes its last value."""
    if not call.types:
        return Scalar((), MapType(STRING, STRING), lambda: literal([], MapType(STRING, STRING)))
    result = unified(call, parameters(call, MAP, rest=MAP))
    return _last_wins(Scalar((result,) * len(call.types), result, joined_lists))


def _on_entries(body: Body, outer: pl.DataFrame, entries: Items) -> pl.Series:
    return body.run(outer[entries.rows], *entries.values.struct.unnest())


@scalar(
    "map_filter",
    "map_filter(map, (k, v) -> condition)",
    Example("map_filter(map('a', 1, 'b', 2), (k, v) -> v > 1)", '{"b":2}'),
)
def map_filter(call: Invocation) -> Scalar:
    """The entries for which the lambda is true."""
    types = parameters(call, MAP, LAMBDA)
    body = lambda_at(call, 1, *entry_types(types[0]), result=BOOLEAN)

    def kernel(outer: pl.DataFrame, maps: pl.Series) -> pl.Series:
        entries = Items(maps)
        return entries.regrouped(entries.values, keep=_on_entries(body, outer, entries))

    return higher_order(call, types, types[0], kernel)


@scalar(
    "transform_keys",
    "transform_keys(map, (k, v) -> key)",
    Example("transform_keys(map('a', 1), (k, v) -> upper(k))", '{"A":1}'),
)
def transform_keys(call: Invocation) -> Scalar:
    """The map with the keys that the lambda gives. A key that comes again takes its last value."""
    types = parameters(call, MAP, LAMBDA)
    key, value = entry_types(types[0])
    body = lambda_at(call, 1, key, value)

    def kernel(outer: pl.DataFrame, maps: pl.Series) -> pl.Series:
        entries = Items(maps)
        keys = _on_entries(body, outer, entries)
        return entries.regrouped(entries_of(keys, entries.values.struct.field("value")))

    return _last_wins(higher_order(call, types, _map_type(call, body.type, value), kernel))


@scalar(
    "transform_values",
    "transform_values(map, (k, v) -> value)",
    Example("transform_values(map('a', 1), (k, v) -> v + 1)", '{"a":2}'),
)
def transform_values(call: Invocation) -> Scalar:
    """The map with the values that the lambda gives."""
    types = parameters(call, MAP, LAMBDA)
    key, value = entry_types(types[0])
    body = lambda_at(call, 1, key, value)

    def kernel(outer: pl.DataFrame, maps: pl.Series) -> pl.Series:
        entries = Items(maps)
        values = _on_entries(body, outer, entries)
        return entries.regrouped(entries_of(entries.values.struct.field("key"), values))

    return higher_order(call, types, MapType(key, body.type), kernel)


@scalar(
    "map_zip_with",
    "map_zip_with(map, map, (k, v, w) -> value)",
    Example("map_zip_with(map('a', 1), map('a', 2), (k, v, w) -> v + w)", '{"a":3}'),
)
def map_zip_with(call: Invocation) -> Scalar:
    """What the lambda gives for each key of either map and its two values, NULL if absent."""
    *maps, function = parameters(call, MAP, MAP, LAMBDA)
    keys, values = zip(*map(entry_types, maps), strict=True)
    key = unified(call, keys)
    body = lambda_at(call, 2, key, *values)

    def kernel(outer: pl.DataFrame, left: pl.Series, right: pl.Series) -> pl.Series:
        known = pl.int_range(len(left), eager=True).set(left.is_null() | right.is_null(), None)
        sides = Items(left.gather(known)), Items(right.gather(known))
        first, second = (side.values.struct.unnest().with_columns(row=side.rows) for side in sides)
        both = first.join(
            second, ["row", "key"], "full", nulls_equal=True, coalesce=True,
            maintain_order="left_right",
        ).sort("row", maintain_order=True)  # fmt: skip
        merged = body.run(outer[both["row"]], *both.select("key", "value", "value_right"))
        return sides[0].collected(both.select("row", value=entries_of(both["key"], merged)))

    types = (*(MapType(key, value) for value in values), function)
    return higher_order(call, types, MapType(key, body.type), kernel)
