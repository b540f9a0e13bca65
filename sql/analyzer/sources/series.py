"""`range` and `generate_series` in FROM: evenly spaced numbers or times.

The rows are made a run at a time, so a long series never stands whole in memory.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from datetime import timedelta
from decimal import Decimal

import polars as pl

from warre.core.errors import DataError, SemanticError
from warre.core.frames.batch_kernels import over_batches
from warre.core.types.data_types import (
    BIGINT,
    BOOLEAN,
    DOUBLE,
    INSTANT,
    INTEGERS,
    INTERVAL_DAY_TIME,
    INTERVAL_YEAR_MONTH,
    STRING,
    TIMESTAMP,
    VOID,
    DecimalType,
    Field,
)
from warre.sql.expr.builder import ExpressionBuilder
from warre.sql.expr.constants import evaluate
from warre.sql.expr.nodes import Column, Expr, Literal, is_constant
from warre.sql.plan.nodes import Filter, Generate, Plan, Project
from warre.udfs.binding import Tabular

SERIES = {"range": "id", "generate_series": "generate_series"}
"""Each function's column. Only `generate_series` includes its end."""

MAX_LENGTH = 10**10
_RUN = 8192
_ZERO, _ONE = Literal(0, BIGINT), Literal(1, BIGINT)
_SHORTEST_MONTH = 28 * 86_400


def plan_series(
    rows: Plan, name: str, arguments: Sequence[Expr], builder: ExpressionBuilder
) -> tuple[Plan, tuple[Column, ...]]:
    """Expand each input row to its series. Also returns the value and ordinality columns."""
    start, end, step = _bounds(name, arguments, builder)
    call, place = builder.call, Column("place", BIGINT)
    stride = evaluate(step) if is_constant(step) else None
    if not stride:
        raise SemanticError(f"the step of {name} must be a constant other than 0")
    if step.type is BIGINT:
        size, distance = stride, call("*", (place, step))
        span = call("-", [builder.cast(each, DecimalType(20, 0)) for each in (end, start)])
    else:
        size, distance = _time_step(stride, place, builder)
        span = call("-", [call("date_part", (Literal("epoch", STRING), t)) for t in (end, start)])
        # Allow for daylight saving.
        span = call("+", (span, Literal(math.copysign(3_600, size), DOUBLE)))
    steps = call("/", (builder.cast(span, DOUBLE), Literal(float(size), DOUBLE)))
    comparison = ("<" if size > 0 else ">") + ("" if name == "range" else "=")
    value, ordinal = Column(SERIES[name], start.type), Column("ordinality", BIGINT)
    made = {
        value: builder.cast(call("+", (start, distance)), start.type),
        ordinal: call("+", (place, _ONE)),
    }
    places = _places(rows, steps, place)
    series = Project(places, {**{column: column for column in rows.columns}, **made})
    return Filter(series, builder.cast(call(comparison, (value, end)), BOOLEAN)), (value, ordinal)


def _bounds(name: str, arguments: Sequence[Expr], builder: ExpressionBuilder) -> list[Expr]:
    types = [argument.type for argument in arguments]
    if 1 <= len(types) <= 3 and all(each in (*INTEGERS, VOID) for each in types):
        numbers = [builder.cast(argument, BIGINT) for argument in arguments]
        return [*([_ZERO] if len(numbers) == 1 else []), *numbers, _ONE][:3]
    has_interval = len(types) == 3 and types[2] in (INTERVAL_DAY_TIME, INTERVAL_YEAR_MONTH)
    if has_interval and not any(each in INTEGERS for each in types):
        time = INSTANT if INSTANT in types else TIMESTAMP
        return [*(builder.cast(each, time) for each in arguments[:2]), arguments[2]]
    raise SemanticError(
        f"{name} takes ([start,] end [, step]) as whole numbers, or two times and an interval"
    )


def _time_step(
    stride: timedelta | int, place: Column, builder: ExpressionBuilder
) -> tuple[Decimal, Expr]:
    """The shortest that a step can be in seconds, and the interval to element number `place`."""
    if isinstance(stride, timedelta):
        seconds = amount = Decimal(stride // timedelta(microseconds=1)).scaleb(-6)
    else:
        seconds, amount = Decimal(stride * _SHORTEST_MONTH), Decimal(stride * 10**6).scaleb(-6)
    unit = Literal("second" if isinstance(stride, timedelta) else "month", STRING)
    count = builder.cast(place, DecimalType(11, 0))
    total = builder.call("*", (count, Literal(amount, DecimalType(19, 6))))
    return seconds, builder.call("interval", (total, unit))


def _places(rows: Plan, steps: Expr, place: Column) -> Plan:
    """Expand each row to the numbers from 0 to `steps`, in two stages to bound memory."""
    length = max(1.0, evaluate(steps) or 0) if is_constant(steps) else Tabular.expected_rows
    first, run = Column("first", BIGINT), min(length, _RUN)
    firsts = Tabular((DOUBLE,), (Field("first", BIGINT),), _run_starts, expected_rows=length / run)
    places = Tabular((BIGINT, DOUBLE), (Field("place", BIGINT),), _run, expected_rows=run)
    runs = Generate(rows, rows.columns, "runs", firsts, (steps,), (first,), False)
    return Generate(runs, rows.columns, "run", places, (first, steps), (place,), False)


def _run_starts(steps: pl.Expr) -> list[pl.Expr]:
    def checked(counts: pl.Series) -> pl.Series:
        if (counts > MAX_LENGTH).any():
            raise DataError(f"a series may have at most {MAX_LENGTH:,} rows")
        return counts

    return [pl.int_ranges(0, _length(over_batches(checked, [steps], pl.Float64())), _RUN)]


def _run(first: pl.Expr, steps: pl.Expr) -> list[pl.Expr]:
    return [pl.int_ranges(first, pl.min_horizontal(first + _RUN, _length(steps)))]


def _length(steps: pl.Expr) -> pl.Expr:
    return steps.clip(-1).floor().cast(pl.Int64) + 1
