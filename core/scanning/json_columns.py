"""Puts together the column of a struct, array or map that a scan of JSON found."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import polars as pl

from warre.core.frames.nesting import lists_of, structs_of
from warre.core.scanning.blocks import Ints
from warre.core.scanning.json_walk import Node
from warre.core.types.data_types import MapType, StructType


def nested_column(node: Node, starts: Ints, ends: Ints, children: Sequence[pl.Series]) -> pl.Series:
    """Build a nested column from its children's columns. A negative start means NULL."""
    is_null = pl.Series(starts < 0)
    if isinstance(node.type, StructType):
        return structs_of([field.name for field in node.type.fields], children, is_null)
    is_map = isinstance(node.type, MapType)
    items = structs_of(["key", "value"], children) if is_map else children[0]
    return lists_of(items, pl.Series((ends - starts).astype(np.int64)), is_null)
