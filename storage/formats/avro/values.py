"""Values between Polars and the Python objects that the Avro library reads and writes."""

from __future__ import annotations

from collections.abc import Callable
from decimal import Decimal
from typing import Any

import polars as pl

from warre.core.errors import DataError
from warre.core.types import data_types
from warre.core.types.data_types import ArrayType, DataType, MapType, StructType, polars_type
from warre.storage.formats.avro.schema import TIME_UNITS, Schema, hive_type, is_instant, not_null

Encoder = Callable[[Any], Any]

_FROM_MICROS: dict[str, Encoder] = {
    "ms": lambda micros: micros // 1000,
    "us": lambda micros: micros,
    "ns": lambda micros: micros * 1000,
}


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


def counted_type(data_type: DataType) -> pl.DataType:
    """As `polars_type`, but with days and microseconds as the numbers that Avro stores."""
    match data_type:
        case ArrayType(element):
            return pl.List(counted_type(element))
        case MapType(_, value):
            return pl.List(pl.Struct({"key": pl.String, "value": counted_type(value)}))
        case StructType(fields):
            return pl.Struct({field.name: counted_type(field.type) for field in fields})
        case data_types.DATE | data_types.TIMESTAMP | data_types.INSTANT:
            return pl.Int64()
    return polars_type(data_type)


def encoder(schema: Schema, where: str) -> Encoder:
    """Takes a value of `counted_type`, and refuses one that the schema does not allow."""
    encode = _value_encoder(not_null(schema), where)
    branches = schema if isinstance(schema, list) else [schema]
    nullable = any(branch["type"] == "null" for branch in branches)

    def encode_or_null(value: Any) -> Any:
        if value is None and not nullable:
            raise DataError(f'{where} is NULL, but its Avro type is not a union with "null"')
        return value if value is None or encode is None else encode(value)

    return encode_or_null


def _value_encoder(schema: Schema, where: str) -> Encoder | None:
    match schema:
        case {"type": "record", "fields": fields}:
            members = [(f["name"], encoder(f["type"], f"{where}.{f['name']}")) for f in fields]
            return lambda struct: {
                name: encode(value)
                for (name, encode), value in zip(members, struct.values(), strict=True)
            }
        case {"type": "array", "items": items}:
            item = encoder(items, f"an element of {where}")
            return lambda array: [item(element) for element in array]
        case {"type": "map", "values": values}:
            key = _only(lambda text: text is not None, f"a key of {where}", "a string")
            value = encoder(values, f"a value of {where}")
            return lambda entries: {key(entry["key"]): value(entry["value"]) for entry in entries}
        case {"type": "long", "logicalType": logical} if logical in TIME_UNITS:
            return _FROM_MICROS[TIME_UNITS[logical]]
        case {"type": "enum", "symbols": symbols}:
            return _only(set(symbols).__contains__, where, f"one of {', '.join(symbols)}")
        case {"type": "fixed", "size": size} if hive_type(schema) is data_types.BINARY:
            return _only(lambda data: len(data) == size, where, f"{size} bytes long")
    return None


def _only(allows: Callable[[Any], bool], where: str, expected: str) -> Encoder:
    def check(value: Any) -> Any:
        if not allows(value):
            shown = "NULL" if value is None else f"{value!r:.60}"
            raise DataError(f"{where} is {shown}, but in Avro it must be {expected}")
        return value

    return check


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
