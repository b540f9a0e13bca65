"""Functions of numbers. Outside its domain one gives NaN or an infinity, as in Java."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace

import polars as pl

from warre.core.types.data_types import (
    BIGINT,
    BOOLEAN,
    DOUBLE,
    INTEGERS,
    ArrayType,
    DecimalType,
    is_complex,
    polars_type,
)
from warre.core.values.decimals import from_units
from warre.udfs.binding import Invocation, Scalar
from warre.udfs.builtins.numeric import math as hive
from warre.udfs.builtins.numeric.random import rand
from warre.udfs.kernels.adapting import requiring, with_types
from warre.udfs.kernels.floats import varying_with
from warre.udfs.kernels.lists import Items, in_batches
from warre.udfs.registry import Example, scalar, share
from warre.udfs.signatures import ANY, ARRAY, INTEGER, LONG, NUMBER, REAL, parameters, unified

share(__name__, "e pi exp cbrt sin cos tan atan atan2 sinh cosh tanh degrees radians")


def _declare(name: str, meaning: str, lower: Callable[[pl.Expr], pl.Expr], x: str, y: str) -> None:
    result = BOOLEAN if name.startswith("is_") else DOUBLE

    def bind(call: Invocation) -> Scalar:
        return Scalar(parameters(call, REAL), result, lower)

    bind.__doc__ = f"{meaning}."
    scalar(name, f"{name}(x)", Example(f"{name}({x})", y))(bind)


def _log2(x: pl.Expr) -> pl.Expr:
    return x.log() / varying_with(x, pl.lit(math.log(2)))


_declare("sqrt", "The square root", pl.Expr.sqrt, "-1", "NaN")
_declare("ln", "The natural logarithm", pl.Expr.log, "0", "-Infinity")
_declare("log2", "The logarithm to base 2", _log2, "8", "3.0")
_declare("asin", "The angle in radians that has this sine", pl.Expr.arcsin, "0", "0.0")
_declare("acos", "The angle in radians that has this cosine", pl.Expr.arccos, "1", "0.0")
_declare("is_nan", "Whether `x` is NaN", pl.Expr.is_nan, "nan()", "true")
_declare("is_finite", "Whether `x` is neither infinite nor NaN", pl.Expr.is_finite, "1", "true")
_declare("is_infinite", "Whether `x` is infinite", pl.Expr.is_infinite, "1", "false")


@scalar("nan", "nan()", Example("nan()", "NaN"))
def nan(call: Invocation) -> Scalar:
    """The double that is not a number."""
    return Scalar(parameters(call), DOUBLE, lambda: pl.lit(math.nan))


@scalar("infinity", "infinity()", Example("infinity()", "Infinity"))
def infinity(call: Invocation) -> Scalar:
    """Positive infinity."""
    return Scalar(parameters(call), DOUBLE, lambda: pl.lit(math.inf))


@scalar("log10", "log10(x)", Example("log10(1000)", "3.0"))
def common_logarithm(call: Invocation) -> Scalar:
    """The logarithm to base 10."""
    of_positive = hive.common_logarithm(call)
    return replace(of_positive, lower=lambda x: pl.coalesce(of_positive.lower(x), x.log()))


@scalar("log", "log(base, x)", Example("log(2, 8)", "3.0"))
def logarithm(call: Invocation) -> Scalar:
    """The logarithm to a base."""
    types = parameters(call, REAL, REAL)
    return Scalar(types, DOUBLE, lambda base, x: x.log() / varying_with(x, base.log()))


@scalar("power pow", "power(x, y)", Example("power(2, 10)", "1024.0"))
def power(call: Invocation) -> Scalar:
    """`x` raised to the power `y`."""
    bound = hive.power(call)

    def lower(x: pl.Expr, y: pl.Expr) -> pl.Expr:
        is_undefined = (x.abs() == 1) & ~y.is_finite()  # where C gives 1
        return pl.when(is_undefined).then(math.nan).otherwise(bound.lower(x, y))

    return replace(bound, lower=lower)


@scalar("abs", "abs(x)", Example("abs(-7)", "7"))
def absolute(call: Invocation) -> Scalar:
    """The number without its sign, in its own type."""
    (given,) = types = parameters(call, NUMBER)
    bound = Scalar(types, given, pl.Expr.abs)
    if given not in INTEGERS:
        return bound
    return requiring(call, bound, f"a result that fits {given}", lambda x: x.abs() >= 0)


@scalar("sign", "sign(x)", Example("sign(-5)", "-1"))
def sign(call: Invocation) -> Scalar:
    """-1, 0 or 1, in the number's own kind of type."""
    (given,) = types = parameters(call, NUMBER)
    if isinstance(given, DecimalType):
        digit = DecimalType(1, 0)
        return Scalar(types, digit, lambda x: from_units(x.to_physical().sign(), digit))
    return Scalar(types, given, lambda x: pl.when(x == 0).then(x).otherwise(x.sign()))


@scalar("greatest", "greatest(a, ...)", Example("greatest(1, 3, 2)", "3"))
def greatest(call: Invocation) -> Scalar:
    """The largest argument, or NULL if any is NULL. Every number is larger than NaN."""
    return _extreme(call, largest=True)


@scalar("least", "least(a, ...)", Example("least('b', 'a')", "a"))
def least(call: Invocation) -> Scalar:
    """The smallest argument, or NULL if any is NULL."""
    return _extreme(call, largest=False)


def _extreme(call: Invocation, *, largest: bool) -> Scalar:
    met = unified(call, parameters(call, ANY, rest=ANY))

    def lower(*values: pl.Expr) -> pl.Expr:
        if is_complex(met):
            picked = pl.list(*values).list.sort(descending=largest).list.first()
        else:
            picked = (pl.max_horizontal if largest else pl.min_horizontal)(values)
        return pl.when(value.is_not_null() for value in values).then(picked)

    return Scalar((met,) * len(call.types), met, lower)


@scalar("random rand", "random([[low, ]high])", Example("random(5, 6)", "5"))
def random_number(call: Invocation) -> Scalar:
    """A double from 0 up to 1, or an integer from `low`, by default 0, up to but not `high`."""
    fractions = rand(with_types(call))
    if not call.types:
        return fractions
    met = unified(call, parameters(call, INTEGER, optional=[INTEGER]))

    def lower(*given: pl.Expr) -> pl.Expr:
        low, high = (each.cast(pl.Int128) for each in (pl.lit(0), *given[:-1])[-2:])
        step = (fractions.lower(given[-1]) * (high - low).cast(pl.Float64)).cast(pl.Int128)
        return pl.when(low < high).then(low + step).cast(polars_type(met), strict=False)

    bound = Scalar((met,) * len(call.types), met, lower, volatile=True)
    return requiring(call, bound, "a range that holds a number")


@scalar(
    "width_bucket",
    "width_bucket(x, low, high, n), width_bucket(x, bounds)",
    Example("width_bucket(7, ARRAY[0, 5, 10])", "2"),
)
def width_bucket(call: Invocation) -> Scalar:
    """Which of `n` equal buckets holds `x`, or the number of rising bounds that it has reached.

    It is 0 before the first bucket, and `n` + 1 after the last.
    """
    if len(call.types) == 2:
        parameters(call, REAL, ARRAY)
        bound = in_batches((DOUBLE, ArrayType(DOUBLE)), BIGINT, _bounds_reached)
        return requiring(call, bound, "a number and finite bounds in rising order")

    def lower(x: pl.Expr, first: pl.Expr, last: pl.Expr, n: pl.Expr) -> pl.Expr:
        low, high = pl.min_horizontal(first, last), pl.max_horizontal(first, last)
        inside = (n * (x - low) / varying_with(x, high - low) + 1).cast(pl.Int64, strict=False)
        rising = pl.when(x < low).then(0).when(x >= high).then(n + 1).otherwise(inside)
        is_sound = (n > 0) & x.is_not_nan() & first.is_finite() & last.is_finite() & (first != last)
        return pl.when(is_sound).then(pl.when(first < last).then(rising).otherwise(n + 1 - rising))

    bound = Scalar(parameters(call, REAL, REAL, REAL, LONG), BIGINT, lower)
    return requiring(call, bound, "a number, finite bounds that differ, and at least one bucket")


def _bounds_reached(numbers: pl.Series, bounds: pl.Series) -> pl.Series:
    items = Items(bounds)
    reached = items.regrouped(items.values <= numbers.gather(items.rows)).list.sum()
    rises = (items.positions == 0) | (items.values >= items.values.shift())
    are_sound = items.regrouped((items.values.is_finite() & rises).fill_null(False)).list.all()
    is_sound = are_sound & (items.lengths > 0) & numbers.is_not_nan()
    return reached.cast(pl.Int64).set(~is_sound.fill_null(False), None)
