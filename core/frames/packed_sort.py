"""Finds the order of many rows by sorting plain 64-bit words, which NumPy does with SIMD.

Each key becomes an unsigned code of as few bits as its range needs. A word holds the leading bits
of a row's codes, and then the row's place, which makes the sort stable. Only the rows that tie go
on to another round, on the bits that did not fit.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import polars as pl
from numpy.typing import NDArray

Words = NDArray[np.uint64]
Mask = NDArray[np.bool_]

_WORD, _WORD_SIZE = 64, 8


@dataclass(frozen=True)
class _Code:
    """A number for each row, of which only the lowest `bits` count. Less sorts first."""

    values: Words
    bits: int


def sort_order(
    keys: Sequence[pl.Series], descending: Sequence[bool], nulls_last: Sequence[bool]
) -> pl.Series:
    """The row numbers, in order. The keys must be numbers, times, booleans or text."""
    codes = chain.from_iterable(map(_codes, keys, descending, nulls_last))
    words, rest = _packed(np.zeros(len(keys[0]), np.uint64), codes, slice(None))
    order, follows_tie = _sorted(words)
    places = np.flatnonzero(_tied(follows_tie))
    follows_tie = follows_tie[places]
    while len(places) and (code := rest or next(codes, None)):
        rows = order[places]
        values, rest = code.values[rows], None
        if not (follows_tie[1:] & (values[1:] != values[:-1])).any():
            continue  # it breaks no tie, as when the ties are repeats of one value
        ties = np.cumsum(~follows_tie, dtype=np.uint64)
        words, rest = _packed(ties, chain([code], codes), rows)
        moves, follows_tie = _sorted(words)
        order[places] = rows[moves]
        is_left = _tied(follows_tie)
        places, follows_tie = places[is_left], follows_tie[is_left]
    return pl.Series(order.astype(np.uint32))


def _packed(
    words: Words, codes: Iterator[_Code], rows: NDArray[np.int64] | slice
) -> tuple[Words, _Code | None]:
    """Append the rows' codes to the rising words. Also gives what is left of the last code."""
    free = _WORD - len(words).bit_length() - int(words[-1]).bit_length()
    for code in codes:
        taken = min(free, code.bits)
        left = code.bits - taken
        digits = code.values[rows] >> left
        digits &= (1 << taken) - 1
        words <<= taken
        words |= digits
        if not (free := free - taken):
            return words, _Code(code.values, left) if left else None
    return words, None


def _sorted(words: Words) -> tuple[NDArray[np.int64], Mask]:
    """The words' places in order, and whether each then ties with the one before."""
    place_bits = len(words).bit_length()
    words <<= place_bits
    words |= np.arange(len(words), dtype=np.uint64)
    if not (words[1:] > words[:-1]).all():
        words.sort()
    places = (words & (1 << place_bits) - 1).view(np.int64)
    words >>= place_bits
    return places, np.concatenate([[False], words[1:] == words[:-1]])


def _tied(follows_tie: Mask) -> Mask:
    return follows_tie | np.roll(follows_tie, -1)


def _codes(key: pl.Series, descending: bool, nulls_last: bool) -> Iterator[_Code]:
    key = key.to_physical()
    if key.null_count() == len(key):
        return
    if key.has_nulls():
        is_late = key.is_null() if nulls_last else key.is_not_null()
        yield _Code(is_late.to_numpy().astype(np.uint64), 1)
        key = key.fill_null(key.drop_nulls()[0])
    for numbers in _as_integers(key):
        least, greatest = numbers.min(), numbers.max()
        if bits := (int(greatest) - int(least)).bit_length():
            distances = greatest - numbers if descending else numbers - least
            yield _Code(distances.view(np.uint64), bits)  # unsigned, a wrapped distance is right


def _as_integers(key: pl.Series) -> Iterator[NDArray[np.int64]]:
    """Columns of integers that sort as the key does. NaN is above every number."""
    if key.dtype == pl.String:
        yield from _text_as_integers(key)
    elif key.dtype.is_float():
        numbers = key.cast(pl.Float64).to_numpy() + 0.0  # which turns -0.0 into 0.0
        numbers[np.isnan(numbers)] = np.nan
        bits = numbers.view(np.int64)
        yield bits ^ (bits >> 63 & np.iinfo(np.int64).max)
    elif not (narrow := key.cast(pl.Int64, strict=False)).has_nulls():
        yield narrow.to_numpy()
    else:
        yield (key // pl.Series([1 << _WORD], dtype=pl.Int128)).cast(pl.Int64).to_numpy()
        yield key.cast(pl.Int64, wrap_numerical=True).to_numpy() ^ np.iinfo(np.int64).min


def _text_as_integers(texts: pl.Series) -> Iterator[NDArray[np.int64]]:
    """Eight bytes at a time, padded with zeros. Then the size, for texts that end in zeros."""
    _, offsets, data = texts.rechunk().to_arrow(compat_level=pl.CompatLevel.oldest()).buffers()
    bounds = np.frombuffer(offsets, np.int64, len(texts) + 1)
    starts, sizes = bounds[:-1], np.diff(bounds)
    padded = np.concatenate([np.frombuffer(data, np.uint8), np.zeros(_WORD_SIZE, np.uint8)])
    del data
    word_at = np.ndarray(bounds[-1] + 1, ">u8", padded, strides=(1,))
    masks = np.array([2**_WORD - 2 ** (_WORD - 8 * n) for n in range(_WORD_SIZE + 1)], np.uint64)
    for at in range(0, sizes.max(), _WORD_SIZE):
        words = word_at[starts + np.minimum(sizes, at)] & masks.take(sizes - at, mode="clip")
        yield words.view(np.int64) ^ np.iinfo(np.int64).min
    yield sizes
