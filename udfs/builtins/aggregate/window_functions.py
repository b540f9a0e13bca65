"""The functions that need OVER: ranks, and values from other rows of the partition."""

from __future__ import annotations

from collections.abc import Callable

import polars as pl

from warre.core.errors import SemanticError
from warre.core.types.coercion import converts_implicitly
from warre.core.types.data_types import (
    BOOLEAN,
    DOUBLE,
    INT,
    VOID,
    DataType,
    is_numeric,
    polars_type,
)
from warre.udfs.binding import Analytic, Invocation, Place
from warre.udfs.kernels.floats import ieee_quotient
from warre.udfs.registry import Example, analytic
from warre.udfs.signatures import ANY, TRUTH, WHOLE, constant, parameters


def _example(call: str, result: str, window: str = "ORDER BY x") -> Example:
    rows = f"(SELECT {call} OVER ({window}) AS v FROM (VALUES (5), (5), (7)) t (x)) t"
    return Example("collect_list(v)", result, rows)


@analytic("row_number", "row_number()", _example("row_number()", "[1,2,3]"))
def row_number(call: Invocation) -> Analytic:
    """The row's position in its partition, from 1."""
    return _ranking(call, INT, lambda at: at.row - at.partition.start + 1)


@analytic("rank", "rank()", _example("rank()", "[1,1,3]"))
def rank(call: Invocation) -> Analytic:
    """One more than the number of rows that sort before this one, so ties leave gaps."""
    return _ranking(call, INT, lambda at: at.peers.start - at.partition.start + 1)


@analytic("dense_rank", "dense_rank()", _example("dense_rank()", "[1,1,2]"))
def dense_rank(call: Invocation) -> Analytic:
    """The rank with no gaps after ties."""
    return _ranking(call, INT, lambda at: at.peer_group)


@analytic("percent_rank", "percent_rank()", _example("percent_rank()", "[0.0,0.0,1.0]"))
def percent_rank(call: Invocation) -> Analytic:
    """The share of the partition's other rows that sort before this one, or 0 if it has none."""

    def lower(at: Place) -> pl.Expr:
        return _share(at.peers.start - at.partition.start, at.partition.size - 1).fill_null(0.0)

    return _ranking(call, DOUBLE, lower)


@analytic("cume_dist", "cume_dist()", _example("cume_dist()", "[1.0,1.0,1.0]", "ORDER BY x > 0"))
def cume_dist(call: Invocation) -> Analytic:
    """The share of the partition's rows that sort before this one or tie with it."""
    return _ranking(
        call, DOUBLE, lambda at: _share(at.peers.end - at.partition.start, at.partition.size)
    )


@analytic("ntile", "ntile(n)", _example("ntile(2)", "[1,1,2]"))
def ntile(call: Invocation) -> Analytic:
    """The row's bucket, from 1 to `n`. Where buckets cannot be equal, the first are larger."""
    given = parameters(call, WHOLE)
    buckets = _at_least(1, call, 0)

    def lower(at: Place, _: pl.Expr) -> pl.Expr:
        before = at.row - at.partition.start
        small, spare = at.partition.size // buckets, at.partition.size % buckets
        bucket = pl.max_horizontal(before // (small + 1), (before - spare) // small)
        return (bucket + 1).cast(pl.Int32)

    return Analytic(given, INT, lower)


@analytic("lag", "lag(x[, n[, default]])", _example("lag(x, 1, 0)", "[0,5,5]"))
def lag(call: Invocation) -> Analytic:
    """The value `n` rows back (1 if left out), or `default` before the partition's start."""
    return _shifted(call, 1)


@analytic("lead", "lead(x[, n[, default]])", _example("lead(x, 1, 0)", "[5,7,0]"))
def lead(call: Invocation) -> Analytic:
    """The value `n` rows ahead (1 if left out), or `default` past the partition's end."""
    return _shifted(call, -1)


@analytic("first_value", "first_value(x[, skip_nulls])", _example("first_value(x)", "[5,5,5]"))
def first_value(call: Invocation) -> Analytic:
    """The first value in the frame. With TRUE or IGNORE NULLS, the first that is not NULL."""
    return _frame_end(call, lambda at: at.frame.start, pl.Expr.backward_fill)


@analytic("last_value", "last_value(x[, skip_nulls])", _example("last_value(x)", "[5,5,7]"))
def last_value(call: Invocation) -> Analytic:
    """The last value in the frame. With TRUE or IGNORE NULLS, the last that is not NULL."""
    return _frame_end(call, lambda at: at.frame.end - 1, pl.Expr.forward_fill)


def _ranking(call: Invocation, result: DataType, lower: Callable[[Place], pl.Expr]) -> Analytic:
    return Analytic(parameters(call), result, lambda at: lower(at).cast(polars_type(result)))


def _share(part: pl.Expr, whole: pl.Expr) -> pl.Expr:
    return ieee_quotient(part.cast(pl.Float64), whole.cast(pl.Float64))


def _at_least(least: int, call: Invocation, index: int) -> int:
    number: int | None = constant(call, index, INT)
    if number is None or number < least:
        raise SemanticError(f"argument {index + 1} of {call.name} must be {least} or more")
    return number


def _shifted(call: Invocation, direction: int) -> Analytic:
    value_type, *others = parameters(call, ANY, optional=[WHOLE, ANY])
    back = direction * (_at_least(0, call, 1) if others else 1)
    for default_type in others[1:]:
        value_type = default_type if value_type is VOID else value_type
        are_numbers = is_numeric(default_type) and is_numeric(value_type)
        if not (are_numbers or converts_implicitly(default_type, value_type)):
            raise call.mismatch("a default of the value's type")

    def lower(at: Place, value: pl.Expr, *rest: pl.Expr) -> pl.Expr:
        found = pl.when(at.partition.holds(at.row - back)).then(value)
        return found.otherwise(rest[1] if rest[1:] else None)

    given = (value_type, INT, value_type)[: len(call.types)]
    return Analytic(given, value_type, lower, rows_back=back)


def _frame_end(
    call: Invocation, end: Callable[[Place], pl.Expr], inwards: Callable[[pl.Expr], pl.Expr]
) -> Analytic:
    given = parameters(call, ANY, optional=[TRUTH])
    skips_nulls = len(given) > 1 and constant(call, 1, BOOLEAN)

    def lower(at: Place, value: pl.Expr, *_: pl.Expr) -> pl.Expr:
        row: pl.Expr = pl.when(at.frame.size > 0).then(end(at))
        if skips_nulls:
            row = inwards(pl.when(value.is_not_null()).then(at.row)).gather(row)
            row = pl.when(at.frame.holds(row)).then(row)
        return value.gather(row)

    return Analytic(given, given[0], lower, reads_frame=True)
