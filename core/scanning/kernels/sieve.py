"""Picks a sample for type inference: the records with a new key, or a new form of value.

Each `_walk` function returns where its record ends, and whether it has anything new. Only then is
the record walked again, with `adds`, to record that. So a malformed record never hides a form from
the valid ones after it.
"""

from __future__ import annotations

from warre.core.scanning.kernels import grammars
from warre.core.scanning.kernels.bytewise import BACKSLASH, CR, LF, QUOTE, SPACE, next_of
from warre.core.scanning.kernels.forms import (
    ARRAY,
    BARE,
    BLANK,
    OBJECT,
    QUOTED,
    is_new_form,
    is_new_value,
    member,
    mixed,
)
from warre.core.scanning.kernels.primitives import (
    Bytes,
    Longs,
    compiled,
)

_OPEN_OBJECT, _CLOSE_OBJECT, _OPEN_ARRAY, _CLOSE_ARRAY, _COMMA, _COLON, _EQUALS, _N = b"{}[],:=n"
_MOST_MEMBERS = 256  # more than any STRUCT has


@compiled
def _closing_quote(data: Bytes, at: int) -> int:
    """The offset of the closing quote, or of the line's LF if there is none."""
    at = next_of(data, at, QUOTE, BACKSLASH)
    while data[at] == BACKSLASH:
        at = next_of(data, at + 1 + (data[at + 1] != LF), QUOTE, BACKSLASH)
    return at


@compiled
def _walk_json(
    data: Bytes, at: int, seen: Longs, root: int, owners: Longs, adds: bool
) -> tuple[int, bool]:
    field, depth, is_new = root, 0, False
    while data[at] != LF:
        byte, start = data[at], at
        at += 1
        if byte <= SPACE or byte in (_COMMA, _COLON):
            continue
        if byte in (_OPEN_OBJECT, _OPEN_ARRAY):
            if depth == len(owners):
                return next_of(data, at, LF, LF), True
            form = OBJECT if byte == _OPEN_OBJECT else ARRAY
            is_new |= is_new_form(seen, field, form, 1, adds)
            owners[depth], depth = field, depth + 1
            field = field if field == root else mixed(field, ARRAY)
        elif depth == 0:
            continue
        elif byte in (_CLOSE_OBJECT, _CLOSE_ARRAY):
            depth -= 1
            field = owners[depth]
        elif byte == QUOTE:
            end = _closing_quote(data, at)
            if data[end] == LF:
                return end, False
            at = end + 1
            while data[at] == SPACE:
                at += 1
            if data[at] == _COLON:
                owner = owners[depth - 1]
                most = grammars.MOST_KEYS if owner == root else _MOST_MEMBERS
                field = member(seen, data, start + 1, end, owner, most, adds)
            else:
                is_new |= is_new_value(seen, data, start + 1, end, field, QUOTED, adds)
        else:
            while data[at] > SPACE and data[at] not in (_COMMA, _CLOSE_OBJECT, _CLOSE_ARRAY):
                at += 1
            kind = BLANK if byte == _N else BARE
            is_new |= is_new_value(seen, data, start, at, field, kind, adds)
    return at, is_new and depth == 0


@compiled
def _walk_logfmt(data: Bytes, at: int, seen: Longs, root: int, adds: bool) -> tuple[int, bool]:
    is_new = has_pair = False
    while data[at] != LF:
        if data[at] == SPACE:
            at += 1
            continue
        start = end = next_of(data, at, _EQUALS, SPACE)
        if next_of(data, at, QUOTE, _EQUALS) < start or start == at:
            return next_of(data, at, LF, LF), False
        field = member(seen, data, at, end, root, grammars.MOST_KEYS, adds)
        at = end
        if data[at] == _EQUALS and data[at + 1] == QUOTE:
            start, end, has_pair = at + 2, _closing_quote(data, at + 2), True
            if data[end] == LF or data[end + 1] not in (SPACE, LF):
                return next_of(data, end, LF, LF), False
            at = end + 1
        elif data[at] == _EQUALS:
            start, end, has_pair = at + 1, next_of(data, at + 1, SPACE, SPACE), True
            at = end
        is_new |= is_new_value(seen, data, start, end, field, BARE, adds)
    return at, is_new and has_pair


@compiled
def _closing_of_field(data: Bytes, at: int, quote: int) -> int:
    """The offset of the quote that closes a field, or -1 if there is none."""
    while at < len(data):
        at = next_of(data, at, quote, quote)
        if data[at] == quote and data[at + 1] != quote:
            return at
        at += 1 + (data[at] == quote)
    return -1


@compiled
def _walk_separated(
    data: Bytes, at: int, seen: Longs, root: int, separator: int, quote: int, adds: bool
) -> tuple[int, bool]:
    place, is_new = 0, False
    while True:
        start = at
        while data[start] == SPACE != separator:
            start += 1
        end = _closing_of_field(data, start + 1, quote) if data[start] == quote else -1
        at = next_of(data, max(start, end), separator, separator)
        if end < 0:
            end = at - (at > start and data[at - 1] == CR)
        else:
            start += 1
        is_new |= is_new_value(seen, data, start, end, mixed(root, place), BARE, adds)
        if data[at] == LF:
            return at, is_new
        at, place = at + 1, place + 1


@compiled
def kernel(
    data: Bytes,
    kept: Bytes,
    seen: Longs,
    owners: Longs,
    grammar: int,
    source: int,
    separator: int,
    quote: int,
) -> int:
    """Copies the sample to `kept`, and returns its size. Each `source` has fields of its own."""
    start, size, root, adds = 0, 0, mixed(source, OBJECT), False
    while start < len(data):
        if grammar == grammars.JSON:
            end, is_new = _walk_json(data, start, seen, root, owners, adds)
        elif grammar == grammars.LOGFMT:
            end, is_new = _walk_logfmt(data, start, seen, root, adds)
        else:
            end, is_new = _walk_separated(data, start, seen, root, separator, quote, adds)
        if adds:
            for at in range(start, end + 1):
                kept[size + at - start] = data[at]
            size += end + 1 - start
        adds = is_new and not adds
        start = start if adds else end + 1
    return size
