"""Finds the value at one path in many JSON objects, by the kernel that scans JSON files."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from warre.core.scanning.blocks import Ints
from warre.core.scanning.json_columns import nested_column
from warre.core.scanning.json_walk import JSON_ESCAPES, JsonWalk, Member, Node, walk_json_lines
from warre.core.scanning.kernels import codes
from warre.core.scanning.spans import Spans
from warre.core.types.data_types import STRING, ArrayType, DataType, Field, StructType

Route = Sequence[str | int]
"""A key, and then keys and array indexes."""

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


def scan_values(texts: pl.Series, routes: Sequence[Route]) -> list[FoundValues] | None:
    """Extract the value at each route, in one pass. None if the kernel could parse no row."""
    if max(map(len, routes)) > codes.MOST_DEPTH:
        return None
    walk = _walk(texts.fill_null("{}"), [((str(key),), _shape(rest)) for key, *rest in routes])
    if walk is None:
        return None
    pairs = zip(walk.root.children, routes, strict=True)
    return [_found(walk, *_spans_at(walk, node, route)) for node, route in pairs]


def scan_shaped(texts: pl.Series, key: str, shape: DataType) -> tuple[pl.Series, pl.Series] | None:
    """Which objects the kernel is sure of and, of those, a member with text at its leaves."""
    walk = _walk(texts.fill_null("{}"), [((key,), shape)])
    if walk is None:
        return None
    is_taken = walk.statuses == codes.TAKEN

    def column(node: Node) -> pl.Series:
        spans = walk.spans(node)
        starts, ends = spans.compress(is_taken, axis=1) if node.owner == codes.SKIPPED else spans
        if node.children:
            return nested_column(node, starts, ends, list(map(column, node.children)))
        return Spans(walk.block, starts, ends, JSON_ESCAPES).texts()

    return pl.Series(is_taken), column(*walk.root.children)


def _found(walk: JsonWalk, starts: Ints, ends: Ints) -> FoundValues:
    values = Spans(walk.block, starts, ends, JSON_ESCAPES).texts()
    is_left = walk.statuses != codes.TAKEN
    if b"\\" in walk.block.data:
        is_left |= values.str.contains(_REPLACEMENT, literal=True).fill_null(False).to_numpy()
    is_bare = (starts > 0) & (walk.block.buffer.take(starts - 1, mode="clip") != ord('"'))
    if is_bare.any():  # a cast is a quicker way than the pattern to clear whole numbers
        is_bare &= values.cast(pl.Int64, strict=False).fill_null(0).to_numpy() == 0
    unusual = pl.Series(np.flatnonzero(is_bare))
    if len(unusual):
        unusual = unusual.filter(~values.gather(unusual).str.contains(_PRINTS_AS_WRITTEN))
    return FoundValues(values, pl.Series(np.flatnonzero(is_left)), unusual)


def _walk(texts: pl.Series, members: Sequence[Member]) -> JsonWalk | None:
    """Scan the texts as lines. One with a line break is blanked, so the kernel leaves it."""
    data = pl.concat([texts, pl.Series([""])]).str.join("\n").cast(pl.Binary).item()
    if len(data) > _LARGEST_BLOCK:
        return None
    walk = walk_json_lines(data, members, (), _ExactKeys())
    if walk and len(walk.statuses) > len(texts):
        return _walk(texts.set(texts.str.contains("\n", literal=True), ""), members)
    return walk


def _shape(route: Route) -> DataType:
    shape: DataType = STRING
    for part in reversed(route):
        shape = StructType((Field(part, shape),)) if isinstance(part, str) else ArrayType(shape)
    return shape


def _spans_at(walk: JsonWalk, node: Node, route: Route) -> Ints:
    """The span of the value at `route` on each line. `node` is that of the route's first key."""
    places = None

    def spans_of_node() -> Ints:
        if places is None:
            return walk.spans(node)
        absent = np.full((2, 1), codes.ABSENT, np.int32)  # for the place -1
        return np.hstack([walk.spans(node), absent]).take(places, axis=1)

    for part in route[1:]:
        if isinstance(part, int):
            first, end = spans_of_node().astype(np.int64)
            places = np.where((first >= 0) & (first + part < end), first + part, -1)
        (node,) = node.children
    return spans_of_node()
