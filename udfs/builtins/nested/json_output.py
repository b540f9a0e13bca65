"""Writing values as JSON."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import polars as pl

from warre.core.java.date_patterns import print_moments
from warre.core.types.coercion import TIMES
from warre.core.types.data_types import (
    BINARY,
    INSTANT,
    STRING,
    DataType,
    DecimalType,
    Field,
)
from warre.core.values.instants import local_time
from warre.core.values.json_writer import JsonWriter, json_name
from warre.core.values.text_forms import plain_text
from warre.core.values.time_zones import java_zone
from warre.udfs.binding import Invocation, Scalar
from warre.udfs.registry import Example, scalar
from warre.udfs.signatures import ANY, parameters


@dataclass
class _Writer(JsonWriter):
    call: Invocation
    writes_null_members = False

    def text(self, value: pl.Expr, data_type: DataType) -> pl.Expr:
        if data_type in TIMES:
            utc = local_time(self.call.cast(value, data_type, INSTANT), "UTC")
            return print_moments(utc, "yyyy-MM-dd'T'HH:mm:ss.SSSXXX", java_zone(self.call.zone))
        if data_type is BINARY:
            return value.bin.encode("base64")
        if isinstance(data_type, DecimalType):
            return value.cast(pl.String)
        return plain_text(value, data_type)

    def member_names(self, fields: Sequence[Field]) -> Iterable[str]:
        return (json_name(field.spelt) for field in fields)


@scalar("to_json", "to_json(value)", Example("to_json(named_struct('a', 1, 'b', NULL))", '{"a":1}'))
def to_json(call: Invocation) -> Scalar:
    """The value as JSON, with times in ISO form. A struct's NULL fields are left out."""
    types = parameters(call, ANY)
    return Scalar(types, STRING, lambda value: _Writer(call).value(value, types[0]))
