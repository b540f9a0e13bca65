"""The functions that need OVER."""

from __future__ import annotations

from dataclasses import replace

import polars as pl

from warre.core.errors import Unsupported
from warre.core.types.data_types import BIGINT
from warre.udfs.binding import Aggregator, Analytic, Argument, Invocation
from warre.udfs.builtins.aggregate import picks
from warre.udfs.builtins.aggregate import window_functions as hive
from warre.udfs.registry import Example, aggregate, analytic, share
from warre.udfs.signatures import unified

share(__name__, "percent_rank cume_dist first_value last_value")


def _example(call: str, result: str) -> Example:
    rows = f"(SELECT x, {call} OVER (ORDER BY x) AS v FROM (VALUES 5, 5, 7) t (x)) t"
    return Example("array_agg(v ORDER BY x, v)", result, rows)


@analytic("row_number", "row_number()", _example("row_number()", "[1,2,3]"))
def row_number(call: Invocation) -> Analytic:
    """The row's position in its partition, from 1."""
    return _as_bigint(hive.row_number(call))


@analytic("rank", "rank()", _example("rank()", "[1,1,3]"))
def rank(call: Invocation) -> Analytic:
    """One more than the number of rows that sort before this one, so ties leave gaps."""
    return _as_bigint(hive.rank(call))


@analytic("dense_rank", "dense_rank()", _example("dense_rank()", "[1,1,2]"))
def dense_rank(call: Invocation) -> Analytic:
    """The rank with no gaps after ties."""
    return _as_bigint(hive.dense_rank(call))


@analytic("ntile", "ntile(n)", _example("ntile(2)", "[1,1,2]"))
def ntile(call: Invocation) -> Analytic:
    """The row's bucket, from 1 to the constant `n`."""
    _require_constant(call, 0)
    return _as_bigint(hive.ntile(call))


@analytic("lag", "lag(x[, n[, default]])", _example("lag(x, 1, 0)", "[0,5,5]"))
def lag(call: Invocation) -> Analytic:
    """The value a constant `n` rows back (1 if left out), or else `default`."""
    return hive.lag(_as_shift(call))


@analytic("lead", "lead(x[, n[, default]])", _example("lead(x, 1, 0)", "[5,7,0]"))
def lead(call: Invocation) -> Analytic:
    """The value a constant `n` rows ahead (1 if left out), or else `default`."""
    return hive.lead(_as_shift(call))


@aggregate("nth_value", "nth_value(x, n)", _example("nth_value(x, 3)", "[null,null,7]"))
def nth_value(call: Invocation) -> Aggregator:
    """The value of the frame's row `n`, which is a constant and counts from 1."""
    _require_constant(call, 1)
    return picks.nth_value(call)


def _as_bigint(bound: Analytic) -> Analytic:
    return replace(bound, result=BIGINT, lower=lambda *given: bound.lower(*given).cast(pl.Int64))


def _as_shift(call: Invocation) -> Invocation:
    """The value and the default meet in a common type, where Hive casts the default."""
    _require_constant(call, 1)
    if len(call.types) != 3:
        return call
    met = Argument(unified(call, call.types[::2]))
    return replace(call, arguments=(met, call.arguments[1], met))


def _require_constant(call: Invocation, index: int) -> None:
    if index < len(call.arguments) and not call.arguments[index].constant:
        raise Unsupported(f"{call.name} with a number that varies by row is not supported")
