"""Powers, logarithms, trigonometry and the like. They work on doubles unless they say so."""

from __future__ import annotations

import math
from collections.abc import Callable

import polars as pl

from warre.core.errors import DataError
from warre.core.frames.batch_kernels import over_batches
from warre.core.types.coercion import as_decimal, is_exact
from warre.core.types.data_types import BIGINT, DOUBLE, INT, DecimalType
from warre.udfs.binding import Invocation, Scalar
from warre.udfs.checks.declaring import at_least, check_integer, checks_integer
from warre.udfs.kernels.floats import ieee_quotient, varying_with
from warre.udfs.registry import Example, scalar
from warre.udfs.signatures import LONG, NUMBER, REAL, WHOLE, parameters, unified

_FACTORIALS = {n: math.factorial(n) for n in range(21)}
_WIDEST_EXACT_BOUND = 28  # digits that still fit 128 bits when multiplied by an int


@scalar("e", "e()", Example("e()", "2.718281828459045"))
def euler(call: Invocation) -> Scalar:
    """The base of natural logarithms."""
    return Scalar(parameters(call), DOUBLE, lambda: pl.lit(math.e, pl.Float64))


@scalar("pi", "pi()", Example("pi()", "3.141592653589793"))
def pi(call: Invocation) -> Scalar:
    """The ratio of a circle's circumference to its diameter."""
    return Scalar(parameters(call), DOUBLE, lambda: pl.lit(math.pi, pl.Float64))


@scalar("sign", "sign(x)", Example("sign(-5)", "-1.0"))
def sign(call: Invocation) -> Scalar:
    """-1, 0 or 1: an int for a decimal, and otherwise a double."""
    (given,) = parameters(call, NUMBER)
    if isinstance(given, DecimalType):
        return Scalar((given,), INT, lambda x: x.to_physical().sign().cast(pl.Int32))
    return _unary(call, lambda x: x.sign().fill_nan(-1.0).cast(pl.Int8).cast(pl.Float64))


@scalar("sqrt", "sqrt(x)", Example("sqrt(2.25)", "1.5"))
def square_root(call: Invocation) -> Scalar:
    """The square root, or NULL for a negative number."""
    return _unary(call, lambda x: pl.when(x >= 0).then(x).sqrt())


@scalar("cbrt", "cbrt(x)", Example("cbrt(-8)", "-2.0"))
def cube_root(call: Invocation) -> Scalar:
    """The cube root."""
    return _unary(call, pl.Expr.cbrt)


@scalar("power pow", "power(x, y)", Example("power(2, 10)", "1024.0"))
def power(call: Invocation) -> Scalar:
    """`x` raised to the power `y`."""
    return Scalar(parameters(call, REAL, REAL), DOUBLE, lambda x, y: x.pow(varying_with(x, y)))


@scalar("exp", "exp(x)", Example("exp(0)", "1.0"))
def exponential(call: Invocation) -> Scalar:
    """e raised to the power `x`."""
    return _unary(call, pl.Expr.exp)


@scalar("ln", "ln(x)", Example("ln(1)", "0.0"))
def natural_logarithm(call: Invocation) -> Scalar:
    """The natural logarithm, or NULL unless `x` is positive."""
    return _unary(call, _ln)


@scalar("log", "log([base, ]x)", Example("log(2, 8)", "3.0"))
def logarithm(call: Invocation) -> Scalar:
    """The logarithm, natural by default. NULL unless `x` and `base` are positive."""

    def to_base(base: pl.Expr, x: pl.Expr) -> pl.Expr:
        is_base = (base > 0) & (base != 1) if call.dialect.standard_results else base > 1
        return pl.when(is_base).then(ieee_quotient(_ln(x), base.log()))

    given = parameters(call, REAL, optional=[REAL])
    if len(given) == 2:
        check_integer(call, 0, at_least(2, "the base comes first, and is positive and not 1"))
    return Scalar(given, DOUBLE, to_base if len(given) == 2 else _ln)


@scalar("log2", "log2(x)", Example("log2(8)", "3.0"))
def binary_logarithm(call: Invocation) -> Scalar:
    """The logarithm to base 2, or NULL unless `x` is positive."""
    return _unary(call, lambda x: ieee_quotient(_ln(x), pl.lit(math.log(2))))


@scalar("log10", "log10(x)", Example("log10(1000)", "3.0"))
def common_logarithm(call: Invocation) -> Scalar:
    """The logarithm to base 10, or NULL unless `x` is positive."""

    def kernel(numbers: pl.Series) -> pl.Series:
        import numpy as np  # Polars divides logarithms, which misses the powers of ten

        return pl.Series(np.log10(numbers.fill_null(1.0).to_numpy())).set(numbers.is_null(), None)

    return _unary(call, lambda x: over_batches(kernel, [pl.when(x > 0).then(x)], pl.Float64()))


@scalar("sin", "sin(x)", Example("sin(0)", "0.0"))
def sine(call: Invocation) -> Scalar:
    """The sine of an angle in radians."""
    return _unary(call, pl.Expr.sin)


@scalar("cos", "cos(x)", Example("cos(0)", "1.0"))
def cosine(call: Invocation) -> Scalar:
    """The cosine of an angle in radians."""
    return _unary(call, pl.Expr.cos)


@scalar("tan", "tan(x)", Example("tan(0)", "0.0"))
def tangent(call: Invocation) -> Scalar:
    """The tangent of an angle in radians."""
    return _unary(call, pl.Expr.tan)


@scalar("asin", "asin(x)", Example("asin(1)", "1.5707963267948966"))
def arc_sine(call: Invocation) -> Scalar:
    """The angle in radians that has this sine, or NULL if none has."""
    return _unary(call, lambda x: x.arcsin().fill_nan(None))


@scalar("acos", "acos(x)", Example("acos(1)", "0.0"))
def arc_cosine(call: Invocation) -> Scalar:
    """The angle in radians that has this cosine, or NULL if none has."""
    return _unary(call, lambda x: x.arccos().fill_nan(None))


@scalar("atan", "atan(x)", Example("atan(1)", "0.7853981633974483"))
def arc_tangent(call: Invocation) -> Scalar:
    """The angle in radians that has this tangent."""
    return _unary(call, pl.Expr.arctan)


@scalar("degrees", "degrees(x)", Example("degrees(pi())", "180.0"))
def degrees(call: Invocation) -> Scalar:
    """An angle in radians, as degrees."""
    return _unary(call, lambda x: ieee_quotient(x * 180.0, pl.lit(math.pi)))


@scalar("radians", "radians(x)", Example("radians(90)", "1.5707963267948966"))
def radians(call: Invocation) -> Scalar:
    """An angle in degrees, as radians."""
    return _unary(call, lambda x: ieee_quotient(x, pl.lit(180.0)) * math.pi)


@scalar("factorial", "factorial(n)", Example("factorial(5)", "120"))
def factorial(call: Invocation) -> Scalar:
    """The factorial as a bigint, or NULL unless `n` is from 0 to 20."""
    return Scalar(
        parameters(call, LONG),
        BIGINT,
        lambda n: n.replace_strict(_FACTORIALS, default=None, return_dtype=pl.Int64),
    )


@scalar("width_bucket", "width_bucket(x, low, high, n)", Example("width_bucket(7, 0, 10, 5)", "4"))
@checks_integer(3, at_least(1, "it needs at least one bucket"))
def width_bucket(call: Invocation) -> Scalar:
    """Which of `n` equal buckets from `low` to `high` holds `x`: 0 before them, `n` + 1 after."""
    *bounds, _ = parameters(call, NUMBER, NUMBER, NUMBER, WHOLE)
    common = unified(call, bounds)
    is_narrow = is_exact(common) and as_decimal(common).precision <= _WIDEST_EXACT_BOUND
    operands = common if is_narrow else DOUBLE

    def lower(*arguments: pl.Expr) -> pl.Expr:
        dtype = pl.Int128 if is_narrow else pl.Float64
        x, low, high, n = (argument.to_physical().cast(dtype) for argument in arguments)
        reach, width = n * (x - low), _checked_width(call, high - low, n)
        passed = reach // width if is_narrow else ieee_quotient(reach, width).floor()
        bucket = pl.when(passed < 0).then(0).when(passed >= n).then(n + 1).otherwise(passed + 1)
        return bucket.cast(pl.Int32, strict=False)

    return Scalar((operands, operands, operands, INT), INT, lower, may_fail=True)


def _checked_width(call: Invocation, width: pl.Expr, buckets: pl.Expr) -> pl.Expr:
    def kernel(are_sound: pl.Series) -> pl.Series:
        if not are_sound.all():
            raise DataError(f"{call.describe()} needs bounds that differ and at least one bucket")
        return are_sound

    return pl.when(over_batches(kernel, [(width != 0) & (buckets > 0)], pl.Boolean())).then(width)


def _unary(call: Invocation, lower: Callable[[pl.Expr], pl.Expr]) -> Scalar:
    return Scalar(parameters(call, REAL), DOUBLE, lower)


def _ln(x: pl.Expr) -> pl.Expr:
    return pl.when(x > 0).then(x).log()
