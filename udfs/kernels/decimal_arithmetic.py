"""Exact decimal arithmetic, with Hive's rules for the result's precision and scale.

Values are computed as units, which are unscaled Int128 values. Where the types cannot rule out an
intermediate of more than 38 digits, each batch is measured, and only one that needs it goes through
Python.
"""

from __future__ import annotations

import decimal
import operator
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import polars as pl

from warre.core.errors import DataError
from warre.core.frames.batch_kernels import map_distinct, over_batches
from warre.core.settings import REWRITES_VALUES
from warre.core.types.coercion import as_decimal, narrowest_type
from warre.core.types.data_types import INTEGERS, MAX_PRECISION, DecimalType, polars_type
from warre.core.values.decimals import (
    divide_half_up,
    from_units,
    largest_in,
    largest_units,
    shifted,
    wide,
)
from warre.udfs.binding import Argument, Invocation, Scalar
from warre.udfs.kernels.overflow import narrowed_batch, overflow_fails

_LIMIT = 10**MAX_PRECISION
_LEAST_KEPT_SCALE = 6
_EXACT = decimal.Context(prec=4 * MAX_PRECISION, rounding=decimal.ROUND_DOWN)


@dataclass(frozen=True)
class Operation:
    """One operator on two decimal types.

    `on_units` is the fast path. `reach` bounds its largest intermediate, given bounds on the
    operands' units, and it is right while that has at most 38 digits. `exactly` is the slow path,
    which is always right. `fits` says that no result can overflow.
    """

    left: DecimalType
    right: DecimalType
    result: DecimalType
    fits: bool
    on_units: Callable[[pl.Expr, pl.Expr], pl.Expr]
    reach: Callable[[int, int], int]
    exactly: Callable[[decimal.Decimal, decimal.Decimal], decimal.Decimal | None]


def addition(left: DecimalType, right: DecimalType, keeps_scale: bool = False) -> Operation:
    digits = _sum_digits(left, right)
    return _aligned(left, right, digits, operator.add, _EXACT.add, keeps_scale)


def subtraction(left: DecimalType, right: DecimalType, keeps_scale: bool = False) -> Operation:
    digits = _sum_digits(left, right)
    return _aligned(left, right, digits, operator.sub, _EXACT.subtract, keeps_scale)


def remainder(left: DecimalType, right: DecimalType) -> Operation:
    whole_digits = min(_whole_digits(left), _whole_digits(right))
    return _aligned(left, right, whole_digits, truncated_remainder, _remainder)


def positive_remainder(left: DecimalType, right: DecimalType) -> Operation:
    """Hive adds the divisor to the remainder and divides again, so it has the divisor's sign."""

    def exactly(dividend: decimal.Decimal, divisor: decimal.Decimal) -> decimal.Decimal | None:
        first = _remainder(dividend, divisor)
        return None if first is None else _remainder(_EXACT.add(first, divisor), divisor)

    return _aligned(left, right, _whole_digits(right), operator.mod, exactly)


def multiplication(
    left: DecimalType, right: DecimalType, result: DecimalType | None = None
) -> Operation:
    whole_digits, scale = _whole_digits(left) + _whole_digits(right), left.scale + right.scale
    result = result or _adjusted(whole_digits + 1, scale)
    dropped = scale - result.scale
    return Operation(
        left,
        right,
        result,
        _whole_digits(result) > whole_digits or left.precision + right.precision <= MAX_PRECISION,
        lambda a, b: shifted(a * b, -dropped),
        lambda a, b: max(a * b, 10**dropped),
        _EXACT.multiply,
    )


def division(left: DecimalType, right: DecimalType, result: DecimalType | None = None) -> Operation:
    whole_digits = _whole_digits(left) + right.scale
    result = result or _adjusted(
        whole_digits, max(_LEAST_KEPT_SCALE, left.scale + right.precision + 1)
    )
    shift = result.scale - left.scale + right.scale
    up, down = max(shift, 0), max(-shift, 0)
    return Operation(
        left,
        right,
        result,
        _whole_digits(result) >= whole_digits,
        lambda a, b: divide_half_up(shifted(a, up), shifted(b, down)),
        lambda a, b: max(a * 10**up, b * 10**down),
        lambda a, b: _EXACT.divide(a, b) if b else None,
    )


def truncated_remainder(dividend: pl.Expr, divisor: pl.Expr) -> pl.Expr:
    """Java's `%` on integers: it has the dividend's sign, and is NULL for a divisor of zero."""
    return dividend - dividend.truncdiv(divisor) * divisor


def bind_decimal(call: Invocation, rule: Callable[[DecimalType, DecimalType], Operation]) -> Scalar:
    operation = rule(*(_operand_type(call, argument) for argument in call.arguments))
    return Scalar(
        (operation.left, operation.right),
        operation.result,
        lambda left, right: computed(call, operation, left, right),
        may_fail=not operation.fits and overflow_fails(call),
    )


def computed(call: Invocation, operation: Operation, left: pl.Expr, right: pl.Expr) -> pl.Expr:
    operands = left.to_physical(), right.to_physical()
    bounds = [largest_in(left, operation.left), largest_in(right, operation.right)]
    reach, room = operation.reach(*bounds), largest_units(operation.result)
    if reach < _LIMIT and (operation.fits or reach <= room):
        return from_units(operation.on_units(*operands), operation.result, min(reach, room))

    def kernel(left: pl.Series, right: pl.Series) -> pl.Series:
        return narrowed_batch(call, _batch_units(operation, left, right), operation.result)

    measured = over_batches(kernel, operands, polars_type(operation.result))
    # While the wider operand stays well inside its type, a batch never leaves Polars.
    wider = bounds.index(max(bounds))
    while bounds[wider] and operation.reach(*bounds) >= _LIMIT:
        bounds[wider] //= 10
    if not bounds[wider]:
        return measured
    is_large = ~operands[wider].is_between(wide(-bounds[wider]), wide(bounds[wider]))
    units = pl.when(is_large).then(measured.to_physical()).otherwise(operation.on_units(*operands))
    return from_units(units, operation.result)


def _batch_units(operation: Operation, left: pl.Series, right: pl.Series) -> pl.Series:
    units = pl.DataFrame({"left": left, "right": right})
    magnitudes = units.select(pl.all().abs().max().fill_null(0) + 1).row(0)
    if operation.reach(*magnitudes) < _LIMIT:
        return units.select(operation.on_units(pl.col("left"), pl.col("right"))).to_series()

    def exact_units(left: decimal.Decimal, right: decimal.Decimal) -> int | None:
        value = operation.exactly(left, right)
        if value is None:
            return None
        scaled = value.scaleb(operation.result.scale, _EXACT)
        return max(-_LIMIT, min(int(scaled.to_integral_value(decimal.ROUND_HALF_UP)), _LIMIT))

    decimals = [
        left.reinterpret(dtype=polars_type(operation.left)),
        right.reinterpret(dtype=polars_type(operation.right)),
    ]
    return map_distinct(exact_units, decimals, pl.Int128())


def _operand_type(call: Invocation, argument: Argument) -> DecimalType:
    """The argument's decimal type. For a constant, the narrowest that holds its value."""
    if argument.constant and (
        argument.type in INTEGERS or call.function_context.settings[REWRITES_VALUES]
    ):
        with suppress(DataError):  # leave it to fail at run time, if a row reaches it
            return narrowest_type(decimal.Decimal(argument.constant(argument.type) or 0))
    return as_decimal(argument.type)


def _aligned(
    left: DecimalType,
    right: DecimalType,
    whole_digits: int,
    on_aligned_units: Callable[[pl.Expr, pl.Expr], pl.Expr],
    exactly: Callable[[decimal.Decimal, decimal.Decimal], decimal.Decimal | None],
    keeps_scale: bool = False,
) -> Operation:
    """An operator that works on both operands at the larger of their scales.

    With `keeps_scale`, as in Trino, a result of more than 38 digits gives up none of its fraction.
    """
    scale = max(left.scale, right.scale)
    result = _adjusted(whole_digits, scale)
    result = DecimalType(result.precision, scale) if keeps_scale else result
    left_shift, right_shift = scale - left.scale, scale - right.scale

    def on_units(a: pl.Expr, b: pl.Expr) -> pl.Expr:
        units = on_aligned_units(shifted(a, left_shift), shifted(b, right_shift))
        return shifted(units, result.scale - scale)

    return Operation(
        left,
        right,
        result,
        whole_digits + scale <= MAX_PRECISION,
        on_units,
        lambda a, b: a * 10**left_shift + b * 10**right_shift,
        exactly,
    )


def _adjusted(whole_digits: int, scale: int) -> DecimalType:
    """Hive's result type. Past 38 digits the scale is reduced, but not below six."""
    kept = min(scale, max(MAX_PRECISION - whole_digits, _LEAST_KEPT_SCALE))
    return DecimalType(min(whole_digits + kept, MAX_PRECISION), kept)


def _whole_digits(data_type: DecimalType) -> int:
    return data_type.precision - data_type.scale


def _sum_digits(left: DecimalType, right: DecimalType) -> int:
    return max(_whole_digits(left), _whole_digits(right)) + 1


def _remainder(dividend: decimal.Decimal, divisor: decimal.Decimal) -> decimal.Decimal | None:
    return _EXACT.remainder(dividend, divisor) if divisor else None
