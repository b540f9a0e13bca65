"""The decorators that mark Python code as meant for SQL, and check it where it is defined."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, overload

from warre.udfs.python.callee import read_callee
from warre.udfs.python.definitions import read_definition
from warre.udfs.python.functions import OPTIONS_ATTRIBUTE, Options
from warre.udfs.python.kinds import UserAggregate, UserTable

F = TypeVar("F", bound=Callable[..., Any])


@overload
def udf(function: F, /, *, pure: bool = False, returns: str | None = None) -> F: ...
@overload
def udf(*, pure: bool = False, returns: str | None = None) -> Callable[[F], F]: ...
def udf(function: F | None = None, /, *, pure: bool = False, returns: str | None = None) -> Any:
    """Mark a function as meant for SQL. Its annotations are checked now, and it stays callable.

    `pure` promises that equal arguments give equal results, so that a call may be saved.
    `returns` names the SQL type of the result, such as "decimal(9,2)".
    """

    def mark(function: F) -> F:
        options = Options(pure, returns)
        read_callee(getattr(function, "__name__", repr(function)), function, options)
        setattr(function, OPTIONS_ATTRIBUTE, options)
        return function

    return mark if function is None else mark(function)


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
    setattr(definition, OPTIONS_ATTRIBUTE, options)
    read_definition(getattr(definition, "__name__", repr(definition)), definition)
    return definition
