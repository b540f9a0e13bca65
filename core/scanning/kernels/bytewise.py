"""Byte operations that several kernels share."""

from __future__ import annotations

from warre.core.scanning.kernels.codes import BITS_AT_ONCE, MOST_UNKNOWN, VECTOR_SIZE, WORD_SIZE
from warre.core.scanning.kernels.primitives import (
    CAN_COMPRESS,
    Bytes,
    Ints,
    Vector,
    bit_count,
    compiled,
    equal,
    first_bit,
    prefetch,
    put_bit_indexes,
    repeated,
    vector_at,
    within,
    without_first_bit,
    word_at,
)

TAB, LF, CR, SPACE, QUOTE, PLUS, MINUS, POINT, ZERO, BACKSLASH = b'\t\n\r "+-.0\\'
LOWER_CASE = 0x20  # the bit that makes an ASCII letter lower case
_ROWS_AHEAD = 24


@compiled
def bits_of(vector: Vector, byte: int) -> int:
    """A mask with a bit set for each byte of the vector that equals `byte`."""
    mask: int = equal(vector, repeated(byte))
    return mask


@compiled
def is_digit(byte: int) -> bool:
    return ZERO <= byte <= ZERO + 9


@compiled
def digit_count(data: Bytes, at: int) -> int:
    """The number of consecutive digits at `at`, up to 64."""
    count: int = first_bit(~within(vector_at(data, at), repeated(ZERO), repeated(9)))
    return count


@compiled
def next_of(data: Bytes, at: int, one: int, other: int) -> int:
    """The offset of the next of these two bytes, or else of the line's LF."""
    while True:
        vector = vector_at(data, at)
        stops = bits_of(vector, one) | bits_of(vector, other) | bits_of(vector, LF)
        at += int(first_bit(stops))
        if stops:
            return at


@compiled
def first_bytes(word: int, count: int) -> int:
    return word if count >= WORD_SIZE else word & ~(-1 << 8 * count)


@compiled
def short_text(data: Bytes, at: int, size: int) -> int:
    return first_bytes(word_at(data, at), size)


@compiled
def is_repeat(data: Bytes, at: int, earlier: int, size: int) -> bool:
    """Whether the `size` bytes at `at` equal those at `earlier`."""
    same = first_bit(~equal(vector_at(data, at), vector_at(data, earlier)))
    while VECTOR_SIZE <= same < size and data[at + same] == data[earlier + same]:
        same += 1
    return bool(same >= size)


@compiled
def look_ahead(data: Bytes, starts: Ints, row: int) -> None:
    """Prefetch a later row's text, since a block is larger than the CPU's cache."""
    start = starts[min(row + _ROWS_AHEAD, len(starts) - 1)]
    prefetch(data, start)
    prefetch(data, start + VECTOR_SIZE - 1)


@compiled
def list_once(data: Bytes, start: int, end: int, listed: Ints) -> None:
    """Append a span to `listed` if its text is new and there is room. `listed[0]` is the count."""
    count = listed[0]
    for row in range(1, 2 * count, 2):
        size = listed[row + 1] - listed[row]
        if size == end - start and is_repeat(data, start, listed[row], size):
            return
    if count < MOST_UNKNOWN:
        listed[0], listed[2 * count + 1], listed[2 * count + 2] = count + 1, start, end


@compiled
def list_bits(mask: int, offset: int, places: Ints, count: int) -> int:
    """Append `offset` plus the index of each set bit to `places`, and return the new count.

    It writes several at a time, since a loop of varying length is often mispredicted. So `places`
    needs LIST_SLACK spare items.
    """
    total: int = count + bit_count(mask)
    if CAN_COMPRESS and total - count <= BITS_AT_ONCE:
        put_bit_indexes(places, count, mask, offset)
        return total
    while True:
        for step in range(8):
            places[count + step] = offset + first_bit(mask)
            mask = without_first_bit(mask)
        count += 8
        if count >= total:
            return total
