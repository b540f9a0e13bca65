"""Arithmetic on dates, timestamps and intervals. A result off the calendar is NULL."""

from __future__ import annotations

from collections.abc import Callable

import polars as pl

from warre.core.types.coercion import INTERVALS, MOMENTS
from warre.core.types.data_types import (
    BIGINT,
    DATE,
    DOUBLE,
    INSTANT,
    INTEGERS,
    INTERVAL_DAY_TIME,
    INTERVAL_YEAR_MONTH,
    TIMESTAMP,
    VOID,
    DataType,
    is_numeric,
    is_text,
    polars_type,
)
from warre.core.values.datetimes import add_months, date_from_days, timestamp_from_micros
from warre.core.values.instants import instant_at
from warre.udfs.binding import Invocation, Scalar
from warre.udfs.kernels.floats import ieee_quotient

Combine = Callable[[pl.Expr, pl.Expr], pl.Expr]


def involves_time(call: Invocation) -> bool:
    return any(given in MOMENTS or given in INTERVALS for given in call.types)


def bind_date_sum(call: Invocation) -> Scalar:
    left, right = _operand_types(call)
    if left not in MOMENTS and right in MOMENTS:
        moved = _with_interval(call, right, left, pl.Expr.add)
        return Scalar(moved.parameters[::-1], moved.result, lambda a, b: moved.lower(b, a))
    return _with_interval(call, left, right, pl.Expr.add)


def bind_date_difference(call: Invocation) -> Scalar:
    left, right = _operand_types(call)
    if left in MOMENTS and right in MOMENTS:
        common = INSTANT if INSTANT in (left, right) else TIMESTAMP
        return Scalar((common, common), INTERVAL_DAY_TIME, pl.Expr.sub)
    return _with_interval(call, left, right, pl.Expr.sub)


def bind_scaled_interval(call: Invocation, *, divides: bool) -> Scalar:
    """An interval times or over a number, to the nearest microsecond or month."""
    is_first = call.types[0] in INTERVALS
    interval, number = call.types if is_first else call.types[::-1]
    if not (is_numeric(number) or number is VOID) or (divides and not is_first):
        raise call.mismatch("numbers, or an interval and a number")
    factor = BIGINT if number in INTEGERS and not divides else DOUBLE

    def lower(*operands: pl.Expr) -> pl.Expr:
        span, by = operands if is_first else operands[::-1]
        if factor is BIGINT:
            count = _count(span) * by
        else:
            scale = ieee_quotient if divides else pl.Expr.mul
            count = scale(_count(span).cast(pl.Float64), by).round(0, "half_away_from_zero")
        return count.cast(pl.Int64, strict=False).cast(polars_type(interval), strict=False)

    return Scalar((interval, factor) if is_first else (factor, interval), interval, lower)


def _operand_types(call: Invocation) -> tuple[DataType, DataType]:
    """Text beside an interval is a timestamp, and a bare NULL is an interval."""

    def read(given: DataType, other: DataType) -> DataType:
        if given is VOID:
            return other if other in INTERVALS else INTERVAL_DAY_TIME
        return TIMESTAMP if is_text(given) and other in INTERVALS else given

    left, right = call.types
    return read(left, right), read(right, left)


def _with_interval(call: Invocation, left: DataType, right: DataType, combine: Combine) -> Scalar:
    if left in MOMENTS and right in INTERVALS:
        return _moved(call, left, right, combine)
    if left is DATE and right in INTEGERS:
        return Scalar(
            (DATE, BIGINT), DATE, lambda day, days: date_from_days(combine(_count(day), days))
        )
    if left in INTERVALS and right == left:
        dtype = polars_type(left)
        return Scalar(
            (left, left),
            left,
            lambda a, b: (
                combine(_count(a), _count(b)).cast(pl.Int64, strict=False).cast(dtype, strict=False)
            ),
        )
    raise call.mismatch("numbers, or a date or timestamp and an interval such as INTERVAL '1' DAY")


def _moved(call: Invocation, start: DataType, interval: DataType, combine: Combine) -> Scalar:
    """An instant moves by elapsed time, but by months on the calendar of the session's zone."""
    if interval is not INTERVAL_YEAR_MONTH:
        result = INSTANT if start is INSTANT else TIMESTAMP

        def by_time(moment: pl.Expr, span: pl.Expr) -> pl.Expr:
            moved = timestamp_from_micros(combine(_count(moment), _count(span)))
            return instant_at(moved, "UTC") if start is INSTANT else moved

        return Scalar((result, interval), result, by_time)

    def by_months(moment: pl.Expr, months: pl.Expr) -> pl.Expr:
        moved = add_months(moment, combine(pl.lit(0, pl.Int64), months))
        return call.cast(moved, TIMESTAMP, start)

    return Scalar((TIMESTAMP, interval), start, by_months)


def _count(value: pl.Expr) -> pl.Expr:
    return value.to_physical().cast(pl.Int128)
