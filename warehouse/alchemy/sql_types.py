"""Warre's types as SQLAlchemy's."""

from __future__ import annotations

from typing import Any

import sqlalchemy as sa
from sqlalchemy.types import TypeEngine, UserDefinedType

from warre.core.types import data_types
from warre.core.types.data_types import ArrayType, DataType
from warre.dbapi.transfer.export_types import portable_type


class HiveType(UserDefinedType[Any]):
    """A type that SQLAlchemy has no name for, such as `HiveType("map<string,int>")`."""

    cache_ok = True

    def __init__(self, name: str) -> None:
        self.name = name

    def get_col_spec(self, **_: Any) -> str:
        return self.name


def reflected_type(data_type: DataType) -> TypeEngine[Any]:
    if isinstance(data_type, ArrayType) and not isinstance(data_type.element, ArrayType):
        return sa.ARRAY(reflected_type(data_type.element))
    if data_types.is_complex(data_type):
        return HiveType(str(data_type))
    return sa.FLOAT() if data_type is data_types.FLOAT else portable_type(data_type)
