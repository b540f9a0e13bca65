"""Columns from the Python objects that the Avro library reads."""

from __future__ import annotations

from decimal import Decimal
from typing import Any

import polars as pl

from warre.core.types.data_types import polars_type
from warre.storage.formats.avro.schema import TIME_UNITS, Schema, hive_type, is_instant, not_null


def decoded(values: list[Any], schema: Schema) -> pl.Series:
    import pyarrow as pa

    return pl.Series(pa.array(values, _arrow_type(schema)))


def default_value(default: Any, schema: Schema) -> Any:
    """A field's default, from its form in JSON to the one that is read from a file."""
    if default is None:
        return None
    match not_null(schema):
        case {"type": "record", "fields": fields}:
            return {
                f["name"]: default_value(default.get(f["name"], f.get("default")), f["type"])
                for f in fields
            }
        case {"type": "array", "items": items}:
            return [default_value(item, items) for item in default]
        case {"type": "map", "values": values}:
            return {key: default_value(value, values) for key, value in default.items()}
        case {"type": "bytes" | "fixed", "logicalType": "decimal"} as decimal:
            units = int.from_bytes(default.encode("latin-1"), signed=True)
            return Decimal(f"{units}e-{decimal.get('scale', 0)}")
        case {"type": "bytes" | "fixed"}:
            return default.encode("latin-1")
    return default


def _arrow_type(schema: Schema) -> Any:
    import pyarrow as pa

    match not_null(schema):
        case {"type": "record", "fields": fields}:
            return pa.struct([(field["name"], _arrow_type(field["type"])) for field in fields])
        case {"type": "array", "items": items}:
            return pa.large_list(_arrow_type(items))
        case {"type": "map", "values": values}:
            return pa.map_(pa.large_string(), _arrow_type(values))
        case {"type": "long", "logicalType": logical} as time if logical in TIME_UNITS:
            return pa.timestamp(TIME_UNITS[logical], "UTC" if is_instant(time) else None)
        case {"type": "null"}:
            return pa.null()
    return pl.Series(dtype=polars_type(hive_type(schema))).to_arrow().type
