"""Copies spans of a block into an Arrow column of string views, and undoes their escapes."""

from __future__ import annotations

from warre.core.scanning.kernels import codes
from warre.core.scanning.kernels.bytewise import (
    BACKSLASH,
    LOWER_CASE,
    ZERO,
    bits_of,
    first_bytes,
    is_digit,
    look_ahead,
    short_text,
)
from warre.core.scanning.kernels.primitives import (
    Bytes,
    Ints,
    Longs,
    compiled,
    first_bit,
    put_vector,
    put_word,
    vector_at,
    word_at,
)

_A, _U = b"au"
_INLINE_SIZE = 12  # the longest text that a view holds itself
_UNICODE_ESCAPE_SIZE = 6
_HIGH_HALF, _LOW_HALF, _REPLACEMENT = 0xD800, 0xDC00, 0xFFFD


@compiled
def _code_unit(data: Bytes, at: int, end: int) -> int:
    """The UTF-16 code unit of the Unicode escape at `at`, or -1 if there is none."""
    if at + _UNICODE_ESCAPE_SIZE > end or data[at] != BACKSLASH or data[at + 1] != _U:
        return -1
    unit = 0
    for digit in range(at + 2, at + _UNICODE_ESCAPE_SIZE):
        byte = data[digit]
        unit = unit << 4 | (byte - ZERO if is_digit(byte) else (byte | LOWER_CASE) - _A + 10)
    return unit


@compiled
def _put_utf8(heap: Bytes, at: int, code: int) -> int:
    more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000)
    heap[at] = (0xFF80 >> more | code >> 6 * more) if more else code
    for place in range(1, more + 1):
        heap[at + place] = 0x80 | code >> 6 * (more - place) & 0x3F
    return at + more + 1


@compiled
def _unescape(
    data: Bytes, at: int, end: int, escapes: Longs, has_unicode: int, heap: Bytes, used: int
) -> int:
    """Unescape a span into `heap` at `used`, and return its size, which is at most the span's."""
    out, last = used, len(escapes) - 3
    while at < end:
        vector = vector_at(data, at)
        put_vector(heap, out, vector)
        marks = bits_of(vector, escapes[0]) | bits_of(vector, escapes[last])
        plain = min(first_bit(marks), end - at)
        at, out = at + plain, out + plain
        if at == end or marks == 0:
            continue
        code = _code_unit(data, at, end) if has_unicode else -1
        if code >= 0:
            at += _UNICODE_ESCAPE_SIZE
            low = _code_unit(data, at, end)
            if code & ~0x3FF == _HIGH_HALF and low & ~0x3FF == _LOW_HALF:
                code = 0x10000 + ((code & 0x3FF) << 10 | low & 0x3FF)
                at += _UNICODE_ESCAPE_SIZE
            out = _put_utf8(heap, out, _REPLACEMENT if code & ~0x7FF == _HIGH_HALF else code)
            continue
        size = 1
        for row in range(0, len(escapes), 3):
            written, written_size = escapes[row], escapes[row + 1]
            if at + written_size <= end and short_text(data, at, written_size) == written:
                heap[out], size = escapes[row + 2], written_size
                break
        at, out = at + size, out + 1
    return out - used


@compiled
def kernel(
    data: Bytes,
    starts: Ints,
    ends: Ints,
    escapes: Longs,
    has_unicode: int,
    refused: int,
    null: int,
    null_size: int,
    views: Bytes,
    heap: Bytes,
    validity: Bytes,
) -> int:
    """Returns the bytes used of `heap`, which needs room for all the spans and one more vector.

    `escapes` has three items for each escape: its text as a word, its size, and the byte that it
    means. They are sorted, and start with one of at most two bytes. A text equal to the word `null`
    becomes NULL. With no escapes, it returns -1 if a text holds the byte `refused`.
    """
    used, has_escapes = 0, len(escapes) > 0
    one_mark, other_mark = (
        (escapes[0], escapes[len(escapes) - 3]) if has_escapes else (refused, refused)
    )
    has_marks = has_escapes or refused >= 0
    for row in range(len(starts)):
        look_ahead(data, starts, row)
        start, size = starts[row], ends[row] - starts[row]
        is_null = start < 0
        if is_null:
            start = size = 0
        head, tail = word_at(data, start), word_at(data, start + min(size, 4))
        copied = 0
        while True:
            vector = vector_at(data, start + copied)
            put_vector(heap, used + copied, vector)
            marks = bits_of(vector, one_mark) | bits_of(vector, other_mark) if has_marks else 0
            if (first_bit(marks) + copied < size) & (marks != 0):
                if not has_escapes:
                    return -1
                size = _unescape(data, start, start + size, escapes, has_unicode, heap, used)
                head, tail = word_at(heap, used), word_at(heap, used + 4)
                break
            copied += codes.VECTOR_SIZE
            if copied >= size:
                break
        is_null |= (size == null_size) & (first_bytes(head, size) == null)
        size = 0 if is_null else size
        validity[row >> 3] &= ~(int(is_null) << (row & 7))
        is_inline = size <= _INLINE_SIZE
        rest = first_bytes(tail, max(size - 4, 0)) if is_inline else used << 32
        put_word(views, codes.VIEW_SIZE * row, first_bytes(head, size) << 32 | size)
        put_word(views, codes.VIEW_SIZE * row + codes.WORD_SIZE, rest)
        used += 0 if is_inline else size
    return used
