"""Implementations that see some or all of their arguments as Python values."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial, wraps

import polars as pl

from warre.core.errors import DataError, SemanticError
from warre.core.frames.batch_kernels import over_distinct, over_groups, over_values
from warre.core.types.data_types import DataType, polars_type
from warre.core.values.casts import literal
from warre.udfs.binding import Invocation, Scalar


def specialized(
    call: Invocation,
    types: tuple[DataType, ...],
    result: DataType,
    lower: Callable[..., pl.Expr],
    *,
    on: Sequence[int],
    may_fail: bool = False,
) -> Scalar:
    """A function that is compiled for the values of some arguments, such as a pattern.

    `lower` gets the arguments at the positions `on` as Python values; a NULL there gives NULL. It
    may refuse a value with a SemanticError. That fails the query before it runs if the value is a
    constant, and otherwise when a row holds it.
    """
    keys = [position for position in on if position < len(types)]
    values = {
        key: constant(types[key]) for key in keys if (constant := call.arguments[key].constant)
    }
    if None in values.values():
        return Scalar(types, result, lambda *_: literal(None, result))
    if len(values) < len(keys):

        def by_row(*arguments: pl.Expr) -> pl.Expr:
            return over_groups(partial(_lower_row, lower), keys, arguments, polars_type(result))

        return Scalar(types, result, by_row, may_fail=True)

    def lower_constants(*arguments: pl.Expr) -> pl.Expr:
        return lower(*(values.get(at, argument) for at, argument in enumerate(arguments)))

    lower_constants(*(literal(None, data_type) for data_type in types))  # so a bad one fails now
    return Scalar(types, result, lower_constants, may_fail=may_fail)


def in_python(
    types: tuple[DataType, ...],
    result: DataType,
    function: Callable[..., object],
    *,
    may_fail: bool = False,
) -> Scalar:
    """Call `function` on each distinct row of arguments. A NULL among them gives NULL."""

    def lower(*arguments: pl.Expr) -> pl.Expr:
        return over_values(function, arguments, polars_type(result))

    return Scalar(types, result, lower, may_fail=may_fail)


def costly(bind: Callable[[Invocation], Scalar]) -> Callable[[Invocation], Scalar]:
    """Marks the binder of a function that takes longer than looking up an earlier answer."""

    @wraps(bind)
    def bind_costly(call: Invocation) -> Scalar:
        function = bind(call)
        return replace(function, lower=partial(_once_for_each, call, function), plain=False)

    return bind_costly


def _once_for_each(call: Invocation, function: Scalar, *arguments: pl.Expr) -> pl.Expr:
    varying = {
        str(at): value
        for at, (value, argument) in enumerate(zip(arguments, call.arguments, strict=True))
        if not argument.constant or value.meta.root_names()
    }
    lowered = function.lower(
        *(pl.col(str(at)) if str(at) in varying else value for at, value in enumerate(arguments))
    )

    def kernel(*columns: pl.Series) -> pl.Series:
        rows = pl.DataFrame(dict(zip(varying, columns, strict=True)))
        return rows.with_columns(result=lowered)["result"]

    result = polars_type(function.result)
    return over_distinct(kernel, [*varying.values()], result) if varying else lowered


def _lower_row(lower: Callable[..., pl.Expr], *arguments: object) -> pl.Expr:
    try:
        return lower(*arguments)
    except SemanticError as error:
        raise DataError(error.message) from None
