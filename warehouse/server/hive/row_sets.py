"""A result's columns and rows in HiveServer2's terms."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import polars as pl
from TCLIService import ttypes
from TCLIService.ttypes import TProtocolVersion, TTypeId

from warre.core.types import data_types
from warre.core.types.data_types import CharType, DataType, DecimalType, Field, VarcharType
from warre.core.values.text_forms import display_text
from warre.display.cells import in_zone
from warre.result import Result
from warre.server.hive.messages import Struct

_INTERVALS = (data_types.INTERVAL_YEAR_MONTH, data_types.INTERVAL_DAY_TIME)
_TEXT = "stringVal", ttypes.TStringColumn, ""
_COLUMNS: dict[DataType, tuple[str, Struct, object]] = {  # a member, its class, and NULL's filler
    data_types.BOOLEAN: ("boolVal", ttypes.TBoolColumn, False),
    data_types.TINYINT: ("byteVal", ttypes.TByteColumn, 0),
    data_types.SMALLINT: ("i16Val", ttypes.TI16Column, 0),
    data_types.INT: ("i32Val", ttypes.TI32Column, 0),
    data_types.BIGINT: ("i64Val", ttypes.TI64Column, 0),
    data_types.FLOAT: ("doubleVal", ttypes.TDoubleColumn, 0.0),
    data_types.DOUBLE: ("doubleVal", ttypes.TDoubleColumn, 0.0),
    data_types.BINARY: ("binaryVal", ttypes.TBinaryColumn, b""),
    data_types.STRING: _TEXT,
}


def type_family(data_type: DataType) -> str:
    """A type's name without parameters, such as DECIMAL or ARRAY.

    Instants are sent as TIMESTAMP, since few clients support a zoned type.
    """
    if data_type is data_types.INSTANT:
        return "TIMESTAMP"
    return str(data_type).partition("<")[0].partition("(")[0].upper()


def table_schema(fields: Sequence[Field], version: int) -> Struct:
    columns = [
        ttypes.TColumnDesc(field.name, _description(field.type, version), position)
        for position, field in enumerate(fields, 1)
    ]
    return ttypes.TTableSchema(columns)


def row_set(frame: pl.DataFrame, fields: Sequence[Field], zone: str, offset: int) -> Struct:
    """Numbers, booleans and bytes go as they are, and all else as Hive prints it."""
    columns = frame.get_columns()
    if texts := _texts(fields, zone) if frame.height else {}:
        made = frame.with_columns(**{f"text {at}": text for at, text in texts.items()})
        columns = [made[f"text {at}"] if at in texts else own for at, own in enumerate(columns)]
    return ttypes.TRowSet(offset, [], list(map(_column, columns, fields)))


def _texts(fields: Sequence[Field], zone: str) -> dict[int, pl.Expr]:
    if all(field.type in _COLUMNS for field in fields):
        return {}
    shown, values = in_zone(Result(fields, zone=zone))
    return {
        at: display_text(values[at], shown[at].type)
        for at, field in enumerate(fields)
        if field.type not in _COLUMNS
    }


def _column(values: pl.Series, field: Field) -> Struct:
    member, column_class, filler = _COLUMNS.get(field.type, _TEXT)
    if field.type is data_types.FLOAT:  # as in Hive, 1.1 stays 1.1 and does not gain digits
        values = values.cast(pl.String).cast(pl.Float64)
    if values.has_nulls():
        nulls = np.packbits(values.is_null().to_numpy(), bitorder="little").tobytes()
        values = values.fill_null(filler)
    else:
        nulls = bytes((len(values) + 7) // 8)
    return ttypes.TColumn(**{member: column_class(values.to_list(), nulls)})


def _description(data_type: DataType, version: int) -> Struct:
    """Hive calls every type primitive here. One that the client's version lacks is STRING."""
    lacks_intervals = version < TProtocolVersion.HIVE_CLI_SERVICE_PROTOCOL_V8
    if data_type in _INTERVALS and lacks_intervals:
        data_type = data_types.STRING
    family = "NULL" if data_type is data_types.VOID else type_family(data_type)
    entry = ttypes.TPrimitiveTypeEntry(getattr(TTypeId, f"{family}_TYPE"), _qualifiers(data_type))
    return ttypes.TTypeDesc([ttypes.TTypeEntry(primitiveEntry=entry)])


def _qualifiers(data_type: DataType) -> Struct | None:
    match data_type:
        case DecimalType(precision, scale):
            numbers = {"precision": precision, "scale": scale}
        case CharType(length) | VarcharType(length):
            numbers = {"characterMaximumLength": length}
        case _:
            return None
    return ttypes.TTypeQualifiers({k: ttypes.TTypeQualifierValue(n) for k, n in numbers.items()})
