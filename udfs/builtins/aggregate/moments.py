"""The shape of a distribution, from central moments that merge without losing precision."""

from __future__ import annotations

from collections.abc import Callable

import polars as pl

from warre.core.types.data_types import DOUBLE
from warre.udfs.binding import Aggregator, Invocation
from warre.udfs.registry import Example, aggregate
from warre.udfs.signatures import REAL, parameters

_ROWS = "(VALUES (1), (2), (3)) t(x)"


@aggregate("skewness", "skewness(x)", Example("skewness(x)", "0.0", _ROWS))
def skewness(call: Invocation) -> Aggregator:
    """The skewness of the population, or NULL if its values are all the same."""
    return _from_moments(call, lambda n, m2, m3, _: n.sqrt() * m3 / (m2 * m2 * m2).sqrt())


@aggregate("kurtosis", "kurtosis(x)", Example("kurtosis(x)", "-1.5", _ROWS))
def kurtosis(call: Invocation) -> Aggregator:
    """The excess kurtosis of the population, or NULL if its values are all the same."""
    return _from_moments(call, lambda n, m2, _, m4: n * m4 / (m2 * m2) - 3)


def _from_moments(call: Invocation, finish: Callable[..., pl.Expr]) -> Aggregator:
    def partial(x: pl.Expr) -> list[pl.Expr]:
        mean = x.min() + (x - x.min()).mean()  # exact if the values are all the same
        sums = (((x - mean) ** power).sum() for power in (2, 3, 4))
        return [x.count().cast(pl.Float64), mean, *sums]

    def merge(n: pl.Expr, means: pl.Expr, m2: pl.Expr, m3: pl.Expr, m4: pl.Expr) -> list[pl.Expr]:
        mean = means.min() + (n * (means - means.min())).sum() / n.sum()
        d = means - mean
        return [
            n.sum(),
            mean,
            (m2 + n * d**2).sum(),
            (m3 + 3 * d * m2 + n * d**2 * d).sum(),
            (m4 + 4 * d * m3 + 6 * d**2 * m2 + n * (d**2) ** 2).sum(),
        ]

    def final(n: pl.Expr, _: pl.Expr, m2: pl.Expr, m3: pl.Expr, m4: pl.Expr) -> pl.Expr:
        return pl.when(m2 > 0).then(finish(n, m2, m3, m4))

    def of_row(x: pl.Expr) -> list[pl.Expr]:
        return [pl.lit(1.0), x, *[x - x] * 3]

    return Aggregator(parameters(call, REAL), DOUBLE, partial, merge, final, of_row=of_row)
