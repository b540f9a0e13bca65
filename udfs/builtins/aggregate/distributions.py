"""Percentiles and histograms.

Their state counts every distinct value, so no result depends on how the rows were split.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

import polars as pl

from warre.core.errors import SemanticError
from warre.core.frames.batch_kernels import over_batches
from warre.core.types.coercion import TIMES
from warre.core.types.data_types import (
    BOOLEAN,
    DOUBLE,
    INT,
    ArrayType,
    DataType,
    Field,
    StructType,
    polars_type,
)
from warre.udfs.binding import Aggregator, Invocation
from warre.udfs.kernels.floats import ieee_quotient
from warre.udfs.kernels.intervals import takes_intervals
from warre.udfs.registry import Example, aggregate
from warre.udfs.signatures import ANY, MEASURE, TRUTH, WHOLE, constant, parameters

_ROWS = "(SELECT 1 AS x UNION ALL SELECT 2 UNION ALL SELECT 9) t"
_BIN = StructType((Field("x", DOUBLE), Field("y", DOUBLE)))
_FINE_BINS = 1000  # many distinct values are first gathered into at least so many even bins

# The columns of a tally: a group's distinct values in rising order, and how many rows have each.
_VALUE, _COUNT = pl.col("value"), pl.col("count")


@aggregate(
    "percentile percentile_cont quantile_cont",
    "percentile(x, p)",
    Example("percentile(x, 0.75)", "5.5", _ROWS),
)
@takes_intervals
def percentile(call: Invocation) -> Aggregator:
    """The exact percentile for a fraction `p` from 0 to 1, or an array of them for an array."""
    parameters(call, MEASURE, ANY)
    return _percentiles(call, _between_ranks)


@aggregate("median", "median(x)", Example("median(x)", "2.0", _ROWS))
@takes_intervals
def median(call: Invocation) -> Aggregator:
    """The middle value, or the mean of the two in the middle. That of times is a time."""
    parameters(call, MEASURE)
    result = call.types[0] if call.types[0] in TIMES else DOUBLE

    def summarize(tallies: pl.DataFrame) -> pl.DataFrame:
        numbers = tallies.with_columns(_VALUE.to_physical().cast(pl.Float64))
        middles = numbers.group_by("group").agg(result=_between_ranks(0.5))
        return middles.with_columns(pl.col("result").cast(polars_type(result)))

    return from_tallies((result,), result, summarize)


@aggregate(
    "percentile_disc quantile_disc",
    "percentile_disc(x, p[, descending])",
    Example("percentile_disc(0.75) WITHIN GROUP (ORDER BY x)", "9.0", _ROWS),
)
@takes_intervals
def discrete_percentile(call: Invocation) -> Aggregator:
    """The first value, in order, by which a fraction `p` of the rows have come."""
    types = parameters(call, MEASURE, ANY, optional=[TRUTH])
    descending = len(types) == 3 and bool(constant(call, 2, BOOLEAN))

    def read_off(fraction: float) -> pl.Expr:
        share = ieee_quotient(_COUNT.cum_sum(reverse=descending), _COUNT.sum())
        reached = _VALUE.filter(share >= fraction)
        return reached.last() if descending else reached.first()

    return _percentiles(call, read_off, BOOLEAN)


def _between_ranks(fraction: float) -> pl.Expr:
    rank = (_COUNT.sum() - 1) * fraction
    low, high = (_VALUE.filter(_COUNT.cum_sum() > r).first() for r in (rank, rank.ceil()))
    mixed = (rank.ceil() - rank) * low + (rank - rank.floor()) * high
    return pl.when(low == high).then(low).otherwise(mixed)


@aggregate(
    "percentile_approx",
    "percentile_approx(x, p[, bins])",
    Example("percentile_approx(x, 0.5)", "2.0", _ROWS),
)
@takes_intervals
def approximate_percentile(call: Invocation) -> Aggregator:
    """The least value that a fraction `p` of the rows do not exceed, whatever `bins` says."""
    if len(parameters(call, MEASURE, ANY, optional=[WHOLE])) == 3:
        _bin_count(call, 2)

    def read_off(fraction: float) -> pl.Expr:
        is_reached = ieee_quotient(_COUNT.cum_sum(), _COUNT.sum()) >= fraction
        value, count = _VALUE.filter(is_reached).first(), _COUNT.filter(is_reached).first()
        if call.dialect.standard_results:
            return value
        # Hive spreads a value's rows evenly over the gap below it.
        before, passed = _VALUE.filter(~is_reached).last(), _COUNT.filter(~is_reached).sum()
        climbed = ieee_quotient((fraction * _COUNT.sum() - passed) * (value - before), count)
        return (before + climbed).fill_null(value)

    return _percentiles(call, read_off)


@aggregate(
    "histogram_numeric",
    "histogram_numeric(x, bins)",
    Example("histogram_numeric(x, 2)", '[{"x":1.5,"y":2.0},{"x":9.0,"y":1.0}]', _ROWS),
)
def histogram(call: Invocation) -> Aggregator:
    """The centres and heights of so many bins, made by joining the closest values."""
    given = (DOUBLE, *parameters(call, MEASURE, WHOLE)[1:])
    bins = _bin_count(call, 1)

    def summarize(tallies: pl.DataFrame) -> pl.DataFrame:
        groups = tallies.group_by("group").agg(_VALUE, _COUNT)
        joined = [_joined_bins(values, counts, bins) for _, values, counts in groups.iter_rows()]
        return groups.select("group", result=pl.Series(joined, dtype=polars_type(ArrayType(_BIN))))

    return from_tallies(given, ArrayType(_BIN), summarize)


def asked_fractions(call: Invocation) -> tuple[DataType, list[float]]:
    """The second argument's type, a double or an array of them, and its values."""
    result: DataType = ArrayType(DOUBLE) if isinstance(call.types[1], ArrayType) else DOUBLE
    asked = constant(call, 1, result)
    fractions = asked if isinstance(asked, list) else [asked]
    for fraction in fractions:
        if fraction is None or not 0 <= fraction <= 1:
            shown = "NULL" if fraction is None else fraction
            raise SemanticError(f"{call.name} takes fractions from 0 to 1, not {shown}")
    return result, fractions


def _percentiles(
    call: Invocation, read: Callable[[float], pl.Expr], third: DataType = INT
) -> Aggregator:
    result, fractions = asked_fractions(call)

    def summarize(tallies: pl.DataFrame) -> pl.DataFrame:
        readings = {str(at): read(fraction) for at, fraction in enumerate(fractions)}
        listed = pl.concat_list(list(readings)) if readings else pl.lit([], pl.List(pl.Float64))
        groups = tallies.group_by("group").agg(**readings)
        return groups.select("group", result=listed.list.first() if result is DOUBLE else listed)

    return from_tallies((DOUBLE, result, third)[: len(call.types)], result, summarize)


def _bin_count(call: Invocation, index: int) -> int:
    bins: int | None = constant(call, index, INT)
    if bins is None or bins < 2:
        raise SemanticError(f"{call.name} needs at least 2 bins")
    return bins


def from_tallies(
    given: Sequence[DataType], result: DataType, summarize: Callable[[pl.DataFrame], pl.DataFrame]
) -> Aggregator:
    """`summarize` turns the tallies of many groups into their `group` and `result` columns."""

    def kernel(states: pl.Series) -> pl.Series:
        groups = states.to_frame("tally").with_row_index("group")
        entries = groups.explode("tally", empty_as_null=False, keep_nulls=False).unnest("tally")
        tallies = entries.group_by("group", "value").agg(_COUNT.cast(pl.Float64).sum())
        results = summarize(tallies.sort("group", "value"))
        return groups.join(results, "group", "left", maintain_order="left")["result"]

    return Aggregator(
        tuple(given),
        result,
        lambda x, *_: [x.drop_nulls().alias("value").value_counts().implode()],
        lambda tallies: [tallies.explode(empty_as_null=False, keep_nulls=False).implode()],
        lambda states: over_batches(kernel, [states], polars_type(result)),
    )


def _joined_bins(values: list[float], counts: list[float], bins: int) -> list[dict[str, float]]:
    import numpy as np

    centres, heights = np.array(values), np.array(counts)
    fine_bins = max(_FINE_BINS, 4 * bins)
    with np.errstate(all="ignore"):
        if len(centres) > fine_bins:
            slots = (centres - centres[0]) / (centres[-1] - centres[0]) * fine_bins
            is_start = np.diff(np.floor(slots), prepend=-1) != 0
            is_start[np.argsort(np.diff(centres))[1 - bins :] + 1] = True  # never too few bins
            starts = np.flatnonzero(is_start)
            moments, heights = (np.add.reduceat(a, starts) for a in (centres * heights, heights))
            centres = moments / heights
        while len(centres) > bins:
            at = int(np.diff(centres).argmin())
            pair = slice(at, at + 2)
            centres[at] = np.average(centres[pair], weights=heights[pair])
            heights[at] = heights[pair].sum()
            centres, heights = np.delete(centres, at + 1), np.delete(heights, at + 1)
    return [{"x": x, "y": y} for x, y in zip(centres.tolist(), heights.tolist(), strict=True)]
