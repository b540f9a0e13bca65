"""Warre's types as SQLAlchemy's."""

from __future__ import annotations

from typing import Any

import sqlalchemy as sa
from sqlalchemy.types import TypeEngine, UserDefinedType

from warre.core.types import data_types
from warre.core.types.data_types import ArrayType, CharType, DataType, DecimalType, VarcharType

_PRIMITIVES: dict[DataType, TypeEngine[Any]] = {
    data_types.BOOLEAN: sa.Boolean(),
    data_types.TINYINT: sa.SmallInteger(),
    data_types.SMALLINT: sa.SmallInteger(),
    data_types.INT: sa.Integer(),
    data_types.BIGINT: sa.BigInteger(),
    data_types.FLOAT: sa.Float(),
    data_types.DOUBLE: sa.Double(),
    data_types.STRING: sa.Text(),
    data_types.BINARY: sa.LargeBinary(),
    data_types.DATE: sa.Date(),
    data_types.TIMESTAMP: sa.DateTime(),
    data_types.INSTANT: sa.DateTime(timezone=True),
}


class HiveType(UserDefinedType[Any]):
    """A type that SQLAlchemy has no name for, such as `HiveType("map<string,int>")`."""

    cache_ok = True

    def __init__(self, name: str) -> None:
        self.name = name

    def get_col_spec(self, **_: Any) -> str:
        return self.name


def portable_type(data_type: DataType) -> TypeEngine[Any]:
    """A type that every database has. What has no such type is text."""
    match data_type:
        case DecimalType(precision, scale):
            return sa.Numeric(precision, scale)
        case CharType(length):
            return sa.CHAR(length)
        case VarcharType(length):
            return sa.VARCHAR(length)
    return _PRIMITIVES.get(data_type, sa.Text())


def reflected_type(data_type: DataType) -> TypeEngine[Any]:
    if isinstance(data_type, ArrayType) and not isinstance(data_type.element, ArrayType):
        return sa.ARRAY(reflected_type(data_type.element))
    if data_types.is_complex(data_type):
        return HiveType(str(data_type))
    return sa.FLOAT() if data_type is data_types.FLOAT else portable_type(data_type)
