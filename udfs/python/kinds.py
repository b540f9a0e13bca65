"""Users' aggregates and table functions, as plans hold them, and their decorators."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, overload

from warre.core.types.data_types import Field, StructType
from warre.udfs.python.functions import OPTIONS_ATTRIBUTE, F, Options, UserFunction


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


@overload
def udaf(a_class: F, /, *, returns: str | None = None) -> F: ...
@overload
def udaf(*, returns: str | None = None) -> Callable[[F], F]: ...
def udaf(a_class: F | None = None, /, *, returns: str | None = None) -> Any:
    """Mark a class with `update`, `merge` and `result` as an aggregate, and check it now.

    `returns` names the SQL type of the result, such as "decimal(9,2)".
    """
    mark = partial(_marked, options=Options(returns=returns, kind=UserAggregate))
    return mark if a_class is None else mark(a_class)


@overload
def udtf(function: F, /, *, returns: str | None = None) -> F: ...
@overload
def udtf(*, returns: str | None = None) -> Callable[[F], F]: ...
def udtf(function: F | None = None, /, *, returns: str | None = None) -> Any:
    """Mark a generator, or a function that returns a list of rows, as a table function.

    `returns` names the SQL type of a row, such as "struct<word:string,n:int>".
    """
    mark = partial(_marked, options=Options(returns=returns, kind=UserTable))
    return mark if function is None else mark(function)


def _marked(definition: F, options: Options) -> F:
    from warre.udfs.python.definitions import read_definition

    setattr(definition, OPTIONS_ATTRIBUTE, options)
    read_definition(getattr(definition, "__name__", repr(definition)), definition)
    return definition
