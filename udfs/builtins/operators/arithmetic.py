"""Arithmetic and bitwise operators."""

from __future__ import annotations

import operator
from collections.abc import Callable

import polars as pl

from warre.core.frames.batch_kernels import over_batches
from warre.core.types.coercion import INTERVALS
from warre.core.types.data_types import (
    BIGINT,
    DOUBLE,
    FLOAT,
    INT,
    INTEGERS,
    SMALLINT,
    TINYINT,
    DataType,
    DecimalType,
    polars_type,
)
from warre.udfs.binding import Invocation, Scalar
from warre.udfs.kernels import decimal_arithmetic as exact
from warre.udfs.kernels.date_arithmetic import (
    bind_date_difference,
    bind_date_sum,
    bind_scaled_interval,
    involves_time,
)
from warre.udfs.kernels.floats import ieee_quotient
from warre.udfs.kernels.overflow import narrowed, overflow_fails
from warre.udfs.registry import Example, scalar
from warre.udfs.signatures import ANY, INTEGER, NUMBER, parameters, unified

DecimalRule = Callable[[DecimalType, DecimalType], exact.Operation]

_WELL_WITHIN_BIGINT = 9e18


@scalar("+", "a + b", Example("1.25 + 2", "3.25"))
def add(call: Invocation) -> Scalar:
    """The sum of two numbers, or a moment moved on by an interval. A date also takes days."""
    parameters(call, ANY, ANY)
    if involves_time(call):
        return bind_date_sum(call)
    return _ring_operator(call, operator.add, exact.addition)


@scalar("-", "a - b", Example("date '2024-03-01' - date '2024-02-01'", "29 00:00:00.000000000"))
def subtract(call: Invocation) -> Scalar:
    """The difference of two numbers or moments, or a moment moved back by an interval."""
    parameters(call, ANY, ANY)
    if involves_time(call):
        return bind_date_difference(call)
    return _ring_operator(call, operator.sub, exact.subtraction)


@scalar("*", "a * b", Example("1.25 * 0.1", "0.125"))
def multiply(call: Invocation) -> Scalar:
    """The product of two numbers, or of an interval and a number."""
    if _has_interval(call):
        return bind_scaled_interval(call, divides=False)
    return _ring_operator(call, operator.mul, exact.multiplication)


@scalar("/", "a / b", Example("7 / 2", "3.5"))
def divide(call: Invocation) -> Scalar:
    """The quotient: a double, except with a decimal or of an interval. NULL if `b` is zero."""
    if _has_interval(call):
        return bind_scaled_interval(call, divides=True)
    if isinstance(_operand_type(call), DecimalType):
        return exact.bind_decimal(call, exact.division)
    return Scalar((DOUBLE, DOUBLE), DOUBLE, ieee_quotient)


@scalar("div", "a DIV b", Example("-7 div 2", "-3"))
def divide_whole(call: Invocation) -> Scalar:
    """The quotient without its fraction, as a bigint. NULL if `b` is zero."""
    operands = _operand_type(call)
    if operands not in INTEGERS and not isinstance(operands, DecimalType):
        return Scalar(
            (DOUBLE, DOUBLE),
            BIGINT,
            lambda a, b: ieee_quotient(a, b).cast(pl.Int64, wrap_numerical=True),
        )
    divisor = call.arguments[1].constant
    if operands in INTEGERS and (
        call.types[0] is not BIGINT or (divisor and divisor(BIGINT) != -1)
    ):
        return Scalar((BIGINT, BIGINT), BIGINT, pl.Expr.truncdiv)

    def lower(a: pl.Expr, b: pl.Expr) -> pl.Expr:
        quotient = a.to_physical().cast(pl.Int128).truncdiv(b.to_physical().cast(pl.Int128))
        return narrowed(call, quotient, BIGINT)

    return Scalar((operands, operands), BIGINT, lower, may_fail=overflow_fails(call))


@scalar("% mod", "a % b", Example("-7 % 2", "-1"))
def modulo(call: Invocation) -> Scalar:
    """The remainder, which has the sign of `a`. NULL if `b` is zero."""
    return _remainder(call, exact.truncated_remainder, _float_remainder, exact.remainder)


@scalar("pmod", "pmod(a, b)", Example("pmod(-7, 3)", "2"))
def positive_modulo(call: Invocation) -> Scalar:
    """The remainder, which has the sign of `b`. NULL if `b` is zero."""

    def on_floats(a: pl.Expr, b: pl.Expr) -> pl.Expr:
        return _float_remainder(_float_remainder(a, b) + b, b)

    return _remainder(call, operator.mod, on_floats, exact.positive_remainder)


@scalar("negative", "-a", Example("negative(3)", "-3"))
def negative(call: Invocation) -> Scalar:
    """The number or interval with its sign changed."""
    return _sign_change(call, _signed_type(call), operator.neg)


@scalar("positive", "+a", Example("positive(3)", "3"))
def positive(call: Invocation) -> Scalar:
    """The number or interval itself."""
    operand = _signed_type(call)
    return Scalar((operand,), operand, lambda value: value, plain=True)


@scalar("abs", "abs(x)", Example("abs(-1.5)", "1.5"))
def absolute(call: Invocation) -> Scalar:
    """The number without its sign."""
    (operand,) = parameters(call, NUMBER)
    if operand in (TINYINT, SMALLINT):
        return Scalar((INT,), INT, pl.Expr.abs)
    return _sign_change(call, DOUBLE if operand is FLOAT else operand, pl.Expr.abs)


@scalar("&", "a & b", Example("6 & 3", "2"))
def bitwise_and(call: Invocation) -> Scalar:
    """The bits that are set in both integers."""
    return _bitwise(call, operator.and_)


@scalar("|", "a | b", Example("6 | 3", "7"))
def bitwise_or(call: Invocation) -> Scalar:
    """The bits that are set in either integer."""
    return _bitwise(call, operator.or_)


@scalar("^", "a ^ b", Example("6 ^ 3", "5"))
def bitwise_xor(call: Invocation) -> Scalar:
    """The bits that are set in just one of the integers."""
    return _bitwise(call, operator.xor)


@scalar("~", "~a", Example("~6", "-7"))
def bitwise_not(call: Invocation) -> Scalar:
    """The integer with every bit flipped."""
    (operand,) = parameters(call, INTEGER)
    return Scalar((operand,), operand, operator.invert)


def _has_interval(call: Invocation) -> bool:
    return any(given in INTERVALS for given in parameters(call, ANY, ANY))


def _operand_type(call: Invocation) -> DataType:
    """The kind of number in which a binary operator works."""
    return unified(call, parameters(call, NUMBER, NUMBER))


def _ring_operator(call: Invocation, combine: Callable[..., pl.Expr], rule: DecimalRule) -> Scalar:
    operands = _operand_type(call)
    if isinstance(operands, DecimalType):
        return exact.bind_decimal(call, rule)
    if operands not in INTEGERS or not overflow_fails(call):
        return Scalar((operands, operands), operands, combine)
    wider = pl.Int128 if operands is BIGINT else pl.Int64

    def lower(a: pl.Expr, b: pl.Expr) -> pl.Expr:
        checked = narrowed(call, combine(a.cast(wider), b.cast(wider)), operands)
        if combine is operator.mul and operands is not BIGINT:
            return checked
        return pl.when(_may_wrap(combine, a, b)).then(checked).otherwise(combine(a, b))

    return Scalar((operands, operands), operands, lower, may_fail=True)


def _may_wrap(combine: Callable[..., pl.Expr], a: pl.Expr, b: pl.Expr) -> pl.Expr:
    """A test that is faster than arithmetic in a wider type. A product must be of BIGINTs."""
    if combine is operator.mul:
        return (a.cast(pl.Float64) * b.cast(pl.Float64)).abs() > _WELL_WITHIN_BIGINT
    moved_back = a + b < a if combine is operator.add else a - b > a
    return moved_back != (b < 0)


def _remainder(
    call: Invocation,
    on_integers: Callable[..., pl.Expr],
    on_floats: Callable[..., pl.Expr],
    rule: DecimalRule,
) -> Scalar:
    operands = _operand_type(call)
    if isinstance(operands, DecimalType):
        return exact.bind_decimal(call, rule)
    if operands in INTEGERS:
        return Scalar((operands, operands), operands, on_integers)
    dtype = polars_type(operands)
    return Scalar((operands, operands), operands, lambda a, b: on_floats(a, b).cast(dtype))


def _float_remainder(dividend: pl.Expr, divisor: pl.Expr) -> pl.Expr:
    def kernel(dividends: pl.Series, divisors: pl.Series) -> pl.Series:
        import numpy as np  # Polars' own remainder loses digits

        with np.errstate(all="ignore"):
            remainders = pl.Series(np.fmod(dividends.to_numpy(), divisors.to_numpy()))
        return remainders.cast(pl.Float64)

    remainder = over_batches(kernel, [dividend, divisor], pl.Float64())
    return pl.when(dividend.is_not_null() & (divisor != 0)).then(remainder)


def _signed_type(call: Invocation) -> DataType:
    (operand,) = parameters(call, ANY)
    return operand if operand in INTERVALS else parameters(call, NUMBER)[0]


def _sign_change(call: Invocation, operand: DataType, change: Callable[..., pl.Expr]) -> Scalar:
    """Bind negation or abs, which overflow only on an integer type's minimum value."""
    value = call.arguments[0].constant
    if (
        operand not in INTEGERS
        or not overflow_fails(call)
        or (value and (value(operand) or 0) >= 0)
    ):
        return Scalar((operand,), operand, change)

    def lower(number: pl.Expr) -> pl.Expr:
        return narrowed(call, number.cast(pl.Int128).abs() * change(number.sign()), operand)

    return Scalar((operand,), operand, lower, may_fail=True)


def _bitwise(call: Invocation, combine: Callable[..., pl.Expr]) -> Scalar:
    operands = unified(call, parameters(call, INTEGER, INTEGER))
    return Scalar((operands, operands), operands, combine)
