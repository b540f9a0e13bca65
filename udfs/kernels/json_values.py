"""Finds the value at one path in many JSON objects, by the kernel that scans JSON files."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from warre.core.scanning.blocks import Ints
from warre.core.scanning.json_columns import nested_column
from warre.core.scanning.json_walk import JSON_ESCAPES, JsonWalk, Node, walk_json_lines
from warre.core.scanning.kernels import codes
from warre.core.scanning.spans import Spans
from warre.core.types.data_types import STRING, ArrayType, DataType, Field, StructType

_LARGEST_BLOCK = 1 << 28  # the kernel's offsets have 32 bits
_REPLACEMENT = "\ufffd"  # the kernel's output for half a surrogate pair
# Whole numbers, and fractions of at most 15 digits that Java prints with no exponent.
_PRINTS_AS_WRITTEN = (
    r"\A(?:true|false|0|-?[1-9][0-9]{0,99}"
    r"|-?[1-9][0-9]{0,6}\.(?:0|[0-9]{0,7}[1-9])|-?0\.0{0,2}[1-9](?:[0-9]{0,12}[1-9])?)\z"
)


@dataclass(frozen=True)
class FoundValues:
    """The values found, with the numbers of the rows that need more work.

    The kernel could not parse the rows `left`. The `unusual_numbers` are as written, which may not
    be how Java prints them.
    """

    values: pl.Series
    left: pl.Series
    unusual_numbers: pl.Series


@dataclass(frozen=True)
class _ExactKeys:
    ignores_case = False

    def written(self, name: str) -> str:
        return name

    def folded(self, key: str) -> str:
        return key


def scan_values(texts: pl.Series, route: Sequence[str | int]) -> FoundValues | None:
    """Extract the value at `route`, which is a key and then keys and array indexes.

    None if the kernel could parse no row.
    """
    walk = _walk(texts.fill_null("{}"), route)
    if walk is None:
        return None
    starts, ends = _spans_at(walk, route)
    values = Spans(walk.block, starts, ends, JSON_ESCAPES).texts()
    is_left = pl.Series(walk.fates != codes.TAKEN) | values.str.contains(_REPLACEMENT, literal=True)
    is_bare = (starts > 0) & (walk.block.buffer[np.maximum(starts - 1, 0)] != ord('"'))
    is_unusual = pl.Series(is_bare)
    if is_bare.any():
        is_unusual &= ~values.str.contains(_PRINTS_AS_WRITTEN)
    return FoundValues(values, is_left.arg_true(), is_unusual.arg_true())


def scan_shaped(texts: pl.Series, key: str, shape: DataType) -> tuple[pl.Series, pl.Series] | None:
    """Which objects the kernel is sure of and, of those, a member with text at its leaves."""
    walk = _walk_lines(texts.fill_null("{}"), key, shape)
    if walk is None:
        return None
    is_taken = walk.fates == codes.TAKEN

    def column(node: Node) -> pl.Series:
        spans = walk.spans(node)
        starts, ends = spans.compress(is_taken, axis=1) if node.owner == codes.SKIPPED else spans
        if node.children:
            return nested_column(node, starts, ends, list(map(column, node.children)))
        return Spans(walk.block, starts, ends, JSON_ESCAPES).texts()

    return pl.Series(is_taken), column(*walk.root.children)


def _walk(texts: pl.Series, route: Sequence[str | int]) -> JsonWalk | None:
    shape: DataType = STRING
    for part in reversed(route[1:]):
        shape = StructType((Field(part, shape),)) if isinstance(part, str) else ArrayType(shape)
    return _walk_lines(texts, str(route[0]), shape) if len(route) <= codes.MOST_DEPTH else None


def _walk_lines(texts: pl.Series, key: str, shape: DataType) -> JsonWalk | None:
    """Scan the texts as lines. One with a line break is blanked, so the kernel leaves it."""
    data = pl.concat([texts, pl.Series([""])]).str.join("\n").cast(pl.Binary).item()
    if len(data) > _LARGEST_BLOCK:
        return None
    walk = walk_json_lines(data, [((key,), shape)], (), _ExactKeys())
    if walk and len(walk.fates) > len(texts):
        return _walk_lines(texts.set(texts.str.contains("\n", literal=True), ""), key, shape)
    return walk


def _spans_at(walk: JsonWalk, route: Sequence[str | int]) -> Ints:
    """The span of the value at `route` on each line."""
    node, places = walk.root, np.arange(len(walk.fates))

    def spans_of_node() -> Ints:
        absent = np.full((2, 1), codes.ABSENT, np.int32)  # for the place -1
        return np.hstack([walk.spans(node), absent]).take(places, axis=1)

    for part in route:
        if isinstance(part, int):
            first, end = spans_of_node().astype(np.int64)
            places = np.where((first >= 0) & (first + part < end), first + part, -1)
        (node,) = node.children
    return spans_of_node()
