"""Arrays of evenly spaced numbers, dates and times."""

from __future__ import annotations

import polars as pl

from warre.core.errors import DataError
from warre.core.types.coercion import INTERVALS, MOMENTS
from warre.core.types.data_types import (
    BIGINT,
    DATE,
    INSTANT,
    INTEGERS,
    INTERVAL_DAY_TIME,
    INTERVAL_YEAR_MONTH,
    TIMESTAMP,
    VOID,
    ArrayType,
    DataType,
    polars_type,
)
from warre.core.values.datetimes import MICROS_PER_DAY, add_months
from warre.udfs.binding import Invocation, Scalar
from warre.udfs.kernels.lists import Items, check_lengths, in_batches
from warre.udfs.registry import Example, scalar
from warre.udfs.signatures import ANY, parameters, unified

_START, _STOP, _STEP, _VALUE = map(pl.col, ("start", "stop", "step", "value"))
_IS_FAR_FROM_WRAPPING = pl.all_horizontal(pl.all().is_between(-(2**61), 2**61).all())


@scalar("sequence", "sequence(start, stop[, step])", Example("sequence(1, 7, 3)", "[1,4,7]"))
def sequence(call: Invocation) -> Scalar:
    """The integers, dates or times from `start` up to and including `stop`.

    Dates and times step by an interval. The step is by default 1 or a day, towards `stop`.
    """
    start, stop, *step = parameters(call, ANY, ANY, optional=[ANY])
    item = unified(call, [start, stop])
    if item in (*INTEGERS, VOID) and set(step) <= {*INTEGERS, VOID}:
        item = BIGINT if item is VOID else item
        return _sequence(call, (BIGINT,) * len(call.types), item, 1)
    if item not in MOMENTS or not set(step) <= {*INTERVALS}:
        raise call.mismatch("two integers and a step, or two dates or timestamps and an interval")
    by_months = step == [INTERVAL_YEAR_MONTH]
    bounds = INSTANT if item is INSTANT and not by_months else TIMESTAMP
    return _sequence(call, (bounds, bounds, *step), item, MICROS_PER_DAY)


def _sequence(call: Invocation, types: tuple[DataType, ...], item: DataType, unit: int) -> Scalar:
    def count(value: pl.Expr) -> pl.Expr:
        if INTERVAL_YEAR_MONTH in types:
            value = value.dt.year() * 12 + value.dt.month()
        return value.to_physical().cast(pl.Int128)

    def kernel(start: pl.Series, stop: pl.Series, *step: pl.Series) -> pl.Series:
        towards = pl.when(_START <= _STOP).then(unit).otherwise(-unit)
        stride = (pl.lit(step[0]).to_physical() if step else towards).cast(pl.Int64)
        rows = pl.DataFrame({"start": start, "stop": stop}).with_columns(step=stride)
        astray = ((_START < _STOP) & (_STEP <= 0)) | ((_START > _STOP) & (_STEP >= 0))
        if not rows.filter(astray).is_empty():
            raise DataError(f"in {call.describe()}, the step does not lead from start to stop")
        if item is DATE and INTERVAL_DAY_TIME in types and len(rows.filter(_STEP % unit != 0)):
            raise DataError(f"in {call.describe()}, dates step by whole days; cast to TIMESTAMP")
        rows = rows.with_columns(step=_STEP + (_STEP == 0))
        if item in INTEGERS and rows.select(_IS_FAR_FROM_WRAPPING).item():
            check_lengths(call, rows.select((_STOP - _START) // _STEP + 1).to_series())
            ranges = pl.int_ranges(_START, _STOP + _STEP.sign(), _STEP)
            return rows.select(ranges.cast(polars_type(ArrayType(item)))).to_series()
        lengths = rows.select((count(_STOP) - count(_START)) // _STEP + 1).to_series()
        check_lengths(call, lengths.cast(pl.Float64))
        places = Items(pl.int_ranges(0, lengths.cast(pl.Int64), eager=True))
        if INTERVAL_YEAR_MONTH in types:
            return by_months(rows, places)
        # The arithmetic may wrap on the way, but each value lies between its start and stop.
        starts, strides = (
            each.to_physical().gather(places.rows) for each in rows.select(_START, _STEP)
        )
        values = pl.lit(starts + places.values * strides).cast(polars_type(types[0]))
        return places.regrouped(pl.select(call.cast(values, types[0], item)).to_series())

    def by_months(rows: pl.DataFrame, places: Items) -> pl.Series:
        made = rows[places.rows].with_columns(
            value=add_months(_START, _STEP.cast(pl.Int128) * places.values)
        )
        within = pl.when(_STEP < 0).then(_VALUE >= _STOP).otherwise(_VALUE <= _STOP)
        return places.regrouped(*made.select(call.cast(_VALUE, types[0], item), keep=within))

    return in_batches(types, ArrayType(item), kernel, may_fail=True)
