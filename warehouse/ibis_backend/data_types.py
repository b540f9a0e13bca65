"""Ibis's types as Warre's, and the other way round."""

from __future__ import annotations

from collections.abc import Iterable

import ibis
import ibis.expr.datatypes as dt
from ibis.backends.sql.datatypes import TrinoType
from ibis.common.exceptions import UnsupportedBackendType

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

_FRACTION_DIGITS = 6
_TO_IBIS: dict[DataType, dt.DataType] = {
    data_types.VOID: dt.null,
    data_types.BOOLEAN: dt.boolean,
    data_types.TINYINT: dt.int8,
    data_types.SMALLINT: dt.int16,
    data_types.INT: dt.int32,
    data_types.BIGINT: dt.int64,
    data_types.FLOAT: dt.float32,
    data_types.DOUBLE: dt.float64,
    data_types.STRING: dt.string,
    data_types.BINARY: dt.binary,
    data_types.DATE: dt.date,
    data_types.TIMESTAMP: dt.Timestamp(scale=_FRACTION_DIGITS),
    data_types.INTERVAL_YEAR_MONTH: dt.Interval("M"),
    data_types.INTERVAL_DAY_TIME: dt.Interval("us"),
}


class CastTypes(TrinoType):
    """The types that a query casts to. Trino's defaults would round times to milliseconds."""

    @classmethod
    def _from_ibis_Timestamp(cls, dtype: dt.Timestamp) -> object:
        digits = _FRACTION_DIGITS if dtype.scale is None else min(dtype.scale, _FRACTION_DIGITS)
        return super()._from_ibis_Timestamp(dtype.copy(scale=digits))

    @classmethod
    def _from_ibis_UInt64(cls, dtype: dt.UInt64) -> object:
        return cls.from_ibis(dt.Decimal(20, 0))


_FROM_IBIS: dict[type, DataType] = {type(theirs): ours for ours, theirs in _TO_IBIS.items()} | {
    dt.Null: data_types.STRING,
    dt.UInt8: data_types.SMALLINT,
    dt.UInt16: data_types.INT,
    dt.UInt32: data_types.BIGINT,
    dt.UInt64: DecimalType(20, 0),
    dt.Float16: data_types.FLOAT,
    dt.JSON: data_types.STRING,
    dt.UUID: data_types.STRING,
    dt.INET: data_types.STRING,
}


def ibis_schema(fields: Iterable[Field], zone: str) -> ibis.Schema:
    return ibis.Schema.from_tuples((field.name, _ibis_type(field.type, zone)) for field in fields)


def _ibis_type(data_type: DataType, zone: str) -> dt.DataType:
    match data_type:
        case data_types.INSTANT:
            return dt.Timestamp(zone, _FRACTION_DIGITS)
        case DecimalType(precision, scale):
            return dt.Decimal(precision, scale)
        case CharType() | VarcharType():
            return dt.string
        case ArrayType(element):
            return dt.Array(_ibis_type(element, zone))
        case MapType(key, value):
            return dt.Map(_ibis_type(key, zone), _ibis_type(value, zone))
        case StructType(fields):
            return ibis_schema(fields, zone).as_struct()
    return _TO_IBIS[data_type]


def warre_type(dtype: dt.DataType) -> DataType:
    match dtype:
        case dt.Timestamp() if dtype.timezone:
            return data_types.INSTANT
        case dt.Interval() if dtype.unit.short in "YQM":
            return data_types.INTERVAL_YEAR_MONTH
        case dt.Decimal() if dtype.precision is None:
            return DecimalType(CastTypes.default_decimal_precision, CastTypes.default_decimal_scale)
        case dt.Decimal():
            return DecimalType(dtype.precision, dtype.scale or 0)
        case dt.Array():
            return ArrayType(warre_type(dtype.value_type))
        case dt.Map():
            return MapType(warre_type(dtype.key_type), warre_type(dtype.value_type))
        case dt.Struct():
            return StructType(tuple(Field(n.lower(), warre_type(t)) for n, t in dtype.items()))
    if type(dtype) not in _FROM_IBIS:
        raise UnsupportedBackendType(f"Warre has no type for {dtype}; cast it to a string")
    return _FROM_IBIS[type(dtype)]
