"""Aggregates whose state is a tally: each distinct value of a group, and how many rows have it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

import polars as pl

from warre.core.frames.batch_kernels import over_batches
from warre.core.types.data_types import DOUBLE, DataType, polars_type
from warre.udfs.binding import Aggregator, Ranked

GROUP, VALUE, COUNT = pl.col("group"), pl.col("value"), pl.col("count")

_TALLY_OF_NUMBERS = pl.List(pl.Struct({"value": pl.Float64, "count": pl.UInt32}))
_VALUES_WORTH_NUMPY = 100_000
_VALUES_WORTH_A_CALL = 200


def from_tallies(
    given: Sequence[DataType], result: DataType, summarize: Callable[[pl.DataFrame], pl.DataFrame]
) -> Aggregator:
    """`summarize` turns the tallies of many groups into their `group` and `result` columns.

    It gets the columns GROUP, VALUE and COUNT, sorted by the first two.
    """

    def partial(values: pl.Expr, *_: pl.Expr) -> list[pl.Expr]:
        if given[0] is DOUBLE:
            return [over_batches(_tallied, [values.implode()], _TALLY_OF_NUMBERS)]
        return [values.drop_nulls().alias("value").value_counts().implode()]

    def kernel(states: pl.Series) -> pl.Series:
        tallies = _entries(states).unnest("value").with_columns(COUNT.cast(pl.Float64))
        if given[0] is not DOUBLE or not _rises(tallies, pl.Expr.gt):
            tallies = tallies.group_by(GROUP, VALUE).agg(COUNT.sum()).sort(GROUP, VALUE)
        return _for_each_group(states, summarize(tallies))

    return Aggregator(
        tuple(given),
        result,
        partial,
        lambda tallies: [tallies.explode(empty_as_null=False, keep_nulls=False).implode()],
        lambda states: over_batches(kernel, [states], polars_type(result)),
    )


def from_ranks(
    given: Sequence[DataType], result: DataType, read: Callable[[Ranked], pl.Series]
) -> Aggregator:
    """`read` gives the result for each of the groups."""

    def summarize(tallies: pl.DataFrame) -> pl.DataFrame:
        ranked = _RankedTallies(tallies)
        return pl.DataFrame({"group": ranked.groups, "result": read(ranked)})

    return replace(from_tallies(given, result, summarize), of_ranked=read)


class _RankedTallies:
    def __init__(self, tallies: pl.DataFrame) -> None:
        self._tallies = tallies.select(VALUE, COUNT.cast(pl.Int64))
        self._through = self._tallies["count"].cum_sum()
        runs = tallies["group"].rle().struct
        ends = self._through.gather(runs["len"].cum_sum() - 1)
        self._starts = ends.shift(fill_value=0)
        self.groups, self.sizes = runs["value"], ends - self._starts

    def at(self, ranks: pl.Series) -> pl.DataFrame:
        places = self._through.search_sorted(self._starts + ranks, "right")
        through = self._through.gather(places) - self._starts
        return self._tallies[places].with_columns(before=pl.lit(through) - COUNT)


def _tallied(lists: pl.Series) -> pl.Series:
    """The tally of each list of numbers, in rising order. Sorting is faster than hashing here."""
    entries = _entries(lists).drop_nulls()
    if not _rises(entries, pl.Expr.ge):
        entries = entries.with_columns(value=_sorted_in_groups(entries))
    is_first = GROUP.ne_missing(GROUP.shift()) | VALUE.ne_missing(VALUE.shift())
    starts = entries.select(is_first.arg_true()).to_series()
    runs = entries[starts].with_columns(count=starts.shift(-1, fill_value=entries.height) - starts)
    tallies = runs.select(GROUP.set_sorted(), result=pl.struct(VALUE, COUNT))
    return _for_each_group(lists, tallies.group_by(GROUP).agg("result"))


def _sorted_in_groups(entries: pl.DataFrame) -> pl.Series:
    if entries.height < _VALUES_WORTH_NUMPY:
        return entries.sort(GROUP, VALUE)["value"]
    from warre.core.frames.packed_sort import sort_order

    ends = entries["group"].rle().struct["len"].cum_sum()
    if len(ends) * _VALUES_WORTH_A_CALL > entries.height:
        return entries["value"].gather(sort_order(entries.get_columns(), [False] * 2, [False] * 2))
    values = entries["value"].to_numpy(writable=True)
    for start, end in zip(ends.shift(fill_value=0), ends, strict=True):
        values[start:end].sort()
    return pl.Series(values)


def _entries(lists: pl.Series) -> pl.DataFrame:
    """Each element of the lists as a VALUE, with the number of its list as its GROUP."""
    groups = lists.to_frame("value").with_row_index("group")
    return groups.explode("value", empty_as_null=False, keep_nulls=False)


def _rises(entries: pl.DataFrame, follows: Callable[[pl.Expr, pl.Expr], pl.Expr]) -> bool:
    in_order = (GROUP.shift() != GROUP) | follows(VALUE, VALUE.shift())
    return bool(entries.select(in_order.all()).item())


def _for_each_group(lists: pl.Series, results: pl.DataFrame) -> pl.Series:
    """The `result` of each list's group, or NULL if it has none."""
    groups = pl.int_range(len(lists), dtype=pl.get_index_type(), eager=True).to_frame("group")
    return groups.join(results, "group", "left", maintain_order="left")["result"]
