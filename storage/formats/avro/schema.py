"""Avro schemas: where a table declares one, and how their types correspond to Hive's."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from typing import Any
from urllib.parse import unquote, urlsplit

from warre.catalog.model import TableColumn
from warre.core.errors import SemanticError, StorageError, Unsupported
from warre.core.types import data_types
from warre.core.types.data_types import (
    ArrayType,
    CharType,
    DataType,
    DecimalType,
    Field,
    MapType,
    StructType,
    VarcharType,
)
from warre.storage.fs.filesystem import filesystem_of, is_local, normal_path

Schema = Any
"""A schema as JSON has it: a name, a list for a union, or an object."""

TIME_UNITS = {
    f"{kind}-{name}": unit
    for kind in ("timestamp", "local-timestamp")
    for name, unit in (("millis", "ms"), ("micros", "us"), ("nanos", "ns"))
}

ADJUSTED = "adjust-to-utc"
"""Iceberg's mark of whether a timestamp is an instant. Hive knows no `local-timestamp`."""

SCHEMA_URL = "avro.schema.url"

_MOST_TYPES = 100_000
_MOST_DEPTH = 100
_PRIMITIVES = {
    "null": data_types.VOID,
    "boolean": data_types.BOOLEAN,
    "int": data_types.INT,
    "long": data_types.BIGINT,
    "float": data_types.FLOAT,
    "double": data_types.DOUBLE,
    "string": data_types.STRING,
    "bytes": data_types.BINARY,
}
_WRITTEN_AS: dict[DataType, Schema] = {
    **{data_type: name for name, data_type in _PRIMITIVES.items()},
    data_types.TINYINT: "int",
    data_types.SMALLINT: "int",
    data_types.DATE: {"type": "int", "logicalType": "date"},
    data_types.INSTANT: {"type": "long", "logicalType": "timestamp-micros", ADJUSTED: True},
}


def declared_schema(properties: Mapping[str, str]) -> Schema | None:
    """The record that `avro.schema.literal` or `avro.schema.url` gives, if either does."""
    from fastavro.schema import SchemaParseException, parse_schema

    keys = ("avro.schema.literal", SCHEMA_URL)
    key = next((key for key in keys if properties.get(key, "none") != "none"), None)
    if key is None:
        return None
    try:
        schema = json.loads(properties[key] if key == keys[0] else _fetch(properties[key]))
        record_fields(schema)
        parse_schema(undecorated(schema))
    except (ValueError, KeyError, TypeError, RecursionError, SchemaParseException) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise SemanticError(f"{key} is not the schema of an Avro record: {cause}") from None
    return schema


def declared_columns(properties: Mapping[str, str]) -> list[TableColumn] | None:
    schema = declared_schema(properties)
    if schema is None:
        return None
    return [
        TableColumn(number, field["name"].lower(), hive_type(field["type"]), field.get("doc"))
        for number, field in enumerate(record_fields(schema), start=1)
    ]


def record_fields(schema: Schema) -> list[dict[str, Any]]:
    """A record's fields, with every type an object or a union, and named types spelled out."""
    record = not_null(_Expansion().of(schema, "", 0))
    if isinstance(record, list) or record["type"] != "record":
        raise ValueError('its "type" must be "record"')
    return list(record["fields"])


def not_null(schema: Schema) -> Schema:
    """A union of null and one type is that type, since any value in Hive may be NULL."""
    if not isinstance(schema, list):
        return schema
    others = [branch for branch in schema if branch["type"] != "null"] or [{"type": "null"}]
    return others[0] if len(others) == 1 else others


def is_instant(schema: Schema) -> bool:
    """Whether a timestamp type, one in `TIME_UNITS`, is an instant and not local time."""
    return not schema["logicalType"].startswith("local") and schema.get(ADJUSTED) is not False


def hive_type(schema: Schema, has_instants: bool = False) -> DataType:
    """The SQL type of a field from `record_fields`. To Hive, every time is a TIMESTAMP."""
    match not_null(schema):
        case list():
            raise Unsupported("an Avro union of several types, which Hive reads as UNIONTYPE")
        case {"type": "record", "fields": fields}:
            members = (Field(f["name"].lower(), hive_type(f["type"], has_instants)) for f in fields)
            return StructType(tuple(members))
        case {"type": "array", "items": items}:
            return ArrayType(hive_type(items, has_instants))
        case {"type": "map", "values": values}:
            return MapType(data_types.STRING, hive_type(values, has_instants))
        case {"type": "bytes" | "fixed", "logicalType": "decimal", "precision": digits} as decimal:
            return DecimalType(int(digits), int(decimal.get("scale", 0)))
        case {"type": "string", "logicalType": "char", "maxLength": length}:
            return CharType(int(length))
        case {"type": "string", "logicalType": "varchar", "maxLength": length}:
            return VarcharType(int(length))
        case {"type": "int", "logicalType": "date"}:
            return data_types.DATE
        case {"type": "long", "logicalType": logical} as time if logical in TIME_UNITS:
            return data_types.INSTANT if has_instants and is_instant(time) else data_types.TIMESTAMP
        case {"type": "enum"}:
            return data_types.STRING
        case {"type": "fixed"}:
            return data_types.BINARY
        case primitive:
            return _PRIMITIVES[primitive["type"]]


def schema_for(columns: Sequence[TableColumn], time_unit: str = "millis") -> Schema:
    """The schema of a table that declares none. Every value may be NULL."""
    return _record([Field(column.name, column.type) for column in columns], count(), time_unit)


def undecorated(schema: Schema) -> Schema:
    """The same encoding, less defaults and all logical types but decimals.

    Values then arrive as plain numbers, whatever their year. Old writers quote a decimal's scale.
    """
    match schema:
        case list():
            return [undecorated(branch) for branch in schema]
        case {"logicalType": "decimal", "precision": digits}:
            return {**schema, "precision": int(digits), "scale": int(schema.get("scale", 0))}
        case dict():
            return {
                key: undecorated(value) if key in ("type", "fields", "items", "values") else value
                for key, value in schema.items()
                if key not in ("logicalType", "default")
            }
    return schema


def schema_place(url: str) -> str:
    """The path or the object that a value of `avro.schema.url` means."""
    parts = urlsplit(url)
    if not is_local(url) and parts.scheme not in ("file", "http", "https"):
        return normal_path(url)
    path = unquote(parts.path) if parts.scheme else url
    if parts.scheme not in ("", "file") or parts.netloc or not path.startswith("/"):
        raise Unsupported(f"avro.schema.url={url}; give an absolute path or an s3:// URL")
    return path


def _fetch(url: str) -> bytes:
    path = schema_place(url)
    try:
        return filesystem_of(path).read(path)
    except OSError as error:
        raise StorageError(f"cannot read avro.schema.url, {path}: {error.strerror}") from None


def _record(fields: Sequence[Field], numbers: Iterator[int], unit: str) -> Schema:
    return {
        "type": "record",
        "name": f"record_{next(numbers)}",
        "fields": [
            {
                "name": field.name,
                "type": ["null", _written(field.type, numbers, unit)],
                "default": None,
            }
            for field in fields
        ],
    }


def _written(data_type: DataType, numbers: Iterator[int], unit: str) -> Schema:
    match data_type:
        case StructType(fields):
            return _record(fields, numbers, unit)
        case ArrayType(element):
            return {"type": "array", "items": ["null", _written(element, numbers, unit)]}
        case MapType(key, value):
            if not data_types.is_text(key):
                raise SemanticError(f"Avro cannot store {data_type}; a map's keys must be strings")
            return {"type": "map", "values": ["null", _written(value, numbers, unit)]}
        case DecimalType(digits, scale):
            return {"type": "bytes", "logicalType": "decimal", "precision": digits, "scale": scale}
        case data_types.TIMESTAMP:
            return {"type": "long", "logicalType": f"timestamp-{unit}", ADJUSTED: False}
        case CharType(length):
            return {"type": "string", "logicalType": "char", "maxLength": length}
        case VarcharType(length):
            return {"type": "string", "logicalType": "varchar", "maxLength": length}
    return _WRITTEN_AS[data_type]


class _Expansion:
    """Replaces each name of a type by its definition. A type that holds itself has no end."""

    def __init__(self) -> None:
        self._definitions: dict[str, tuple[Schema, str]] = {}
        self._count = 0

    def of(self, schema: Schema, namespace: str, depth: int) -> Schema:
        self._count += 1
        if depth > _MOST_DEPTH or self._count > _MOST_TYPES:
            raise Unsupported(
                f"an Avro schema that is recursive, over {_MOST_DEPTH} levels deep, "
                f"or of over {_MOST_TYPES:,} types"
            )
        match schema:
            case list():
                return [self.of(branch, namespace, depth + 1) for branch in schema]
            case str():
                return self.of({"type": schema}, namespace, depth)
            case {"type": "record" | "enum" | "fixed"}:
                return self._define(schema, namespace, depth)
            case {"type": "array"}:
                return {**schema, "items": self.of(schema["items"], namespace, depth + 1)}
            case {"type": "map"}:
                return {**schema, "values": self.of(schema["values"], namespace, depth + 1)}
            case {"type": str(name)} if name in _PRIMITIVES:
                return schema
            case {"type": str(name)}:
                known = self._definitions.get(f"{namespace}.{name}") or self._definitions.get(name)
                if known is None:
                    raise ValueError(f"there is no type {name!r}")
                return self.of(*known, depth)
        raise ValueError(f"{json.dumps(schema):.60} is not a type")

    def _define(self, schema: Schema, outer: str, depth: int) -> Schema:
        prefix, _, name = str(schema["name"]).rpartition(".")
        namespace = prefix or schema.get("namespace", outer)
        self._definitions[f"{namespace}.{name}" if namespace else name] = schema, outer
        if schema["type"] != "record":
            return schema
        fields = [
            {
                **field,
                "name": str(field["name"]),
                "type": self.of(field["type"], namespace, depth + 1),
            }
            for field in schema["fields"]
        ]
        return {**schema, "fields": fields}
