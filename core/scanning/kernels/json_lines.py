"""Validates lines that each hold one JSON object, and records where the wanted values are.

The wanted values form a tree of nodes. Each node has an array of slots, and a slot holds the span
(start and end) of one value. A top-level field has a slot for each line. The items of an array or
map take consecutive slots, and the span of the array or map itself is that range of slots.

Most lines differ from the one before only in their scalars. So a full parse also records the line
as steps, each some fixed text and then a value, and the next line is first matched against those.
"""

from __future__ import annotations

from warre.core.scanning.kernels import codes
from warre.core.scanning.kernels.bytewise import (
    BACKSLASH,
    QUOTE,
    bits_of,
    is_repeat,
    list_once,
    short_text,
)
from warre.core.scanning.kernels.codes import ABSENT, NODE_SIZE
from warre.core.scanning.kernels.json_tokens import (
    UNSURE,
    after_blanks,
    closing_quote,
    is_null,
    scalar_end,
)
from warre.core.scanning.kernels.primitives import (
    Bytes,
    Ints,
    compiled,
    first_bit,
    vector_at,
)

_OPEN_OBJECT, _CLOSE_OBJECT, _OPEN_ARRAY, _COMMA, _COLON = b"{}[,:"
_TO_CLOSER = _CLOSE_OBJECT - _OPEN_OBJECT  # and likewise from [ to ]
_WRITTEN_NULL = ABSENT - 1
_MOST_ENTRIES = 256  # of a map, since each key is compared with those before it
_FULL, _UNKNOWN = -2, -3
_TO_VALUE, _TO_STRUCT, _TO_END = range(3)
_MOST_CREDIT = 32  # after this many misses in a row, steps are tried on one line in so many


@compiled
def _member(
    data: Bytes, start: int, end: int, nodes: Ints, struct: int, names: Ints, spellings: Bytes
) -> int:
    """The node that a key names. `spellings` is a `KeyTable`'s: it starts with the case folding."""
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
                return UNSURE
    return _UNKNOWN


@compiled
def _new_item(nodes: Ints, spans: Ints, owner: int, slot: int, line: int) -> int:
    """Allocate a slot for one more item of the array or map in `slot`, or return _FULL."""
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
def _add_step(steps: Ints, row: int, start: int, end: int, kind: int, node: int) -> int:
    """Record a step and return the next row, which is `len(steps)` once there is no room."""
    if row == len(steps):
        return row
    steps[row], steps[row + 1], steps[row + 2], steps[row + 3] = start, end - start, kind, node
    return row + codes.STEP_SIZE


@compiled
def _repeat_steps(data: Bytes, at: int, line: int, spans: Ints, nodes: Ints, steps: Ints) -> int:
    """The fast path: like `_walk`, for a line with the same fixed text as the last one parsed."""
    for row in range(0, len(steps), codes.STEP_SIZE):
        size, kind, node = steps[row + 1], steps[row + 2], steps[row + 3]
        if not is_repeat(data, at, steps[row], size):
            break
        start = end = at = at + size
        if kind == _TO_END:
            return at
        if kind == _TO_VALUE:
            if data[at] == QUOTE:
                start, end = at + 1, closing_quote(data, at + 1)
                at = end + 1
            elif is_null(data, at):
                start, end, at = _WRITTEN_NULL, _WRITTEN_NULL, at + 4
            else:
                at = end = scalar_end(data, at)
            if end == UNSURE:
                break
        if node:
            _note(nodes, spans, node, line, start, end)
    return UNSURE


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
    steps: Ints,
) -> int:
    """Parse one line in full. Returns the offset after the object and its blanks, or a negative.

    Records mostly repeat their keys in order, so each key predicts the next. A row of `guesses` has
    the predicted key's container, the offset at which it was last seen, its size with its colon,
    its node, and the row that predicts the key after it.
    """
    node, slot = codes.ROOT * NODE_SIZE, line
    container = container_slot = closer = depth = guess = step = 0
    fixed_start = at
    while True:
        start = at = after_blanks(data, at)
        byte, kind = data[at], nodes[node + codes.KIND]
        if node and spans[nodes[node + codes.STARTS] + slot] != ABSENT:
            return UNSURE  # a second key for one field
        is_opening = False
        if byte == QUOTE:
            end = closing_quote(data, at + 1)
            if end < 0 or kind > codes.LEAF:
                return UNSURE
            if node:
                _note(nodes, spans, node, slot, at + 1, end)
            at = end + 1
        elif byte in (_OPEN_OBJECT, _OPEN_ARRAY):
            is_misfit = kind == codes.LEAF or (kind == codes.ARRAY) != (byte == _OPEN_ARRAY)
            if (node and is_misfit) or depth == 3 * codes.MOST_DEPTH:
                return UNSURE
            if node:
                count = nodes[node + codes.COUNT]
                _note(nodes, spans, node, slot, count, count)
            stack[depth], stack[depth + 1], stack[depth + 2] = container, container_slot, closer
            container, container_slot, closer, depth = node, slot, byte + _TO_CLOSER, depth + 3
            at = after_blanks(data, at + 1)
            is_opening = data[at] != closer
        elif depth and is_null(data, at):
            if node:
                _note(nodes, spans, node, slot, _WRITTEN_NULL, _WRITTEN_NULL)
            at += 4
        else:
            end = scalar_end(data, at)
            if end < 0 or kind > codes.LEAF:
                return UNSURE
            if node:
                _note(nodes, spans, node, slot, at, end)
            at = end

        if kind >= codes.ARRAY:
            step = len(steps)
        elif kind == codes.STRUCT and byte == _OPEN_OBJECT:
            step = _add_step(steps, step, fixed_start, start, _TO_STRUCT, node)
            fixed_start = start
        elif kind != codes.STRUCT and byte not in (_OPEN_OBJECT, _OPEN_ARRAY):
            step, fixed_start = _add_step(steps, step, fixed_start, start, _TO_VALUE, node), at

        while not is_opening:
            at = after_blanks(data, at)
            if depth == 0:
                if step == len(steps):
                    steps[2] = UNSURE
                _add_step(steps, step, fixed_start, at, _TO_END, 0)
                return at
            if data[at] == _COMMA:
                at = after_blanks(data, at + 1)
                break
            if data[at] != closer:
                return UNSURE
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
        end = closing_quote(data, at + 1) if data[at] == QUOTE else UNSURE
        colon = after_blanks(data, end + 1) if end >= 0 else UNSURE
        if colon < 0 or data[colon] != _COLON:
            return UNSURE
        if kind == codes.MAP:
            keys, node = nodes[container + codes.FIRST], nodes[container + codes.LAST]
            _note(nodes, spans, keys, slot, at + 1, end)
            first = spans[nodes[container + codes.STARTS] + container_slot]
            if not _is_new_key(data, nodes, spans, keys, first, slot):
                return UNSURE
        else:
            node = _member(data, at + 1, end, nodes, container, names, spellings)
            if node == UNSURE:
                return UNSURE
            if node == _UNKNOWN and container != codes.SKIPPED:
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
    """Undo what a line has recorded, after it failed to parse."""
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
    steps: Ints,
) -> int:
    """Returns how many lines it parsed, or -1 if an array or map ran out of slots."""
    taken = start = 0
    has_steps, credit = False, _MOST_CREDIT
    for line in range(len(ends)):
        end = UNSURE
        if has_steps and (credit > 0 or line % _MOST_CREDIT == 0):
            end = _repeat_steps(data, start, line, spans, nodes, steps)
            credit = min(credit + 1, _MOST_CREDIT) if end == ends[line] else max(credit - 1, 0)
            if end != ends[line]:
                _forget(nodes, spans, line)
        if end != ends[line]:
            end = _walk(
                data, start, line, spans, nodes, names, spellings, stack, guesses, unknown, steps
            )
            has_steps = end == ends[line] and steps[2] != UNSURE
        if end == ends[line]:
            fates[line] = codes.TAKEN
            taken += 1
        elif end == _FULL:
            return -1
        else:
            _forget(nodes, spans, line)
        start = ends[line] + 1
    return taken
