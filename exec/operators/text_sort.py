"""Sorts rows in memory, with two short cuts where the first key is text."""

from __future__ import annotations

from collections.abc import Sequence
from typing import cast

import polars as pl

from warre.core.types.data_types import BIGINT
from warre.exec.shuffle.sorting import sort_rows
from warre.sql.expr.nodes import Column
from warre.sql.plan.nodes import SortKey

_ROWS_WORTH_A_SHORT_CUT = 10_000
_REPEATS_WORTH_GROUPS = 4
_MOST_ROWS_TO_A_PREFIX = 1.5
_PREFIX_SIZE = 8


def sorted_rows(frame: pl.DataFrame, keys: Sequence[SortKey]) -> pl.DataFrame:
    first = frame[keys[0].column.key]
    if first.dtype == pl.String and len(first) >= _ROWS_WORTH_A_SHORT_CUT:
        if _distinct(first) * _REPEATS_WORTH_GROUPS <= len(first):
            return _in_groups(frame, keys)
        prefixes = _prefixes(first)
        if _distinct(prefixes) * _MOST_ROWS_TO_A_PREFIX >= len(first):
            return _by_prefix(frame, keys, prefixes)
    return sort_rows(frame.lazy(), keys).collect()


def _in_groups(frame: pl.DataFrame, keys: Sequence[SortKey]) -> pl.DataFrame:
    """Text that repeats, as a reducer's key does, sorts several times as fast in groups."""
    first = frame[keys[0].column.key]
    groups = first.to_frame().with_row_index().group_by(first.name).agg("index")
    rows = frame[sort_rows(groups.lazy(), keys[:1]).collect()["index"].explode()]
    if len(keys) == 1:
        return rows
    rank = Column.working("rank", BIGINT)
    ranked = rows.with_columns(pl.col(first.name).rle_id().alias(rank.key))
    return sort_rows(ranked.lazy(), [SortKey(rank), *keys[1:]]).drop(rank.key).collect()


def _by_prefix(frame: pl.DataFrame, keys: Sequence[SortKey], prefixes: pl.Series) -> pl.DataFrame:
    """Numbers sort several times as fast as text. Only rows whose prefixes tie need their keys."""
    order = prefixes.arg_sort(descending=keys[0].descending, nulls_last=keys[0].nulls_last)
    ordered = prefixes.gather(order)
    ties = (ordered.eq_missing(ordered.shift(1)) | ordered.eq_missing(ordered.shift(-1))).arg_true()
    tied = frame[list({key.column.key for key in keys})].with_row_index()[order.gather(ties)]
    order.scatter(ties, sort_rows(tied.lazy(), keys).collect()["index"])
    return frame.rechunk()[order]  # from several chunks, each text would be copied


def _prefixes(texts: pl.Series) -> pl.Series:
    """Each text's first bytes, as a number that sorts as they do."""
    padded = pl.first().cast(pl.Binary).bin.head(_PREFIX_SIZE) + bytes(_PREFIX_SIZE)
    number = padded.bin.head(_PREFIX_SIZE).bin.reinterpret(dtype=pl.UInt64, endianness="big")
    return texts.to_frame().lazy().select(number).collect().to_series()


def _distinct(values: pl.Series) -> int:
    return cast(int, values.approx_n_unique())
