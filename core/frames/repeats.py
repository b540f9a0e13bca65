"""Does costly work once for each distinct row of a batch, where rows repeat."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import reduce
from typing import cast

import polars as pl

_FEWEST_ROWS = 512  # looking for repeats among fewer takes longer than it saves
_PAIRS_IN_SAMPLE = 8


def map_once(kernel: Callable[..., pl.Series], *columns: pl.Series) -> pl.Series:
    """What an elementwise `kernel` gives for the columns."""
    if not _is_repetitive(columns):
        return kernel(*columns)
    import numpy as np

    codes = row_codes(columns)
    examples = np.empty(cast(int, codes.max()) + 1, np.uint32)
    examples[codes.to_numpy()] = np.arange(len(codes), dtype=np.uint32)
    return kernel(*(column.gather(examples) for column in columns)).gather(codes)


def map_range(kernel: Callable[[pl.Series], pl.Series], numbers: pl.Series) -> pl.Series:
    """As `map_once`, for a kernel that may also be given the integers between the column's."""
    least, most = cast(int | None, numbers.min()), cast(int, numbers.max())
    if least is None or most - least > len(numbers) // 2:
        return map_once(kernel, numbers)
    every = pl.int_range(least, most + 1, eager=True).cast(numbers.dtype)
    return kernel(every).gather(numbers - least)


def row_codes(columns: Sequence[pl.Series]) -> pl.Series:
    """Numbers the distinct rows from 0, as they first come. Floats are alike only bit for bit."""

    def joined(codes: pl.Series, more: pl.Series) -> pl.Series:
        return _value_codes(codes.cast(pl.Int64) * len(codes) + more) if more.max() else codes

    return reduce(joined, map(_value_codes, columns))


def _value_codes(column: pl.Series) -> pl.Series:
    if column.dtype == pl.Null:
        return pl.zeros(len(column), pl.Int32, eager=True)
    values = column.rechunk().to_arrow(compat_level=pl.CompatLevel.newest())
    return pl.Series(values.dictionary_encode(null_encoding="encode").indices)


def _is_repetitive(columns: Sequence[pl.Series]) -> bool:
    """Whether a sample has as many equal pairs as it would if each row came twice."""
    height = len(columns[0])
    if height < _FEWEST_ROWS or any(c.dtype.is_nested() or c.dtype == pl.Int128 for c in columns):
        return False
    size = math.isqrt(2 * _PAIRS_IN_SAMPLE * height)
    codes = row_codes([column.sample(size, seed=0) for column in columns])
    return size - cast(int, codes.max()) > _PAIRS_IN_SAMPLE
