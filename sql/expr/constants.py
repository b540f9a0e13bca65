"""Evaluates expressions that read no column, with the kernels that queries use."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import polars as pl

from warre.core.frames.batch_kernels import plain_kernel_errors
from warre.core.types.data_types import DataType, polars_type
from warre.sql.expr.lowering import CallUser, Lowering, refuse_user_calls
from warre.sql.expr.nodes import AggregateCall, Call, Expr, Literal

_CASTS = ("cast", "store")
_ONE_ROW = pl.LazyFrame({"row": [True]})


def evaluate(expr: Expr) -> Any:
    if isinstance(expr, Literal):
        return expr.value
    return evaluate_column([expr], expr.type).to_list()[0]


def value_over_no_rows(call: AggregateCall) -> Any:
    schema = {str(at): polars_type(argument.type) for at, argument in enumerate(call.arguments)}
    partial = call.implementation.partial(*map(pl.col, schema))
    states = pl.DataFrame(schema=schema).select(**{str(at): s for at, s in enumerate(partial)})
    return states.select(call.implementation.final(*map(pl.col, states.columns))).row(0)[0]


@plain_kernel_errors()
def evaluate_column(
    exprs: Sequence[Expr], data_type: DataType, call_user: CallUser = refuse_user_calls
) -> pl.Series:
    """The values of many expressions of one type.

    Long lists are nearly all literals and casts of literals, so each kind is done in one pass.
    """
    alike: dict[object, list[int]] = defaultdict(list)
    for at, expr in enumerate(exprs):
        alike[_kind(expr)].append(at)
    parts = [_evaluate_alike([exprs[at] for at in ats], call_user) for ats in alike.values()]
    if len(parts) <= 1:
        return parts[0] if parts else pl.Series(dtype=polars_type(data_type))
    places = pl.Series([at for ats in alike.values() for at in ats])
    return pl.concat(parts).gather(places.arg_sort())


def _kind(expr: Expr) -> object:
    if isinstance(expr, Call) and expr.name in _CASTS:
        return expr.name, expr.arguments[0].type, expr.implementation.may_fail, expr.other_dialect
    return Literal if isinstance(expr, Literal) else Call


def _evaluate_alike(exprs: Sequence[Any], call_user: CallUser) -> pl.Series:
    first = exprs[0]
    if isinstance(first, Literal):
        return pl.Series([expr.value for expr in exprs], dtype=polars_type(first.type))
    if isinstance(first, Call) and first.name in _CASTS:
        operands = [expr.arguments[0] for expr in exprs]
        column = evaluate_column(operands, operands[0].type, call_user)
        return column.to_frame("v").select(first.implementation.lower(pl.col("v"))).to_series()
    lowering = Lowering(_ONE_ROW, call_user)
    values = {str(at): lowering.column(expr) for at, expr in enumerate(exprs)}
    columns = lowering.frame().select(**values).collect(engine="in-memory").get_columns()
    return pl.concat(columns) if len(columns) > 1 else columns[0]
