"""Lets an aggregate of numbers take intervals too."""

from __future__ import annotations

from dataclasses import replace
from functools import wraps

import polars as pl

from warre.core.types.coercion import INTERVALS
from warre.core.types.data_types import BIGINT, ArrayType, polars_type
from warre.udfs.binding import Aggregator, Argument, Invocation
from warre.udfs.registry import Binder


def takes_intervals(bind: Binder[Aggregator]) -> Binder[Aggregator]:
    """It works on their microseconds or months, and its result is rounded to an interval."""

    @wraps(bind)
    def bind_any(call: Invocation) -> Aggregator:
        if not call.types or (span := call.types[0]) not in INTERVALS:
            return bind(call)
        counts = bind(replace(call, arguments=(Argument(BIGINT), *call.arguments[1:])))
        is_list = isinstance(counts.result, ArrayType)

        def partial(spans: pl.Expr, *rest: pl.Expr) -> list[pl.Expr]:
            numbers = spans.to_physical().cast(polars_type(counts.parameters[0]))
            return list(counts.partial(numbers, *rest))

        def as_span(count: pl.Expr) -> pl.Expr:
            whole = count.round(0, "half_away_from_zero").cast(pl.Int64, strict=False)
            return whole.cast(polars_type(span), strict=False)

        def final(*states: pl.Expr) -> pl.Expr:
            result = counts.final(*states)
            return result.list.eval(as_span(pl.element())) if is_list else as_span(result)

        parameters = (span, *counts.parameters[1:])
        result = ArrayType(span) if is_list else span
        return Aggregator(parameters, result, partial, counts.merge, final)

    return bind_any
