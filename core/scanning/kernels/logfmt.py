"""Walks lines of `key=value` pairs, and notes where the wanted values are."""

from __future__ import annotations

from warre.core.scanning.kernels import codes
from warre.core.scanning.kernels.bytewise import (
    BACKSLASH,
    LF,
    QUOTE,
    SPACE,
    bits_of,
    is_repeat,
    list_once,
)
from warre.core.scanning.kernels.primitives import (
    Bytes,
    Ints,
    compiled,
    first_bit,
    vector_at,
)

_EQUALS, _UNDERSCORE = b"=_"
_UNSURE, _UNKNOWN = -1, -3


@compiled
def _next_of(data: Bytes, at: int, one: int, other: int) -> int:
    """The next of these bytes, or the line's LF."""
    while True:
        vector = vector_at(data, at)
        stops = bits_of(vector, one) | bits_of(vector, other) | bits_of(vector, LF)
        at += int(first_bit(stops))
        if stops:
            return at


@compiled
def _spells(data: Bytes, start: int, end: int, spellings: Bytes, name: int, size: int) -> bool:
    """A run of bytes that fold to `_` stands for one, and for none at either end of a key."""
    matched, is_apart = 0, False
    for at in range(start, end):
        byte = spellings[data[at]]
        if byte == _UNDERSCORE:
            is_apart = matched > 0
            continue
        if is_apart and (matched == size or spellings[name + matched] != _UNDERSCORE):
            return False
        matched, is_apart = matched + is_apart, False
        if matched == size or spellings[name + matched] != byte:
            return False
        matched += 1
    return matched == size


@compiled
def _field(data: Bytes, start: int, end: int, names: Ints, spellings: Bytes) -> int:
    for at in range(start, end):
        if spellings[codes.DOUBTFUL_BYTES + data[at]]:
            return _UNSURE
    for row in range(0, len(names), codes.NAME_ROW_SIZE):
        name, size = names[row + codes.NAME_START], names[row + codes.NAME_SIZE]
        if _spells(data, start, end, spellings, name, size):
            return names[row + codes.NAME_FIELD]
    return _UNKNOWN


@compiled
def kernel(
    data: Bytes,
    ends: Ints,
    fates: Bytes,
    spans: Ints,
    names: Ints,
    spellings: Bytes,
    guesses: Ints,
    unknown: Ints,
) -> int:
    """Takes the lines in which every key has a value, and gives how many.

    Lines mostly repeat their keys. So for each place among the pairs, `guesses` has where its key
    was last seen, its size with its `=`, and its field.
    """
    lines, taken = len(ends), 0
    for line in range(lines):
        at, row = ends[line - 1] + 1 if line else 0, 0
        while True:
            while data[at] == SPACE:
                at += 1
            if data[at] == LF:
                if row:
                    fates[line] = codes.TAKEN
                    taken += 1
                break
            size, field = guesses[row + 1], guesses[row + 2]
            if not (size and is_repeat(data, at, guesses[row], size)):
                size = _next_of(data, at, _EQUALS, SPACE) + 1 - at
                field = _field(data, at, at + size - 1, names, spellings)
                if size == 1 or data[at + size - 1] != _EQUALS or field == _UNSURE:
                    break
                if field == _UNKNOWN:
                    list_once(data, at, at + size - 1, unknown)
                if size <= codes.VECTOR_SIZE:
                    guesses[row], guesses[row + 1], guesses[row + 2] = at, size, field
            start, row = at + size, min(row + 3, len(guesses) - 3)
            if data[start] == QUOTE:
                start += 1
                end = _next_of(data, start, QUOTE, BACKSLASH)
                while data[end] == BACKSLASH and data[end + 1] != LF:
                    end = _next_of(data, end + 2, QUOTE, BACKSLASH)
                if data[end] != QUOTE or data[end + 1] not in (SPACE, LF):
                    break
                at = end + 1
            else:
                at = end = _next_of(data, start, SPACE, BACKSLASH)
                if data[end] == BACKSLASH and field >= 0:
                    break  # it is no escape here, but the value would be unescaped
                if data[end] == BACKSLASH:
                    at = _next_of(data, end, SPACE, SPACE)
            if field >= 0 and spans[2 * field * lines + line] == codes.ABSENT:
                spans[2 * field * lines + line], spans[(2 * field + 1) * lines + line] = start, end
    return taken
