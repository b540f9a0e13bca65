"""How an overlay makes its function from one of Hive's that is nearly the same."""

from __future__ import annotations

import reprlib
from collections.abc import Callable
from dataclasses import replace

import polars as pl

from warre.core.types.data_types import BIGINT, FLOAT, DataType
from warre.udfs.binding import Aggregator, Argument, Invocation, Scalar
from warre.udfs.kernels.failures import failing


def with_types(call: Invocation, *types: DataType) -> Invocation:
    """The call as if it had arguments of these types, none of them constant."""
    return replace(call, arguments=tuple(map(Argument, types)))


def followed_by(
    bound: Scalar, change: Callable[[pl.Expr], pl.Expr], result: DataType | None = None
) -> Scalar:
    """The function with a change made to its result."""
    return replace(
        bound, result=result or bound.result, lower=lambda *given: change(bound.lower(*given))
    )


def as_bigint(bound: Scalar) -> Scalar:
    return followed_by(bound, lambda count: count.cast(pl.Int64), BIGINT)


def as_real(bound: Aggregator) -> Aggregator:
    return replace(bound, result=FLOAT, final=lambda *state: bound.final(*state).cast(pl.Float32))


def requiring(
    call: Invocation, bound: Scalar, need: str, holds: Callable[..., pl.Expr] | None = None
) -> Scalar:
    """The function, but with an error that states its `need` where a row does not meet it.

    `holds` tests the arguments. By default a NULL result shows the fault. A row with a NULL
    argument never fails.
    """

    def fails(result: pl.Expr, *given: pl.Expr) -> pl.Expr:
        is_sound = holds(*given) if holds else result.is_not_null()
        return pl.all_horizontal(~is_sound, *(each.is_not_null() for each in given))

    def message(*values: object) -> str:
        return f"{call.describe()} needs {need}, but got {', '.join(map(reprlib.repr, values))}"

    return failing(bound, message, fails)
