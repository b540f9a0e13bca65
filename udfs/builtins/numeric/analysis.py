"""Hyperbolic and other functions of doubles that Hive lacks."""

from __future__ import annotations

from collections.abc import Callable

import polars as pl

from warre.core.types.data_types import BOOLEAN, DOUBLE
from warre.udfs.binding import Invocation, Scalar
from warre.udfs.kernels.lists import in_batches
from warre.udfs.registry import Example, scalar
from warre.udfs.signatures import REAL, parameters


def _declare(name: str, meaning: str, lower: Callable[[pl.Expr], pl.Expr], x: int, y: str) -> None:
    def bind(call: Invocation) -> Scalar:
        return Scalar(parameters(call, REAL), DOUBLE, lower)

    bind.__doc__ = f"The {meaning}."
    scalar(name, f"{name}(x)", Example(f"{name}({x})", y))(bind)


_declare("sinh", "hyperbolic sine", pl.Expr.sinh, 0, "0.0")
_declare("cosh", "hyperbolic cosine", pl.Expr.cosh, 0, "1.0")
_declare("tanh", "hyperbolic tangent", pl.Expr.tanh, 0, "0.0")
_declare("asinh", "inverse hyperbolic sine", pl.Expr.arcsinh, 0, "0.0")
_declare("acosh", "inverse hyperbolic cosine", pl.Expr.arccosh, 1, "0.0")
_declare("atanh", "inverse hyperbolic tangent", pl.Expr.arctanh, 0, "0.0")
_declare("cot", "cotangent", lambda x: 1 / x.tan(), 0, "Infinity")
_declare("sec", "secant", lambda x: 1 / x.cos(), 0, "1.0")
_declare("csc", "cosecant", lambda x: 1 / x.sin(), 0, "Infinity")
_declare("log1p", "logarithm of 1 + `x`", lambda x: pl.when(x > -1).then(x).log1p(), 0, "0.0")
_declare("rint", "nearest whole number, the even one in a tie", pl.Expr.round, 2, "2.0")
_declare("signum", "sign, as a double", pl.Expr.sign, -5, "-1.0")


@scalar("expm1", "expm1(x)", Example("expm1(0)", "0.0"))
def expm1(call: Invocation) -> Scalar:
    """`exp(x) - 1`, precise near 0."""
    return _by_numpy(call, "expm1", 1)


@scalar("hypot", "hypot(x, y)", Example("hypot(3, 4)", "5.0"))
def hypot(call: Invocation) -> Scalar:
    """The distance from the origin to a point."""
    return _by_numpy(call, "hypot", 2)


def _by_numpy(call: Invocation, name: str, arity: int) -> Scalar:
    def kernel(*columns: pl.Series) -> pl.Series:
        import numpy as np

        with np.errstate(all="ignore"):
            values = pl.Series(getattr(np, name)(*(column.to_numpy() for column in columns)))
        return values.set(
            pl.select(pl.any_horizontal(c.is_null() for c in columns)).to_series(), None
        )

    return in_batches(parameters(call, *[REAL] * arity), DOUBLE, kernel)


@scalar("atan2", "atan2(y, x)", Example("atan2(0, 1)", "0.0"))
def atan2(call: Invocation) -> Scalar:
    """The angle of the point (`x`, `y`), in radians."""
    return _by_numpy(call, "arctan2", 2)


@scalar("isnan", "isnan(x)", Example("isnan(double('NaN'))", "true"))
def isnan(call: Invocation) -> Scalar:
    """Whether the number is NaN. It is false for NULL."""
    return Scalar(parameters(call, REAL), BOOLEAN, lambda x: x.is_nan().fill_null(False))


@scalar("nanvl", "nanvl(a, b)", Example("nanvl(double('NaN'), 1)", "1.0"))
def nanvl(call: Invocation) -> Scalar:
    """`a`, or `b` if `a` is NaN."""
    types = parameters(call, REAL, REAL)
    return Scalar(types, DOUBLE, lambda a, b: pl.when(a.is_nan()).then(b).otherwise(a))
