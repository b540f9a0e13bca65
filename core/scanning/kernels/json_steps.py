"""Matches JSON lines against the steps of one that was parsed in full.

Most lines differ from their neighbours only in their scalars. A step is some fixed text and then
a value. Up to 64 lines take each step together, so that the processor overlaps their work.
"""

from __future__ import annotations

from warre.core.scanning.kernels import codes
from warre.core.scanning.kernels.bytewise import QUOTE, is_repeat
from warre.core.scanning.kernels.json_slots import WRITTEN_NULL, forget
from warre.core.scanning.kernels.json_tokens import (
    UNSURE,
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
    equal,
    prefetch,
    vector_at,
)

TO_VALUE, TO_STRUCT, TO_FLAT_CONTAINER, TO_END = range(4)
_MISSES_PER_MATCH = 2  # that the time saved by a match pays for


@compiled
def add_step(steps: Ints, row: int, start: int, end: int, kind: int, node: int) -> int:
    """Record a step and return the next row, which is `len(steps)` once there is no room."""
    if row == len(steps):
        return row
    steps[row], steps[row + 1], steps[row + 2], steps[row + 3] = start, end - start, kind, node
    return row + codes.STEP_SIZE


@compiled
def _take_step(
    data: Bytes, spans: Ints, nodes: Ints, steps: Ints, row: int, lanes: Longs, count: int, gap: int
) -> int:
    """Returns how many lanes remain. Each is a line and an offset; the next 64 are `gap` ahead."""
    earlier, size, kind, node = steps[row], steps[row + 1], steps[row + 2], steps[row + 3]
    fixed, is_long = vector_at(data, earlier), size >= codes.VECTOR_SIZE
    unfixed = 0 if is_long else -1 << size
    starts = nodes[node + codes.STARTS]
    ends, kept = starts + nodes[node + codes.CAPACITY], 0
    for index in range(count):
        line, at = lanes[index] >> 32, lanes[index] & 0xFFFF_FFFF
        prefetch(data, at + gap)
        if equal(vector_at(data, at), fixed) | unfixed != -1:
            continue
        if is_long and not is_repeat(data, at, earlier, size):
            continue
        start = end = at = at + size
        if kind == TO_VALUE:
            if data[at] == QUOTE:
                start, end = at + 1, closing_quote(data, at + 1)
                at = end + 1
            elif is_null(data, at):
                start, end, at = WRITTEN_NULL, WRITTEN_NULL, at + 4
            else:
                at = end = scalar_end(data, at)
        elif kind == TO_FLAT_CONTAINER:
            at = end = flat_container_end(data, at)
        if end != UNSURE:
            if node:
                spans[starts + line], spans[ends + line] = start, end
            lanes[kept] = line << 32 | at
            kept += 1
    return kept


@compiled
def match_steps(
    data: Bytes,
    ends: Ints,
    statuses: Bytes,
    spans: Ints,
    nodes: Ints,
    steps: Ints,
    lanes: Longs,
    first: int,
    stop: int,
) -> int:
    """Try the lines from `first`, which is not 0. Returns the time saved, counted in misses."""
    tried = 0
    for line in range(first, stop):
        lanes[tried] = line << 32 | ends[line - 1] + 1
        tried += statuses[line] == codes.LEFT
    count, gap = tried, ends[stop - 1] - ends[first - 1]
    for row in range(0, len(steps), codes.STEP_SIZE):
        count = _take_step(data, spans, nodes, steps, row, lanes, count, gap)
        if count == 0 or steps[row + 2] == TO_END:
            break
    matched = 0
    for index in range(count):
        if lanes[index] & 0xFFFF_FFFF == ends[lanes[index] >> 32]:
            statuses[lanes[index] >> 32] = codes.TAKEN
            matched += 1
    for line in range(first, stop if matched < tried else first):
        if statuses[line] == codes.LEFT:
            forget(nodes, spans, line)
    return _MISSES_PER_MATCH * matched - (tried - matched)
