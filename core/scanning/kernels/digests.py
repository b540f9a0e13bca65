"""MD5, SHA-1 and SHA-256 of many values, with a value in each lane of a vector."""

from __future__ import annotations

from warre.core.scanning.kernels import codes
from warre.core.scanning.kernels.bytewise import ZERO, first_bytes
from warre.core.scanning.kernels.primitives import (
    Bytes,
    Ints,
    Lanes,
    Longs,
    compiled,
    in_lanes,
    lanes_at,
    put_lanes,
    put_word,
    rotated,
    word_at,
)

_BLOCK_SIZE, _BLOCK_WORDS = 64, 16
_END_MARK = 0x80
_MD5_TURNS = (7, 12, 17, 22, 5, 9, 14, 20, 4, 11, 16, 23, 6, 10, 15, 21)
_EACH_BYTE = 0x0101_0101_0101_0101


@compiled
def _swapped(x: Lanes) -> Lanes:
    """With the bytes of each lane in the other order."""
    odd = in_lanes(0x00FF_00FF)
    swapped: Lanes = rotated(x & odd, 24) | rotated(x & ~odd, 8)
    return swapped


@compiled
def _add(state: Ints, row: int, value: Lanes) -> None:
    put_lanes(state, row, lanes_at(state, row) + value)


@compiled
def _md5(state: Ints, words: Ints, constants: Ints) -> None:
    a, b, c, d = lanes_at(state, 0), lanes_at(state, 1), lanes_at(state, 2), lanes_at(state, 3)
    for step in range(64):
        if step < 16:
            mixed, row = b & c | ~b & d, step
        elif step < 32:
            mixed, row = d & b | ~d & c, 5 * step + 1
        elif step < 48:
            mixed, row = b ^ c ^ d, 3 * step + 5
        else:
            mixed, row = c ^ (b | ~d), 7 * step
        total = a + in_lanes(constants[step]) + lanes_at(words, row & 15) + mixed
        a, b, c, d = d, b + rotated(total, _MD5_TURNS[step >> 4 << 2 | step & 3]), b, c
    for row, value in enumerate((a, b, c, d)):
        _add(state, row, value)


@compiled
def _sha1(state: Ints, words: Ints, constants: Ints) -> None:
    for row in range(_BLOCK_WORDS, 80):
        near = lanes_at(words, row - 3) ^ lanes_at(words, row - 8)
        far = lanes_at(words, row - 14) ^ lanes_at(words, row - 16)
        put_lanes(words, row, rotated(near ^ far, 1))
    a, b, c, d = lanes_at(state, 0), lanes_at(state, 1), lanes_at(state, 2), lanes_at(state, 3)
    e = lanes_at(state, 4)
    for step in range(80):
        if step < 20:
            mixed = b & c | ~b & d
        elif 40 <= step < 60:
            mixed = b & c | b & d | c & d
        else:
            mixed = b ^ c ^ d
        total = e + in_lanes(constants[step]) + lanes_at(words, step) + mixed + rotated(a, 5)
        a, b, c, d, e = total, a, rotated(b, 30), c, d
    for row, value in enumerate((a, b, c, d, e)):
        _add(state, row, value)


@compiled
def _sha256(state: Ints, words: Ints, constants: Ints) -> None:
    for row in range(_BLOCK_WORDS, 64):
        x, y = lanes_at(words, row - 15), lanes_at(words, row - 2)
        of_x = rotated(x, 25) ^ rotated(x, 14) ^ x >> 3
        of_y = rotated(y, 15) ^ rotated(y, 13) ^ y >> 10
        put_lanes(words, row, lanes_at(words, row - 16) + lanes_at(words, row - 7) + of_x + of_y)
    a, b, c, d = lanes_at(state, 0), lanes_at(state, 1), lanes_at(state, 2), lanes_at(state, 3)
    e, f, g, h = lanes_at(state, 4), lanes_at(state, 5), lanes_at(state, 6), lanes_at(state, 7)
    for step in range(64):
        of_e = (rotated(e, 26) ^ rotated(e, 21) ^ rotated(e, 7)) + (e & f ^ ~e & g)
        of_a = (rotated(a, 30) ^ rotated(a, 19) ^ rotated(a, 10)) + (a & b | a & c | b & c)
        total = h + in_lanes(constants[step]) + lanes_at(words, step) + of_e
        a, b, c, d, e, f, g, h = total + of_a, a, b, c, d + total, e, f, g
    for row, value in enumerate((a, b, c, d, e, f, g, h)):
        _add(state, row, value)


@compiled
def _last_block(size: int) -> int:
    """The end mark and the count of bits follow the value."""
    return (size + codes.WORD_SIZE) // _BLOCK_SIZE


@compiled
def _load_block(data: Bytes, at: int, end: int, words: Ints, lane: int) -> None:
    for row in range(0, _BLOCK_WORDS, 2):
        left, word = end - at, 0
        if left >= codes.WORD_SIZE:
            word = word_at(data, at)
        elif left >= 0:
            word = first_bytes(word_at(data, at), left) | _END_MARK << 8 * left
        words[row * codes.LANE_COUNT + lane] = word
        words[(row + 1) * codes.LANE_COUNT + lane] = word >> 32
        at += codes.WORD_SIZE


@compiled
def _hexadecimal(word: int) -> int:
    """The eight digits of its lowest four bytes, from the lowest byte on."""
    word &= 0xFFFF_FFFF
    word = (word | word << 16) & 0x0000_FFFF_0000_FFFF
    word = (word | word << 8) & 0x00FF_00FF_00FF_00FF
    digits = (word >> 4 | word << 8) & 0x0F * _EACH_BYTE
    is_letter = (digits + 6 * _EACH_BYTE) >> 4 & _EACH_BYTE
    return digits + ZERO * _EACH_BYTE + is_letter * 39


@compiled
def kernel(
    data: Bytes,
    offsets: Longs,
    algorithm: int,
    initial: Ints,
    constants: Ints,
    state: Ints,
    words: Ints,
    digest_words: int,
    digits: Bytes,
) -> int:
    """Writes each digest in hexadecimal. `state` needs 8 vectors, and `words` 80."""
    count, is_big_endian = len(offsets) - 1, algorithm != codes.MD5
    for first in range(0, count, codes.LANE_COUNT):
        lanes, longest = min(codes.LANE_COUNT, count - first), 0
        for lane in range(lanes):
            longest = max(longest, offsets[first + lane + 1] - offsets[first + lane])
        for row in range(len(initial)):
            put_lanes(state, row, in_lanes(initial[row]))
        for block in range(_last_block(longest) + 1):
            for lane in range(lanes):
                start, end = offsets[first + lane], offsets[first + lane + 1]
                _load_block(data, start + block * _BLOCK_SIZE, end, words, lane)
            for row in range(_BLOCK_WORDS if is_big_endian else 0):
                put_lanes(words, row, _swapped(lanes_at(words, row)))
            for lane in range(lanes):
                size = offsets[first + lane + 1] - offsets[first + lane]
                if block == _last_block(size):
                    words[(14 + is_big_endian) * codes.LANE_COUNT + lane] = size << 3
                    words[(15 - is_big_endian) * codes.LANE_COUNT + lane] = size >> 29
            if algorithm == codes.MD5:
                _md5(state, words, constants)
            elif algorithm == codes.SHA1:
                _sha1(state, words, constants)
            else:
                _sha256(state, words, constants)
            for row in range(digest_words):
                value = lanes_at(state, row)
                put_lanes(words, row, _swapped(value) if is_big_endian else value)
            for lane in range(lanes):
                size = offsets[first + lane + 1] - offsets[first + lane]
                for row in range(digest_words if block == _last_block(size) else 0):
                    at = ((first + lane) * digest_words + row) * codes.WORD_SIZE
                    put_word(digits, at, _hexadecimal(words[row * codes.LANE_COUNT + lane]))
    return 0
