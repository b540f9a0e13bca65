"""Percentiles and histograms.

Their state counts every distinct value, so no result depends on how the rows were split.
"""

from __future__ import annotations

from collections.abc import Callable

import polars as pl

from warre.core.errors import SemanticError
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
from warre.udfs.binding import Aggregator, Invocation, Ranked
from warre.udfs.kernels.floats import ieee_quotient
from warre.udfs.kernels.intervals import takes_intervals
from warre.udfs.kernels.tallies import COUNT, VALUE, from_ranks, from_tallies
from warre.udfs.registry import Example, aggregate
from warre.udfs.signatures import ANY, MEASURE, TRUTH, WHOLE, constant, parameters

_ROWS = "(SELECT 1 AS x UNION ALL SELECT 2 UNION ALL SELECT 9) t"
_BIN = StructType((Field("x", DOUBLE), Field("y", DOUBLE)))
_FINE_BINS = 1000  # many distinct values are first gathered into at least so many even bins
_BEFORE, _RANK, _SIZE = pl.col("before"), pl.col("rank"), pl.col("size")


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

    def read(groups: Ranked) -> pl.Series:
        return _between_ranks(groups, 0.5).cast(polars_type(result))

    return from_ranks((result,), result, read)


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

    def read_off(groups: Ranked, fraction: float) -> pl.Series:
        ranks = _first_to_reach(groups, fraction)
        return groups.at(groups.sizes - 1 - ranks if descending else ranks)["value"]

    return _percentiles(call, read_off, BOOLEAN)


def _first_to_reach(groups: Ranked, fraction: float) -> pl.Series:
    """Each group's first rank by which that fraction of the rows have come."""
    near = (_SIZE * fraction).round()
    rows = near + (ieee_quotient(near, _SIZE) < fraction)
    return groups.sizes.to_frame("size").select(rows.cast(pl.Int64).clip(1) - 1).to_series()


def _between_ranks(groups: Ranked, fraction: float) -> pl.Series:
    ranks, low, high = (groups.sizes - 1).cast(pl.Float64) * fraction, pl.col("low"), pl.col("high")
    lows, highs = (
        groups.at(whole.cast(pl.Int64))["value"].to_physical().cast(pl.Float64)
        for whole in (ranks.floor(), ranks.ceil())
    )
    ends = pl.DataFrame({"rank": ranks, "low": lows, "high": highs})
    mixed = (_RANK.ceil() - _RANK) * low + (_RANK - _RANK.floor()) * high
    return ends.select(pl.when(low == high).then(low).otherwise(mixed)).to_series()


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

    def read_off(groups: Ranked, fraction: float) -> pl.Series:
        reached = groups.at(_first_to_reach(groups, fraction))
        if call.dialect.standard_results:
            return reached["value"]
        # Hive spreads a value's rows evenly over the gap below it.
        previous = groups.at((reached["before"] - 1).clip(0))["value"]
        reached = reached.with_columns(previous=previous, size=groups.sizes)
        below = pl.when(_BEFORE > 0).then("previous")
        climbed = ieee_quotient((fraction * _SIZE - _BEFORE) * (VALUE - below), COUNT)
        return reached.select((below + climbed).fill_null(VALUE)).to_series()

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
        groups = tallies.group_by("group").agg(VALUE, COUNT)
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
    call: Invocation, read: Callable[[Ranked, float], pl.Series], third: DataType = INT
) -> Aggregator:
    result, fractions = asked_fractions(call)

    def read_all(groups: Ranked) -> pl.Series:
        readings = [read(groups, fraction) for fraction in fractions]
        if result is DOUBLE:
            return readings[0]
        if not readings:
            return pl.Series([[]], dtype=polars_type(result)).new_from_index(0, len(groups.sizes))
        return pl.select(pl.concat_list(map(pl.lit, readings))).to_series()

    return from_ranks((DOUBLE, result, third)[: len(call.types)], result, read_all)


def _bin_count(call: Invocation, index: int) -> int:
    bins: int | None = constant(call, index, INT)
    if bins is None or bins < 2:
        raise SemanticError(f"{call.name} needs at least 2 bins")
    return bins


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
            at = int((centres[1:] - centres[:-1]).argmin())
            moment = centres[at] * heights[at] + centres[at + 1] * heights[at + 1]
            heights[at] += heights[at + 1]
            centres[at] = moment / heights[at]
            centres[at + 1 : -1], heights[at + 1 : -1] = centres[at + 2 :], heights[at + 2 :]
            centres, heights = centres[:-1], heights[:-1]
    return [{"x": x, "y": y} for x, y in zip(centres.tolist(), heights.tolist(), strict=True)]
