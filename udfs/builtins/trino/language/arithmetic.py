"""Arithmetic on numbers. Times and intervals go on to `temporal.arithmetic`."""

from __future__ import annotations

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

import polars as pl

from warre.core.errors import DataError, SemanticError
from warre.core.types.coercion import ANY_MOMENTS, INTERVALS, as_decimal
from warre.core.types.data_types import (
    FLOATS,
    INT,
    INTEGERS,
    MAX_PRECISION,
    DecimalType,
    is_numeric,
    polars_type,
)
from warre.udfs.binding import Attempt, Invocation, Scalar
from warre.udfs.builtins.operators import arithmetic as hive
from warre.udfs.kernels import decimal_arithmetic as exact
from warre.udfs.kernels.failures import failing, is_lost
from warre.udfs.kernels.floats import varying_with
from warre.udfs.kernels.overflow import overflow_fails
from warre.udfs.kernels.trino.time_arithmetic import bind_time_operator
from warre.udfs.registry import Binder, Example, scalar, share
from warre.udfs.signatures import kept, parameters, unified

DecimalRule = Callable[[DecimalType, DecimalType], exact.Operation]

_RING = {"+": pl.Expr.add, "-": pl.Expr.sub, "*": pl.Expr.mul}
_NUMBER = kept("number", is_numeric, INT)

share(__name__, "negative positive")


@scalar("+", "a + b", Example("1.50 + 2", "3.50"))
def add(call: Invocation) -> Scalar:
    """The sum of two numbers or intervals, or a time moved on by an interval."""
    return _operator(call, hive.add, partial(exact.addition, keeps_scale=True))


@scalar("-", "a - b", Example("DATE '2024-03-01' - INTERVAL '1' DAY", "2024-02-29"))
def subtract(call: Invocation) -> Scalar:
    """The difference of two numbers, intervals or times, or a time moved back by an interval."""
    return _operator(call, hive.subtract, partial(exact.subtraction, keeps_scale=True))


@scalar("*", "a * b", Example("1.25 * 0.10", "0.1250"))
def multiply(call: Invocation) -> Scalar:
    """The product of two numbers, or of an interval and a number."""
    return _operator(call, hive.multiply, _multiplication)


@scalar("/", "a / b", Example("7 / 2", "3"))
def divide(call: Invocation) -> Scalar:
    """The quotient. That of integers has no fraction, and that of decimals has the larger scale.

    Division by zero fails, except that of a real or a double.
    """
    bound = _operator(call, _plain_quotient, _division)
    if bound.result in INTEGERS and _divisor(call) in (None, 0, -1):
        return failing(bound, lambda _, b: _fault(call, b))
    return _refusing_zero(call, bound)


@scalar("% mod", "a % b", Example("-7 % 2", "-1"))
def modulo(call: Invocation) -> Scalar:
    """The remainder, which has the sign of `a`."""
    return _refusing_zero(call, _operator(call, _plain_remainder, exact.remainder))


def _operator(call: Invocation, plain: Binder[Scalar], rule: DecimalRule) -> Scalar:
    if any(given in ANY_MOMENTS or given in INTERVALS for given in call.types):
        return bind_time_operator(call)
    types = parameters(call, _NUMBER, _NUMBER)
    if not isinstance(unified(call, types), DecimalType):
        arguments = (replace(a, type=type_) for a, type_ in zip(call.arguments, types, strict=True))
        return _with_attempt(call.name, plain(replace(call, arguments=tuple(arguments))))
    operation = rule(*map(as_decimal, types))
    return Scalar(
        (operation.left, operation.right),
        operation.result,
        partial(exact.computed, call, operation),
        may_fail=not operation.fits and overflow_fails(call),
    )


def _with_attempt(name: str, bound: Scalar) -> Scalar:
    """Tells TRY the rows on which integers overflow, so that it need not search for them."""
    if not (bound.may_fail and name in _RING):
        return bound

    def lower(a: pl.Expr, b: pl.Expr) -> pl.Expr:
        wide = _RING[name](a.cast(pl.Int128), b.cast(pl.Int128))
        return wide.cast(polars_type(bound.result), strict=False)

    return replace(bound, attempt=Attempt(lower, is_lost))


def _multiplication(left: DecimalType, right: DecimalType) -> exact.Operation:
    if (scale := left.scale + right.scale) > MAX_PRECISION:
        raise SemanticError(f"the product of {left} and {right} has too many places; cast one")
    return exact.multiplication(left, right, _at_most(left.precision + right.precision, scale))


def _division(left: DecimalType, right: DecimalType) -> exact.Operation:
    scale = max(left.scale, right.scale)
    precision = left.precision + right.scale + scale - left.scale
    return exact.division(left, right, _at_most(precision, scale))


def _at_most(precision: int, scale: int) -> DecimalType:
    return DecimalType(min(precision, MAX_PRECISION), scale)


def _plain_quotient(call: Invocation) -> Scalar:
    result = unified(call, call.types)
    dtype = polars_type(result)

    def lower(a: pl.Expr, b: pl.Expr) -> pl.Expr:
        if result in FLOATS:
            return (a / varying_with(a, b)).cast(dtype)
        return a.truncdiv(b)

    def checked(a: pl.Expr, b: pl.Expr) -> pl.Expr:
        """The least integer over -1 has no quotient in its type."""
        return pl.when((b != -1) | (a != dtype.min())).then(lower(a, b))  # type: ignore[attr-defined]

    is_safe = result in FLOATS or _divisor(call) not in (None, -1)
    return Scalar((result, result), result, lower if is_safe else checked)


def _plain_remainder(call: Invocation) -> Scalar:
    bound = hive.modulo(call)
    if bound.result not in FLOATS:
        return bound

    def lower(a: pl.Expr, b: pl.Expr) -> pl.Expr:
        return pl.when(a.is_not_null() & (b == 0)).then(math.nan).otherwise(bound.lower(a, b))

    return replace(bound, lower=lower)


def _divisor(call: Invocation) -> object:
    """Its value if it is a constant, or else None."""
    divisor = call.arguments[1]
    with suppress(DataError):
        return divisor.constant and divisor.constant(divisor.type)
    return None


def _refusing_zero(call: Invocation, bound: Scalar) -> Scalar:
    if bound.result in FLOATS or _divisor(call):
        return bound
    return failing(bound, lambda _, b: _fault(call, 0), lambda _, a, b: a.is_not_null() & (b == 0))


def _fault(call: Invocation, divisor: object) -> str:
    if divisor:
        return f"{call.describe()} overflows; cast an operand to a wider type"
    return f"division by zero in {call.describe()}; nullif(divisor, 0) or try(...) gives NULL"
