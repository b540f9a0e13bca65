"""Rows as JSON. Hive's own text for complex values is close, but a strict parser refuses it."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Sequence

import polars as pl

from warre.core.types.data_types import (
    BOOLEAN,
    FLOATS,
    ArrayType,
    DataType,
    Field,
    MapType,
    StructType,
    is_complex,
    is_numeric,
)
from warre.core.values.text_forms import field_text, json_string


def json_object(fields: Sequence[Field], values: Iterable[pl.Expr]) -> pl.Expr:
    names = _distinct([field.name for field in fields])
    members = [
        json.dumps(name, ensure_ascii=False) + ":" + _json(value, field.type)
        for name, field, value in zip(names, fields, values, strict=True)
    ]
    return "{" + pl.concat_str(members or pl.lit(""), separator=",") + "}"


def _json(value: pl.Expr, data_type: DataType) -> pl.Expr:
    match data_type:
        case ArrayType(element):
            text = "[" + value.list.eval(_json(pl.element(), element)).list.join(",") + "]"
        case MapType(key_type, value_type):
            key = _key(pl.element().struct.field("key"), key_type)
            entry = key + ":" + _json(pl.element().struct.field("value"), value_type)
            text = "{" + value.list.eval(entry).list.join(",") + "}"
        case StructType(fields):
            members = (value.struct[at] for at in range(len(fields)))
            text = pl.when(value.is_not_null()).then(json_object(fields, members))
        case _:
            text = field_text(value, data_type)
            if data_type in FLOATS:  # JSON has no NaN or Infinity
                text = pl.when(value.is_finite()).then(text).otherwise('"' + text + '"')
            elif not (is_numeric(data_type) or data_type is BOOLEAN):
                text = json_string(text)
    return text.fill_null("null")


def _key(value: pl.Expr, data_type: DataType) -> pl.Expr:
    text = _json(value, data_type) if is_complex(data_type) else field_text(value, data_type)
    return json_string(text.fill_null("null"))


def _distinct(names: Sequence[str]) -> Iterator[str]:
    """A parser would keep only one of two members of the same name."""
    given: set[str] = set()
    for name in names:
        new_name, copies = name, 1
        while new_name in given or (copies > 1 and new_name in names):
            copies += 1
            new_name = f"{name}_{copies}"
        given.add(new_name)
        yield new_name
