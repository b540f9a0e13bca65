"""Flattens a batch of arrays or maps into one column of items, and regroups such a column."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property

import polars as pl

from warre.core.errors import DataError
from warre.core.frames.batch_kernels import over_batches
from warre.core.types.data_types import DataType, polars_type
from warre.udfs.binding import Invocation, Scalar

_MOST_ITEMS = 50_000_000


def flat(lists: pl.Expr) -> pl.Expr:
    """The items of all the lists. One that is empty or NULL adds none."""
    return lists.explode(empty_as_null=False, keep_nulls=False)


def in_batches(
    types: Sequence[DataType],
    result: DataType,
    kernel: Callable[..., pl.Series],
    *,
    may_fail: bool = False,
) -> Scalar:
    """A function that is given a Series for each argument."""

    def lower(*arguments: pl.Expr) -> pl.Expr:
        return over_batches(kernel, arguments, polars_type(result))

    return Scalar(tuple(types), result, lower, may_fail=may_fail)


class Items:
    def __init__(self, lists: pl.Series) -> None:
        self._lists = lists
        self.lengths = lists.list.len().fill_null(0)
        self.values = lists.explode(empty_as_null=False, keep_nulls=False)

    @cached_property
    def rows(self) -> pl.Series:
        """For each item, the number of the list that it is in."""
        import numpy as np

        numbers = np.arange(len(self._lists), dtype=np.uint32)
        return pl.Series(numbers.repeat(self.lengths.to_numpy())).set_sorted()

    @cached_property
    def starts(self) -> pl.Series:
        """For each list, the number of its first item."""
        return self.lengths.cum_sum() - self.lengths

    @cached_property
    def positions(self) -> pl.Series:
        """For each item, its place in its list, from 0."""
        numbers = pl.int_range(len(self.values), eager=True)
        return (numbers - self.starts.gather(self.rows)).cast(pl.Int32)

    def regrouped(self, values: pl.Series, keep: pl.Series | None = None) -> pl.Series:
        """Lists of the same shape with these values as items.

        `keep` is a mask of those that stay.
        """
        if keep is None:
            return self._cut(values, self.lengths)
        keep = keep.fill_null(False)
        kept_before = pl.concat([pl.Series([0]), keep.cast(pl.Int64).cum_sum()], rechunk=True)
        lengths = kept_before.gather(self.starts + self.lengths) - kept_before.gather(self.starts)
        return self._cut(values.filter(keep), lengths)

    def collected(self, items: pl.DataFrame) -> pl.Series:
        """Lists of each `value` by its `row`, which rises. A list that was NULL stays so."""
        rows, counts = items["row"].rle().struct.unnest().select("value", "len")
        lengths = pl.zeros(len(self._lists), pl.UInt32, eager=True).scatter(rows, counts)
        return self._cut(items["value"], lengths)

    def _cut(self, values: pl.Series, lengths: pl.Series) -> pl.Series:
        from warre.core.frames.nesting import lists_of  # which loads Arrow

        return lists_of(values, lengths, self._lists.is_null())


def side_by_side(*lists: pl.Series) -> tuple[Items, list[pl.Series]]:
    """The items of several lists, aligned by position. Shorter lists are padded with NULLs.

    A row has no items if any of its lists is NULL.
    """
    lengths = [pl.lit(each.list.len()) for each in lists]
    known = pl.all_horizontal(length.is_not_null() for length in lengths)
    longest = pl.when(known).then(pl.max_horizontal(lengths))
    places = Items(pl.select(pl.int_ranges(longest)).to_series())

    def filled(items: Items) -> pl.Series:
        is_past = places.values >= items.lengths.gather(places.rows)
        numbers = items.starts.gather(places.rows) + places.values
        return items.values.gather(numbers.set(is_past, None))

    return places, [filled(Items(each)) for each in lists]


def entries_of(keys: pl.Series, values: pl.Series) -> pl.Series:
    return pl.DataFrame({"key": keys, "value": values}).to_struct()


def joined_lists(*lists: pl.Expr) -> pl.Expr:
    """One list of the items of all, or NULL if any is NULL."""
    return pl.when(pl.all_horizontal(each.is_not_null() for each in lists)).then(
        pl.concat_list(lists)
    )


def check_lengths(call: Invocation, lengths: pl.Series) -> None:
    """Refuse arrays that are about to be made, if they would exhaust the memory."""
    if lengths.clip(0).cast(pl.Float64).sum() > _MOST_ITEMS:
        raise DataError(f"{call.describe()} would make more than {_MOST_ITEMS:,} items at once")
