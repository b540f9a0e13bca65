"""Probability distributions, confidence intervals and similarity."""

from __future__ import annotations

import math
from statistics import NormalDist

import polars as pl

from warre.core.types.data_types import DOUBLE, STRING, MapType
from warre.udfs.binding import Invocation, Scalar
from warre.udfs.kernels.adapting import requiring
from warre.udfs.kernels.lists import Items, in_batches
from warre.udfs.kernels.specializing import in_python
from warre.udfs.registry import Example, scalar
from warre.udfs.signatures import LONG, MAP, REAL, parameters

_TINY = 1e-300  # stands for a zero denominator
_TOLERANCE = 1e-15
_MOST_TERMS = 100_000
_BETA_NEED = "two shapes above 0 and a number from 0 to 1"


@scalar("normal_cdf", "normal_cdf(mean, deviation, x)", Example("normal_cdf(3, 1, 3)", "0.5"))
def normal_cdf(call: Invocation) -> Scalar:
    """The probability that a normally distributed value is below `x`."""

    def probability(mean: float, deviation: float, x: float) -> float | None:
        return (
            (1 + math.erf((x - mean) / (deviation * math.sqrt(2)))) / 2 if deviation > 0 else None
        )

    bound = in_python(parameters(call, REAL, REAL, REAL), DOUBLE, probability)
    return requiring(call, bound, "a deviation above 0")


@scalar(
    "inverse_normal_cdf",
    "inverse_normal_cdf(mean, deviation, p)",
    Example("inverse_normal_cdf(3, 1, 0.5)", "3.0"),
)
def inverse_normal_cdf(call: Invocation) -> Scalar:
    """The `x` for which `normal_cdf` gives `p`."""

    def value(mean: float, deviation: float, p: float) -> float | None:
        return NormalDist(mean, deviation).inv_cdf(p) if deviation > 0 and 0 < p < 1 else None

    bound = in_python(parameters(call, REAL, REAL, REAL), DOUBLE, value)
    return requiring(call, bound, "a deviation above 0 and a probability between 0 and 1")


@scalar("beta_cdf", "beta_cdf(a, b, x)", Example("round(beta_cdf(2, 1, 0.5), 6)", "0.25"))
def beta_cdf(call: Invocation) -> Scalar:
    """The probability that a value with the beta distribution of these shapes is below `x`."""
    bound = in_python(parameters(call, REAL, REAL, REAL), DOUBLE, _incomplete_beta)
    return requiring(call, bound, _BETA_NEED)


@scalar(
    "inverse_beta_cdf",
    "inverse_beta_cdf(a, b, p)",
    Example("round(inverse_beta_cdf(2, 1, 0.25), 6)", "0.5"),
)
def inverse_beta_cdf(call: Invocation) -> Scalar:
    """The `x` for which `beta_cdf` gives `p`."""

    def value(a: float, b: float, p: float) -> float | None:
        if not _is_beta(a, b, p) or p in (0, 1):
            return p if _is_beta(a, b, p) else None
        low, high = 0.0, 1.0
        while low < (middle := (low + high) / 2) < high:
            low, high = (
                (middle, high) if (_incomplete_beta(a, b, middle) or 0) < p else (low, middle)
            )
        return high

    return requiring(call, in_python(parameters(call, REAL, REAL, REAL), DOUBLE, value), _BETA_NEED)


def _is_beta(a: float, b: float, x: float) -> bool:
    return 0 < a < math.inf and 0 < b < math.inf and 0 <= x <= 1


def _incomplete_beta(a: float, b: float, x: float) -> float | None:
    if not _is_beta(a, b, x):
        return None
    if x in (0, 1):
        return x
    # The continued fraction converges fast only below the distribution's peak.
    return _beta_fraction(a, b, x) if x < (a + 1) / (a + b + 2) else 1 - _beta_fraction(b, a, 1 - x)


def _beta_fraction(a: float, b: float, x: float) -> float:
    """The regularized incomplete beta function, by Lentz's method for continued fractions."""
    fraction, upper, lower = 1.0, 1.0, 0.0
    for step in range(1, _MOST_TERMS):
        m = step // 2
        numerator = -(a + m) * (a + b + m) if step % 2 else m * (b - m)
        term = numerator * x / ((a + step - 1) * (a + step))
        lower, upper = 1 / (1 + term * lower or _TINY), 1 + term / upper or _TINY
        fraction *= lower * upper
        if abs(lower * upper - 1) < _TOLERANCE:
            break
    log_beta = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    return math.exp(a * math.log(x) + b * math.log1p(-x) - log_beta) / (a * fraction)


@scalar(
    "wilson_interval_lower",
    "wilson_interval_lower(successes, trials, z)",
    Example("round(wilson_interval_lower(5, 10, 2), 2)", "0.23"),
)
def wilson_interval_lower(call: Invocation) -> Scalar:
    """The lower end of Wilson's interval for a rate of success, at the z-score `z`."""
    return _wilson(call, -1)


@scalar(
    "wilson_interval_upper",
    "wilson_interval_upper(successes, trials, z)",
    Example("round(wilson_interval_upper(5, 10, 2), 2)", "0.77"),
)
def wilson_interval_upper(call: Invocation) -> Scalar:
    """The upper end of Wilson's interval for a rate of success, at the z-score `z`."""
    return _wilson(call, 1)


def _wilson(call: Invocation, side: int) -> Scalar:
    def lower(successes: pl.Expr, n: pl.Expr, z: pl.Expr) -> pl.Expr:
        p = successes / n
        margin = z * (p * (1 - p) / n + z * z / n / n / 4).sqrt()
        is_sound = successes.is_between(0, n) & (n > 0) & (z >= 0)
        return pl.when(is_sound).then((p + z * z / n / 2 + side * margin) / (1 + z * z / n))

    bound = Scalar(parameters(call, LONG, LONG, REAL), DOUBLE, lower)
    return requiring(
        call, bound, "some trials, from none to all as successes, and a z of 0 or more"
    )


@scalar(
    "cosine_similarity",
    "cosine_similarity(map, map)",
    Example("cosine_similarity(map(ARRAY['a'], ARRAY[1]), map(ARRAY['a'], ARRAY[2]))", "1.0"),
)
def cosine_similarity(call: Invocation) -> Scalar:
    """The cosine of the angle between two sparse vectors, or NULL if a value is NULL."""
    parameters(call, MAP, MAP)

    def norm(items: Items) -> pl.Series:
        values = items.values.struct.field("value")
        has_null = items.regrouped(values.is_null()).list.any()
        return (
            items.regrouped(values * values).list.sum().sqrt().set(has_null.fill_null(True), None)
        )

    def kernel(left: pl.Series, right: pl.Series) -> pl.Series:
        sides = Items(left), Items(right)
        own, other = (side.values.struct.unnest().with_columns(row=side.rows) for side in sides)
        both = own.join(other, ["row", "key"], "left", maintain_order="left")
        products = sides[0].regrouped(both["value"] * both["value_right"]).list.sum()
        return products / (norm(sides[0]) * norm(sides[1]))

    return in_batches((MapType(STRING, DOUBLE),) * 2, DOUBLE, kernel)
