"""Finds the lines of a block, and whether it has unusual bytes."""

from __future__ import annotations

from warre.core.scanning.kernels import codes
from warre.core.scanning.kernels.bytewise import CR, LF, bits_of
from warre.core.scanning.kernels.primitives import (
    Bytes,
    Ints,
    bit_count,
    compiled,
    first_bit,
    repeated,
    vector_at,
    within,
    without_first_bit,
)

_ESCAPE = 0x1B


@compiled
def kernel(data: Bytes, ends: Ints, contents: Bytes) -> int:
    """Fills `ends` with the offset of each LF. Returns their count, or -1 if they do not fit."""
    count = beyond_ascii = controls = 0
    for at in range(0, len(data), codes.VECTOR_SIZE):
        if count + codes.LIST_SLACK > len(ends):
            return -1
        vector = vector_at(data, at)
        beyond_ascii |= within(vector, repeated(0x80), repeated(0x7F))
        controls |= bits_of(vector, _ESCAPE) | bits_of(vector, CR)
        controls |= first_bit(bits_of(vector, 0)) < min(len(data) - at, codes.VECTOR_SIZE)
        breaks = bits_of(vector, LF)
        total = count + bit_count(breaks)
        ends[count] = at + first_bit(breaks)
        ends[count + 1] = at + first_bit(without_first_bit(breaks))
        if total > count + 2:
            for line in range(count, total):
                ends[line] = at + first_bit(breaks)
                breaks = without_first_bit(breaks)
        count = total
    contents[0] = codes.BEYOND_ASCII * (beyond_ascii != 0) | codes.CONTROL * (controls != 0)
    return count
