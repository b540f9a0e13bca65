"""Rows as JSON. Hive's own text for complex values is close, but a strict parser refuses it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import polars as pl

from warre.core.names import unique_names
from warre.core.types.data_types import DataType, Field, is_complex
from warre.core.values.json_writer import JsonWriter, json_name, json_string
from warre.core.values.text_forms import field_text


class _ResultJson(JsonWriter):
    def text(self, value: pl.Expr, data_type: DataType) -> pl.Expr:
        return field_text(value, data_type)

    def key(self, value: pl.Expr, data_type: DataType) -> pl.Expr:
        write = self.value if is_complex(data_type) else self.text
        return json_string(write(value, data_type).fill_null("null"))

    def member_names(self, fields: Sequence[Field]) -> Iterable[str]:
        """Make the names unique, since a JSON parser keeps only one of two equal keys."""
        return map(json_name, unique_names([field.name for field in fields]))


def json_object(fields: Sequence[Field], values: Iterable[pl.Expr]) -> pl.Expr:
    return _ResultJson().object(fields, values)
