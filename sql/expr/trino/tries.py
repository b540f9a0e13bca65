"""TRY, as an expression that cannot fail.

    try(coalesce(a / b, 0))  ->  CASE WHEN (b is zero) THEN NULL ELSE coalesce(a / b or NULL, 0) END

Each call that may fail becomes an attempt, which gives a value and whether it failed.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, partial

import polars as pl

from warre.core.cancel_points import cancel_point
from warre.core.errors import DataError
from warre.core.frames.batch_kernels import over_batches
from warre.core.types.data_types import BOOLEAN, STRING, Field, StructType, polars_type
from warre.sql.expr.builder import disjunction, operator
from warre.sql.expr.nodes import FALSE, TRUE, Call, Expr, Literal, with_arguments
from warre.udfs.binding import Guarding, Scalar

# For each kind of guard, the test of an argument after which the rest are not evaluated.
_STOPS = {
    Guarding.UNTIL_FALSE: "isfalse",
    Guarding.UNTIL_TRUE: "istrue",
    Guarding.UNTIL_NOT_NULL: "isnotnull",
}


def tried(expr: Expr) -> Expr:
    @cache
    def split(node: Expr) -> tuple[Expr, Expr]:
        """The node's value, which may be anything where it fails, and whether it does."""
        if not (isinstance(node, Call) and node.may_fail) or node.name == "trino:fail":
            return node, FALSE
        parts = [split(argument) for argument in node.arguments]
        value = with_arguments(node, (value for value, _ in parts))
        assert isinstance(value, Call)
        failure = _failure_of_arguments(parts, node.implementation.guarding)
        if not node.implementation.may_fail:
            return value, failure
        attempt = _attempt(value)
        return _member(attempt, "value"), _any([failure, _member(attempt, "failed")])

    value, failure = split(expr)
    return (
        value if failure == FALSE else operator("case", failure, Literal(None, value.type), value)
    )


def _any(failures: Sequence[Expr]) -> Expr:
    return disjunction(failure for failure in failures if failure != FALSE)


def _member(attempt: Expr, name: str) -> Expr:
    return operator(".", attempt, Literal(name, STRING))


def _failure_of_arguments(parts: Sequence[tuple[Expr, Expr]], guarding: Guarding) -> Expr:
    """An argument counts only on the rows that reach it."""
    failures = [failure for _, failure in parts]
    if guarding is Guarding.NONE or all(failure == FALSE for failure in failures[1:]):
        return _any(failures)
    arms: list[Expr] = []
    if guarding is Guarding.BRANCHES:
        for (test, failure), of_branch in zip(parts[:-1:2], failures[1::2], strict=True):
            arms += [failure, TRUE, test, of_branch]
    else:
        for value, failure in parts[:-1]:
            arms += [failure, TRUE, operator(_STOPS[guarding], value), FALSE]
    return operator("case", *arms, failures[-1])


def _attempt(call: Call) -> Call:
    function = call.implementation
    outcome = StructType((Field("value", call.type), Field("failed", BOOLEAN)))

    def lower(*arguments: pl.Expr) -> pl.Expr:
        return over_batches(partial(_outcomes, function, outcome), arguments, polars_type(outcome))

    implementation = Scalar(function.parameters, outcome, lower, volatile=function.volatile)
    return Call(f"try {call.name}", call.arguments, outcome, implementation, call.other_dialect)


def _outcomes(function: Scalar, outcome: StructType, *columns: pl.Series) -> pl.Series:
    rows = pl.DataFrame({str(at): column for at, column in enumerate(columns)})
    arguments = list(map(pl.col, rows.columns))
    if attempt := function.attempt:
        failed = attempt.fails(pl.col("value"), *arguments).fill_null(False)
        valued = rows.with_columns(value=attempt.lower(*arguments))
        return valued.select(pl.struct("value", failed=failed)).to_series()
    value = pl.struct(value=function.lower(*arguments), failed=False)
    failure = pl.lit({"value": None, "failed": True}, polars_type(outcome))

    def by_halves(some: pl.DataFrame) -> pl.DataFrame:
        """Halve a batch that fails, until each row at fault is alone."""
        cancel_point()
        try:
            return some.with_columns(outcome=value)
        except DataError:
            if some.height == 1:
                return some.with_columns(outcome=failure)
        half = some.height // 2
        return pl.concat([by_halves(some[:half]), by_halves(some[half:])])

    try:
        return rows.with_columns(outcome=value)["outcome"]
    except DataError:
        found = by_halves(rows.unique())
    joined = rows.join(found, rows.columns, "left", nulls_equal=True, maintain_order="left")
    return joined["outcome"]
