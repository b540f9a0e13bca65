"""Validates lines that each hold one JSON object, and records where the wanted values are.

A line that is parsed in full is also recorded as steps, which the next lines are matched against.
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
from warre.core.scanning.kernels.json_slots import FULL, WRITTEN_NULL, forget, new_item, note
from warre.core.scanning.kernels.json_steps import (
    TO_END,
    TO_FLAT_CONTAINER,
    TO_STRUCT,
    TO_VALUE,
    add_step,
    match_steps,
)
from warre.core.scanning.kernels.json_tokens import (
    CLOSE_OBJECT,
    COLON,
    COMMA,
    OPEN_ARRAY,
    OPEN_OBJECT,
    TO_CLOSER,
    UNSURE,
    after_blanks,
    closing_quote,
    flat_container_end,
    is_null,
    scalar_end,
)
from warre.core.scanning.kernels.primitives import (
    Bytes,
    Ints,
    Longs,
    compiled,
    first_bit,
    vector_at,
)

_MOST_ENTRIES = 256  # of a map, since each key is compared with those before it
_UNKNOWN = -3
_MOST_CREDIT = 256
_LINES_PER_CREDIT = 8  # so where steps keep missing, they are seldom tried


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
    steps: Ints,
    skips_objects: bool,
) -> int:
    """Parse one line in full. Returns the offset after the object and its blanks, or a negative.

    Records mostly repeat their keys in order, so each key predicts the next. A row of `guesses` has
    the predicted key's container, the offset at which it was last seen, its size with its colon,
    its node, and the row that predicts the key after it.

    An unwanted flat array is one step, whatever its length. So is an object, with `skips_objects`.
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
        is_skipped = not node and (byte == OPEN_ARRAY or (skips_objects and byte == OPEN_OBJECT))
        flat_end = flat_container_end(data, at) if is_skipped else UNSURE
        if byte == QUOTE:
            end = closing_quote(data, at + 1)
            if end < 0 or kind > codes.LEAF:
                return UNSURE
            if node:
                note(nodes, spans, node, slot, at + 1, end)
            at = end + 1
        elif flat_end != UNSURE:
            at = flat_end
        elif byte in (OPEN_OBJECT, OPEN_ARRAY):
            is_misfit = kind == codes.LEAF or (kind == codes.ARRAY) != (byte == OPEN_ARRAY)
            if (node and is_misfit) or depth == 3 * codes.MOST_DEPTH:
                return UNSURE
            if node:
                count = nodes[node + codes.COUNT]
                note(nodes, spans, node, slot, count, count)
            stack[depth], stack[depth + 1], stack[depth + 2] = container, container_slot, closer
            container, container_slot, closer, depth = node, slot, byte + TO_CLOSER, depth + 3
            at = after_blanks(data, at + 1)
            is_opening = data[at] != closer
        elif depth and is_null(data, at):
            if node:
                note(nodes, spans, node, slot, WRITTEN_NULL, WRITTEN_NULL)
            at += 4
        else:
            end = scalar_end(data, at)
            if end < 0 or kind > codes.LEAF:
                return UNSURE
            if node:
                note(nodes, spans, node, slot, at, end)
            at = end

        if kind >= codes.ARRAY:
            step = len(steps)
        elif flat_end != UNSURE:
            step, fixed_start = (
                add_step(steps, step, fixed_start, start, TO_FLAT_CONTAINER, node),
                at,
            )
        elif kind == codes.STRUCT and byte == OPEN_OBJECT and node != codes.ROOT * NODE_SIZE:
            step = add_step(steps, step, fixed_start, start, TO_STRUCT, node)
            fixed_start = start
        elif kind != codes.STRUCT and byte not in (OPEN_OBJECT, OPEN_ARRAY):
            step, fixed_start = add_step(steps, step, fixed_start, start, TO_VALUE, node), at

        while not is_opening:
            at = after_blanks(data, at)
            if depth == 0:
                if step == len(steps):
                    steps[2] = UNSURE
                add_step(steps, step, fixed_start, at, TO_END, 0)
                return at
            if data[at] == COMMA:
                at = after_blanks(data, at + 1)
                break
            if data[at] != closer:
                return UNSURE
            at, depth, guess = at + 1, depth - 3, (guess + 1) & (codes.GUESSES - 1)
            container, container_slot, closer = stack[depth], stack[depth + 1], stack[depth + 2]

        kind, slot = nodes[container + codes.KIND], container_slot
        if kind >= codes.ARRAY:
            slot = new_item(nodes, spans, container, container_slot, line)
            if slot < 0:
                return slot
        if closer != CLOSE_OBJECT:
            node = nodes[container + codes.LAST]
            continue
        row = guess * codes.GUESS_SIZE
        if guesses[row] == container and is_repeat(data, at, guesses[row + 1], guesses[row + 2]):
            at, node, guess = at + guesses[row + 2], guesses[row + 3], guesses[row + 4]
            continue
        end = closing_quote(data, at + 1) if data[at] == QUOTE else UNSURE
        colon = after_blanks(data, end + 1) if end >= 0 else UNSURE
        if colon < 0 or data[colon] != COLON:
            return UNSURE
        if kind == codes.MAP:
            keys, node = nodes[container + codes.FIRST], nodes[container + codes.LAST]
            note(nodes, spans, keys, slot, at + 1, end)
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
def kernel(
    data: Bytes,
    ends: Ints,
    statuses: Bytes,
    spans: Ints,
    nodes: Ints,
    names: Ints,
    spellings: Bytes,
    stack: Ints,
    guesses: Ints,
    unknown: Ints,
    steps: Ints,
    lanes: Longs,
) -> int:
    """Returns how many lines it parsed, or -1 if an array or map ran out of slots."""
    taken, credit = 0, _MOST_CREDIT
    has_steps = are_steps_untried = skips_objects = False
    for line in range(len(ends)):
        credit += line % _LINES_PER_CREDIT == 0
        are_steps_untried |= line % codes.LANES == 0
        if has_steps and are_steps_untried and credit > 0 and statuses[line] == codes.LEFT:
            stop = min((line | codes.LANES - 1) + 1, len(ends))
            saved = match_steps(data, ends, statuses, spans, nodes, steps, lanes, line, stop)
            credit, are_steps_untried = min(credit + saved, _MOST_CREDIT), False
            if credit <= 0 and not skips_objects:  # perhaps only unwanted objects vary
                credit, skips_objects = _MOST_CREDIT, True
        if statuses[line] == codes.LEFT:
            start = ends[line - 1] + 1 if line else 0
            end = _walk(
                data,
                start,
                line,
                spans,
                nodes,
                names,
                spellings,
                stack,
                guesses,
                unknown,
                steps,
                skips_objects,
            )
            if end == FULL:
                return -1
            has_steps = are_steps_untried = end == ends[line] and steps[2] != UNSURE
            if end == ends[line]:
                statuses[line] = codes.TAKEN
            else:
                forget(nodes, spans, line)
        taken += statuses[line] == codes.TAKEN
    return taken
