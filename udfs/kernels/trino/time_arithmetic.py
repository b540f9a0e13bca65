"""The arithmetic operators on Trino's times and intervals."""

from __future__ import annotations

from datetime import timedelta

import polars as pl

from warre.core.types.coercion import ANY_MOMENTS, INTERVALS
from warre.core.types.data_types import (
    DATE,
    DOUBLE,
    INSTANT,
    INTERVAL_DAY_TIME,
    INTERVAL_YEAR_MONTH,
    TIMESTAMP,
    VOID,
    DataType,
    is_numeric,
    polars_type,
)
from warre.core.types.trino_types import ZONED
from warre.core.values.datetimes import MICROS_PER_DAY
from warre.udfs.binding import Invocation, Scalar
from warre.udfs.kernels.date_arithmetic import bind_date_difference, bind_date_sum
from warre.udfs.kernels.failures import failing
from warre.udfs.kernels.floats import ieee_quotient
from warre.udfs.kernels.trino.clocks import Clock, move_clock

_MILLISECOND = 1000


def bind_time_operator(call: Invocation) -> Scalar:
    left, right = call.types
    if call.name in ("+", "-"):
        if left in INTERVALS and right in (left, VOID):
            return bind_date_sum(call) if call.name == "+" else bind_date_difference(call)
        if left in ANY_MOMENTS and (right in INTERVALS or right is VOID):
            return _moved(call, left, INTERVAL_DAY_TIME if right is VOID else right)
        if call.name == "+" and left in INTERVALS and right in ANY_MOMENTS:
            return _moved(call, right, left, is_swapped=True)
        if call.name == "-" and left in ANY_MOMENTS and right in ANY_MOMENTS:
            return _difference(INSTANT if {left, right} & {INSTANT, ZONED} else TIMESTAMP)
    elif call.name in ("*", "/") and left in INTERVALS and (is_numeric(right) or right is VOID):
        return Scalar((left, DOUBLE), left, lambda span, by: _scaled(call, left, span, by))
    elif call.name == "*" and right in INTERVALS and (is_numeric(left) or left is VOID):
        return Scalar((DOUBLE, right), right, lambda by, span: _scaled(call, right, span, by))
    raise call.mismatch("numbers, or a date or timestamp and an interval such as INTERVAL '1' DAY")


def _moved(call: Invocation, time: DataType, span: DataType, *, is_swapped: bool = False) -> Scalar:
    sign = 1 if call.name == "+" else -1

    def move(clock: Clock, interval: pl.Expr) -> pl.Expr:
        count = interval.to_physical() * sign
        if span is INTERVAL_YEAR_MONTH:
            return clock.plus_months(count)
        if time is DATE:
            count = pl.when(count % MICROS_PER_DAY == 0).then(count)
        return clock.plus_micros(count)

    lower = move_clock(call, time, move)
    if is_swapped:
        bound = Scalar((span, time), time, lambda interval, start: lower(start, interval))
    else:
        bound = Scalar((time, span), time, lower)
    interval = call.arguments[0 if is_swapped else 1].constant
    is_whole_days = interval and not _has_clock(interval(span))
    if time is not DATE or span is INTERVAL_YEAR_MONTH or is_whole_days:
        return bound
    return failing(bound, lambda *_: f"{call.describe()}: a date moves only by whole days")


def _has_clock(interval: object) -> bool:
    return isinstance(interval, timedelta) and bool(interval % timedelta(days=1))


def _difference(common: DataType) -> Scalar:
    def lower(a: pl.Expr, b: pl.Expr) -> pl.Expr:
        micros = (a - b).to_physical()
        return ((micros + _MILLISECOND // 2) // _MILLISECOND * _MILLISECOND).cast(pl.Duration("us"))

    return Scalar((common, common), INTERVAL_DAY_TIME, lower)


def _scaled(call: Invocation, interval: DataType, span: pl.Expr, by: pl.Expr) -> pl.Expr:
    """The result is cut to whole months or milliseconds."""
    unit = 1 if interval is INTERVAL_YEAR_MONTH else _MILLISECOND
    count = (span.to_physical() // unit).cast(pl.Float64)
    scaled = count * by if call.name == "*" else ieee_quotient(count, by)
    whole = scaled.cast(pl.Int64, strict=False).cast(pl.Int128) * unit
    return whole.cast(pl.Int64, strict=False).cast(polars_type(interval), strict=False)
