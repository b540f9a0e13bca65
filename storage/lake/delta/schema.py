"""What a table's protocol demands of a reader, and its columns in Warre's terms."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from warre.catalog.model import TableColumn
from warre.core.errors import Unsupported
from warre.core.types import data_types
from warre.core.types.data_types import ArrayType, DataType, DecimalType, Field, MapType, StructType
from warre.storage.formats.schema.mapped_columns import ColumnMapping, FieldMapping

_NEWEST_READER = 3
_FEATURES = {
    "columnMapping",
    "deletionVectors",
    "timestampNtz",
    "typeWidening",
    "typeWidening-preview",
    "v2Checkpoint",
    "vacuumProtocolCheck",
    # Writers list these in tables that have no such column. A column that is one is refused.
    "variantShredding",
    "variantShredding-preview",
    "variantType",
    "variantType-preview",
}
_PRIMITIVES: dict[str, DataType] = {
    "binary": data_types.BINARY,
    "boolean": data_types.BOOLEAN,
    "byte": data_types.TINYINT,
    "date": data_types.DATE,
    "double": data_types.DOUBLE,
    "float": data_types.FLOAT,
    "integer": data_types.INT,
    "long": data_types.BIGINT,
    "short": data_types.SMALLINT,
    "string": data_types.STRING,
    "timestamp": data_types.INSTANT,
    "timestamp_ntz": data_types.TIMESTAMP,
    "void": data_types.STRING,
}
_PHYSICAL_NAME = "delta.columnMapping.physicalName"
_DECIMAL = re.compile(r"decimal\(\s*(\d+)\s*,\s*(\d+)\s*\)")


@dataclass(frozen=True)
class Schema:
    """`partition_columns` are among `columns`, at any place. Their values are in the log."""

    columns: tuple[TableColumn, ...]
    partition_columns: tuple[TableColumn, ...]
    mapping: ColumnMapping

    def stored_name(self, column: TableColumn) -> str:
        """The name under which the log keeps a column's statistics."""
        return self.mapping[column.id].stored_names[0]


def check_protocol(protocol: Mapping[str, Any], location: str) -> None:
    if (version := protocol["minReaderVersion"]) > _NEWEST_READER:
        raise Unsupported(f"{location} needs version {version} of Delta Lake's reader protocol")
    if lacking := sorted(set(protocol.get("readerFeatures") or ()) - _FEATURES):
        raise Unsupported(
            f"{location} uses the Delta Lake feature {', '.join(lacking)}, which is not supported"
        )


def schema_of(metadata: Mapping[str, Any], protocol: Mapping[str, Any], location: str) -> Schema:
    if (provider := (metadata.get("format") or {}).get("provider", "parquet")) != "parquet":
        raise Unsupported(f"{location} is a Delta Lake table of {provider} files")
    reader = _Fields(_mapping_mode(metadata, protocol, location), location)
    stored = json.loads(metadata["schemaString"])["fields"]
    columns, mapping = {}, {}
    for number, (each, (field, found)) in enumerate(zip(stored, reader.of(stored), strict=True), 1):
        comment = (each.get("metadata") or {}).get("comment")
        columns[field.name] = TableColumn(
            number, field.name, field.type, comment, spelling=field.spelling
        )
        mapping[number] = found
    keys = tuple(columns[name.lower()] for name in metadata.get("partitionColumns") or ())
    return Schema(tuple(columns.values()), keys, mapping)


def _mapping_mode(metadata: Mapping[str, Any], protocol: Mapping[str, Any], location: str) -> str:
    """The property counts only if the protocol allows it."""
    features = protocol.get("readerFeatures") or ()
    if protocol["minReaderVersion"] != 2 and "columnMapping" not in features:
        return "none"
    mode = str(
        (metadata.get("configuration") or {}).get("delta.columnMapping.mode", "none")
    ).lower()
    if mode not in ("none", "name", "id"):
        raise Unsupported(f"{location} uses column mapping by {mode!r}, which is not supported")
    return mode


@dataclass(frozen=True)
class _Fields:
    mode: str
    location: str

    def of(self, stored: list[dict[str, Any]]) -> list[tuple[Field, FieldMapping]]:
        names = [each["name"].lower() for each in stored]
        if not names or len(set(names)) < len(names):
            raise ValueError("a struct has no fields, or two of one name")
        return list(map(self._field, stored))

    def _field(self, stored: dict[str, Any]) -> tuple[Field, FieldMapping]:
        spelling, notes = stored["name"], stored.get("metadata") or {}
        data_type, children = self._type(stored["type"], spelling)
        number = notes["delta.columnMapping.id"] if self.mode == "id" else None
        if self.mode == "none":  # Trino has mapped columns without saying so in the protocol
            names = tuple(filter(None, (spelling, notes.get(_PHYSICAL_NAME))))
        else:
            names = (notes[_PHYSICAL_NAME],)
        found = FieldMapping(spelling.lower(), number, names, children)
        return Field(spelling.lower(), data_type, spelling), found

    def _type(self, stored: Any, name: str) -> tuple[DataType, tuple[FieldMapping, ...]]:
        match stored:
            case str() if stored in _PRIMITIVES:
                return _PRIMITIVES[stored], ()
            case str() if decimal := _DECIMAL.fullmatch(stored):
                return DecimalType(int(decimal[1]), int(decimal[2])), ()
            case {"type": "struct", "fields": members}:
                fields, children = zip(*self.of(members), strict=True)
                return StructType(fields), children
            case {"type": "array", "elementType": element}:
                inner, children = self._type(element, name)
                return ArrayType(inner), (FieldMapping("element", children=children),)
            case {"type": "map", "keyType": key, "valueType": value}:
                (keys, in_key), (values, in_value) = self._type(key, name), self._type(value, name)
                entry = (
                    FieldMapping("key", children=in_key),
                    FieldMapping("value", children=in_value),
                )
                return MapType(keys, values), entry
            case {"type": "udt", "sqlType": plain}:
                return self._type(plain, name)
        raise Unsupported(
            f"{name} in {self.location} has the Delta Lake type {stored}, which is not supported"
        )
