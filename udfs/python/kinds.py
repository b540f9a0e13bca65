"""Users' aggregates and table functions, as plans hold them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

from warre.core.types.data_types import Field, StructType
from warre.udfs.python.functions import UserFunction


@dataclass(frozen=True)
class UserAggregate(UserFunction):
    """`parameters` are those of `update`. Called as a scalar, it gives its result over no rows."""


@dataclass(frozen=True)
class UserTable(UserFunction):
    """`result` is the type of what it yields. A struct's fields are its columns."""

    one_row: ClassVar[bool] = False

    @property
    def fields(self) -> tuple[Field, ...]:
        if isinstance(self.result, StructType):
            return self.result.fields
        return (Field("col", self.result),)
