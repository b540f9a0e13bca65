"""Aggregates that give an array or a map. Each gives NULL if it has nothing to put in one."""

from __future__ import annotations

import polars as pl

from warre.core.types.data_types import BIGINT, ArrayType
from warre.udfs.binding import Aggregator, Invocation
from warre.udfs.builtins.trino.nested.maps import gathered_by_key, map_type
from warre.udfs.kernels.lists import flat
from warre.udfs.kernels.tallies import COUNT, GROUP, VALUE, from_tallies
from warre.udfs.registry import Example, aggregate
from warre.udfs.signatures import ANY, MAP, parameters

_ROWS = "(VALUES ('a', 1), ('b', NULL), ('b', 3)) t(k, x)"


@aggregate("array_agg", "array_agg(x)", Example("array_agg(x ORDER BY x)", "[1,3,null]", _ROWS))
def array_agg(call: Invocation) -> Aggregator:
    """An array of the values, NULLs included.

    `reduce_agg(x, start, step, merge)` is `reduce` over this array of the values that are not NULL.
    """
    types = parameters(call, ANY)
    return Aggregator(
        types,
        ArrayType(types[0]),
        lambda counted, values: [values.filter(counted.is_not_null()).implode()],
        lambda lists: [flat(lists).implode()],
        _unless_empty,
        sees_nulls=True,
        is_order_sensitive=True,
    )


@aggregate("map_agg", "map_agg(key, x)", Example("map_agg(k, x)['a']", "1", _ROWS))
def map_agg(call: Invocation) -> Aggregator:
    """A map of the keys that are not NULL. A key that comes again keeps its first value."""
    types = parameters(call, ANY, ANY)
    return Aggregator(
        types,
        map_type(call, *types),
        lambda keys, values: [_first_of_each_key(_entries(keys, values)).implode()],
        lambda lists: [_first_of_each_key(flat(lists)).implode()],
        _unless_empty,
        is_order_sensitive=True,
    )


@aggregate(
    "map_union", "map_union(map)", Example("map_union(map(ARRAY[k], ARRAY[x]))['a']", "1", _ROWS)
)
def map_union(call: Invocation) -> Aggregator:
    """The entries of all the maps. A key that comes again keeps its first value."""
    types = parameters(call, MAP)

    def merge(maps: pl.Expr) -> list[pl.Expr]:
        return [_first_of_each_key(flat(maps)).implode()]

    return Aggregator(
        types,
        types[0],
        lambda maps: [*merge(maps), maps.count()],
        lambda maps, counts: [*merge(maps), counts.sum()],
        lambda entries, count: pl.when(count > 0).then(entries),
        is_order_sensitive=True,
    )


@aggregate("multimap_agg", "multimap_agg(key, x)", Example("multimap_agg(k, x)['a']", "[1]", _ROWS))
def multimap_agg(call: Invocation) -> Aggregator:
    """A map from each key that is not NULL to an array of its values."""
    key, value = types = parameters(call, ANY, ANY)
    result = map_type(call, key, ArrayType(value))
    return Aggregator(
        types,
        result,
        lambda keys, values: [_entries(keys, values).implode()],
        lambda lists: [flat(lists).implode()],
        lambda entries: gathered_by_key(_unless_empty(entries), result),
        is_order_sensitive=True,
    )


@aggregate("histogram", "histogram(x)", Example("histogram(k)", '{"a":1,"b":2}', _ROWS))
def histogram(call: Invocation) -> Aggregator:
    """A map from each value that is not NULL to the number of rows that have it."""
    types = parameters(call, ANY)
    return from_tallies(types, map_type(call, types[0], BIGINT), as_maps)


def as_maps(tallies: pl.DataFrame) -> pl.DataFrame:
    """For each group, a map from the values to their counts."""
    entry = pl.struct(key=VALUE, value=COUNT.cast(pl.Int64))
    return tallies.group_by(GROUP).agg(result=entry)


def _entries(keys: pl.Expr, values: pl.Expr) -> pl.Expr:
    return pl.struct(key=keys, value=values).filter(keys.is_not_null())


def _first_of_each_key(entries: pl.Expr) -> pl.Expr:
    return entries.filter(entries.struct.field("key").is_first_distinct())


def _unless_empty(items: pl.Expr) -> pl.Expr:
    return pl.when(items.list.len() > 0).then(items)
