"""Validates JSON texts, copies them without blanks, and makes a node for each value in them."""

from __future__ import annotations

from warre.core.scanning.kernels import json_node_codes as codes
from warre.core.scanning.kernels.bytewise import (
    BACKSLASH,
    CR,
    LF,
    MINUS,
    POINT,
    QUOTE,
    SPACE,
    TAB,
    ZERO,
    digit_count,
    is_digit,
    is_repeat,
)
from warre.core.scanning.kernels.json_node_codes import (
    COUNT,
    END,
    IS_ODD,
    KEY_END,
    KEY_START,
    KIND,
    LAST_CHILD,
    NODE_SIZE,
    PARENT,
    PLACE,
    PREVIOUS,
    START,
)
from warre.core.scanning.kernels.json_tokens import (
    COLON,
    COMMA,
    OPEN_ARRAY,
    OPEN_OBJECT,
    TO_CLOSER,
    UNSURE,
    after_blanks,
    closing_quote,
    is_null,
    scalar_end,
)
from warre.core.scanning.kernels.primitives import Bytes, Ints, Longs, compiled

_SLASH, _U = b"/u"
_MOST_DEPTH = 64
_MOST_MEMBERS = 256  # of an object, since each key is compared with those before it
_MOST_WHOLE_DIGITS, _MOST_DIGITS = 7, 15  # of a double that Java prints as it was written


@compiled
def _after_space(data: Bytes, at: int, end: int) -> int:
    while at < end and data[at] in (SPACE, TAB, CR, LF):
        at += 1
    return at


@compiled
def _copy(data: Bytes, start: int, end: int, out: Bytes, used: int) -> int:
    for at in range(start, end):
        out[used + at - start] = data[at]
    return used + end - start


@compiled
def _copy_string(
    data: Bytes, at: int, end: int, out: Bytes, used: int, nodes: Ints, node: int
) -> int:
    """With its quotes, and less the needless escapes of slashes."""
    while at < end:
        if data[at] < SPACE:
            return UNSURE
        if data[at] == BACKSLASH:
            nodes[node + IS_ODD] |= data[at + 1] == _U
            out[used] = BACKSLASH
            used, at = used + (data[at + 1] != _SLASH), at + 1
        out[used] = data[at]
        used, at = used + 1, at + 1
    return used


@compiled
def _printed_end(data: Bytes, start: int, end: int) -> int:
    """Where to cut a number so that it is as Java prints it, or UNSURE if no cut does that."""
    first = start + (data[start] == MINUS)
    point = first + digit_count(data, first)
    if point == end:
        return UNSURE if first > start and data[first] == ZERO else end
    if data[point] != POINT or point + 1 + digit_count(data, point + 1) != end:
        return UNSURE
    while end > point + 2 and data[end - 1] == ZERO:
        end -= 1
    is_tiny = end > point + 4 and data[first] == ZERO
    is_tiny = is_tiny and data[point + 1] == data[point + 2] == data[point + 3] == ZERO
    is_long = point - first > _MOST_WHOLE_DIGITS or end - first - 1 > _MOST_DIGITS
    return UNSURE if is_tiny or is_long else end


@compiled
def _is_new_key(out: Bytes, nodes: Ints, node: int) -> bool:
    start, end = nodes[node + KEY_START], nodes[node + KEY_END]
    other = nodes[node + PREVIOUS] * NODE_SIZE
    while other:
        earlier = nodes[other + KEY_START]
        if nodes[other + KEY_END] - earlier == end - start and is_repeat(
            out, start, earlier, end - start
        ):
            return False
        other = nodes[other + PREVIOUS] * NODE_SIZE
    return nodes[node + PLACE] < _MOST_MEMBERS


@compiled
def _is_key_before(text: Bytes, one: int, other: int) -> bool:
    """The keys differ, and have no escapes."""
    while text[one] == text[other]:
        one, other = one + 1, other + 1
    return text[one] == QUOTE or (text[other] != QUOTE and text[one] < text[other])


@compiled
def _sort_members(out: Bytes, spare: Bytes, nodes: Ints, parent: int) -> None:
    used = nodes[parent + START] + 1
    _copy(out, used, nodes[parent + END], spare, used)
    for place in range(nodes[parent + COUNT]):
        least, node = 0, nodes[parent + LAST_CHILD] * NODE_SIZE
        while node:
            if nodes[node + PLACE] >= 0 and (
                not least
                or _is_key_before(spare, nodes[node + KEY_START], nodes[least + KEY_START])
            ):
                least = node
            node = nodes[node + PREVIOUS] * NODE_SIZE
        nodes[least + PLACE] = -1
        if place:
            out[used], used = COMMA, used + 1
        used = _copy(spare, nodes[least + KEY_START] - 1, nodes[least + END], out, used)


@compiled
def _add_node(nodes: Ints, node: int, parent: int, row: int) -> None:
    for field in range(NODE_SIZE):
        nodes[node + field] = 0
    nodes[node + codes.ROW] = row
    if parent:
        nodes[node + PARENT] = parent // NODE_SIZE
        nodes[node + PLACE] = nodes[parent + COUNT]
        nodes[node + PREVIOUS] = nodes[parent + LAST_CHILD]
        nodes[parent + COUNT] += 1
        nodes[parent + LAST_CHILD] = node // NODE_SIZE


@compiled
def _parse(
    data: Bytes,
    edges: Longs,
    row: int,
    style: int,
    out: Bytes,
    spare: Bytes,
    nodes: Ints,
    free: int,
) -> int:
    """Returns the offset of the next free node, or UNSURE. The copy starts where the text does."""
    at = used = edges[row]
    end, parent, depth = edges[row + 1] - 1, 0, 0
    while free + NODE_SIZE <= len(nodes):
        node, free, at = free, free + NODE_SIZE, _after_space(data, at, end)
        _add_node(nodes, node, parent, row)
        if nodes[parent + KIND] == OPEN_OBJECT:
            quote = closing_quote(data, at + 1) if data[at] == QUOTE else UNSURE
            if quote < 0:
                return UNSURE
            for inside in range(at, quote):
                if data[inside] < SPACE or data[inside] == BACKSLASH:
                    return UNSURE
            nodes[node + KEY_START], nodes[node + KEY_END] = used + 1, used + quote - at
            used, at = _copy(data, at, quote + 1, out, used), after_blanks(data, quote + 1)
            if data[at] != COLON or not _is_new_key(out, nodes, node):
                return UNSURE
            out[used], used, at = COLON, used + 1, _after_space(data, at + 1, end)

        byte, is_opening = data[at], False
        is_number = byte == MINUS or is_digit(byte)
        nodes[node + START], nodes[node + KIND] = used, ZERO if is_number else byte
        if byte in (OPEN_OBJECT, OPEN_ARRAY):
            out[used], used, at = byte, used + 1, _after_space(data, at + 1, end)
            parent, depth, is_opening = node, depth + 1, data[at] != byte + TO_CLOSER
        elif byte == QUOTE:
            stop = closing_quote(data, at + 1) + 1
            used = _copy_string(data, at, stop, out, used, nodes, node) if stop else UNSURE
            at = stop
        else:
            stop = kept = at + 4 if is_null(data, at) else scalar_end(data, at)
            if stop < 0:
                return UNSURE
            if is_number and style != codes.AS_WRITTEN:
                kept = _printed_end(data, at, stop)
                nodes[node + IS_ODD] = kept < 0
            used, at = _copy(data, at, stop if kept < 0 else kept, out, used), stop
        if used < 0 or depth > _MOST_DEPTH:
            return UNSURE

        while not is_opening:
            at = _after_space(data, at, end)
            if node != parent:
                nodes[node + END] = used
                if style == codes.SORTED and nodes[node + KIND] == OPEN_OBJECT:
                    _sort_members(out, spare, nodes, node)
                if not parent:
                    return free if at == end else UNSURE
                nodes[parent + IS_ODD] |= nodes[node + IS_ODD]
            byte = data[at]
            out[used], used, at = byte, used + 1, at + 1
            if byte == COMMA:
                break
            if byte != nodes[parent + KIND] + TO_CLOSER:
                return UNSURE
            node, parent, depth = parent, nodes[parent + PARENT] * NODE_SIZE, depth - 1
    return UNSURE


@compiled
def kernel(
    data: Bytes, edges: Longs, style: int, out: Bytes, spare: Bytes, nodes: Ints, roots: Ints
) -> int:
    """Returns the number of nodes. Each text ends in an LF, and has the root 0 if it was left."""
    free = NODE_SIZE
    _add_node(nodes, 0, 0, 0)
    for row in range(len(roots)):
        after = _parse(data, edges, row, style, out, spare, nodes, free)
        roots[row] = 0 if after < 0 else free // NODE_SIZE
        free = max(free, after)
    return free // NODE_SIZE
