"""Implementations that see some or all of their arguments as Python values."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial, wraps

import polars as pl

from warre.core.errors import DataError, SemanticError
from warre.core.frames.batch_kernels import over_groups, over_values
from warre.core.types.data_types import DataType, polars_type
from warre.core.values.casts import literal
from warre.udfs.binding import Cost, Invocation, Scalar

_Binder = Callable[[Invocation], Scalar]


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


def costly(bind: _Binder, cost: Cost = Cost.HIGH) -> _Binder:
    """Marks the binder of a function that takes longer than looking up an earlier answer."""

    @wraps(bind)
    def bind_costly(call: Invocation) -> Scalar:
        return replace(bind(call), cost=cost, plain=False)

    return bind_costly


def costly_in_polars(bind: _Binder) -> _Binder:
    """As `costly`, for a function that is one of Polars' own."""
    return costly(bind, Cost.HIGH_IN_POLARS)


def _lower_row(lower: Callable[..., pl.Expr], *arguments: object) -> pl.Expr:
    try:
        return lower(*arguments)
    except SemanticError as error:
        raise DataError(error.message) from None
