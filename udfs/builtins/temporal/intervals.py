"""Intervals made from text, or from a count of some unit."""

from __future__ import annotations

import polars as pl

from warre.core.errors import SemanticError
from warre.core.types.data_types import (
    INTERVAL_DAY_TIME,
    INTERVAL_YEAR_MONTH,
    STRING,
    DataType,
    DecimalType,
    is_numeric,
    is_text,
    polars_type,
)
from warre.core.values.casts import cast
from warre.core.values.datetimes import INTERVAL_MONTHS, INTERVAL_SECONDS
from warre.udfs.binding import Invocation, Scalar
from warre.udfs.registry import Example, scalar
from warre.udfs.signatures import STRICT_TEXT, cast_to, constant, parameters

_AMOUNT = DecimalType(19, 6)
_COMPOUND_UNITS = {"year to month": INTERVAL_YEAR_MONTH, "day to second": INTERVAL_DAY_TIME}


@scalar(
    "interval_year_month", "interval_year_month(text)", Example("interval_year_month('1-2')", "1-2")
)
def year_month(call: Invocation) -> Scalar:
    """The interval that `years-months` stands for."""
    return _conversion(call, INTERVAL_YEAR_MONTH)


@scalar(
    "interval_day_time",
    "interval_day_time(text)",
    Example("interval_day_time('1 2:3:4.5')", "1 02:03:04.500000000"),
)
def day_time(call: Invocation) -> Scalar:
    """The interval that `days hours:minutes:seconds` stands for."""
    return _conversion(call, INTERVAL_DAY_TIME)


@scalar("interval", "INTERVAL (amount) unit", Example("INTERVAL (1 + 1) YEAR", "2-0"))
def of_unit(call: Invocation) -> Scalar:
    """So many of a unit, such as `DAY` or `YEAR TO MONTH`. Only seconds may have a fraction."""
    amount = cast_to(_AMOUNT, "number or string", lambda given: is_numeric(given) or is_text(given))
    types = parameters(call, amount, STRICT_TEXT)
    unit = (constant(call, 1, STRING) or "").lower()
    if compound := _COMPOUND_UNITS.get(unit):
        return Scalar((STRING, STRING), compound, lambda text, _: cast(text, STRING, compound))
    if unit not in INTERVAL_MONTHS | INTERVAL_SECONDS:
        raise SemanticError(f"{unit!r} is not a unit of intervals, such as 'day'")
    result = INTERVAL_YEAR_MONTH if unit in INTERVAL_MONTHS else INTERVAL_DAY_TIME

    def lower(amount: pl.Expr, _: pl.Expr) -> pl.Expr:
        millionths, one = amount.to_physical(), 10**_AMOUNT.scale
        if unit != "second":
            millionths = pl.when(millionths % one == 0).then(millionths)
        if unit in INTERVAL_MONTHS:
            count: pl.Expr = millionths // one * INTERVAL_MONTHS[unit]
        else:
            count = millionths * INTERVAL_SECONDS[unit]
        return count.cast(pl.Int64, strict=False).cast(polars_type(result), strict=False)

    return Scalar(types, result, lower)


def _conversion(call: Invocation, interval: DataType) -> Scalar:
    source = cast_to(interval, "string", lambda given: is_text(given) or given is interval)
    return Scalar(parameters(call, source), interval, lambda value: value)
