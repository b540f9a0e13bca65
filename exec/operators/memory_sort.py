"""Sorts rows in memory, by numbers in place of their keys wherever that is faster."""

from __future__ import annotations

from collections.abc import Sequence
from typing import cast

import polars as pl

from warre.exec.shuffle.sorting import sort_rows
from warre.sql.plan.nodes import SortKey

SMALL_TOP_K = 20_000
"""Polars finds so many first rows far sooner than all are sorted. With more it slows down."""

_ROWS_WORTH_A_SHORT_CUT = 10_000
_ROWS_WORTH_NUMPY = 100_000  # its import takes as long as sorting fewer
_REPEATS_WORTH_RANKS = 4
_MOST_ROWS_TO_A_PREFIX = 1.5
_PREFIX_SIZE = 8
_LONGEST_PACKED_TEXT = 160  # every row pays for each byte of the longest


def sorted_rows(
    frame: pl.DataFrame, keys: Sequence[SortKey], *, stable: bool = False
) -> pl.DataFrame:
    if frame.height < _ROWS_WORTH_A_SHORT_CUT:
        return sort_rows(frame.lazy(), keys, stable=stable).collect(engine="in-memory")
    names = dict.fromkeys(key.column.key for key in keys)
    order = _order(pl.DataFrame([_ranked_if_repetitive(frame[n]) for n in names]), keys, stable)
    return frame.rechunk()[order]  # from several chunks, each text would be copied


def _order(values: pl.DataFrame, keys: Sequence[SortKey], stable: bool) -> pl.Series:
    """The row numbers, in order."""
    numbered = values.with_row_index()
    if (first := values.to_series()).dtype == pl.String and not stable:
        prefixes = _prefixes(first)
        if _distinct(prefixes) * _MOST_ROWS_TO_A_PREFIX >= len(first):
            return _by_prefix(numbered, keys, prefixes)
    if values.height >= _ROWS_WORTH_NUMPY and all(map(_packs_into_words, values)):
        from warre.core.frames.packed_sort import sort_order

        columns = [values[key.column.key] for key in keys]
        return sort_order(columns, [k.descending for k in keys], [k.nulls_last for k in keys])
    ordered = sort_rows(numbered.lazy(), keys, stable=stable).select("index")
    return ordered.collect(engine="in-memory").to_series()


def _packs_into_words(values: pl.Series) -> bool:
    if values.dtype == pl.String:
        return bool((values.str.len_bytes() <= _LONGEST_PACKED_TEXT).all())
    return values.dtype.is_numeric() or values.dtype.is_temporal() or values.dtype == pl.Boolean


def _ranked_if_repetitive(values: pl.Series) -> pl.Series:
    """Text that repeats, as a reducer's key does, sorts several times as fast by its ranks."""
    if values.dtype != pl.String or _distinct(values) * _REPEATS_WORTH_RANKS > len(values):
        return values
    texts = values.to_frame("text").lazy()
    ranks = texts.drop_nulls().unique().sort("text").with_row_index(values.name)
    return texts.join(ranks, "text", "left", maintain_order="left").collect()[values.name]


def _by_prefix(numbered: pl.DataFrame, keys: Sequence[SortKey], prefixes: pl.Series) -> pl.Series:
    """Numbers sort several times as fast as text. Only rows whose prefixes tie need their keys."""
    order = prefixes.arg_sort(descending=keys[0].descending, nulls_last=keys[0].nulls_last)
    ordered = prefixes.gather(order)
    ties = (ordered.eq_missing(ordered.shift(1)) | ordered.eq_missing(ordered.shift(-1))).arg_true()
    tied = numbered[order.gather(ties)]
    return order.scatter(ties, sort_rows(tied.lazy(), keys).collect()["index"])


def _prefixes(texts: pl.Series) -> pl.Series:
    """Each text's first bytes, as a number that sorts as they do."""
    padded = pl.first().cast(pl.Binary).bin.head(_PREFIX_SIZE) + bytes(_PREFIX_SIZE)
    number = padded.bin.head(_PREFIX_SIZE).bin.reinterpret(dtype=pl.UInt64, endianness="big")
    return texts.to_frame().lazy().select(number).collect().to_series()


def _distinct(values: pl.Series) -> int:
    return cast(int, values.approx_n_unique())
