"""Variance, covariance and linear regression.

Their states hold means and sums of squared deviations, which merge without losing digits.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import polars as pl

from warre.core.types.data_types import DOUBLE
from warre.udfs.binding import Aggregator, Invocation
from warre.udfs.builtins.aggregate.aggregates import count, plain_average
from warre.udfs.kernels.floats import ieee_quotient
from warre.udfs.registry import Example, aggregate
from warre.udfs.signatures import MEASURE, parameters

_ROWS = "(SELECT 1 AS x, 3 AS y UNION ALL SELECT 2, 5 UNION ALL SELECT 3, 7) t"


@dataclass(frozen=True, eq=False)
class _Pairs:
    """The state for pairs (y, x). `xy` is the sum of the products of their deviations."""

    rows: pl.Expr
    mean_y: pl.Expr
    mean_x: pl.Expr
    yy: pl.Expr
    xx: pl.Expr
    xy: pl.Expr


@aggregate("variance var_pop", "variance(x)", Example("variance(3 * x)", "6.0", _ROWS))
def population_variance(call: Invocation) -> Aggregator:
    """The variance of a population."""
    return _spread(call, ieee_quotient)


@aggregate("var_samp", "var_samp(x)", Example("var_samp(x)", "1.0", _ROWS))
def sample_variance(call: Invocation) -> Aggregator:
    """The variance of a sample, or NULL for fewer than two values."""
    return _spread(call, _per_degree_of_freedom)


@aggregate("stddev std stddev_pop", "stddev(x)", Example("stddev(x)", "0.816496580927726", _ROWS))
def population_deviation(call: Invocation) -> Aggregator:
    """The standard deviation of a population."""
    return _spread(call, lambda squares, rows: ieee_quotient(squares, rows).sqrt())


@aggregate("stddev_samp", "stddev_samp(x)", Example("stddev_samp(y)", "2.0", _ROWS))
def sample_deviation(call: Invocation) -> Aggregator:
    """The standard deviation of a sample, or NULL for fewer than two values."""
    return _spread(call, lambda squares, rows: _per_degree_of_freedom(squares, rows).sqrt())


@aggregate("covar_pop", "covar_pop(y, x)", Example("covar_pop(y, 3 * x)", "4.0", _ROWS))
def population_covariance(call: Invocation) -> Aggregator:
    """The covariance of a population of pairs. A pair with a NULL is left out."""
    return _paired(call, lambda p: ieee_quotient(p.xy, p.rows))


@aggregate("covar_samp", "covar_samp(y, x)", Example("covar_samp(y, x)", "2.0", _ROWS))
def sample_covariance(call: Invocation) -> Aggregator:
    """The covariance of a sample of pairs, or NULL for fewer than two."""
    return _paired(call, lambda p: _per_degree_of_freedom(p.xy, p.rows))


@aggregate("corr", "corr(y, x)", Example("round(corr(y, x), 6)", "1.0", _ROWS))
def correlation(call: Invocation) -> Aggregator:
    """Pearson's coefficient of correlation, or NULL if either side does not vary."""
    return _paired(call, lambda p: ieee_quotient(ieee_quotient(p.xy, p.xx.sqrt()), p.yy.sqrt()))


@aggregate("regr_slope", "regr_slope(y, x)", Example("regr_slope(y, x)", "2.0", _ROWS))
def slope(call: Invocation) -> Aggregator:
    """The slope of the least-squares line, or NULL if it is vertical."""
    return _paired(call, lambda p: ieee_quotient(p.xy, p.xx))


@aggregate("regr_intercept", "regr_intercept(y, x)", Example("regr_intercept(y, x)", "1.0", _ROWS))
def intercept(call: Invocation) -> Aggregator:
    """Where the least-squares line crosses the y axis."""
    return _paired(call, lambda p: p.mean_y - ieee_quotient(p.xy, p.xx) * p.mean_x)


@aggregate("regr_r2", "regr_r2(y, x)", Example("regr_r2(y, x)", "1.0", _ROWS))
def determination(call: Invocation) -> Aggregator:
    """The share of the variance of `y` that the least-squares line explains."""

    def share(p: _Pairs) -> pl.Expr:
        explained = ieee_quotient(ieee_quotient(p.xy * p.xy, p.xx), p.yy)
        return pl.when(p.xx != 0).then(explained.fill_null(1.0))

    return _paired(call, share)


@aggregate("regr_sxx", "regr_sxx(y, x)", Example("regr_sxx(y, x)", "2.0", _ROWS))
def squares_of_x(call: Invocation) -> Aggregator:
    """The sum of the squared deviations of `x`, over pairs with no NULL."""
    return _paired(call, lambda p: p.xx)


@aggregate("regr_syy", "regr_syy(y, x)", Example("regr_syy(y, x)", "8.0", _ROWS))
def squares_of_y(call: Invocation) -> Aggregator:
    """The sum of the squared deviations of `y`, over pairs with no NULL."""
    return _paired(call, lambda p: p.yy)


@aggregate("regr_sxy", "regr_sxy(y, x)", Example("regr_sxy(y, x)", "4.0", _ROWS))
def products(call: Invocation) -> Aggregator:
    """The sum of the products of the deviations of `x` and `y`."""
    return _paired(call, lambda p: p.xy)


@aggregate("regr_count", "regr_count(y, x)", Example("regr_count(y, x)", "3", _ROWS))
def pair_count(call: Invocation) -> Aggregator:
    """The number of pairs with no NULL."""
    parameters(call, MEASURE, MEASURE)
    return count(call)


@aggregate("regr_avgx", "regr_avgx(y, x)", Example("regr_avgx(y, x)", "2.0", _ROWS))
def mean_of_x(call: Invocation) -> Aggregator:
    """The mean of `x`, over pairs with no NULL."""
    return _mean_of_side(call, 1)


@aggregate("regr_avgy", "regr_avgy(y, x)", Example("regr_avgy(y, x)", "5.0", _ROWS))
def mean_of_y(call: Invocation) -> Aggregator:
    """The mean of `y`, over pairs with no NULL."""
    return _mean_of_side(call, 0)


def _per_degree_of_freedom(total: pl.Expr, rows: pl.Expr) -> pl.Expr:
    return pl.when(rows > 1).then(ieee_quotient(total, rows - 1))


def _spread(call: Invocation, finish: Callable[[pl.Expr, pl.Expr], pl.Expr]) -> Aggregator:
    parameters(call, MEASURE)

    def partial(x: pl.Expr) -> list[pl.Expr]:
        return [x.count().cast(pl.Float64), *_mean_and_squares(x)]

    def merge(rows: pl.Expr, mean: pl.Expr, squares: pl.Expr) -> list[pl.Expr]:
        overall = _pooled_mean(rows, mean)
        return [rows.sum(), overall, (squares + rows * (mean - overall) ** 2).sum()]

    def final(rows: pl.Expr, _: pl.Expr, squares: pl.Expr) -> pl.Expr:
        return finish(squares, rows)

    def of_row(x: pl.Expr) -> list[pl.Expr]:
        return [pl.lit(1.0), x, x - x]  # an infinity deviates by NaN

    return Aggregator((DOUBLE,), DOUBLE, partial, merge, final, of_row=of_row)


def _mean_and_squares(x: pl.Expr) -> tuple[pl.Expr, pl.Expr]:
    mean = pl.when(_is_constant(x)).then(x.min()).otherwise(x.mean())
    return mean, pl.when(_is_constant(x)).then(0.0).otherwise(x.var(ddof=0) * x.count())


def _is_constant(x: pl.Expr) -> pl.Expr:
    """Then its deviations must be exactly 0, which a rounded mean would not give."""
    return (x.nan_max() - x.min()) == 0


def _paired(call: Invocation, finish: Callable[[_Pairs], pl.Expr]) -> Aggregator:
    parameters(call, MEASURE, MEASURE)

    def partial(y: pl.Expr, x: pl.Expr) -> list[pl.Expr]:
        is_whole = y.is_not_null() & x.is_not_null()
        y, x = pl.when(is_whole).then(y), pl.when(is_whole).then(x)
        (mean_y, yy), (mean_x, xx), rows = _mean_and_squares(y), _mean_and_squares(x), x.count()
        is_flat = (_is_constant(x) & mean_y.is_finite()) | (_is_constant(y) & mean_x.is_finite())
        products = pl.when(rows == 1).then(xx * yy).otherwise(pl.cov(y, x, ddof=0) * rows)
        xy = pl.when(is_flat).then(0.0).otherwise(products)  # for one NaN, `cov` would give 0
        return [rows.cast(pl.Float64), mean_y, mean_x, yy, xx, xy]

    def final(*state: pl.Expr) -> pl.Expr:
        pairs = _Pairs(*state)
        return pl.when(pairs.rows > 0).then(finish(pairs))

    def of_row(y: pl.Expr, x: pl.Expr) -> list[pl.Expr]:
        return [pl.lit(1.0), y, x, y - y, x - x, (y - y) * (x - x)]

    return Aggregator((DOUBLE, DOUBLE), DOUBLE, partial, _merged_pairs, final, of_row=of_row)


def _merged_pairs(*state: pl.Expr) -> list[pl.Expr]:
    parts = _Pairs(*state)
    mean_y, mean_x = _pooled_mean(parts.rows, parts.mean_y), _pooled_mean(parts.rows, parts.mean_x)
    dy, dx = parts.mean_y - mean_y, parts.mean_x - mean_x
    sums = (parts.yy, dy * dy), (parts.xx, dx * dx), (parts.xy, dx * dy)
    return [parts.rows.sum(), mean_y, mean_x, *((own + parts.rows * d).sum() for own, d in sums)]


def _pooled_mean(rows: pl.Expr, means: pl.Expr) -> pl.Expr:
    """The weighted mean, as an offset from one of the means, so exact if all are equal."""
    largest = means.max()
    return largest + (rows * (means - largest)).sum() / rows.sum()


def _mean_of_side(call: Invocation, side: int) -> Aggregator:
    given = list(parameters(call, MEASURE, MEASURE))
    mean = plain_average(replace(call, arguments=(call.arguments[side],)))
    given[side] = mean.parameters[0]

    def partial(*pair: pl.Expr) -> Sequence[pl.Expr]:
        return mean.partial(pl.when(pair[1 - side].is_not_null()).then(pair[side]))

    return replace(mean, parameters=tuple(given), partial=partial)
