"""Functions that choose among their arguments."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import polars as pl

from warre.core.errors import DataError, SemanticError
from warre.core.frames.batch_kernels import over_batches
from warre.core.types.coercion import comparison_type
from warre.core.types.data_types import BOOLEAN, FLOATS, INT, STRING, VOID, DataType, is_text
from warre.core.values.casts import literal
from warre.udfs.binding import Guarding, Invocation, Scalar
from warre.udfs.registry import Example, scalar
from warre.udfs.signatures import ANY, PRIMITIVE, TRUTH, parameters, unified

_LONGEST_CHAIN = 32  # Polars takes quadratic time in the length of a chain of `when`s


@scalar(
    "case when",
    "CASE WHEN a THEN b ... [ELSE c] END",
    Example("case when 1 > 2 then 'a' else 'b' end", "b"),
)
def case(call: Invocation) -> Scalar:
    """The value after the first condition that is true, else the last value."""
    *arms, default = parameters(call, ANY, ANY, ANY, rest=ANY)
    if len(arms) % 2:
        raise call.mismatch("pairs of a condition and a value, and then a default")
    for condition in arms[::2]:
        if condition not in (BOOLEAN, VOID):
            raise SemanticError(f"a condition of {call.name} must be boolean, not {condition}")
    result = unified(call, [*arms[1::2], default])

    def lower(*values: pl.Expr) -> pl.Expr:
        conditions, choices = values[:-1:2], [*values[1::2], values[-1]]
        if is_text(result) and all(each.meta.is_literal() for each in choices):
            return _first_true_label(conditions, choices)
        return _first_true(list(zip(conditions, choices, strict=False)), choices[-1])

    chosen = (BOOLEAN, result) * (len(arms) // 2) + (result,)
    return Scalar(chosen, result, lower, guarding=Guarding.BRANCHES)


@scalar("if", "if(condition, a, b)", Example("if(1 < 2, 'yes', 'no')", "yes"))
def if_(call: Invocation) -> Scalar:
    """`a` if the condition is true, and `b` if it is false or NULL."""
    parameters(call, TRUTH, ANY, ANY)
    return case(call)


@scalar("coalesce", "coalesce(a, ...)", Example("coalesce(null, 2, 3)", "2"))
def coalesce(call: Invocation) -> Scalar:
    """The first argument that is not NULL."""
    result = unified(call, parameters(call, ANY, rest=ANY))
    chosen = (result,) * len(call.arguments)
    return Scalar(chosen, result, pl.coalesce, guarding=Guarding.UNTIL_NOT_NULL)


@scalar("nvl", "nvl(a, b)", Example("nvl(null, 'none')", "none"))
def nvl(call: Invocation) -> Scalar:
    """`a`, or `b` if `a` is NULL."""
    parameters(call, ANY, ANY)
    return coalesce(call)


@scalar("nullif", "nullif(a, b)", Example("nullif('-', '-')", "NULL"))
def nullif(call: Invocation) -> Scalar:
    """`a`, or NULL if it equals `b`."""
    result, _ = parameters(call, ANY, ANY)
    compared = unified(call, call.types, comparison_type)

    def lower(value: pl.Expr, unwanted: pl.Expr) -> pl.Expr:
        return pl.when(call.cast(value, result, compared).ne_missing(unwanted)).then(value)

    return Scalar((result, compared), result, lower)


@scalar("greatest", "greatest(a, b, ...)", Example("greatest(1, 3, 2)", "3"))
def greatest(call: Invocation) -> Scalar:
    """The largest argument, or NULL if any is NULL."""
    return _extreme(call, pl.max_horizontal, takes_nan=True)


@scalar("least", "least(a, b, ...)", Example("least('b', 'a')", "a"))
def least(call: Invocation) -> Scalar:
    """The smallest argument, or NULL if any is NULL."""
    return _extreme(call, pl.min_horizontal, takes_nan=False)


@scalar("assert_true", "assert_true(condition)", Example("assert_true(1 < 2)", "NULL"))
def assert_true(call: Invocation) -> Scalar:
    """NULL if the condition is true. The query fails if it is false or NULL."""

    def kernel(conditions: pl.Series) -> pl.Series:
        if not conditions.fill_null(False).all():
            raise DataError(f"{call.describe()} failed")
        return conditions.clear(len(conditions))

    def lower(condition: pl.Expr) -> pl.Expr:
        return over_batches(kernel, [condition], pl.Boolean())

    return Scalar(parameters(call, TRUTH), VOID, lower, may_fail=True, when_excluded=True)


def _first_true(arms: Sequence[tuple[pl.Expr, pl.Expr]], default: pl.Expr) -> pl.Expr:
    if len(arms) > _LONGEST_CHAIN:
        runs = [arms[at : at + _LONGEST_CHAIN] for at in range(0, len(arms), _LONGEST_CHAIN)]
        entered = [pl.any_horizontal(condition for condition, _ in run) for run in runs]
        values = [_first_true(run, default) for run in runs]
        return _first_true(list(zip(entered, values, strict=True)), default)
    chain: Any = pl
    for condition, value in arms:
        chain = chain.when(condition).then(value)
    chosen: pl.Expr = chain.otherwise(default)
    return chosen


def _first_true_label(conditions: Sequence[pl.Expr], labels: Sequence[pl.Expr]) -> pl.Expr:
    """Polars chooses among numbers and then looks one up faster than it chooses among texts."""
    places = [literal(at, INT) for at in range(len(labels))]
    place = _first_true(list(zip(conditions, places, strict=False)), places[-1])
    return pl.list(*labels).list.get(place)


def _extreme(call: Invocation, pick: Callable[..., pl.Expr], takes_nan: bool) -> Scalar:
    given = parameters(call, PRIMITIVE, PRIMITIVE, rest=PRIMITIVE)
    result = _extreme_type(call)

    def lower(*values: pl.Expr) -> pl.Expr:
        picked = pick(values)
        if takes_nan and result in FLOATS:
            picked = pl.coalesce(*(pl.when(value.is_nan()).then(value) for value in values), picked)
        return pl.when(pl.all_horizontal(value.is_not_null() for value in values)).then(picked)

    return Scalar((result,) * len(given), result, lower)


def _extreme_type(call: Invocation) -> DataType:
    """Values that cannot be compared as they are, such as a number and a date, meet as text."""
    result: DataType | None = VOID
    for given in call.types:
        result = comparison_type(result, given) if result else None
    if result is None and any(map(is_text, call.types)):
        return STRING
    return unified(call, call.types, comparison_type)
