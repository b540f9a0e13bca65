"""Makes columns of the values that the kernel finds in JSON lines."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import polars as pl

from warre.core.scanning.json_columns import nested_column
from warre.core.scanning.json_walk import JSON_ESCAPES, JsonWalk, Member, Node, walk_json_lines
from warre.core.scanning.kernels import codes
from warre.core.scanning.keys import listed_keys
from warre.core.types.data_types import STRING, ArrayType, DataType, MapType, StructType
from warre.storage.formats.json.shapes import Keys
from warre.storage.formats.scanning.cells import Cells, PlainValues
from warre.storage.formats.scanning.scan import Scan


@dataclass(frozen=True)
class JsonScan:
    """The result of scanning JSON. Members are indexed in the order they were requested."""

    scan: Scan
    _walk: JsonWalk

    def values(self, place: int, plain: PlainValues) -> pl.Series | None:
        """The member in its type, or None unless all its leaves are plainly written."""
        member = self._walk.root.children[place]
        return self._column(member, lambda cells, type: cells.values(type, plain), STRING)

    def texts(self, place: int) -> pl.Series:
        """The member in its shape, with text at the leaves."""
        column = self._column(self._walk.root.children[place], lambda cells, _: cells.texts(), None)
        assert column is not None
        return column

    def _column(
        self,
        node: Node,
        read: Callable[[Cells, DataType], pl.Series | None],
        key_type: DataType | None,
    ) -> pl.Series | None:
        """Build a member's column from its cells, or return None to decline.

        It declines a map whose keys are not of `key_type`: distinct keys might be equal once
        converted.
        """
        cells = self._cells(node)
        if not isinstance(node.type, StructType | ArrayType | MapType):
            return read(cells, node.type)
        if isinstance(node.type, MapType) and key_type not in (None, node.type.key):
            return None
        children = []
        for child in node.children:
            if (column := self._column(child, read, key_type)) is None:
                return None
            children.append(column)
        return nested_column(node, cells.starts, cells.ends, children)

    def _cells(self, node: Node) -> Cells:
        spans = self._walk.spans(node)
        if node.owner == codes.SKIPPED:
            return self.scan.cells(spans, JSON_ESCAPES)
        starts, ends = spans
        return Cells(self.scan.block, starts, ends, JSON_ESCAPES)


def scan_json_lines(
    data: bytes, members: Sequence[Member], others: Sequence[str], keys: Keys
) -> JsonScan | None:
    """`others` are the keys that are known, but not wanted."""
    walk = walk_json_lines(data, members, others, keys)
    if walk is None:
        return None
    return JsonScan(Scan(walk.block, walk.statuses, listed_keys(walk.block, walk.unknown)), walk)
