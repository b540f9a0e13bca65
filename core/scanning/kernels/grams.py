"""Sets a bit of a Bloom filter for the word that starts at each byte of some text."""

from __future__ import annotations

from warre.core.scanning.kernels.primitives import Bytes, compiled, word_at


@compiled
def kernel(data: Bytes, count: int, multiplier: int, bits: int, flags: Bytes) -> int:
    """A word's slot is the top `bits` of its product, and `flags` has a bit for each slot."""
    for at in range(count):
        slot = word_at(data, at) * multiplier >> 64 - bits & (1 << bits) - 1
        flags[slot >> 3] |= 1 << (slot & 7)
    return 0
