"""Functions that apply a lambda to the items of arrays."""

from __future__ import annotations

import polars as pl

from warre.core.cancel_points import cancel_point
from warre.core.types.coercion import common_type
from warre.core.types.data_types import (
    BOOLEAN,
    DOUBLE,
    INT,
    MAX_PRECISION,
    ArrayType,
    DataType,
    DecimalType,
)
from warre.udfs.binding import Body, Invocation, Scalar
from warre.udfs.kernels.higher_order import higher_order, lambda_at
from warre.udfs.kernels.lists import Items, side_by_side
from warre.udfs.registry import Example, scalar
from warre.udfs.signatures import ANY, ARRAY, LAMBDA, item_type, parameters


def _on_items(body: Body, outer: pl.DataFrame, items: Items) -> pl.Series:
    positions = [items.positions] if body.arity == 2 else []
    return body.run(outer[items.rows], items.values, *positions)


@scalar(
    "transform",
    "transform(array, x -> value), transform(array, (x, i) -> value)",
    Example("transform(array(1, 2), x -> x * 10)", "[10,20]"),
)
def transform(call: Invocation) -> Scalar:
    """What the lambda gives for each item. `i` is the item's position, from 0."""
    types = parameters(call, ARRAY, LAMBDA)
    body = lambda_at(call, 1, item_type(types[0]), INT, optional=1)

    def kernel(outer: pl.DataFrame, arrays: pl.Series) -> pl.Series:
        items = Items(arrays)
        return items.regrouped(_on_items(body, outer, items))

    return higher_order(call, types, ArrayType(body.type), kernel)


@scalar(
    "filter",
    "filter(array, x -> condition), filter(array, (x, i) -> condition)",
    Example("filter(array(1, 2, 3), x -> x % 2 = 1)", "[1,3]"),
)
def filter_items(call: Invocation) -> Scalar:
    """The items for which the lambda is true. `i` is the item's position, from 0."""
    types = parameters(call, ARRAY, LAMBDA)
    body = lambda_at(call, 1, item_type(types[0]), INT, optional=1, result=BOOLEAN)

    def kernel(outer: pl.DataFrame, arrays: pl.Series) -> pl.Series:
        items = Items(arrays)
        return items.regrouped(items.values, keep=_on_items(body, outer, items))

    return higher_order(call, types, types[0], kernel)


@scalar(
    "exists", "exists(array, x -> condition)", Example("exists(array(1, 2), x -> x > 1)", "true")
)
def exists(call: Invocation) -> Scalar:
    """The lambda's answers joined by OR: false for no items, and NULL if a NULL leaves it open."""
    return _quantified(call, decisive=True)


@scalar(
    "forall", "forall(array, x -> condition)", Example("forall(array(1, 2), x -> x > 1)", "false")
)
def forall(call: Invocation) -> Scalar:
    """The lambda's answers joined by AND: true for no items, and NULL if a NULL leaves it open."""
    return _quantified(call, decisive=False)


def _quantified(call: Invocation, *, decisive: bool) -> Scalar:
    types = parameters(call, ARRAY, LAMBDA)
    body = lambda_at(call, 1, item_type(types[0]), result=BOOLEAN)

    def kernel(outer: pl.DataFrame, arrays: pl.Series) -> pl.Series:
        items = Items(arrays)
        answers = _on_items(body, outer, items)
        verdicts = pl.repeat(not decisive, len(arrays), eager=True)
        verdicts.scatter(arrays.is_null().arg_true(), None)
        verdicts.scatter(items.rows.filter(answers.is_null()).unique(), None)
        return verdicts.scatter(items.rows.filter(answers == decisive).unique(), decisive)

    return higher_order(call, types, BOOLEAN, kernel)


@scalar(
    "aggregate reduce",
    "aggregate(array, start, (total, x) -> total[, total -> result])",
    Example("aggregate(array(1, 2, 3), 0, (total, x) -> total + x)", "6"),
)
def fold(call: Invocation) -> Scalar:
    """The items folded into one value, from the left. `start` widens to what the lambda gives."""
    arrays, state, *lambdas = parameters(call, ARRAY, ANY, LAMBDA, optional=[LAMBDA])
    state = _widened(state, lambda_at(call, 2, state, item_type(arrays)).type)
    step = lambda_at(call, 2, state, item_type(arrays), result=state)
    finish = lambda_at(call, 3, state) if len(lambdas) == 2 else None

    def kernel(outer: pl.DataFrame, lists: pl.Series, start: pl.Series) -> pl.Series:
        items = Items(lists)
        # With the longest first, the arrays that still have items are always the leading ones.
        order = items.lengths.arg_sort(descending=True)
        order = order.filter(lists.is_not_null().gather(order))
        lengths, firsts = items.lengths.gather(order), items.starts.gather(order)
        totals, outer, done = start.gather(order), outer[order], []
        for position in range(lengths[0] if len(order) else 0):
            cancel_point()
            count = lengths.search_sorted(position, "left", descending=True)
            done.append(totals[count:])
            values = items.values.gather(firsts[:count] + position)
            totals = step.run(outer[:count], totals[:count], values)
        totals = pl.concat([totals, *reversed(done)], rechunk=True)
        totals = finish.run(outer, totals) if finish else totals
        places = pl.Series(dtype=pl.UInt32).clear(len(lists))
        return totals.gather(places.scatter(order, pl.int_range(len(order), eager=True)))

    return higher_order(call, (arrays, state, *lambdas), finish.type if finish else state, kernel)


def _widened(start: DataType, stepped: DataType) -> DataType:
    """A sum of decimals gains a digit at each step, so it gets all of them at once."""
    met = common_type(start, stepped) or start
    return DecimalType(MAX_PRECISION, met.scale) if isinstance(met, DecimalType) else met


@scalar(
    "zip_with",
    "zip_with(array, array, (x, y) -> value)",
    Example("zip_with(array(1, 2), array(10), (x, y) -> x + y)", "[11,null]"),
)
def zip_with(call: Invocation) -> Scalar:
    """What the lambda gives for the two items at each position. NULLs fill the shorter array."""
    types = parameters(call, ARRAY, ARRAY, LAMBDA)
    body = lambda_at(call, 2, item_type(types[0]), item_type(types[1]))

    def kernel(outer: pl.DataFrame, left: pl.Series, right: pl.Series) -> pl.Series:
        places, values = side_by_side(left, right)
        return places.regrouped(body.run(outer[places.rows], *values))

    return higher_order(call, types, ArrayType(body.type), kernel)


@scalar(
    "array_sort",
    "array_sort(array[, (x, y) -> number])",
    Example("array_sort(array(2, NULL, 1))", "[1,2,null]"),
)
def array_sort(call: Invocation) -> Scalar:
    """The items in ascending order with NULLs last, or in the order of a lambda.

    It gives a negative number if `x` goes first, a positive one if `y` does, and 0 for a tie.
    """
    types = parameters(call, ARRAY, optional=[LAMBDA])
    if len(types) == 1:
        return Scalar(types, types[0], lambda items: items.list.sort(nulls_last=True), plain=True)
    compare = lambda_at(call, 1, item_type(types[0]), item_type(types[0]), result=DOUBLE)

    def kernel(outer: pl.DataFrame, arrays: pl.Series) -> pl.Series:
        items = Items(arrays)
        return items.regrouped(items.values.gather(_quicksort(items, outer, compare)))

    return higher_order(call, types, types[0], kernel)


def _quicksort(items: Items, outer: pl.DataFrame, compare: Body) -> pl.Series:
    """The items' numbers in order. Each round splits every unsettled run around its middle."""
    order = pl.int_range(len(items.values), dtype=pl.UInt32, eager=True)
    runs = pl.DataFrame({"place": order, "item": order, "run": items.rows})
    while len(runs := runs.filter(pl.len().over("run") > 1)):
        cancel_point()
        item = pl.col("item")
        pivots = runs.select(item.get(pl.len() // 2).over("run")).to_series()
        pair = items.values.gather(runs["item"]), items.values.gather(pivots)
        answers = compare.run(outer[items.rows.gather(pivots)], *pair)
        sides = answers.fill_nan(0).fill_null(0).sign().cast(pl.Int8).set(runs["item"] == pivots, 0)
        split = runs.with_columns(side=sides).sort("run", "side", maintain_order=True)
        split = split.with_columns(place=runs["place"], run=pl.struct("run", "side").rle_id())
        order = order.scatter(split["place"], split["item"])
        runs = split.filter(pl.col("side") != 0)
    return order
