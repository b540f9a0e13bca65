"""Rounding. A double is rounded as the decimal that it prints as, so 1.005 becomes 1.01."""

from __future__ import annotations

import decimal
from collections.abc import Callable

import polars as pl

from warre.core.frames.batch_kernels import over_groups
from warre.core.types.coercion import as_decimal
from warre.core.types.data_types import (
    BIGINT,
    DOUBLE,
    FLOATS,
    INT,
    INTEGERS,
    MAX_PRECISION,
    DataType,
    DecimalType,
    polars_type,
)
from warre.core.values.decimals import from_units, shifted, wide
from warre.core.values.float_rounding import round_double
from warre.udfs.binding import Invocation, Scalar
from warre.udfs.kernels.overflow import narrowed, overflow_fails
from warre.udfs.registry import Example, scalar
from warre.udfs.signatures import NUMBER, WHOLE, constant, parameters

_FROM_DOUBLE = DecimalType(MAX_PRECISION, 15)


@scalar("round", "round(x[, digits])", Example("round(2.345, 2)", "2.35"))
def round_half_up(call: Invocation) -> Scalar:
    """`x` to so many places after the point, or before it if negative. Halves go away from 0."""
    return _rounding(call, to_even=False)


@scalar("bround", "bround(x[, digits])", Example("bround(2.345, 2)", "2.34"))
def round_half_even(call: Invocation) -> Scalar:
    """Like `round`, but halves go to the even neighbour."""
    return _rounding(call, to_even=True)


@scalar("floor", "floor(x[, digits])", Example("floor(-1.5)", "-2"))
def floor(call: Invocation) -> Scalar:
    """The greatest whole number that is not above `x`: a bigint, or a decimal for a decimal.

    With `digits` it keeps so many places after the point, and is a decimal.
    """
    return _to_whole(call, pl.Expr.floor, lambda units, one: units // one)


@scalar("ceil ceiling", "ceil(x[, digits])", Example("ceil(-1.5)", "-1"))
def ceiling(call: Invocation) -> Scalar:
    """The least whole number that is not below `x`: a bigint, or a decimal for a decimal.

    With `digits` it keeps so many places after the point, and is a decimal.
    """
    return _to_whole(call, pl.Expr.ceil, lambda units, one: (units + one - 1) // one)


def _to_whole(
    call: Invocation,
    on_double: Callable[[pl.Expr], pl.Expr],
    on_units: Callable[[pl.Expr, pl.Expr], pl.Expr],
) -> Scalar:
    given, *digits = parameters(call, NUMBER, optional=[WHOLE])
    if digits:
        return _to_places(call, _FROM_DOUBLE if given in FLOATS else as_decimal(given), on_units)
    if given in INTEGERS:
        return Scalar((BIGINT,), BIGINT, lambda x: x)
    if not isinstance(given, DecimalType):
        return Scalar((DOUBLE,), BIGINT, lambda x: on_double(x).cast(pl.Int64, wrap_numerical=True))
    result = DecimalType(min(given.precision - given.scale + 1, MAX_PRECISION), 0)
    one = 10**given.scale
    return Scalar(
        (given,), result, lambda x: from_units(on_units(x.to_physical(), wide(one)), result)
    )


def _to_places(
    call: Invocation, given: DecimalType, on_units: Callable[[pl.Expr, pl.Expr], pl.Expr]
) -> Scalar:
    places = constant(call, 1, INT)
    if places is None or places < given.scale - MAX_PRECISION + 1:
        raise call.refusal(places, "it takes a number of places, such as 2 or -3")
    places = min(places, given.scale)
    whole_digits = max(given.precision - given.scale, -places) + 1
    result = DecimalType(min(whole_digits + max(places, 0), MAX_PRECISION), max(places, 0))

    def lower(x: pl.Expr, _: pl.Expr) -> pl.Expr:
        steps = on_units(x.to_physical(), wide(10 ** (given.scale - places)))
        return narrowed(call, steps * wide(10 ** max(-places, 0)), result)

    return Scalar((given, INT), result, lower, may_fail=overflow_fails(call))


def _rounding(call: Invocation, to_even: bool) -> Scalar:
    given = parameters(call, NUMBER, optional=[WHOLE])
    number = given[0]
    places_as = call.arguments[1].constant if len(given) == 2 else lambda _: 0
    places = places_as(INT) if places_as else None
    result = _rounded_type(number, places)
    may_overflow = _may_overflow(number, result, places)

    def rounded(x: pl.Expr, places: int) -> pl.Expr:
        if number in FLOATS:
            mode = decimal.ROUND_HALF_EVEN if to_even else decimal.ROUND_HALF_UP
            return round_double(x.cast(pl.Float64), places, mode).cast(polars_type(result))
        units = _round_units(x, as_decimal(number), places, as_decimal(result), to_even)
        if may_overflow or not isinstance(result, DecimalType):
            return narrowed(call, units, result)
        return from_units(units, result)

    def lower(x: pl.Expr, *row_places: pl.Expr) -> pl.Expr:
        if places is None:
            return over_groups(rounded, [1], [x, *row_places], polars_type(result))
        return rounded(x, places)

    return Scalar(given, result, lower, may_fail=may_overflow and overflow_fails(call))


def _rounded_type(number: DataType, places: int | None) -> DataType:
    """A decimal keeps its scale where the number of places varies by row."""
    if not isinstance(number, DecimalType):
        return number
    carry = places is None or places < number.scale
    scale = number.scale if places is None else min(max(places, 0), MAX_PRECISION)
    return DecimalType(min(number.precision - number.scale + carry + scale, MAX_PRECISION), scale)


def _may_overflow(number: DataType, result: DataType, places: int | None) -> bool:
    if isinstance(result, DecimalType):
        return result.precision == MAX_PRECISION and (
            places is None or not 0 <= places < as_decimal(number).scale
        )
    return number in INTEGERS and (places is None or places < 0)


def _round_units(
    x: pl.Expr, given: DecimalType, places: int, result: DecimalType, to_even: bool
) -> pl.Expr:
    """The result's units. One that is too large for any decimal stays so, and does not wrap."""
    units = x.to_physical().cast(pl.Int128)
    dropped = max(given.scale - places, 0)
    if dropped > given.precision:
        return units * wide(0)
    kept = shifted(units, -dropped)
    if to_even and dropped:
        is_half = units % wide(10**dropped) == wide(10**dropped // 2)
        kept = pl.when(is_half & (kept % 2 == 1)).then(kept - kept.sign()).otherwise(kept)
    added = result.scale - given.scale + dropped
    limit = 10 ** (MAX_PRECISION - added)
    return shifted(kept.clip(wide(-limit), wide(limit)), added) if added else kept
