"""Adds every 8-byte substring of some text to a Bloom filter."""

from __future__ import annotations

from warre.core.scanning.kernels.primitives import Bytes, compiled, word_at


@compiled
def kernel(data: Bytes, count: int, multiplier: int, bits: int, flags: Bytes) -> int:
    """Each substring is hashed by multiplication; the top `bits` choose its bit of `flags`."""
    for at in range(count):
        slot = word_at(data, at) * multiplier >> 64 - bits & (1 << bits) - 1
        flags[slot >> 3] |= 1 << (slot & 7)
    return 0
