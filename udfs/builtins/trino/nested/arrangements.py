"""Runs, subsets and shuffles of an array's items."""

from __future__ import annotations

import itertools
import math

import polars as pl

from warre.core.frames.batch_kernels import map_distinct, over_batches
from warre.core.types.data_types import BOOLEAN, ArrayType, polars_type
from warre.udfs.binding import Invocation, Scalar
from warre.udfs.builtins.numeric.random import rand
from warre.udfs.kernels.adapting import requiring, with_types
from warre.udfs.kernels.lists import Items, check_lengths, in_batches
from warre.udfs.registry import Example, scalar
from warre.udfs.signatures import ARRAY, LONG, parameters, unified

_LARGEST_COMBINATION = 5
_MOST_COMBINED_ITEMS = 100_000


@scalar("ngrams", "ngrams(array, n)", Example("ngrams(ARRAY[1, 2, 3], 2)", "[[1,2],[2,3]]"))
def ngrams(call: Invocation) -> Scalar:
    """Each run of `n` adjacent items. An array that is shorter is the only run."""
    types = parameters(call, ARRAY, LONG)

    def kernel(arrays: pl.Series, sizes: pl.Series) -> pl.Series:
        starts, runs = _runs(call, arrays, sizes.set(sizes < 1, None))
        return starts.regrouped(runs)

    bound = in_batches(types, ArrayType(types[0]), kernel, may_fail=True)
    return requiring(call, bound, "a size of 1 or more")


@scalar(
    "contains_sequence",
    "contains_sequence(array, run)",
    Example("contains_sequence(ARRAY[1, 2, 3], ARRAY[1, 3])", "false"),
)
def contains_sequence(call: Invocation) -> Scalar:
    """Whether the array has these items side by side and in this order."""
    met = unified(call, parameters(call, ARRAY, ARRAY))

    def kernel(arrays: pl.Series, sought: pl.Series) -> pl.Series:
        starts, runs = _runs(call, arrays, sought.list.len().cast(pl.Int64))
        return starts.regrouped(runs.eq_missing(sought.gather(starts.rows))).list.any()

    return in_batches((met, met), BOOLEAN, kernel, may_fail=True)


def _runs(call: Invocation, arrays: pl.Series, sizes: pl.Series) -> tuple[Items, pl.Series]:
    """The places at which each array's runs start, and the run at each."""
    items, lengths = Items(arrays), arrays.list.len().cast(pl.Int64)
    counts = (lengths - sizes).clip(0) + 1
    sizes = lengths - counts + 1
    check_lengths(call, counts * sizes)
    starts = Items(pl.int_ranges(0, counts, eager=True))
    firsts = items.starts.gather(starts.rows) + starts.values
    numbers = Items(pl.int_ranges(firsts, firsts + sizes.gather(starts.rows), eager=True))
    return starts, numbers.regrouped(items.values.gather(numbers.values))


@scalar(
    "combinations",
    "combinations(array, n)",
    Example("combinations(ARRAY[1, 2, 3], 2)", "[[1,2],[1,3],[2,3]]"),
)
def combinations(call: Invocation) -> Scalar:
    """Each way to choose `n` of the items, for `n` up to 5."""
    types = parameters(call, ARRAY, LONG)

    def kernel(arrays: pl.Series, sizes: pl.Series) -> pl.Series:
        items, shapes = Items(arrays), [arrays.list.len(), sizes]
        counts = map_distinct(_combined_items, shapes, pl.Int64())
        check_lengths(call, counts)
        choices = Items(map_distinct(_choices, shapes, pl.List(pl.List(pl.Int64))))
        places = Items(choices.values)
        firsts = items.starts.gather(choices.rows.gather(places.rows))
        return choices.regrouped(places.regrouped(items.values.gather(firsts + places.values)))

    need = f"a size from 0 to {_LARGEST_COMBINATION}, and at most {_MOST_COMBINED_ITEMS:,} items"
    return requiring(call, in_batches(types, ArrayType(types[0]), kernel, may_fail=True), need)


def _combined_items(length: int, size: int) -> int | None:
    if not 0 <= size <= _LARGEST_COMBINATION:
        return None
    count = math.comb(length, size) * size
    return count if count <= _MOST_COMBINED_ITEMS else None


def _choices(length: int, size: int) -> list[list[int]] | None:
    """In Trino's order, in which the first place changes fastest."""
    if _combined_items(length, size) is None:
        return None
    return sorted(map(list, itertools.combinations(range(length), size)), key=lambda c: c[::-1])


@scalar("shuffle", "shuffle(array)", Example("array_sort(shuffle(ARRAY[2, 1]))", "[1,2]"))
def shuffle(call: Invocation) -> Scalar:
    """The items in a random order."""
    types = parameters(call, ARRAY)
    fractions = rand(with_types(call))

    def kernel(arrays: pl.Series, seeds: pl.Series) -> pl.Series:
        items = Items(arrays)
        drawn = pl.DataFrame({"seed": seeds.gather(items.rows), "place": items.positions})
        rows = pl.DataFrame({"row": items.rows, "key": drawn.hash_rows(), "value": items.values})
        return items.regrouped(rows.sort("row", "key")["value"])

    def lower(arrays: pl.Expr, rows: pl.Expr) -> pl.Expr:
        return over_batches(kernel, [arrays, fractions.lower(rows)], polars_type(types[0]))

    return Scalar(types, types[0], lower, volatile=True)
