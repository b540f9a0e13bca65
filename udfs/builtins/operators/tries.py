"""Arithmetic that gives NULL for a result that is too large for its type."""

from __future__ import annotations

import operator
from collections.abc import Callable
from dataclasses import replace

import polars as pl

from warre.core.settings import OVERFLOW_FAILS, Settings
from warre.core.types.data_types import BIGINT, INTEGERS, DecimalType, polars_type
from warre.udfs.binding import Aggregator, Argument, Invocation, Scalar
from warre.udfs.builtins.aggregate.aggregates import average, sum_
from warre.udfs.builtins.operators.arithmetic import add, divide, modulo, multiply, subtract
from warre.udfs.registry import Binder, Example, aggregate, scalar

_ROWS = "(VALUES (9223372036854775807), (1)) t(x)"


def _lenient(call: Invocation) -> Invocation:
    """The same call under Hive's rule, by which a decimal that overflows is NULL."""
    context = call.function_context
    settings = Settings({**context.settings.texts, OVERFLOW_FAILS.key: "hive"})
    lenient = replace(context, settings=settings.in_dialect(call.dialect))
    return replace(call, function_context=lenient)


def _or_null(call: Invocation, bind: Binder[Scalar], combine: Callable[..., pl.Expr]) -> Scalar:
    bound = bind(_lenient(call))
    if bound.result not in INTEGERS:
        return bound

    def lower(a: pl.Expr, b: pl.Expr) -> pl.Expr:
        exact = combine(a.cast(pl.Int128), b.cast(pl.Int128))
        return exact.cast(polars_type(bound.result), strict=False)

    return replace(bound, lower=lower)


@scalar("try_add", "try_add(a, b)", Example("try_add(2147483647, 1)", "NULL"))
def try_add(call: Invocation) -> Scalar:
    """`a + b`, or NULL if that overflows."""
    return _or_null(call, add, operator.add)


@scalar("try_subtract", "try_subtract(a, b)", Example("try_subtract(3, 1)", "2"))
def try_subtract(call: Invocation) -> Scalar:
    """`a - b`, or NULL if that overflows."""
    return _or_null(call, subtract, operator.sub)


@scalar("try_multiply", "try_multiply(a, b)", Example("try_multiply(65536, 65536)", "NULL"))
def try_multiply(call: Invocation) -> Scalar:
    """`a * b`, or NULL if that overflows."""
    return _or_null(call, multiply, operator.mul)


@scalar("try_divide", "try_divide(a, b)", Example("try_divide(1, 0)", "NULL"))
def try_divide(call: Invocation) -> Scalar:
    """`a / b`, or NULL if that overflows or `b` is 0."""
    return divide(_lenient(call))


@scalar("try_mod", "try_mod(a, b)", Example("try_mod(1, 0)", "NULL"))
def try_mod(call: Invocation) -> Scalar:
    """`a % b`, or NULL if `b` is 0."""
    return modulo(_lenient(call))


@aggregate("try_sum", "try_sum(x)", Example("try_sum(x)", "NULL", _ROWS))
def try_sum(call: Invocation) -> Aggregator:
    """`sum`, or NULL if that overflows."""
    if len(call.types) != 1 or call.types[0] not in INTEGERS:
        return sum_(_lenient(call))
    exact = sum_(replace(_lenient(call), arguments=(Argument(DecimalType(19, 0)),)))

    def final(*states: pl.Expr) -> pl.Expr:
        return exact.final(*states).to_physical().cast(pl.Int64, strict=False)

    return replace(exact, result=BIGINT, final=final, fold=None)


@aggregate("try_avg", "try_avg(x)", Example("try_avg(x) > 0", "true", _ROWS))
def try_avg(call: Invocation) -> Aggregator:
    """`avg`, or NULL if that overflows."""
    return average(_lenient(call))
