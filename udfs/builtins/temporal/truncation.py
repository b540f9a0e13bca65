"""Cutting dates, timestamps and numbers down to a unit."""

from __future__ import annotations

from decimal import ROUND_DOWN
from functools import partial

import polars as pl

from warre.core.types.data_types import (
    FLOATS,
    INSTANT,
    INT,
    MAX_PRECISION,
    STRING,
    TIMESTAMP,
    DataType,
    DecimalType,
    is_numeric,
    polars_type,
)
from warre.core.values.datetimes import by_day, period_start
from warre.core.values.decimals import from_units, wide
from warre.core.values.float_rounding import round_double
from warre.core.values.instants import instant_at, local_time
from warre.udfs.binding import Invocation, Scalar
from warre.udfs.checks.declaring import checks_text, one_of
from warre.udfs.kernels.specializing import specialized
from warre.udfs.registry import Example, scalar
from warre.udfs.signatures import DAY, MOMENT, PRIMITIVE, STRICT_TEXT, WHOLE, parameters

_PERIODS = {
    **dict.fromkeys(("YEAR", "YYYY", "YY"), "1y"),
    **dict.fromkeys(("QUARTER", "Q"), "1q"),
    **dict.fromkeys(("MONTH", "MON", "MM"), "1mo"),
    "WEEK": "1w",
}
_MICROS_IN = {"1h": 3_600_000_000, "1m": 60_000_000, "1s": 1_000_000}


def _known_unit(unit: str) -> str | None:
    fault = one_of(_PERIODS, "the units")(unit)
    return fault and f"{fault}; date_trunc cuts finer"


@scalar(
    "trunc",
    "trunc(date, unit), trunc(number[, places])",
    Example("trunc('2015-03-17', 'MM')", "2015-03-01"),
)
@checks_text(1, _known_unit)
def trunc(call: Invocation) -> Scalar:
    """The first day of a date's `YEAR`, `QUARTER`, `MONTH` or `WEEK`, as text; or a cut number.

    The units may also be `YYYY`, `YY`, `Q`, `MON` and `MM`, in any letter case.
    """
    if call.types and is_numeric(call.types[0]):
        return _trunc_number(call)

    def lower(day: pl.Expr, unit: str) -> pl.Expr:
        unit = unit.upper() if call.dialect.standard_results else unit
        if unit not in _PERIODS or (unit == "WEEK" and not call.dialect.standard_results):
            return pl.lit(None, pl.String)
        return by_day(lambda each: each.dt.truncate(_PERIODS[unit]), day, pl.String())

    return specialized(call, parameters(call, DAY, STRICT_TEXT), STRING, lower, on=[1])


def _trunc_number(call: Invocation) -> Scalar:
    types = parameters(call, PRIMITIVE, optional=[WHOLE])
    source = types[0]
    result = _truncated_type(call, source)

    def lower(number: pl.Expr, places: int = 0) -> pl.Expr:
        if source in FLOATS:
            return round_double(number.cast(pl.Float64), places, ROUND_DOWN).cast(
                polars_type(source)
            )
        scale = source.scale if isinstance(source, DecimalType) else 0
        unit = wide(10 ** min(max(scale - places, 0), MAX_PRECISION))
        units = number.to_physical().cast(pl.Int128).truncdiv(unit) * unit
        cut = from_units(units, source) if isinstance(source, DecimalType) else units
        return cut.cast(polars_type(result))

    return specialized(call, types, result, lower, on=[1])


def _truncated_type(call: Invocation, source: DataType) -> DataType:
    constant = call.arguments[1].constant if len(call.arguments) > 1 else lambda _: 0
    if not isinstance(source, DecimalType) or constant is None:
        return source
    scale = min(max(constant(INT) or 0, 0), source.scale)
    return DecimalType(max(source.precision - source.scale + scale, 1), scale)


def _floor_instant(instant: pl.Expr, every: str, zone: str) -> pl.Expr:
    """Within a day it steps back, so that an hour which clocks show twice stays two hours."""
    clock = local_time(instant, zone)
    if every in _MICROS_IN:
        return instant - clock.dt.epoch("us").mod(_MICROS_IN[every]).cast(pl.Duration("us"))
    return instant_at(period_start(clock, every), zone)


def _declare_floor(unit: str, every: str, start: str) -> None:
    def bind(call: Invocation) -> Scalar:
        if call.types != (INSTANT,):
            return Scalar(parameters(call, MOMENT), TIMESTAMP, lambda at: period_start(at, every))
        return Scalar(call.types, INSTANT, partial(_floor_instant, every=every, zone=call.zone))

    bind.__doc__ = f"The start of the timestamp's {unit}."
    example = Example(f"floor_{unit}('2020-05-17 10:30:45.5')", start)
    scalar(f"floor_{unit}", f"floor_{unit}(timestamp)", example)(bind)


_declare_floor("year", "1y", "2020-01-01 00:00:00")
_declare_floor("quarter", "1q", "2020-04-01 00:00:00")
_declare_floor("month", "1mo", "2020-05-01 00:00:00")
_declare_floor("week", "1w", "2020-05-11 00:00:00")
_declare_floor("day", "1d", "2020-05-17 00:00:00")
_declare_floor("hour", "1h", "2020-05-17 10:00:00")
_declare_floor("minute", "1m", "2020-05-17 10:30:00")
_declare_floor("second", "1s", "2020-05-17 10:30:45")
