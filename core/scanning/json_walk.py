"""Scans JSON lines for the values of some typed columns. It drives the `json_lines` kernel."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Protocol

import numpy as np

from warre.core.scanning.blocks import Block, Bytes, Ints
from warre.core.scanning.kernels import codes
from warre.core.scanning.keys import KeyTable, new_key_list
from warre.core.scanning.machine_code import run_kernel
from warre.core.scanning.spans import Escapes
from warre.core.types.data_types import ArrayType, DataType, MapType, StructType

Member = tuple[tuple[str, ...], DataType]
"""A column to extract: the keys under which it may appear, and its type."""

JSON_ESCAPES = Escapes(
    {f"\\{letter}": meant for letter, meant in zip('"\\/bfnrt', '"\\/\b\f\n\r\t', strict=True)},
    has_unicode=True,
)
_USUAL_ITEMS = 4  # of an array or map, on each line
_GROWTH = 4


class KeyMatching(Protocol):
    """How the keys of an object are matched to the names of fields."""

    @property
    def ignores_case(self) -> bool: ...

    def written(self, name: str) -> str: ...

    def folded(self, key: str) -> str: ...

    def __hash__(self) -> int: ...


@dataclass
class Node:
    """One wanted value in the tree of types. `owner` numbers the nearest enclosing array or map."""

    number: int
    type: DataType
    owner: int
    children: list[Node] = field(default_factory=list)


class _SharedKey(Exception):
    """Two fields read the same key. The kernel can record a value for only one of them."""


class _Shape:
    """The tree of the wanted values, as the kernel's tables."""

    def __init__(self, members: Sequence[Member], others: Sequence[str], keys: KeyMatching) -> None:
        beyond_ascii = bytes(range(0x80, 0x100)) if keys.ignores_case else b""
        self._keys, self._table = keys, KeyTable(keys.folded, b"\\" + beyond_ascii)
        self._rows = [[0] * codes.NODE_SIZE]
        self.root = self._new_node(StructType(()), codes.SKIPPED)
        self._add_members(self.root, members, others)
        self.nodes = np.array(self._rows, np.int32)
        self.nodes[:, codes.LAST_LINE] = -1
        self.names, self.spellings = self._table.arrays()

    def _new_node(self, data_type: DataType, owner: int) -> Node:
        self._rows.append([0] * codes.NODE_SIZE)
        self._rows[-1][codes.OWNER] = owner * codes.NODE_SIZE
        return Node(len(self._rows) - 1, data_type, owner)

    def _add(self, data_type: DataType, owner: int) -> Node:
        node = self._new_node(data_type, owner)
        match data_type:
            case StructType(fields):
                self._add_members(node, [((self._keys.written(f.name),), f.type) for f in fields])
            case ArrayType(element):
                self._add_items(node, codes.ARRAY, element)
            case MapType(key, value):
                self._add_items(node, codes.MAP, key, value)
            case _:
                self._describe(node, codes.LEAF, 0, 0)
        return node

    def _add_items(self, node: Node, kind: int, *types: DataType) -> None:
        node.children = [self._add(data_type, node.number) for data_type in types]
        first, last = (node.children[end].number * codes.NODE_SIZE for end in (0, -1))
        self._describe(node, kind, first, last)

    def _add_members(
        self, node: Node, members: Sequence[Member], others: Sequence[str] = ()
    ) -> None:
        node.children = [self._add(data_type, node.owner) for _, data_type in members]
        fields: dict[str, int] = {}
        for (keys, _), child in zip(members, node.children, strict=True):
            for key in keys:
                if fields.setdefault(self._keys.folded(key), child.number) != child.number:
                    raise _SharedKey
        first = len(self._table.rows)
        skipped = dict.fromkeys(map(self._keys.folded, others), codes.SKIPPED)
        for name, number in (skipped | fields).items():
            escaped = json.dumps(name)[1:-1]  # as most programs write what is not ASCII
            for spelling in {escaped} if "\\" in name else {escaped, name}:
                self._table.add(spelling, number * codes.NODE_SIZE)
        self._describe(node, codes.STRUCT, first, len(self._table.rows))

    def _describe(self, node: Node, kind: int, first: int, last: int) -> None:
        row = self._rows[node.number]
        row[codes.KIND], row[codes.FIRST], row[codes.LAST] = kind, first, last


@dataclass(frozen=True)
class JsonWalk:
    """A scan's result: each line's status, the spans of its values, and some unknown keys."""

    block: Block
    statuses: Bytes
    unknown: Ints
    root: Node
    _nodes: Ints
    _spans: Ints

    def spans(self, node: Node) -> Ints:
        """A row of start offsets and a row of end offsets, for each line or each item of its owner.

        For an array or map they are not offsets in the text, but the range of its items' slots.
        """
        start, capacity = self._nodes[node.number, [codes.STARTS, codes.CAPACITY]]
        spans = self._spans[start : start + 2 * capacity].reshape(2, -1)
        is_by_line = node.owner == codes.SKIPPED
        return spans if is_by_line else spans[:, : self._nodes[node.owner, codes.COUNT]]


def walk_json_lines(
    data: bytes, members: Sequence[Member], others: Sequence[str], keys: KeyMatching
) -> JsonWalk | None:
    """Scan a block. `others` are keys that are known but not wanted. None if no line parses."""
    shape = _shape(tuple(members), tuple(others), keys)
    if not (shape and (block := Block.of(data, len(shape.nodes)))):
        return None
    lines = len(block.ends)
    item_room, taken = _USUAL_ITEMS * lines, -1
    while taken < 0:
        nodes, statuses, unknown = shape.nodes.copy(), block.new_statuses(), new_key_list()
        capacities = np.where(nodes[:, codes.OWNER], item_room, lines)
        capacities[codes.SKIPPED] = 0
        if capacities.sum() > 4 * len(data):
            return None
        nodes[:, codes.CAPACITY] = capacities
        nodes[:, codes.STARTS] = 2 * (capacities.cumsum() - capacities)
        spans = np.full(2 * capacities.sum(), codes.ABSENT, np.int32)
        taken = run_kernel(
            "json_lines",
            *(block.buffer, block.ends, statuses, spans, nodes, shape.names, shape.spellings),
            np.empty(3 * codes.MOST_DEPTH, np.int32),
            *(np.full(codes.GUESSES * codes.GUESS_SIZE, -1, np.int32), unknown),
            np.empty(codes.MOST_STEPS * codes.STEP_SIZE, np.int32),
            np.empty(codes.LANES, np.int64),
        )
        item_room *= _GROWTH
    return JsonWalk(block, statuses, unknown, shape.root, nodes, spans) if taken else None


@lru_cache(maxsize=64)
def _shape(
    members: tuple[Member, ...], others: tuple[str, ...], keys: KeyMatching
) -> _Shape | None:
    try:
        return _Shape(members, others, keys)
    except _SharedKey:
        return None
