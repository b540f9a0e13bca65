"""CAST from JSON for many rows at once. It leaves each row that needs a conversion of a scalar."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import polars as pl

from warre.core.scanning.kernels import json_node_codes as kinds
from warre.core.types.data_types import (
    BOOLEAN,
    DOUBLE,
    INTEGERS,
    STRING,
    ArrayType,
    DataType,
    MapType,
    StructType,
    polars_type,
)
from warre.core.types.trino_types import JSON, has_field_names

if TYPE_CHECKING:
    from warre.core.scanning.json_tree import JsonValues

USUAL_SCALARS = (STRING, BOOLEAN, DOUBLE, *INTEGERS)


def is_usual(target: DataType) -> bool:
    match target:
        case ArrayType(element):
            return is_usual(element)
        case MapType(key, value):
            return key is STRING and is_usual(value)
        case StructType(fields):
            return has_field_names(target) and all(is_usual(field.type) for field in fields)
    return target in (JSON, *USUAL_SCALARS)


def values_as(
    values: JsonValues, target: DataType, canonical: Callable[[pl.Series], pl.Series]
) -> pl.Series:
    """Each value, of a tree whose numbers are as written, in a type that `is_usual`."""
    from warre.core.frames.nesting import lists_of, structs_of  # which loads Arrow

    if target == JSON:
        return canonical(values.json())
    if target in USUAL_SCALARS:
        return scalars_as(values, target)
    is_fit = values.are(kinds.ARRAY if isinstance(target, ArrayType) else kinds.OBJECT)
    values.leave(~is_fit & ~values.are(kinds.NULL))
    inside, is_null = values.where(is_fit).children(), pl.Series(~is_fit)
    if isinstance(target, StructType):
        keys, fields = inside.keys().str.to_lowercase(), []
        for field in target.fields:
            members = inside.where((keys == field.name.lower()).to_numpy())
            fields.append(values.by_parent(members, values_as(members, field.type, canonical)))
        return structs_of([field.name for field in target.fields], fields, is_null)
    if isinstance(target, MapType):
        entries = inside.keys(), values_as(inside, target.value, canonical)
        items = structs_of(["key", "value"], entries)
    else:
        assert isinstance(target, ArrayType)
        items = values_as(inside, target.element, canonical)
    return lists_of(items, pl.Series(values.sizes * is_fit), is_null)


def scalars_as(values: JsonValues, target: DataType) -> pl.Series:
    texts, is_number = values.texts(), pl.Series(values.are(kinds.NUMBER))
    if target is BOOLEAN:
        read = (texts == "true").set(pl.Series(~values.are(kinds.TRUE, kinds.FALSE)), None)
    elif target is STRING:
        is_double = is_number & texts.str.contains("[.eE]")
        read = texts.set(is_double | pl.Series(values.are(kinds.ARRAY, kinds.OBJECT)), None)
    else:
        read = texts.set(~is_number, None).cast(polars_type(target), strict=False)
    values.leave(read.is_null().to_numpy() & ~values.are(kinds.NULL))
    return read
