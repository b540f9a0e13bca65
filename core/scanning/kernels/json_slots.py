"""Where the JSON kernel records the wanted values.

They form a tree of nodes. Each node has an array of slots, and a slot holds the span (start and
end) of one value. A top-level field has a slot for each line. The items of an array or map take
consecutive slots, and the span of the array or map itself is that range of slots.
"""

from __future__ import annotations

from warre.core.scanning.kernels import codes
from warre.core.scanning.kernels.codes import ABSENT, NODE_SIZE
from warre.core.scanning.kernels.primitives import Ints, compiled

WRITTEN_NULL = ABSENT - 1
FULL = -2


@compiled
def new_item(nodes: Ints, spans: Ints, owner: int, slot: int, line: int) -> int:
    """Allocate a slot for one more item of the array or map in `slot`, or return FULL."""
    count = nodes[owner + codes.COUNT]
    if count == nodes[nodes[owner + codes.FIRST] + codes.CAPACITY]:
        return FULL
    if nodes[owner + codes.LAST_LINE] != line:
        nodes[owner + codes.LAST_LINE], nodes[owner + codes.KEPT_COUNT] = line, count
    nodes[owner + codes.COUNT] = count + 1
    spans[nodes[owner + codes.STARTS] + nodes[owner + codes.CAPACITY] + slot] = count + 1
    return count


@compiled
def note(nodes: Ints, spans: Ints, node: int, slot: int, start: int, end: int) -> None:
    place = nodes[node + codes.STARTS] + slot
    spans[place], spans[place + nodes[node + codes.CAPACITY]] = start, end


@compiled
def forget(nodes: Ints, spans: Ints, line: int) -> None:
    """Undo what a line has recorded, after it failed to parse."""
    for node in range(codes.ROOT * NODE_SIZE, len(nodes), NODE_SIZE):
        owner = nodes[node + codes.OWNER]
        if owner == codes.SKIPPED:
            note(nodes, spans, node, line, ABSENT, ABSENT)
        elif nodes[owner + codes.LAST_LINE] == line:
            for slot in range(nodes[owner + codes.KEPT_COUNT], nodes[owner + codes.COUNT]):
                note(nodes, spans, node, slot, ABSENT, ABSENT)
    for node in range(0, len(nodes), NODE_SIZE):
        if nodes[node + codes.LAST_LINE] == line:
            nodes[node + codes.COUNT] = nodes[node + codes.KEPT_COUNT]
