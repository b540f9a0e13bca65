"""The type that a column needs for the values that its files show now."""

from __future__ import annotations

from functools import reduce

from warre.core.types.coercion import MOMENTS
from warre.core.types.data_types import (
    BIGINT,
    BOOLEAN,
    DATE,
    DOUBLE,
    INTEGERS,
    STRING,
    VOID,
    ArrayType,
    DataType,
    DecimalType,
    Field,
    MapType,
    StructType,
    is_complex,
    is_numeric,
    is_text,
)


def widened(old: DataType, found: DataType) -> DataType:
    """`old` if it reads the values that were inferred as `found`, else a type that holds both."""
    if found in (VOID, old) or is_text(old):
        return old
    match old, found:
        case _ if old is VOID:
            return found
        case StructType(), StructType():
            members = {field.name: field.type for field in old.fields}
            for field in found.fields:
                members[field.name] = widened(members.get(field.name, VOID), field.type)
            return StructType(tuple(map(Field, members, members.values())))
        case StructType() | MapType(), StructType() | MapType():
            key = old.key if isinstance(old, MapType) else STRING
            return MapType(key, reduce(widened, [*_value_types(old), *_value_types(found)]))
        case ArrayType(), ArrayType():
            return ArrayType(widened(old.element, found.element))
        case _ if is_complex(old) or is_complex(found):
            return STRING
    return _widened_primitive(old, found)


def _value_types(data_type: StructType | MapType) -> list[DataType]:
    if isinstance(data_type, MapType):
        return [data_type.value]
    return [field.type for field in data_type.fields]


def _widened_primitive(old: DataType, found: DataType) -> DataType:
    if old in INTEGERS and found in INTEGERS:
        return max(old, found, key=INTEGERS.index)
    if is_numeric(old) and is_numeric(found):
        is_whole = old in INTEGERS or (isinstance(old, DecimalType) and old.scale == 0)
        return found if old in INTEGERS or (is_whole and found is DOUBLE) else old
    if old in MOMENTS and found in MOMENTS:
        return found if old is DATE else old
    is_counted = (old in MOMENTS and is_numeric(found)) or (old is BOOLEAN and found is BIGINT)
    return old if is_counted else STRING
