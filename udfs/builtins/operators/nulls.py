"""Further ways to test for NULL and to replace it."""

from __future__ import annotations

import polars as pl

from warre.core.errors import DataError
from warre.core.types.coercion import comparison_type
from warre.core.types.data_types import BOOLEAN, INT, STRING, VOID, polars_type
from warre.core.values.casts import literal
from warre.udfs.binding import Invocation, Scalar
from warre.udfs.builtins.operators.conditional import if_, nvl
from warre.udfs.kernels.lists import in_batches
from warre.udfs.registry import Example, scalar
from warre.udfs.signatures import ANY, NUMBER, TEXT, parameters, unified


@scalar("ifnull", "ifnull(a, b)", Example("ifnull(NULL, 'none')", "none"))
def ifnull(call: Invocation) -> Scalar:
    """`a`, or `b` if `a` is NULL."""
    return nvl(call)


@scalar("iff iif", "iff(condition, a, b)", Example("iff(1 < 2, 'yes', 'no')", "yes"))
def iff(call: Invocation) -> Scalar:
    """The same as `if`."""
    return if_(call)


@scalar("zeroifnull", "zeroifnull(x)", Example("zeroifnull(NULL)", "0"))
def zeroifnull(call: Invocation) -> Scalar:
    """`x`, or 0 if it is NULL."""
    (result,) = (INT,) if call.types == (VOID,) else parameters(call, NUMBER)
    return Scalar((result,), result, lambda x: x.fill_null(0).cast(polars_type(result)))


@scalar("nullifzero", "nullifzero(x)", Example("nullifzero(0)", "NULL"))
def nullifzero(call: Invocation) -> Scalar:
    """`x`, or NULL if it is 0."""
    types = parameters(call, NUMBER)
    return Scalar(types, types[0], lambda x: pl.when(x != 0).then(x))


@scalar("equal_null", "equal_null(a, b)", Example("equal_null(NULL, NULL)", "true"))
def equal_null(call: Invocation) -> Scalar:
    """Whether the values are equal or both NULL, as `<=>` tells."""
    met = unified(call, parameters(call, ANY, ANY), comparison_type)
    return Scalar((met, met), BOOLEAN, pl.Expr.eq_missing)


@scalar("typeof", "typeof(x)", Example("typeof(array(1))", "array<int>"))
def typeof(call: Invocation) -> Scalar:
    """The name of the value's type."""
    types = parameters(call, ANY)
    return Scalar(types, STRING, lambda _: literal(str(types[0]), STRING))


@scalar("raise_error", "raise_error(message)", Example("if(true, 1, raise_error('no'))", "1"))
def raise_error(call: Invocation) -> Scalar:
    """Fails the query with the message, unless that is NULL."""

    def kernel(messages: pl.Series) -> pl.Series:
        if (message := messages.first(ignore_nulls=True)) is not None:
            raise DataError(str(message))
        return messages.is_null().clear(len(messages))

    return in_batches(parameters(call, TEXT), VOID, kernel, may_fail=True)


@scalar("nvl2", "nvl2(x, a, b)", Example("nvl2(NULL, 'some', 'none')", "none"))
def nvl2(call: Invocation) -> Scalar:
    """`a` if `x` is not NULL, and otherwise `b`."""
    given, *values = parameters(call, ANY, ANY, ANY)
    result = unified(call, values)
    return Scalar(
        (given, result, result), result, lambda x, a, b: pl.when(x.is_null()).then(b).otherwise(a)
    )
