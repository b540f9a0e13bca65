"""Walks Avro's binary records by a program of steps, and notes a number for each value."""

from __future__ import annotations

from warre.core.scanning.kernels import avro_codes as codes
from warre.core.scanning.kernels.bytewise import short_text
from warre.core.scanning.kernels.codes import WORD_SIZE
from warre.core.scanning.kernels.primitives import Bytes, Longs, compiled

_FAILED = -1


@compiled
def _long_at(data: Bytes, at: int) -> tuple[int, int]:
    """A zigzag number and its end, which is past the data's if it is damaged."""
    number = shift = 0
    while at < len(data) and shift < 64:
        byte = data[at]
        number |= (byte & 0x7F) << shift
        at, shift = at + 1, shift + 7
        if byte < 0x80:
            return (number >> 1 & ~(-1 << 63)) ^ -(number & 1), at
    return 0, len(data) + 1


@compiled
def _big_endian(data: Bytes, at: int, size: int) -> int:
    number = -1 if size and data[at] >= 0x80 else 0
    for place in range(at, at + size):
        number = number << 8 | data[place]
    return number


@compiled
def kernel(
    data: Bytes, rows: int, steps: Longs, left: Longs, totals: Longs, places: Longs, notes: Longs
) -> int:
    """Returns the bytes read, or -1 at damage or at a decimal of more than a word.

    Each step's numbers go to `notes` from its item of `places` on, unless that is negative. With
    no `notes`, the places only count them. `left` and `totals` have a zero for each step.
    """
    at, step_count = 0, len(places)
    for _ in range(rows):
        step = 0
        while step < step_count:
            kind, argument = steps[3 * step], steps[3 * step + 1]
            note, following, is_noted = 0, step + 1, True
            if kind == codes.LONG:
                note, at = _long_at(data, at)
            elif kind == codes.WORD:
                note, at = short_text(data, at, argument), at + argument
            elif kind == codes.OPTIONAL:
                branch, at = _long_at(data, at)
                if branch & ~1:
                    return _FAILED
                note = int(branch != argument)
                following = following if note else steps[3 * step + 2]
            elif kind == codes.ITEM:
                if left[step] == 0:
                    count, at = _long_at(data, at)
                    if count < 0:  # the size of the items follows
                        count, at = -count, _long_at(data, at)[1]
                    if not 0 <= count <= len(data) - at:
                        return _FAILED
                    left[step], totals[step] = count, totals[step] + count
                is_noted = left[step] == 0
                if is_noted:
                    note, totals[step], following = totals[step], 0, steps[3 * step + 2]
                else:
                    left[step] -= 1
            elif kind == codes.JUMP:
                following, is_noted = steps[3 * step + 2], False
            else:
                size, at = (argument, at) if argument else _long_at(data, at)
                if not 0 <= size <= len(data) - at:
                    return _FAILED
                note = at + size << 32 | at
                if kind == codes.DECIMAL and places[step] >= 0:
                    if size > WORD_SIZE:
                        return _FAILED
                    note = _big_endian(data, at, size)
                at += size
            if at > len(data):
                return _FAILED
            if is_noted and places[step] >= 0:
                if len(notes):
                    notes[places[step]] = note
                places[step] += 1
            step = following
    return at
