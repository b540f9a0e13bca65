"""Finds the ends of JSON's tokens, and checks them. No step passes a line's LF."""

from __future__ import annotations

from warre.core.scanning.kernels.bytewise import (
    BACKSLASH,
    CR,
    LF,
    LOWER_CASE,
    MINUS,
    PLUS,
    POINT,
    QUOTE,
    SPACE,
    TAB,
    ZERO,
    bits_of,
    digit_count,
    is_digit,
    short_text,
)
from warre.core.scanning.kernels.primitives import (
    Bytes,
    compiled,
    first_bit,
    vector_at,
)

UNSURE = -1
_A, _E, _F, _U = b"aefu"
OPEN_OBJECT, CLOSE_OBJECT, OPEN_ARRAY, COMMA, COLON = b"{}[,:"
TO_CLOSER = CLOSE_OBJECT - OPEN_OBJECT  # and likewise from [ to ]
_SHORT_ESCAPES = tuple(b'"\\/bfnrt')
_TRUE, _FALSE, _NULL = (int.from_bytes(word, "little") for word in (b"true", b"false", b"null"))


@compiled
def after_blanks(data: Bytes, at: int) -> int:
    while data[at] <= SPACE and data[at] in (SPACE, TAB, CR):
        at += 1
    return at


@compiled
def closing_quote(data: Bytes, at: int) -> int:
    while True:
        vector = vector_at(data, at)
        stops = bits_of(vector, QUOTE) | bits_of(vector, BACKSLASH) | bits_of(vector, LF)
        at += first_bit(stops)
        if stops == 0:
            continue
        if data[at] != BACKSLASH:
            return at if data[at] == QUOTE else UNSURE
        if data[at + 1] == _U:
            for digit in range(at + 2, at + 6):
                if not (is_digit(data[digit]) or _A <= data[digit] | LOWER_CASE <= _F):
                    return UNSURE
        elif data[at + 1] not in _SHORT_ESCAPES:
            return UNSURE
        at += 2


@compiled
def _after_digits(data: Bytes, at: int) -> int:
    count = digit_count(data, at)
    return at + count if count else UNSURE


@compiled
def scalar_end(data: Bytes, at: int) -> int:
    """The end of the number, `true` or `false` at `at`, or UNSURE."""
    if data[at] > _A:
        if short_text(data, at, 4) == _TRUE:
            return at + 4
        return at + 5 if short_text(data, at, 5) == _FALSE else UNSURE
    start = at + (data[at] == MINUS)
    at = _after_digits(data, start)
    if at < 0 or (at > start + 1 and data[start] == ZERO):
        return UNSURE
    if data[at] == POINT:
        at = _after_digits(data, at + 1)
    if at >= 0 and data[at] | LOWER_CASE == _E:
        at = _after_digits(data, at + 1 + (data[at + 1] in (PLUS, MINUS)))
    return at


@compiled
def is_null(data: Bytes, at: int) -> bool:
    return data[at] > _F and short_text(data, at, 4) == _NULL


@compiled
def flat_container_end(data: Bytes, at: int) -> int:
    """The offset after an array or object of strings, numbers and booleans."""
    if data[at] not in (OPEN_OBJECT, OPEN_ARRAY):
        return UNSURE
    closer, at = data[at] + TO_CLOSER, after_blanks(data, at + 1)
    if data[at] == closer:
        return at + 1
    is_key = closer == CLOSE_OBJECT
    while True:
        is_string = data[at] == QUOTE
        end = closing_quote(data, at + 1) if is_string else scalar_end(data, at)
        if end == UNSURE or (is_key and not is_string):
            return UNSURE
        at = after_blanks(data, end + is_string)
        if data[at] != (COLON if is_key else COMMA):
            return at + 1 if data[at] == closer and not is_key else UNSURE
        at, is_key = after_blanks(data, at + 1), closer == CLOSE_OBJECT and not is_key
