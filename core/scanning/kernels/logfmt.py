"""Walks lines of `key=value` pairs, and notes where the wanted values are."""

from __future__ import annotations

from warre.core.scanning.kernels import codes
from warre.core.scanning.kernels.bytewise import (
    BACKSLASH,
    LF,
    QUOTE,
    SPACE,
    is_repeat,
    list_once,
    next_of,
)
from warre.core.scanning.kernels.primitives import Bytes, Ints, compiled

_EQUALS, _UNDERSCORE = b"=_"
_UNSURE, _UNKNOWN = -1, -3


@compiled
def _spells(data: Bytes, start: int, end: int, spellings: Bytes, name: int, size: int) -> bool:
    """Whether a key matches a name. Runs of punctuation count as one `_`, or none at either end."""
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
    statuses: Bytes,
    spans: Ints,
    names: Ints,
    spellings: Bytes,
    guesses: Ints,
    unknown: Ints,
) -> int:
    """Parses the lines in which every key has a value, and returns how many.

    Lines mostly repeat their keys in order. So for the nth pair of a line, `guesses` has the offset
    at which its key was last seen, its size with its `=`, and its field.
    """
    lines, taken = len(ends), 0
    for line in range(lines):
        at, row = ends[line - 1] + 1 if line else 0, 0
        while True:
            while data[at] == SPACE:
                at += 1
            if data[at] == LF:
                if row:
                    statuses[line] = codes.TAKEN
                    taken += 1
                break
            size, field = guesses[row + 1], guesses[row + 2]
            if not (size and is_repeat(data, at, guesses[row], size)):
                size = next_of(data, at, _EQUALS, SPACE) + 1 - at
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
                end = next_of(data, start, QUOTE, BACKSLASH)
                while data[end] == BACKSLASH and data[end + 1] != LF:
                    end = next_of(data, end + 2, QUOTE, BACKSLASH)
                if data[end] != QUOTE or data[end + 1] not in (SPACE, LF):
                    break
                at = end + 1
            else:
                at = end = next_of(data, start, SPACE, BACKSLASH)
                if data[end] == BACKSLASH and field >= 0:
                    break  # it is no escape here, but the value would be unescaped
                if data[end] == BACKSLASH:
                    at = next_of(data, end, SPACE, SPACE)
            if field >= 0 and spans[2 * field * lines + line] == codes.ABSENT:
                spans[2 * field * lines + line], spans[(2 * field + 1) * lines + line] = start, end
    return taken
