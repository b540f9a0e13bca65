"""Rounding. An integer or a double keeps its type."""

from __future__ import annotations

from collections.abc import Callable

import polars as pl

from warre.core.types.coercion import as_decimal
from warre.core.types.data_types import (
    FLOATS,
    MAX_PRECISION,
    DecimalType,
    polars_type,
)
from warre.core.values.decimals import from_units, rescale, wide
from warre.udfs.binding import Invocation, Scalar
from warre.udfs.builtins.numeric import rounding as hive
from warre.udfs.kernels.adapting import followed_by, requiring
from warre.udfs.kernels.floats import varying_with
from warre.udfs.kernels.specializing import specialized
from warre.udfs.registry import Example, scalar
from warre.udfs.signatures import NUMBER, WHOLE, parameters


@scalar("round", "round(x[, digits])", Example("round(2.345, 2)", "2.350"))
def round_half_up(call: Invocation) -> Scalar:
    """`x` to so many places after the point, or before it if negative. Halves go away from 0.

    With `digits`, a decimal keeps its scale.
    """
    given, *digits = types = parameters(call, NUMBER, optional=[WHOLE])
    if given in FLOATS:
        return Scalar(types, given, lambda *v: _round_double(*v).cast(polars_type(given)))
    bound = hive.round_half_up(call)
    rounded = bound.result
    if not (digits and isinstance(given, DecimalType) and isinstance(rounded, DecimalType)):
        return bound
    result = DecimalType(min(given.precision + 1, MAX_PRECISION), given.scale)
    if (places := call.arguments[1].constant) and (places(types[1]) or 0) >= given.scale:
        return Scalar(types, result, lambda x, _: from_units(x.to_physical(), result))
    bound = followed_by(bound, lambda x: rescale(x, rounded, result), result)
    is_full = given.precision == MAX_PRECISION
    return requiring(call, bound, f"a result that fits {result}") if is_full else bound


def _round_double(x: pl.Expr, digits: pl.Expr | None = None) -> pl.Expr:
    """It scales the binary value, so 1.005 becomes 1.0."""
    if digits is None:
        return x.round(0, "half_away_from_zero")
    x, factor = x.cast(pl.Float64), pl.lit(10.0).pow(digits.cast(pl.Float64))
    scaled = x * factor
    rounded = scaled.round(0, "half_away_from_zero") / varying_with(x, factor)
    return pl.when(~scaled.is_finite()).then(x).otherwise(rounded)


@scalar("floor", "floor(x)", Example("floor(-1.5e0)", "-2.0"))
def floor(call: Invocation) -> Scalar:
    """The greatest whole number that is not above `x`."""
    return _to_whole(call, pl.Expr.floor, hive.floor)


@scalar("ceiling ceil", "ceiling(x)", Example("ceiling(1.5)", "2"))
def ceiling(call: Invocation) -> Scalar:
    """The least whole number that is not below `x`."""
    return _to_whole(call, pl.Expr.ceil, hive.ceiling)


def _to_whole(
    call: Invocation,
    of_float: Callable[[pl.Expr], pl.Expr],
    of_decimal: Callable[[Invocation], Scalar],
) -> Scalar:
    (given,) = types = parameters(call, NUMBER)
    if given in FLOATS:
        return Scalar(types, given, of_float)
    if isinstance(given, DecimalType) and given.scale:
        return of_decimal(call)
    return Scalar(types, given, lambda x: x)


@scalar(
    "truncate", "truncate(x), truncate(decimal, digits)", Example("truncate(-1.59, 1)", "-1.50")
)
def truncate(call: Invocation) -> Scalar:
    """`x` without its fraction, or without what follows so many places."""
    given, *digits = parameters(call, NUMBER, optional=[WHOLE])
    if given in FLOATS:
        if digits:
            raise call.mismatch("a decimal if it is given a number of places")
        return Scalar((given,), given, lambda x: pl.when(x < 0).then(x.ceil()).otherwise(x.floor()))
    exact = as_decimal(given)
    whole = DecimalType(max(exact.precision - exact.scale, 1), 0)

    def to_places(x: pl.Expr, places: int) -> pl.Expr:
        unit = wide(10 ** min(max(exact.scale - places, 0), MAX_PRECISION))
        return from_units(x.to_physical().truncdiv(unit) * unit, exact)

    if digits:
        return specialized(call, (exact, *digits), exact, to_places, on=[1])
    one = wide(10**exact.scale)
    return Scalar((exact,), whole, lambda x: from_units(x.to_physical().truncdiv(one), whole))
