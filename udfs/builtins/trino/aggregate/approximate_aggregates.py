"""Percentiles, frequent values and histograms, which Trino estimates."""

from __future__ import annotations

from dataclasses import replace

import polars as pl

from warre.core.errors import SemanticError
from warre.core.types.data_types import BIGINT, DOUBLE, FLOAT, INTEGERS, ArrayType, MapType
from warre.udfs.binding import Aggregator, Argument, Invocation
from warre.udfs.builtins.aggregate import distributions, sketches
from warre.udfs.builtins.trino.aggregate.collecting_aggregates import as_maps
from warre.udfs.builtins.trino.nested.maps import map_type
from warre.udfs.kernels.tallies import COUNT, GROUP, VALUE, from_tallies
from warre.udfs.registry import Example, aggregate
from warre.udfs.signatures import ANY, LONG, NUMBER, REAL, constant, parameters

_ROWS = "(VALUES 1, 2, 2, 9) t(x)"


@aggregate(
    "approx_percentile",
    "approx_percentile(x[, weight], p)",
    Example("approx_percentile(x, ARRAY[0.5, 0.75])", "[2,9]", _ROWS),
)
def approximate_percentile(call: Invocation) -> Aggregator:
    """The value that follows a fraction `p` of the rows, or an array of them for an array.

    It is exact up to 10,000 distinct values, and always with a weight.
    """
    given, *_ = parameters(call, NUMBER, ANY, optional=[ANY, REAL])
    number = BIGINT if given in INTEGERS else FLOAT if given is FLOAT else DOUBLE
    is_weighted = len(call.types) > 2
    unweighted = replace(call, arguments=(Argument(number), call.arguments[1 + is_weighted]))
    if not is_weighted:
        return sketches.sketched_percentile(unweighted, _is_past)
    asked, fractions = distributions.asked_fractions(unweighted)

    def summarize(tallies: pl.DataFrame) -> pl.DataFrame:
        found = [VALUE.filter(_is_past(fraction)).first() for fraction in fractions]
        return tallies.group_by(GROUP).agg(result=found[0] if asked is DOUBLE else pl.list(*found))

    types = (number, DOUBLE, asked, DOUBLE)[: len(call.types)]
    exact = from_tallies(types, number if asked is DOUBLE else ArrayType(number), summarize)
    return replace(exact, partial=_weighted_tallies)


def _is_past(fraction: float) -> pl.Expr:
    reached, total = COUNT.cum_sum(), COUNT.sum()
    return (reached > fraction * total) | (pl.int_range(pl.len()) == pl.len() - 1)


def _weighted_tallies(values: pl.Expr, weights: pl.Expr, *_: pl.Expr) -> list[pl.Expr]:
    is_known = values.is_not_null() & weights.is_not_null()
    return [pl.struct(value=values, count=weights).filter(is_known).implode()]


@aggregate(
    "approx_most_frequent",
    "approx_most_frequent(n, x, capacity)",
    Example("approx_most_frequent(1, x, 10)", "{2:2}", _ROWS),
)
def most_frequent(call: Invocation) -> Aggregator:
    """A map from the `n` commonest values to their counts, which are exact."""
    types = parameters(call, LONG, ANY, LONG)
    most = constant(call, 0, BIGINT)
    if most is None or most < 1:
        raise SemanticError(f"argument 1 of {call.name} must be 1 or more")

    def summarize(tallies: pl.DataFrame) -> pl.DataFrame:
        ranked = tallies.sort(COUNT, descending=True, maintain_order=True)
        return as_maps(ranked.group_by(GROUP).head(most))

    tallied = from_tallies(types, map_type(call, types[1], BIGINT), summarize)
    return replace(tallied, partial=lambda _, values, __: tallied.partial(values))


@aggregate(
    "numeric_histogram",
    "numeric_histogram(n, x[, weight])",
    Example("numeric_histogram(3, x)", "{1.0:1.0,2.0:2.0,9.0:1.0}", _ROWS),
)
def numeric_histogram(call: Invocation) -> Aggregator:
    """A map from the centres of `n` bins to their heights, made by joining the closest values."""
    types = parameters(call, LONG, REAL, optional=[REAL])
    bins = distributions.histogram(replace(call, arguments=call.arguments[1::-1]))
    tally = _weighted_tallies if len(types) == 3 else bins.partial
    entry = pl.element().struct.rename_fields(["key", "value"])
    return Aggregator(
        types,
        MapType(DOUBLE, DOUBLE),
        lambda _, *given: tally(*given),
        bins.merge,
        lambda tallies: bins.final(tallies).list.eval(entry),
    )
