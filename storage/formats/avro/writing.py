"""Encodes rows as Avro records: by Polars where it can follow the schema, or else one by one."""

from __future__ import annotations

import io
from collections.abc import Callable, Sequence
from typing import Any, cast

import polars as pl

from warre.core.errors import DataError
from warre.core.frames.batch_kernels import over_batches
from warre.core.frames.sizes import slices_of
from warre.core.types import data_types
from warre.core.types.data_types import ArrayType, DataType, MapType, StructType, polars_type
from warre.storage.formats.avro.schema import TIME_UNITS, Schema, hive_type, not_null

Encoder = Callable[[Any], Any]

_BLOCK_SIZE = 512 << 10
_PLAIN = ("boolean", "int", "long", "float", "double", "string", "bytes")
_FROM_MICROS: dict[str, Encoder] = {
    "ms": lambda micros: micros // 1000,
    "us": lambda micros: micros,
    "ns": lambda micros: micros * 1000,
}


def write_rows(writer: Any, rows: pl.DataFrame, fields: Sequence[Schema]) -> None:
    """Gives fastavro's writer these columns of `counted_type`."""
    import fastavro

    plain = [_plain_value(pl.nth(at), field["type"]) for at, field in enumerate(fields)]
    if any(value is None for value in plain):
        encoders = [(field["name"], _encoder(field["type"], field["name"])) for field in fields]
        for row in rows.iter_rows():
            pairs = zip(encoders, row, strict=True)
            writer.write({name: encode(value) for (name, encode), value in pairs})
        return
    for some in slices_of(rows.select(plain), _BLOCK_SIZE):
        file = io.BytesIO()
        some.rechunk().write_avro(file, name="row")
        file.seek(0)
        for block in fastavro.block_reader(file):
            writer.write_block(block)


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
        case data_types.TINYINT | data_types.SMALLINT:
            return pl.Int32()
    return polars_type(data_type)


def _plain_value(value: pl.Expr, schema: Schema) -> pl.Expr | None:
    """The value as Polars' own writer takes it, if that would encode it by the schema."""
    match schema:
        case [{"type": "null"}, {"type": "long", "logicalType": "timestamp-millis"}]:
            return value // 1000
        case [{"type": "null"}, {"type": "bytes", "logicalType": "decimal"}]:
            return over_batches(_twos_complements, [value], pl.Binary())
    return value if _is_plain(schema) else None


def _twos_complements(decimals: pl.Series) -> pl.Series:
    """Big-endian, and all as wide as the largest needs."""
    import numpy as np
    import pyarrow as pa

    from warre.core.scanning.spans import series_of

    width = cast(int, decimals.to_physical().abs().max() or 0).bit_length() // 8 + 1
    array = decimals.rechunk().to_arrow()
    stored = np.frombuffer(array.buffers()[1], np.uint8).reshape(-1, array.type.byte_width)
    turned = stored[array.offset :][: len(array), width - 1 :: -1].flatten()
    validity = np.packbits(decimals.is_not_null().to_numpy(), bitorder="little")
    return series_of(pa.binary(width), len(array), validity, turned)


def _is_plain(schema: Schema) -> bool:
    """Polars makes every type a union with null, has no maps, and gets some decimals wrong."""
    match schema:
        case [{"type": "null"}, {"type": "record", "fields": [_, *_] as fields}]:
            return all(_is_plain(field["type"]) for field in fields)
        case [{"type": "null"}, {"type": "array", "items": items}]:
            return _is_plain(items)
        case [{"type": "null"}, {"logicalType": "decimal"}]:
            return False
        case [{"type": "null"}, {"type": str(name)} as only]:
            return name in _PLAIN and TIME_UNITS.get(only.get("logicalType"), "us") == "us"
    return False


def _encoder(schema: Schema, where: str) -> Encoder:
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
            members = [(f["name"], _encoder(f["type"], f"{where}.{f['name']}")) for f in fields]
            return lambda struct: {
                name: encode(value)
                for (name, encode), value in zip(members, struct.values(), strict=True)
            }
        case {"type": "array", "items": items}:
            item = _encoder(items, f"an element of {where}")
            return lambda array: [item(element) for element in array]
        case {"type": "map", "values": values}:
            key = _only(lambda text: text is not None, f"a key of {where}", "a string")
            value = _encoder(values, f"a value of {where}")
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
