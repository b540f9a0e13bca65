"""The everyday aggregates. Their partial steps are all reductions that Polars streams."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

import polars as pl

from warre.core.settings import REWRITES_VALUES
from warre.core.types.data_types import (
    BIGINT,
    DOUBLE,
    FLOATS,
    INTEGERS,
    MAX_PRECISION,
    STRING,
    ArrayType,
    DataType,
    DecimalType,
    MapType,
    is_text,
)
from warre.core.values.decimals import divide_half_up, from_units, largest_in, shifted, wide
from warre.udfs.binding import Aggregator, Fold, Invocation
from warre.udfs.checks.formatted_numbers import numbers_in
from warre.udfs.conversions import check_conversions
from warre.udfs.kernels.decimal_arithmetic import division
from warre.udfs.kernels.floats import ieee_quotient
from warre.udfs.kernels.intervals import takes_intervals
from warre.udfs.kernels.overflow import narrowed, narrowed_total
from warre.udfs.registry import Example, aggregate
from warre.udfs.signatures import ANY, MEASURE, parameters

_ROWS = "(SELECT 1 AS x UNION ALL SELECT 2 UNION ALL SELECT NULL) t"
_COUNT = DecimalType(19, 0)
_SAFE_PRECISION = 26  # a trillion such values fit 128 bits
_WELL_BEFORE_WRAPPING = 1.5e38


@aggregate("count", "count(*), count([DISTINCT] a, ...)", Example("count(x)", "2", _ROWS))
def count(call: Invocation) -> Aggregator:
    """The number of rows, or of those in which no argument is NULL."""

    def partial(*values: pl.Expr) -> list[pl.Expr]:
        if len(values) > 1:
            return [pl.all_horizontal(v.is_not_null() for v in values).sum().cast(pl.Int64)]
        return [_count(values[0]) if values else pl.len().cast(pl.Int64)]

    return Aggregator(call.types, BIGINT, partial, _sum_each, lambda total: total, Fold.SUM)


@aggregate("sum", "sum(x)", Example("sum(x)", "3", _ROWS))
@takes_intervals
def sum_(call: Invocation) -> Aggregator:
    """The sum of the values that are not NULL, or NULL if there are none."""
    (given,) = parameters(call, MEASURE)
    check_conversions(call, [given])
    if is_text(call.types[0]):
        return _sum_of_text(call)
    if given in FLOATS:
        return _from_total(DOUBLE, DOUBLE, lambda _, total: total)
    result: DataType = BIGINT
    if isinstance(given, DecimalType):
        result = DecimalType(min(given.precision + 10, MAX_PRECISION), given.scale)
    return _from_total(given, result, lambda _, total: narrowed_total(call, total, result))


@aggregate("avg mean", "avg(x)", Example("avg(x)", "1.5", _ROWS))
@takes_intervals
def average(call: Invocation) -> Aggregator:
    """The mean of the values that are not NULL. Text that is no number is left out.

    That of decimals has four more places, and then, outside a window, those of a quotient.
    """
    (given,) = parameters(call, MEASURE)
    check_conversions(call, [given])
    if is_text(call.types[0]) and not call.in_window:
        return _mean_of_text(call)
    if (
        isinstance(given, DecimalType)
        and call.function_context.settings[REWRITES_VALUES]
        and not call.in_window
    ):
        return decimal_mean(call, given, division(_with_more_places(given), _COUNT).result)
    return plain_average(call)


def plain_average(call: Invocation) -> Aggregator:
    (given,) = parameters(call, MEASURE)
    if not isinstance(given, DecimalType):
        return _from_total(
            given if given in INTEGERS else DOUBLE,
            DOUBLE,
            lambda rows, total: ieee_quotient(total.cast(pl.Float64), rows.cast(pl.Float64)),
        )
    return decimal_mean(call, given, _with_more_places(given))


@aggregate("min", "min(x)", Example("min(x)", "1", _ROWS))
def minimum(call: Invocation) -> Aggregator:
    """The smallest value that is not NULL."""
    return _extreme(call, pl.Expr.min, Fold.MIN)


@aggregate("max", "max(x)", Example("max(x)", "2", _ROWS))
def maximum(call: Invocation) -> Aggregator:
    """The largest value that is not NULL. NaN is larger than every number."""
    (given,) = parameters(call, ANY)
    if given in FLOATS and call.dialect.strict_types:  # in Trino, NaN is the smallest here
        return replace(_extreme(call, pl.Expr.max, Fold.MAX), fold=None)
    return _extreme(call, pl.Expr.nan_max if given in FLOATS else pl.Expr.max, Fold.MAX)


@aggregate(
    "collect_list array_agg", "collect_list(x)", Example("size(collect_list(x))", "2", _ROWS)
)
def collect_list(call: Invocation) -> Aggregator:
    """An array of the values that are not NULL."""
    return _collector(call, pl.Expr.implode)


@aggregate("collect_set", "collect_set(x)", Example("collect_set(x > 0)", "[true]", _ROWS))
def collect_set(call: Invocation) -> Aggregator:
    """An array of the distinct values that are not NULL."""
    (given,) = parameters(call, ANY)
    if given in INTEGERS or is_text(given):  # for many groups this way takes half the time
        return _collector(call, lambda values: values.implode().list.unique(maintain_order=True))
    return _collector(call, lambda values: values.unique(maintain_order=True).implode())


def _count(value: pl.Expr) -> pl.Expr:
    return value.to_physical().count().cast(pl.Int64)


def _sum_each(*states: pl.Expr) -> Sequence[pl.Expr]:
    return [state.sum() for state in states]


def _from_total(
    given: DataType, result: DataType, finish: Callable[[pl.Expr, pl.Expr], pl.Expr]
) -> Aggregator:
    """An aggregate of the count and the sum, which is NULL for no values and never wraps."""

    def partial(value: pl.Expr) -> list[pl.Expr]:
        return [_count(value), *_totals(value, given)]

    def final(rows: pl.Expr, *parts: pl.Expr) -> pl.Expr:
        total = parts[0] if len(parts) == 1 else _unwrapped(*parts)
        return finish(rows, pl.when(rows > 0).then(total))

    return Aggregator((given,), result, partial, _sum_each, final, Fold.SUM)


def _with_more_places(given: DecimalType) -> DecimalType:
    added = min(4, MAX_PRECISION - given.precision)
    return DecimalType(given.precision + added, given.scale + added)


def decimal_mean(call: Invocation, given: DecimalType, result: DecimalType) -> Aggregator:
    """Long division in two steps, so that no intermediate is much wider than the result."""
    places = result.scale - given.scale

    def mean(rows: pl.Expr, total: pl.Expr) -> pl.Expr:
        count = rows.cast(pl.Int128)
        if given.precision > _SAFE_PRECISION:
            total = narrowed(call, total, DecimalType(MAX_PRECISION, given.scale)).to_physical()
        whole = total.truncdiv(count)
        rest = divide_half_up(shifted(total - whole * count, places), count)
        if result.precision - places >= given.precision:
            return from_units(shifted(whole, places) + rest, result)
        limit = 10 ** (result.precision - places)
        return narrowed(call, shifted(whole.clip(wide(-limit), wide(limit)), places) + rest, result)

    return _from_total(given, result, mean)


def _mean_of_text(call: Invocation) -> Aggregator:
    """The mean of the text that is numeric. If none of it is, the mean is zero, as the sum is."""

    def partial(text: pl.Expr) -> Sequence[pl.Expr]:
        numbers = numbers_in(text, call)
        return [_count(text), _count(numbers), numbers.sum()]

    def final(texts: pl.Expr, numbers: pl.Expr, total: pl.Expr) -> pl.Expr:
        return pl.when(texts > 0).then(total / numbers.clip(1))

    return Aggregator((STRING,), DOUBLE, partial, _sum_each, final)


def _sum_of_text(call: Invocation) -> Aggregator:
    """Text that is no number counts as zero, as in Hive."""
    numbers = _from_total(DOUBLE, DOUBLE, lambda _, total: total)

    def partial(text: pl.Expr) -> Sequence[pl.Expr]:
        return [_count(text), numbers_in(text, call).sum()]

    # It may fail, so it has no `fold`: that stops it from being moved below a join.
    return replace(numbers, parameters=(STRING,), partial=partial, fold=None)


def _totals(value: pl.Expr, given: DataType) -> list[pl.Expr]:
    """The states of a sum, which is an Int128 if it is exact.

    A sum of very wide decimals could wrap even so. A second, floating-point sum detects that.
    """
    if given is DOUBLE:
        return [value.sum()]
    if not isinstance(given, DecimalType):
        return [value.cast(pl.Int128 if given is BIGINT else pl.Int64).sum().cast(pl.Int128)]
    units = value.to_physical()
    total = units.sum()
    if given.precision <= _SAFE_PRECISION:
        return [total]
    if largest_in(value, given) < 10**_SAFE_PRECISION:
        return [total, pl.len() * 0.0]
    safe = 10**_SAFE_PRECISION
    is_large = ~units.is_between(wide(-safe), wide(safe))
    return [total, pl.when(is_large).then(units.cast(pl.Float64)).sum()]


def _unwrapped(total: pl.Expr, rough_total: pl.Expr) -> pl.Expr:
    """The sum if it did not wrap, and otherwise a number too large for any decimal."""
    is_true_sum = rough_total.abs() < _WELL_BEFORE_WRAPPING
    return pl.when(is_true_sum).then(total).otherwise(wide(10**MAX_PRECISION))


def _extreme(call: Invocation, pick: Callable[[pl.Expr], pl.Expr], fold: Fold) -> Aggregator:
    (given,) = parameters(call, ANY)
    if isinstance(given, MapType):
        raise call.mismatch("values that have an order, which maps do not")
    return Aggregator((given,), given, lambda x: [pick(x)], lambda x: [pick(x)], lambda x: x, fold)


def _collector(call: Invocation, gather: Callable[[pl.Expr], pl.Expr]) -> Aggregator:
    (given,) = parameters(call, ANY)
    return Aggregator(
        (given,),
        ArrayType(given),
        lambda value: [gather(value.drop_nulls())],
        lambda lists: [gather(lists.explode(empty_as_null=False, keep_nulls=False))],
        lambda collected: collected,
        is_order_sensitive=True,
    )
