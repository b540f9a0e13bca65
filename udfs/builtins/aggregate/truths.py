"""Aggregates of conditions and of bits."""

from __future__ import annotations

from collections.abc import Callable

import polars as pl

from warre.core.types.data_types import BIGINT
from warre.udfs.binding import Aggregator, Invocation
from warre.udfs.registry import Example, aggregate
from warre.udfs.signatures import INTEGER, TRUTH, Parameter, parameters

_ROWS = "(VALUES (3), (5), (NULL)) t(x)"


@aggregate("count_if countif", "count_if(condition)", Example("count_if(x > 3)", "1", _ROWS))
def count_if(call: Invocation) -> Aggregator:
    """The number of rows for which the condition is true."""

    def total(counts: pl.Expr) -> list[pl.Expr]:
        return [counts.cast(pl.Int64).sum()]

    return Aggregator(parameters(call, TRUTH), BIGINT, total, total, lambda count: count)


@aggregate("bool_and every", "bool_and(condition)", Example("bool_and(x > 3)", "false", _ROWS))
def bool_and(call: Invocation) -> Aggregator:
    """Whether all the conditions that are not NULL are true."""
    return _reduced(call, TRUTH, pl.Expr.min)


@aggregate("bool_or any some", "bool_or(condition)", Example("bool_or(x > 3)", "true", _ROWS))
def bool_or(call: Invocation) -> Aggregator:
    """Whether any of the conditions that are not NULL is true."""
    return _reduced(call, TRUTH, pl.Expr.max)


@aggregate("bit_and", "bit_and(integer)", Example("bit_and(x)", "1", _ROWS))
def bit_and(call: Invocation) -> Aggregator:
    """The bits that all the values have."""
    return _reduced(call, INTEGER, pl.Expr.bitwise_and)


@aggregate("bit_or", "bit_or(integer)", Example("bit_or(x)", "7", _ROWS))
def bit_or(call: Invocation) -> Aggregator:
    """The bits that any of the values has."""
    return _reduced(call, INTEGER, pl.Expr.bitwise_or)


@aggregate("bit_xor", "bit_xor(integer)", Example("bit_xor(x)", "6", _ROWS))
def bit_xor(call: Invocation) -> Aggregator:
    """The bits that an odd number of the values have."""
    return _reduced(call, INTEGER, pl.Expr.bitwise_xor)


def _reduced(call: Invocation, takes: Parameter, fold: Callable[[pl.Expr], pl.Expr]) -> Aggregator:
    types = parameters(call, takes)
    return Aggregator(types, types[0], lambda x: [fold(x)], lambda x: [fold(x)], lambda x: x)
