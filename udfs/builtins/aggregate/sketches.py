"""Approximate aggregates. Each state has a bounded size, whatever the number of rows.

A merged state is the same as if one task had seen every row, so no setting changes an answer.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial

import polars as pl

from warre.core.errors import SemanticError
from warre.core.frames.batch_kernels import over_batches
from warre.core.types.coercion import INTERVALS, MOMENTS
from warre.core.types.data_types import BIGINT, DOUBLE, INT, ArrayType, polars_type
from warre.udfs.binding import Aggregator, Invocation
from warre.udfs.builtins.aggregate.distributions import asked_fractions
from warre.udfs.kernels.floats import ieee_quotient
from warre.udfs.kernels.lists import Items, flat
from warre.udfs.registry import Example, aggregate
from warre.udfs.signatures import ANY, NUMBER, REAL, WHOLE, Parameter, constant, parameters

_ROWS = "(VALUES (1), (2), (2), (9)) t(x)"
_FEWEST_HASHES, _MOST_HASHES = 4096, 1 << 20
_DEFAULT_BUCKETS = 10_000
_ORDERED = Parameter(
    "number or time",
    lambda given: given if given in (*MOMENTS, *INTERVALS) else NUMBER.choose(given),
)
_ROW, _LOW, _HIGH, _COUNT, _SHIFT = map(pl.col, ("row", "low", "high", "count", "shift"))


@aggregate(
    "approx_count_distinct",
    "approx_count_distinct(x[, error])",
    Example("approx_count_distinct(x)", "3", _ROWS),
)
def approximate_distinct(call: Invocation) -> Aggregator:
    """The number of distinct values: exact below 4,096, and typically within 1.6% above.

    A smaller relative `error`, down to 0.001, takes more memory.
    """
    types = parameters(call, ANY, optional=[REAL])
    error = constant(call, 1, DOUBLE) if len(types) == 2 else 1.0
    if error is None or not error > 0:
        raise SemanticError(f"{call.name} takes a relative error above 0, such as 0.01")
    kept = min(max(math.ceil(max(error, 1e-6) ** -2), _FEWEST_HASHES), _MOST_HASHES)

    # A k-minimum-values sketch: the smaller the kth smallest hash, the more distinct values.
    def smallest(hashes: pl.Expr) -> list[pl.Expr]:
        lists, state = hashes.implode(), pl.List(pl.UInt64)
        return [lists.map_batches(partial(_smallest_distinct, kept), state, is_elementwise=True)]

    def estimate(hashes: pl.Expr) -> pl.Expr:
        spread = ((kept - 1) * 2.0**64 / hashes.list.max().cast(pl.Float64).clip(1)).round()
        count = pl.when(hashes.list.len() < kept).then(hashes.list.len()).otherwise(spread)
        return count.cast(pl.Int64, strict=False)

    return Aggregator(
        types,
        BIGINT,
        lambda values, *_: smallest(values.drop_nulls().hash()),
        lambda lists: smallest(flat(lists)),
        estimate,
        is_sketch=True,
    )


def _smallest_distinct(kept: int, lists: pl.Series) -> pl.Series:
    """Few lists are long. Most of such a list's hashes are too large to be worth a look."""

    def smallest(hashes: pl.Series) -> pl.Series:
        share = 2 * kept / len(hashes)
        while share < 1:
            low = hashes.filter(hashes < pl.Series([int(share * 2**64)], dtype=pl.UInt64)).unique()
            if len(low) >= kept:
                return low.bottom_k(kept)
            share *= 1.5 * kept / max(len(low), 1)
        return hashes.unique().bottom_k(kept)

    is_long = lists.list.len() > kept
    if not is_long.any():
        return lists.list.unique()
    rows = is_long.arg_true()
    short = lists.filter(~is_long).list.unique()
    together = pl.concat([short, *(smallest(lists[row]).implode() for row in rows)])
    return together.gather(pl.concat([(~is_long).arg_true(), rows]).arg_sort())


@aggregate(
    "approx_percentile approx_quantile",
    "approx_percentile(x, p[, buckets])",
    Example("approx_percentile(x, array(0.5, 1))", "[2,9]", _ROWS),
)
def approximate_percentile(call: Invocation) -> Aggregator:
    """A value that about a fraction `p` of the rows do not exceed, or an array for an array.

    It is exact up to 10,000 distinct values, or `buckets`. Past that, values that agree in their
    leading digits share a bucket, and the answer is an end of the right one.
    """
    return sketched_percentile(call, lambda p: ieee_quotient(_COUNT.cum_sum(), _COUNT.sum()) >= p)


def sketched_percentile(call: Invocation, is_reached: Callable[[float], pl.Expr]) -> Aggregator:
    """`is_reached` tells from the buckets' `count` which are at or past a fraction."""
    given, _, *rest = parameters(call, _ORDERED, ANY, optional=[WHOLE])
    asked, fractions = asked_fractions(call)
    most = constant(call, 2, INT) if rest else _DEFAULT_BUCKETS
    if most is None or most < 1:
        raise SemanticError(f"{call.name} needs at least 1 bucket")
    result = given if asked is DOUBLE else ArrayType(given)
    ends = dict.fromkeys(("low", "high"), polars_type(given))
    state = pl.List(pl.Struct({**ends, "count": pl.Int64, "shift": pl.UInt32}))

    def compacted(lists: pl.Expr, *, holds_buckets: bool) -> list[pl.Expr]:
        return [
            lists.map_batches(partial(_coarsened, most, holds_buckets), state, is_elementwise=True)
        ]

    def read_off(states: pl.Series) -> pl.Series:
        items = Items(states)
        buckets = items.values.struct.unnest().with_columns(row=items.rows)
        readings = {str(at): _reading(p, is_reached(p)) for at, p in enumerate(fractions)}
        groups = buckets.group_by("row", maintain_order=True).agg(**readings)
        listed = pl.list(*map(pl.col, readings)) if readings else pl.lit([], polars_type(result))
        answers = groups.select("row", value=pl.col("0") if asked is DOUBLE else listed)
        return items.collected(answers).list.first()

    return Aggregator(
        (given, asked, *rest),
        result,
        lambda values, *_: compacted(values.drop_nulls().implode(), holds_buckets=False),
        lambda lists: compacted(flat(lists).implode(), holds_buckets=True),
        lambda states: over_batches(read_off, [states], polars_type(result)),
        is_sketch=True,
    )


def _coarsened(most: int, holds_buckets: bool, lists: pl.Series) -> pl.Series:
    """Merge each list of values, or of buckets, into at most `most` buckets.

    A bucket holds the doubles that agree in all but their last `shift` bits. Each list gets the
    least shift that is enough.
    """
    items = Items(lists if holds_buckets else lists.list.sort())
    if holds_buckets:
        buckets = items.values.struct.unnest().with_columns(row=items.rows).sort("row", "low")
    else:
        buckets = pl.DataFrame({"row": items.rows, "low": items.values}).with_columns(
            high=_LOW, count=pl.lit(1, pl.Int64), shift=pl.lit(0, pl.UInt32)
        )
    bits = _LOW.to_physical().cast(pl.Float64).reinterpret(dtype=pl.UInt64)
    is_first = _ROW.ne_missing(_ROW.shift())
    differing = 64 - bits.xor(bits.shift()).bitwise_leading_zeros()
    gaps = buckets.with_columns(gap=pl.when(~is_first).then(differing))
    gap = pl.col("gap")
    needed = pl.when(gap.count() >= most).then(gap.top_k(most).min()).otherwise(0)
    shifted = gaps.with_columns(shift=pl.max_horizontal(needed, _SHIFT.max()).over("row"))
    bucket = (gap > _SHIFT).fill_null(True).cum_sum().set_sorted()
    merged = shifted.group_by(bucket.alias("bucket"), maintain_order=True).agg(
        _ROW.first(), _LOW.first(), _HIGH.max(), _COUNT.sum(), _SHIFT.first().cast(pl.UInt32)
    )
    return items.collected(merged.select("row", value=pl.struct("low", "high", "count", "shift")))


def _reading(fraction: float, is_reached: pl.Expr) -> pl.Expr:
    reached = _COUNT.cum_sum()
    is_past_middle = (reached - _COUNT / 2) < fraction * _COUNT.sum()
    nearer_end = pl.when(is_past_middle).then(_HIGH).otherwise(_LOW)
    return nearer_end.filter(is_reached).first()
