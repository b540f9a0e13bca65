"""The types that hold another database's values, none of which is rounded or lost.

A declared type is only where a column starts: a query declares none, and SQLite lets any column
hold anything. Each batch widens the type as far as its values need, at worst to STRING.
"""

from __future__ import annotations

import json
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, date, datetime
from decimal import Decimal
from functools import reduce
from typing import Any

import polars as pl
import sqlalchemy as sa

from warre.core.types import data_types
from warre.core.types.data_types import MAX_PRECISION, ArrayType, DataType, DecimalType, polars_type

_SMALL = data_types.INT  # stands for integers that a DOUBLE would hold exactly, until `settled`
_WHOLE = DecimalType(19, 0)
_WIDENINGS = (
    (_SMALL, data_types.BIGINT),
    (_SMALL, data_types.DOUBLE),
    (data_types.DATE, data_types.TIMESTAMP),
)
_OF_CLASSES: dict[type, DataType] = {
    bool: data_types.BOOLEAN,
    float: data_types.DOUBLE,
    bytes: data_types.BINARY,
    date: data_types.DATE,
}
_HELD_AS = {data_types.BIGINT: int, data_types.STRING: str} | {
    t: cls for cls, t in _OF_CLASSES.items()
}


def declared_type(declared: object) -> DataType:
    """Our type for a remote column's, or VOID if it must be inferred from the values."""
    match declared:
        case sa.Boolean():
            return data_types.BOOLEAN
        case sa.Integer():
            return _SMALL
        case sa.Float():
            return data_types.DOUBLE
        case sa.Numeric(precision=int(digits)) if (
            0 <= (declared.scale or 0) <= digits <= MAX_PRECISION
        ):
            return DecimalType(digits, declared.scale or 0)
        case sa.Numeric():
            return DecimalType(1, 0)
        case sa.DateTime():
            return data_types.INSTANT if declared.timezone else data_types.TIMESTAMP
        case sa.Date():
            return data_types.DATE
        case sa.LargeBinary() | sa.BINARY() | sa.VARBINARY():
            return data_types.BINARY
        case sa.ARRAY():
            return ArrayType(declared_type(declared.item_type))
    return data_types.VOID


def as_declared(values: Sequence[Any], declared: DataType) -> list[Any]:
    """The values in their declared type. SQLite gives dates as text, and decimals as floats."""
    if set(map(type, values)) <= {type(None), *_unchanged_classes(declared)}:
        return list(values)
    return [_as_declared(value, declared) for value in values]


def widened(known: DataType, values: Sequence[Any]) -> DataType:
    """The type that holds what `known` does, and these values."""
    by_class = ([v for v in values if type(v) is cls] for cls in set(map(type, values)))
    return reduce(_common, map(_type_of, by_class), known)


def settled(data_type: DataType) -> DataType:
    """The column's type, once all its values have been seen."""
    return data_types.replacing(
        data_types.replacing(data_type, data_types.VOID, data_types.STRING),
        _SMALL,
        data_types.BIGINT,
    )


def series_of(name: str, values: Sequence[Any], data_type: DataType) -> pl.Series:
    if not set(map(type, values)) <= {type(None), _HELD_AS.get(data_type)}:
        values = [_converted(value, data_type) for value in values]
    return pl.Series(name, values, polars_type(data_type))


def _unchanged_classes(declared: DataType) -> tuple[type, ...]:
    if declared in (data_types.DATE, data_types.TIMESTAMP, data_types.INSTANT):
        return date, datetime
    if declared is data_types.BOOLEAN:
        return (bool,)
    return (Decimal,) if isinstance(declared, DecimalType) else (int, float, str, bytes)


def _as_declared(value: Any, declared: DataType) -> Any:
    match value:
        case int() if declared is data_types.BOOLEAN and value in (0, 1):
            return bool(value)
        case int() | float() if isinstance(declared, DecimalType):
            return Decimal(repr(value))
        case str() if declared in (data_types.DATE, data_types.TIMESTAMP, data_types.INSTANT):
            with suppress(ValueError):
                return date.fromisoformat(value)
            with suppress(ValueError):
                return datetime.fromisoformat(value)
        case memoryview() | bytearray():
            return bytes(value)
        case list():
            element = declared.element if isinstance(declared, ArrayType) else data_types.VOID
            return as_declared(value, element)
    is_plain = value is None or type(value) in (int, str, Decimal, datetime, dict, *_OF_CLASSES)
    return value if is_plain else str(value)


def _type_of(values: list[Any]) -> DataType:
    """The type that holds these values, which are all of one Python class."""
    match values[0]:
        case None:
            return data_types.VOID
        case int() if type(values[0]) is int:
            most = max(~min(values), max(values))
            if most < 2**63:
                return _SMALL if most < 2**53 else data_types.BIGINT
            return _decimal_type([Decimal(most + 1)])
        case Decimal():
            return _decimal_type(values)
        case datetime():
            zoned = {value.tzinfo is not None for value in values}
            if len(zoned) > 1:
                return data_types.STRING
            return data_types.INSTANT if True in zoned else data_types.TIMESTAMP
        case list():
            return ArrayType(widened(data_types.VOID, [item for items in values for item in items]))
    return _OF_CLASSES.get(type(values[0]), data_types.STRING)


def _decimal_type(values: list[Decimal]) -> DataType:
    if not all(map(Decimal.is_finite, values)):
        return data_types.STRING
    whole = max(max(value.adjusted() + 1 if value else 0 for value in values), 0)
    scale = max(len(f"{value:f}".partition(".")[2].rstrip("0")) for value in values)
    return _decimal(whole, scale)


def _decimal(whole: int, scale: int) -> DataType:
    return (
        DecimalType(whole + scale or 1, scale)
        if whole + scale <= MAX_PRECISION
        else data_types.STRING
    )


def _common(left: DataType, right: DataType) -> DataType:
    if left == right or right is data_types.VOID:
        return left
    if left is data_types.VOID:
        return right
    for narrow, wide in _WIDENINGS:
        if {left, right} == {narrow, wide}:
            return wide
    match tuple(_WHOLE if side in data_types.INTEGERS else side for side in (left, right)):
        case DecimalType() as one, DecimalType() as other:
            whole = max(one.precision - one.scale, other.precision - other.scale)
            return _decimal(whole, max(one.scale, other.scale))
        case ArrayType(one), ArrayType(other):
            return ArrayType(_common(one, other))
    return data_types.STRING


def _converted(value: Any, data_type: DataType) -> Any:
    match data_type:
        case _ if value is None:
            return None
        case ArrayType(element):
            return [_converted(item, element) for item in value]
        case DecimalType():
            return Decimal(value)
        case data_types.DOUBLE:
            return float(value)
        case data_types.TIMESTAMP if type(value) is date:
            return datetime(value.year, value.month, value.day)
        case data_types.INSTANT:
            return value.astimezone(UTC)
        case data_types.STRING if isinstance(value, dict | list):
            return json.dumps(value, ensure_ascii=False, default=str)
        case data_types.STRING:
            return value.hex() if isinstance(value, bytes) else str(value)
    return value
