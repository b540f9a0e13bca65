"""A window function's values, in pieces of bounded size.

Many rows may share one long array, such as their partition's `collect_set`. Each row needs a copy
of it, so the copies are made only as the rows move on.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING

import polars as pl

if TYPE_CHECKING:
    from polars._typing import PolarsDataType

_CELLS_IN_PIECE = 1 << 16

Pieces = Iterable[pl.Series]
"""The values of consecutive rows."""


def cell_counts(values: pl.Series) -> pl.Series:
    """A measure of each value's size: one more than the primitives in it, at any depth."""
    physical = values.to_physical().alias("value")
    counts = _cells(pl.col("value"), physical.dtype).fill_null(0) + 1
    return physical.to_frame().select(counts).to_series()


def _cells(value: pl.Expr, dtype: PolarsDataType) -> pl.Expr:
    if isinstance(dtype, pl.Struct):
        return pl.sum_horizontal(
            _cells(value.struct[at], field.dtype) for at, field in enumerate(dtype.fields)
        )
    if not isinstance(dtype, pl.List):
        return value.is_not_null().cast(pl.Int64)
    if dtype.inner.is_nested():
        return value.list.eval(_cells(pl.element(), dtype.inner)).list.sum()
    return value.list.len().cast(pl.Int64)


def gathered(values: pl.Series, places: pl.Series) -> Iterator[pl.Series]:
    """`values.gather(places)`, in pieces."""
    if not values.dtype.is_nested():
        yield values.gather(places)
        return
    pieces = cell_counts(values).gather(places).cum_sum() // _CELLS_IN_PIECE
    values, start = values.rechunk(), 0
    for length in pieces.rle().struct["len"]:
        yield values.gather(places.slice(start, length))
        start += length


def joined_by_key(rows: pl.DataFrame, keys: pl.DataFrame, values: pl.Series) -> Pieces:
    """For each row, the value that belongs to the equal row of `keys`."""
    places = rows.join(keys.with_row_index(), keys.columns, "left", maintain_order="left")
    return gathered(values, places["index"])


def by_partition(partitions: pl.Series, numbers: pl.Series, values: pl.Series) -> Pieces:
    """For each row's partition, the value that belongs to the equal one of `numbers`.

    A partition's number is that of its first row, so it can index an array.
    """
    places = pl.zeros(len(partitions), pl.UInt32, eager=True)
    places.scatter(numbers, pl.int_range(len(numbers), dtype=pl.UInt32, eager=True))
    return gathered(values, places.gather(partitions))


def with_pieces(rows: pl.DataFrame, columns: Mapping[str, Pieces]) -> Iterator[pl.DataFrame]:
    """The rows with those columns added, cut wherever a piece ends."""
    sources = {name: iter(pieces) for name, pieces in columns.items()}
    held = dict.fromkeys(columns, pl.Series())
    while rows.height:
        for name, source in sources.items():
            while held[name].is_empty():
                held[name] = next(source)
        length = min(map(len, held.values()), default=rows.height)
        yield rows.head(length).with_columns(**{n: held[n].head(length) for n in held})
        rows, held = rows.slice(length), {name: held[name].slice(length) for name in held}
