"""Bob Jenkins's SpookyHash V2, with a seed of 0, for one value."""

from __future__ import annotations

import struct
from collections.abc import Sequence

_MASK = 2**64 - 1
_CONSTANT = 0xDEADBEEFDEADBEEF
_BLOCK_WORDS = 12
_BLOCK_BYTES = 8 * _BLOCK_WORDS
_SHORT_MIX = (50, 52, 30, 41, 54, 48, 38, 37, 62, 34, 5, 36)
_SHORT_END = (15, 52, 26, 51, 28, 9, 47, 54, 32, 25, 63)
_LONG_MIX = (11, 32, 43, 31, 17, 28, 39, 57, 55, 54, 22, 46)
_LONG_END = (44, 15, 34, 21, 38, 33, 10, 13, 38, 53, 42, 54)


def spooky_hash(data: bytes) -> int:
    """The first 64 bits of the hash."""
    return _of_short(data) if len(data) < 2 * _BLOCK_BYTES else _of_long(data)


def _of_short(data: bytes) -> int:
    state, whole = [0, 0, _CONSTANT, _CONSTANT], len(data) // 16 * 16
    for number, pair in enumerate(struct.iter_unpack("<2Q", data[:whole])):
        _add(state, pair, 0 if number % 2 else 2)
        for step, bits in enumerate(() if number % 2 else _SHORT_MIX):
            at = (step + 2) % 4
            state[at] = (_rotated(state[at], bits) + state[(at + 1) % 4]) & _MASK
            state[step % 4] ^= state[at]
    rest = data[whole:]
    _add(state, struct.unpack("<2Q", rest.ljust(16, b"\0")) if rest else [_CONSTANT] * 2, 2)
    _add(state, [len(data) << 56], 3)
    for step, bits in enumerate(_SHORT_END):
        at, following = (step + 2) % 4, (step + 3) % 4
        mixed, state[at] = state[following] ^ state[at], _rotated(state[at], bits)
        state[following] = (mixed + state[at]) & _MASK
    return state[0]


def _of_long(data: bytes) -> int:
    state, spare = [0, 0, _CONSTANT] * 4, len(data) % _BLOCK_BYTES
    padded = data + bytes(_BLOCK_BYTES - spare - 1) + bytes([spare])
    *blocks, last = struct.iter_unpack(f"<{_BLOCK_WORDS}Q", padded)
    for block in blocks:
        for at, bits in enumerate(_LONG_MIX):
            state[at] = (state[at] + block[at]) & _MASK
            state[at - 10] ^= state[at - 2]
            state[at - 1] = ((state[at - 1] ^ state[at]) + state[at - 11]) & _MASK
            state[at] = _rotated(state[at], bits)
    _add(state, last, 0)
    for _ in range(3):
        for at, bits in enumerate(_LONG_END):
            state[at - 1] = (state[at - 1] + state[at - 11]) & _MASK
            state[at - 10] ^= state[at - 1]
            state[at - 11] = _rotated(state[at - 11], bits)
    return state[0]


def _add(state: list[int], words: Sequence[int], start: int) -> None:
    for at, word in enumerate(words, start):
        state[at] = (state[at] + word) & _MASK


def _rotated(word: int, bits: int) -> int:
    return (word << bits | word >> 64 - bits) & _MASK
