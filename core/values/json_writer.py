"""Writes values of any type as JSON text."""

from __future__ import annotations

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence

import polars as pl

from warre.core.types.data_types import (
    BOOLEAN,
    DATE,
    FLOATS,
    TIMESTAMP,
    ArrayType,
    DataType,
    Field,
    MapType,
    StructType,
    is_numeric,
)


class JsonWriter(ABC):
    """Strict JSON, unless a subclass says otherwise. A NULL at the top level stays NULL."""

    writes_null_members = True

    @abstractmethod
    def text(self, value: pl.Expr, data_type: DataType) -> pl.Expr:
        """The text of a primitive value, before it is quoted."""

    def value(self, value: pl.Expr, data_type: DataType) -> pl.Expr:
        match data_type:
            case ArrayType(element):
                return "[" + _joined(value, self.item(pl.element(), element)) + "]"
            case MapType(key_type, value_type):
                key = self.key(pl.element().struct.field("key"), key_type)
                item = self.item(pl.element().struct.field("value"), value_type)
                return "{" + _joined(value, key + ":" + item) + "}"
            case StructType(fields):
                members = (value.struct[at] for at in range(len(fields)))
                return pl.when(value.is_not_null()).then(self.object(fields, members))
        return self.primitive(value, data_type)

    def item(self, value: pl.Expr, data_type: DataType) -> pl.Expr:
        return self.value(value, data_type).fill_null("null")

    def object(self, fields: Sequence[Field], values: Iterable[pl.Expr]) -> pl.Expr:
        members = list(zip(self.member_names(fields), fields, values, strict=True))
        if self.writes_null_members:  # in one step, since each copies all the text
            pieces = [pl.lit("{")]
            for at, (name, field, value) in enumerate(members):
                pieces += [pl.lit(f"{',' * bool(at)}{name}:"), self.item(value, field.type)]
            return pl.concat_str(*pieces, pl.lit("}"))
        texts = [f"{name}:" + self.value(value, field.type) for name, field, value in members]
        return "{" + pl.concat_str(texts or pl.lit(""), separator=",", ignore_nulls=True) + "}"

    def primitive(self, value: pl.Expr, data_type: DataType) -> pl.Expr:
        text = self.text(value, data_type)
        if data_type in FLOATS:  # JSON has no NaN or Infinity
            return pl.when(value.is_finite()).then(text).otherwise('"' + text + '"')
        if data_type in (DATE, TIMESTAMP):  # which have nothing to escape
            return '"' + text + '"'
        return text if is_numeric(data_type) or data_type is BOOLEAN else json_string(text)

    def key(self, value: pl.Expr, data_type: DataType) -> pl.Expr:
        """The key of a map's entry."""
        return json_string(self.text(value, data_type))

    @abstractmethod
    def member_names(self, fields: Sequence[Field]) -> Iterable[str]:
        """The keys of an object, in quotes."""


def json_name(name: str) -> str:
    return json.dumps(name, ensure_ascii=False)


def json_string(text: pl.Expr) -> pl.Expr:
    encoded = pl.struct(s=text).struct.json_encode().str.strip_prefix('{"s":').str.strip_suffix("}")
    return pl.when(text.is_not_null()).then(encoded)


def _joined(items: pl.Expr, item_text: pl.Expr) -> pl.Expr:
    return items.list.eval(item_text).list.join(",")
