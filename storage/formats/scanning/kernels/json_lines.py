"""Walks lines that each hold one JSON object, checks them, and notes where the wanted values are.

Each node of the wanted shape has a span for each of its slots. The top-level fields have a slot
for each line, and the items of an array or map have theirs one after another, counted by their
owner. The span of an array or map is that of its items' slots. No step passes a line's LF.
"""

from __future__ import annotations

from warre.storage.formats.scanning.kernels import codes
from warre.storage.formats.scanning.kernels.bytewise import (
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
    is_repeat,
    list_once,
    short_text,
)
from warre.storage.formats.scanning.kernels.codes import ABSENT, NODE_SIZE
from warre.storage.formats.scanning.kernels.primitives import (
    Bytes,
    Ints,
    compiled,
    first_bit,
    vector_at,
)

_OPEN_OBJECT, _CLOSE_OBJECT, _OPEN_ARRAY, _COMMA, _COLON, _A, _E, _F, _U = b"{}[,:aefu"
_TO_CLOSER = _CLOSE_OBJECT - _OPEN_OBJECT  # and likewise from [ to ]
_SHORT_ESCAPES = tuple(b'"\\/bfnrt')
_TRUE, _FALSE, _NULL = (int.from_bytes(word, "little") for word in (b"true", b"false", b"null"))
_WRITTEN_NULL = ABSENT - 1
_MOST_ENTRIES = 256  # of a map, since each key is compared with those before it
_UNSURE, _FULL, _UNKNOWN = -1, -2, -3


@compiled
def _after_blanks(data: Bytes, at: int) -> int:
    while data[at] <= SPACE and data[at] in (SPACE, TAB, CR):
        at += 1
    return at


@compiled
def _closing_quote(data: Bytes, at: int) -> int:
    while True:
        vector = vector_at(data, at)
        stops = bits_of(vector, QUOTE) | bits_of(vector, BACKSLASH) | bits_of(vector, LF)
        at += first_bit(stops)
        if stops == 0:
            continue
        if data[at] != BACKSLASH:
            return at if data[at] == QUOTE else _UNSURE
        if data[at + 1] == _U:
            for digit in range(at + 2, at + 6):
                if not (is_digit(data[digit]) or _A <= data[digit] | LOWER_CASE <= _F):
                    return _UNSURE
        elif data[at + 1] not in _SHORT_ESCAPES:
            return _UNSURE
        at += 2


@compiled
def _after_digits(data: Bytes, at: int) -> int:
    count = digit_count(data, at)
    return at + count if count else _UNSURE


@compiled
def _scalar_end(data: Bytes, at: int) -> int:
    """Of a number, true or false."""
    if data[at] > _A:
        if short_text(data, at, 4) == _TRUE:
            return at + 4
        return at + 5 if short_text(data, at, 5) == _FALSE else _UNSURE
    start = at + (data[at] == MINUS)
    at = _after_digits(data, start)
    if at < 0 or (at > start + 1 and data[start] == ZERO):
        return _UNSURE
    if data[at] == POINT:
        at = _after_digits(data, at + 1)
    if at >= 0 and data[at] | LOWER_CASE == _E:
        at = _after_digits(data, at + 1 + (data[at + 1] in (PLUS, MINUS)))
    return at


@compiled
def _member(
    data: Bytes, start: int, end: int, nodes: Ints, struct: int, names: Ints, spellings: Bytes
) -> int:
    """The node that a key names. `spellings` starts with how to fold each byte."""
    for name in range(nodes[struct + codes.FIRST], nodes[struct + codes.LAST], codes.NAME_ROW_SIZE):
        if names[name + codes.NAME_SIZE] == end - start:
            at, shift = start, names[name + codes.NAME_START] - start
            while at < end and spellings[data[at]] == spellings[at + shift]:
                at += 1
            if at == end:
                return names[name + codes.NAME_FIELD]
    if struct != codes.SKIPPED:
        for at in range(start, end):
            if spellings[codes.DOUBTFUL_BYTES + data[at]]:
                return _UNSURE
    return _UNKNOWN


@compiled
def _new_item(nodes: Ints, spans: Ints, owner: int, slot: int, line: int) -> int:
    """The slot of one more item of the array or map in `slot`."""
    count = nodes[owner + codes.COUNT]
    if count == nodes[nodes[owner + codes.FIRST] + codes.CAPACITY]:
        return _FULL
    if nodes[owner + codes.LAST_LINE] != line:
        nodes[owner + codes.LAST_LINE], nodes[owner + codes.KEPT_COUNT] = line, count
    nodes[owner + codes.COUNT] = count + 1
    spans[nodes[owner + codes.STARTS] + nodes[owner + codes.CAPACITY] + slot] = count + 1
    return count


@compiled
def _note(nodes: Ints, spans: Ints, node: int, slot: int, start: int, end: int) -> None:
    place = nodes[node + codes.STARTS] + slot
    spans[place], spans[place + nodes[node + codes.CAPACITY]] = start, end


@compiled
def _is_new_key(data: Bytes, nodes: Ints, spans: Ints, keys: int, first: int, last: int) -> bool:
    """Whether the key in the last slot surely differs from those before it."""
    starts = nodes[keys + codes.STARTS]
    ends = starts + nodes[keys + codes.CAPACITY]
    start, end = spans[starts + last], spans[ends + last]
    for at in range(start, end, codes.VECTOR_SIZE):
        if first_bit(bits_of(vector_at(data, at), BACKSLASH)) < min(end - at, codes.VECTOR_SIZE):
            return False
    for slot in range(first, last):
        earlier = spans[starts + slot]
        if spans[ends + slot] - earlier == end - start and is_repeat(
            data, start, earlier, end - start
        ):
            return False
    return last - first < _MOST_ENTRIES


@compiled
def _walk(
    data: Bytes,
    at: int,
    line: int,
    spans: Ints,
    nodes: Ints,
    names: Ints,
    spellings: Bytes,
    stack: Ints,
    guesses: Ints,
    unknown: Ints,
) -> int:
    """Where the object and the blanks after it end.

    Records mostly repeat their keys. So each key leads to a guess at the next: its container,
    where it was last seen, its size with its colon, its node, and the guess that it leads to.
    """
    node, slot = codes.ROOT * NODE_SIZE, line
    container = container_slot = closer = depth = guess = 0
    while True:
        at = _after_blanks(data, at)
        byte, kind = data[at], nodes[node + codes.KIND]
        if node and spans[nodes[node + codes.STARTS] + slot] != ABSENT:
            return _UNSURE  # a second key for one field
        is_opening = False
        if byte == QUOTE:
            end = _closing_quote(data, at + 1)
            if end < 0 or kind > codes.LEAF:
                return _UNSURE
            if node:
                _note(nodes, spans, node, slot, at + 1, end)
            at = end + 1
        elif byte in (_OPEN_OBJECT, _OPEN_ARRAY):
            is_misfit = kind == codes.LEAF or (kind == codes.ARRAY) != (byte == _OPEN_ARRAY)
            if (node and is_misfit) or depth == 3 * codes.MOST_DEPTH:
                return _UNSURE
            if node:
                count = nodes[node + codes.COUNT]
                _note(nodes, spans, node, slot, count, count)
            stack[depth], stack[depth + 1], stack[depth + 2] = container, container_slot, closer
            container, container_slot, closer, depth = node, slot, byte + _TO_CLOSER, depth + 3
            at = _after_blanks(data, at + 1)
            is_opening = data[at] != closer
        elif depth and byte > _F and short_text(data, at, 4) == _NULL:
            if node:
                _note(nodes, spans, node, slot, _WRITTEN_NULL, _WRITTEN_NULL)
            at += 4
        else:
            end = _scalar_end(data, at)
            if end < 0 or kind > codes.LEAF:
                return _UNSURE
            if node:
                _note(nodes, spans, node, slot, at, end)
            at = end

        while not is_opening:
            at = _after_blanks(data, at)
            if depth == 0:
                return at
            if data[at] == _COMMA:
                at = _after_blanks(data, at + 1)
                break
            if data[at] != closer:
                return _UNSURE
            at, depth, guess = at + 1, depth - 3, (guess + 1) & (codes.GUESSES - 1)
            container, container_slot, closer = stack[depth], stack[depth + 1], stack[depth + 2]

        kind, slot = nodes[container + codes.KIND], container_slot
        if kind >= codes.ARRAY:
            slot = _new_item(nodes, spans, container, container_slot, line)
            if slot < 0:
                return slot
        if closer != _CLOSE_OBJECT:
            node = nodes[container + codes.LAST]
            continue
        row = guess * codes.GUESS_SIZE
        if guesses[row] == container and is_repeat(data, at, guesses[row + 1], guesses[row + 2]):
            at, node, guess = at + guesses[row + 2], guesses[row + 3], guesses[row + 4]
            continue
        end = _closing_quote(data, at + 1) if data[at] == QUOTE else _UNSURE
        colon = _after_blanks(data, end + 1) if end >= 0 else _UNSURE
        if colon < 0 or data[colon] != _COLON:
            return _UNSURE
        if kind == codes.MAP:
            keys, node = nodes[container + codes.FIRST], nodes[container + codes.LAST]
            _note(nodes, spans, keys, slot, at + 1, end)
            first = spans[nodes[container + codes.STARTS] + container_slot]
            if not _is_new_key(data, nodes, spans, keys, first, slot):
                return _UNSURE
        else:
            node = _member(data, at + 1, end, nodes, container, names, spellings)
            if node == _UNSURE:
                return _UNSURE
            if node == _UNKNOWN and depth == 3:
                list_once(data, at + 1, end, unknown)
            node = max(node, codes.SKIPPED)
            head, tail = short_text(data, at, min(end - at, 7)), data[end - 1]
            guess = (head + 31 * tail + 7 * (end - at) + depth + container) % (codes.GUESSES - 5)
            if colon - at < codes.VECTOR_SIZE:
                guesses[row], guesses[row + 1], guesses[row + 2] = container, at, colon + 1 - at
                guesses[row + 3], guesses[row + 4] = node, guess
        at = colon + 1


@compiled
def _forget(nodes: Ints, spans: Ints, line: int) -> None:
    """Empties the slots that a line has filled."""
    for node in range(codes.ROOT * NODE_SIZE, len(nodes), NODE_SIZE):
        owner = nodes[node + codes.OWNER]
        if owner == codes.SKIPPED:
            _note(nodes, spans, node, line, ABSENT, ABSENT)
        elif nodes[owner + codes.LAST_LINE] == line:
            for slot in range(nodes[owner + codes.KEPT_COUNT], nodes[owner + codes.COUNT]):
                _note(nodes, spans, node, slot, ABSENT, ABSENT)
    for node in range(0, len(nodes), NODE_SIZE):
        if nodes[node + codes.LAST_LINE] == line:
            nodes[node + codes.COUNT] = nodes[node + codes.KEPT_COUNT]


@compiled
def kernel(
    data: Bytes,
    ends: Ints,
    fates: Bytes,
    spans: Ints,
    nodes: Ints,
    names: Ints,
    spellings: Bytes,
    stack: Ints,
    guesses: Ints,
    unknown: Ints,
) -> int:
    """Gives how many lines it took, or -1 if some items have too few slots."""
    taken = start = 0
    for line in range(len(ends)):
        end = _walk(data, start, line, spans, nodes, names, spellings, stack, guesses, unknown)
        if end == ends[line]:
            fates[line] = codes.TAKEN
            taken += 1
        elif end == _FULL:
            return -1
        else:
            _forget(nodes, spans, line)
        start = ends[line] + 1
    return taken
