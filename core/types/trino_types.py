"""The types that Trino has and Hive lacks, and Trino's names for all types."""

from __future__ import annotations

from warre.core.types.data_types import (
    BINARY,
    FLOAT,
    INSTANT,
    INT,
    INTERVAL_DAY_TIME,
    INTERVAL_YEAR_MONTH,
    MAX_PRECISION,
    STRING,
    TIMESTAMP,
    VOID,
    ArrayType,
    DataType,
    DecimalType,
    DistinctType,
    MapType,
    StructType,
    replacing,
)

JSON = DistinctType("json", STRING)
"""Valid JSON with no spaces between its tokens."""

UUID = DistinctType("uuid", STRING)
"""In lower case, with its hyphens."""

IP_ADDRESS = DistinctType("ipaddress", BINARY)
"""16 bytes. An IPv4 address is mapped into IPv6."""

ZONED = DistinctType("timestamp with time zone", DecimalType(MAX_PRECISION, 0))
"""An instant with a zone of its own, packed by `core.values.trino.zoned_times`.

An INSTANT is the same type to Trino's queries. Its zone is the session's.
"""

DEFAULT_DIGITS = 3
"""The digits after the second, in a timestamp whose type does not say."""

_STORED_AS = {JSON: STRING, UUID: STRING, IP_ADDRESS: STRING, ZONED: INSTANT}
_NAMES: dict[DataType, str] = {
    VOID: "unknown",
    INT: "integer",
    FLOAT: "real",
    STRING: "varchar",
    BINARY: "varbinary",
    INTERVAL_YEAR_MONTH: "interval year to month",
    INTERVAL_DAY_TIME: "interval day to second",
}


def stored_type(data_type: DataType) -> DataType:
    """The type of Hive's in which a value leaves its query."""
    for own, stored in _STORED_AS.items():
        data_type = replacing(data_type, own, stored)
    return data_type


def unnamed_field(position: int) -> str:
    """What a row's field is called if it has no name, as in Hive's `struct`."""
    return f"col{position + 1}"


def has_field_names(row: StructType) -> bool:
    return any(field.name != unnamed_field(at) for at, field in enumerate(row.fields))


def trino_name(data_type: DataType, digits: int = DEFAULT_DIGITS) -> str:
    match data_type:
        case ArrayType(element):
            return f"array({trino_name(element)})"
        case MapType(key, value):
            return f"map({trino_name(key)}, {trino_name(value)})"
        case StructType(fields):
            is_named = has_field_names(data_type)
            members = (f"{f.name} " * is_named + trino_name(f.type) for f in fields)
            return f"row({', '.join(members)})"
    if data_type in (TIMESTAMP, INSTANT, ZONED):
        return f"timestamp({digits})" + " with time zone" * (data_type is not TIMESTAMP)
    return _NAMES.get(data_type) or str(data_type)
