"""The 32-bit Murmur3 of a whole column at once, with Hive's seed and Hive's bytes for values.

Hive reads the last one to three bytes as signed, so the usual libraries give other numbers.
"""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import polars as pl

from warre.core.frames.batch_kernels import over_batches
from warre.core.types.data_types import DecimalType
from warre.core.values.datetimes import MICROS_PER_SECOND
from warre.core.values.decimals import wide, without_trailing_zeros

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Words = NDArray[np.uint32]

_SEED = 104729


def murmur_of_bytes(value: pl.Expr) -> pl.Expr:
    """NULL gives 0."""
    return over_batches(_of_binaries, [value], pl.UInt32())


def murmur_of_number(value: pl.Expr) -> pl.Expr:
    """The hash of the number's big-endian bytes. NULL gives 0."""
    return over_batches(_of_numbers, [value], pl.UInt32())


def murmur_of_decimal(value: pl.Expr, data_type: DecimalType) -> pl.Expr:
    """The hash of Java's `BigInteger.toByteArray` of the digits. NULL gives 0."""
    return over_batches(partial(_of_decimals, data_type=data_type), [value], pl.UInt32())


def murmur_of_time(value: pl.Expr) -> pl.Expr:
    """The hash of the bytes in which Hive stores a timestamp. NULL gives 0."""
    return over_batches(_of_times, [value.to_physical()], pl.UInt32())


def _of_decimals(decimals: pl.Series, data_type: DecimalType) -> pl.Series:
    import numpy as np

    units = pl.col("units").fill_null(0).cast(pl.Int128)
    halves = without_trailing_zeros(decimals, data_type).select(
        high=(units // wide(2**64)).cast(pl.Int64), low=units.cast(pl.Int64, wrap_numerical=True)
    )
    table = halves.to_numpy(order="c").astype(">i8").view(np.int8)
    is_needed = np.ones(table.shape, np.bool_)
    is_needed[:, :-1] = table[:, :-1] != table[:, 1:] >> 7  # more than the next byte's sign
    hashes = _of_table(table, np.logical_or.accumulate(is_needed, axis=1))
    return hashes * decimals.is_not_null().cast(pl.UInt32)


def _of_times(micros: pl.Series) -> pl.Series:
    """Hash timestamps in the bytes of Hive's TimestampWritable.

    Those are 31 bits of seconds and then, if needed, the fraction's digits reversed and the
    seconds' high bits. The digits are a Hadoop VInt, which is negative if the high bits follow.
    """
    import numpy as np

    seconds, fraction = np.divmod(micros.fill_null(0).to_numpy(), MICROS_PER_SECOND)
    high, low = np.divmod(seconds, 2**31)
    digits = np.zeros_like(fraction)
    for place in range(6):
        digits = digits * 10 + fraction // 10**place % 10
    has_high = high != 0
    has_more = has_high | (digits != 0)
    is_long = digits > np.where(has_high, 111, 127)
    width = is_long * (1 + (digits >= 2**8) + (digits >= 2**16))
    first = np.where(
        is_long, np.where(has_high, -120, -112) - width, np.where(has_high, ~digits, digits)
    )
    low += has_more * 2**31
    cells = [
        *((low >> 8 * place, np.ones_like(has_more)) for place in (3, 2, 1, 0)),
        (first, has_more),
        *((digits >> 8 * place, width > place) for place in (2, 1, 0)),
        (high, has_high),
    ]
    table = np.column_stack([byte.astype(np.int8) for byte, _ in cells])
    hashes = _of_table(table, np.column_stack([is_used for _, is_used in cells]))
    return hashes * micros.is_not_null().cast(pl.UInt32)


def _of_table(table: NDArray[np.int8], is_used: NDArray[np.bool_]) -> pl.Series:
    """The hash of the used bytes of each row."""
    return pl.Series(_hashes(table[is_used].view("u1"), is_used.sum(axis=1)))


def _of_numbers(numbers: pl.Series) -> pl.Series:
    import numpy as np

    values = numbers.fill_null(0).to_numpy()
    data = values.astype(values.dtype.newbyteorder(">")).view(np.uint8)
    hashes = _hashes(data, np.full(len(values), values.itemsize))
    return pl.Series(hashes) * numbers.is_not_null().cast(pl.UInt32)


def _of_binaries(binaries: pl.Series) -> pl.Series:
    import numpy as np

    lists = binaries.cast(pl.List(pl.UInt8))
    data = lists.explode(empty_as_null=False, keep_nulls=False).to_numpy()
    hashes = _hashes(data, lists.list.len().fill_null(0).to_numpy().astype(np.int64))
    return pl.Series(hashes) * binaries.is_not_null().cast(pl.UInt32)


def _hashes(data: NDArray[np.uint8], lengths: NDArray[np.int64]) -> Words:
    """Hash values that lie end to end in `data`, one 4-byte word of every value at each step."""
    import numpy as np

    padded = np.concatenate([data, np.zeros(4, np.uint8)])
    word_at = np.ndarray(len(data) + 1, "<u4", padded, strides=(1,))
    places, ends = lengths.cumsum() - lengths, lengths.cumsum()
    hashes = np.full(len(lengths), _SEED, np.uint32)
    rows = np.flatnonzero(lengths >= 4)
    while len(rows):
        mixed = hashes[rows] ^ _scrambled(word_at[places[rows]])
        hashes[rows] = _rotated(mixed, 13) * 5 + 0xE6546B64
        places[rows] += 4
        rows = rows[ends[rows] - places[rows] >= 4]

    tails = np.zeros(len(lengths), np.uint32)
    for at in range(3):
        signed = padded.view(np.int8)[places + at] * (places + at < ends)
        tails ^= signed.astype(np.uint32) << 8 * at
    hashes ^= _scrambled(tails) ^ lengths.astype(np.uint32)
    hashes = (hashes ^ hashes >> 16) * 0x85EBCA6B
    hashes = (hashes ^ hashes >> 13) * 0xC2B2AE35
    hashes ^= hashes >> 16
    return hashes


def _scrambled(words: Words) -> Words:
    return _rotated(words * 0xCC9E2D51, 15) * 0x1B873593


def _rotated(words: Words, bits: int) -> Words:
    return (words << bits | words >> 32 - bits).astype(words.dtype, copy=False)
