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
        numbers = pl.int_range(len(self._lists), dtype=pl.UInt32)
        return pl.select(flat(numbers.repeat_by(pl.lit(self.lengths)))).to_series().set_sorted()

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
        items = pl.DataFrame({"row": self.rows, "value": values})
        return self.collected(items if keep is None else items.filter(keep))

    def collected(self, items: pl.DataFrame) -> pl.Series:
        """Group `value` into lists by `row`, which must be sorted.

        A list that was NULL stays NULL.
        """
        groups = items.set_sorted("row").group_by("row", maintain_order=True).agg("value")
        if len(groups) == len(self._lists):
            return groups["value"]
        lists = groups["value"].append(pl.Series([[]], dtype=groups["value"].dtype))
        places = pl.repeat(len(groups), len(self._lists), dtype=pl.UInt32, eager=True)
        places.scatter(groups["row"], pl.int_range(len(groups), dtype=pl.UInt32, eager=True))
        return lists.gather(places.set(self._lists.is_null(), None))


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
