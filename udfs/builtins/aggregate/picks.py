"""Aggregates that pick one of the values, or join them all."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import polars as pl

from warre.core.errors import SemanticError
from warre.core.types.data_types import (
    BINARY,
    BOOLEAN,
    FLOATS,
    INT,
    STRING,
    ArrayType,
    DataType,
    MapType,
)
from warre.udfs.binding import Aggregator, Invocation
from warre.udfs.kernels.lists import flat
from warre.udfs.kernels.tallies import from_tallies
from warre.udfs.registry import Example, aggregate
from warre.udfs.signatures import ANY, TEXT, TRUTH, WHOLE, constant, parameters

_ROWS = "(VALUES ('a', 1), ('b', 2), ('b', 3)) t(name, x)"

Pick = Callable[[pl.Expr], pl.Expr]


@aggregate("any_value", "any_value(x)", Example("any_value(x > 0)", "true", _ROWS))
def any_value(call: Invocation) -> Aggregator:
    """Some value that is not NULL, if there is one."""
    return _not_null(call, lambda values: values.first(ignore_nulls=True))


@aggregate("first", "first(x[, skip_nulls])", Example("first(name ORDER BY x)", "a", _ROWS))
def first(call: Invocation) -> Aggregator:
    """The value of the first row. Without ORDER BY in the call, that may be any row."""
    return _at_end(call, pl.Expr.first)


@aggregate("last", "last(x[, skip_nulls])", Example("last(name ORDER BY x)", "b", _ROWS))
def last(call: Invocation) -> Aggregator:
    """The value of the last row. Without ORDER BY in the call, that may be any row."""
    return _at_end(call, pl.Expr.last)


@aggregate(
    "nth_value", "nth_value(x, n[, skip_nulls])", Example("nth_value(x, 2 ORDER BY x)", "2", _ROWS)
)
def nth_value(call: Invocation) -> Aggregator:
    """The value of row `n` of the window's frame or of the group, counting from 1."""
    types = parameters(call, ANY, WHOLE, optional=[TRUTH])
    n, skips = _count_at(call, 1), len(types) == 3 and constant(call, 2, BOOLEAN)

    def partial(counted: pl.Expr, values: pl.Expr, *_: pl.Expr) -> list[pl.Expr]:
        return [values.filter((values if skips else counted).is_not_null()).head(n).implode()]

    return Aggregator(
        types,
        types[0],
        partial,
        lambda lists: [flat(lists).head(n).implode()],
        lambda values: values.list.get(n - 1, null_on_oob=True),
        sees_nulls=True,
        is_order_sensitive=True,
    )


def _count_at(call: Invocation, index: int) -> int:
    count: int | None = constant(call, index, INT)
    if count is None or count < 1:
        raise SemanticError(f"argument {index + 1} of {call.name} must be 1 or more")
    return count


def _not_null(call: Invocation, pick: Pick) -> Aggregator:
    types = parameters(call, ANY, optional=[TRUTH])

    def reduce(values: pl.Expr, *_: pl.Expr) -> list[pl.Expr]:
        return [pick(values)]

    return Aggregator(types, types[0], reduce, reduce, lambda x: x, is_order_sensitive=True)


def _at_end(call: Invocation, end: Callable[..., pl.Expr]) -> Aggregator:
    skipping = _not_null(call, lambda values: end(values, ignore_nulls=True))
    if len(call.types) == 2 and constant(call, 1, BOOLEAN):
        return skipping

    def partial(counted: pl.Expr, values: pl.Expr, *_: pl.Expr) -> list[pl.Expr]:
        return [end(each.filter(counted.is_not_null())) for each in (counted, values)]

    return replace(skipping, partial=partial, merge=partial, final=lambda _, x: x, sees_nulls=True)


@aggregate("max_by arg_max", "max_by(x, key[, n])", Example("max_by(name, x)", "b", _ROWS))
def max_by(call: Invocation) -> Aggregator:
    """The `x` of a row with the largest key that is not NULL, or an array for the top `n`."""
    return _by_key(call, largest=True)


@aggregate("min_by arg_min", "min_by(x, key[, n])", Example("min_by(name, x)", "a", _ROWS))
def min_by(call: Invocation) -> Aggregator:
    """The `x` of a row with the smallest key that is not NULL, or an array for the lowest `n`."""
    return _by_key(call, largest=False)


def _by_key(call: Invocation, *, largest: bool) -> Aggregator:
    types = parameters(call, ANY, ANY, optional=[WHOLE])
    if isinstance(types[1], MapType):
        raise call.mismatch("a value and a key that has an order, which maps do not")
    if len(types) == 3:
        return _ranked(types, _count_at(call, 2), largest=largest)
    needs_sorting = types[1] in FLOATS or not isinstance(types[1], type(STRING))

    def best(values: pl.Expr, keys: pl.Expr) -> list[pl.Expr]:
        if needs_sorting:  # NaN is the largest, and not every type has a `max_by`
            return [_sorted(each, keys, largest).first() for each in (values, keys)]
        return [values.max_by(keys), keys.max()] if largest else [values.min_by(keys), keys.min()]

    return Aggregator(
        types,
        types[0],
        lambda counted, values, keys: best(values, pl.when(counted).then(keys)),
        best,
        lambda value, key: pl.when(key.is_not_null()).then(value),
        sees_nulls=True,
    )


def _sorted(values: pl.Expr, keys: pl.Expr, descending: bool) -> pl.Expr:
    return values.sort_by(keys, descending=descending, nulls_last=True, maintain_order=True)


def _ranked(types: tuple[DataType, ...], count: int, *, largest: bool) -> Aggregator:
    def best(values: pl.Expr, keys: pl.Expr) -> list[pl.Expr]:
        values, keys = (each.filter(keys.is_not_null()) for each in (values, keys))
        return [_sorted(each, keys, largest).head(count).implode() for each in (values, keys)]

    return Aggregator(
        types,
        ArrayType(types[0]),
        lambda counted, values, keys, _: best(values, pl.when(counted).then(keys)),
        lambda values, keys: best(flat(values), flat(keys)),
        lambda values, _: pl.when(values.list.len() > 0).then(values),
        sees_nulls=True,
    )


@aggregate("mode", "mode(x[, smallest])", Example("mode(name)", "b", _ROWS))
def mode(call: Invocation) -> Aggregator:
    """The commonest value that is not NULL. The smallest wins a tie, unless `smallest` is false."""
    types = parameters(call, ANY, optional=[TRUTH])
    smallest = len(types) == 1 or constant(call, 1, BOOLEAN)

    def summarize(tallies: pl.DataFrame) -> pl.DataFrame:
        tied = tallies.filter(pl.col("count") == pl.col("count").max().over("group"))
        winners = tied.unique("group", keep="first" if smallest else "last")
        return winners.select("group", result="value")

    return from_tallies(types, types[0], summarize)


@aggregate(
    "string_agg listagg",
    "string_agg(x[, separator])",
    Example("string_agg(name, '-' ORDER BY x DESC)", "b-b-a", _ROWS),
)
def string_agg(call: Invocation) -> Aggregator:
    """The values that are not NULL as one text, or NULL if there are none."""
    return _joined(call, "")


@aggregate(
    "group_concat",
    "group_concat(x[, separator])",
    Example("group_concat(DISTINCT name ORDER BY name)", "a,b", _ROWS),
)
def group_concat(call: Invocation) -> Aggregator:
    """Like `string_agg`, with a comma as the default separator."""
    return _joined(call, ",")


def _joined(call: Invocation, separator: str) -> Aggregator:
    types = parameters(call, TEXT, optional=[TEXT])
    if BINARY in call.types:
        raise call.mismatch("text; turn binary into text with decode, hex or base64")
    if len(types) == 2:
        separator = constant(call, 1, STRING) or ""
    return Aggregator(
        types,
        STRING,
        lambda texts, *_: [texts.drop_nulls().implode()],
        lambda lists: [flat(lists).implode()],
        lambda texts: pl.when(texts.list.len() > 0).then(texts.list.join(separator)),
        is_order_sensitive=True,
    )
