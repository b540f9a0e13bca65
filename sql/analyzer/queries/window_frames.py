"""The ROWS, RANGE or GROUPS clause of a window."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from decimal import Decimal

from sqlglot import exp

from warre.core.dialects import Dialect
from warre.core.errors import SemanticError
from warre.core.settings import TIME_ZONE
from warre.core.types.coercion import MOMENTS
from warre.core.types.data_types import (
    DATE,
    INTEGERS,
    INTERVAL_DAY_TIME,
    INTERVAL_YEAR_MONTH,
    VOID,
    DataType,
    is_numeric,
    is_text,
)
from warre.core.values.datetimes import MICROS_PER_DAY, MICROS_PER_SECOND
from warre.sql.analyzer.binder import Binder
from warre.sql.expr.constants import evaluate
from warre.sql.expr.nodes import Expr, is_constant
from warre.sql.expr.window_calls import Frame, Offset

_MOST_ROWS = 2**31 - 1
_MOST_MONTHS = 12 * 10_000  # the whole calendar


def counts_groups(node: exp.WindowSpec | None) -> bool:
    """A frame of GROUPS is bound as a RANGE along the numbers of the groups of peers."""
    return node is not None and node.args["kind"].upper() == "GROUPS"


def bind_frame(node: exp.WindowSpec | None, key_types: Sequence[DataType], binder: Binder) -> Frame:
    """Bind the frame, or give the default. `key_types` are those of the window's ORDER BY."""
    if node is None:
        return Frame(None, 0, by_value=True) if key_types else Frame()
    context = binder.context
    kind, start, start_side, end, end_side = context.parts(
        node, "kind", "start", "start_side", "end", "end_side"
    )
    by_value, in_groups = kind.upper() != "ROWS", counts_groups(node)
    in_months = {"PRECEDING": False, "FOLLOWING": False}

    def offset(amount: str | exp.Expr, side: str | None, unbounded_side: str) -> Offset | None:
        side = side and side.upper()
        if amount == "CURRENT ROW" and not side:
            return 0
        if amount == "UNBOUNDED" and side == unbounded_side:
            return None
        if amount == "UNBOUNDED" and side:
            verb = "start" if unbounded_side == "PRECEDING" else "end"
            raise SemanticError(f"a frame cannot {verb} at UNBOUNDED {side}")
        if not side or isinstance(amount, str):
            raise SemanticError("each end of a frame is CURRENT ROW, or has PRECEDING or FOLLOWING")
        given = binder.bind(amount)
        if not is_constant(given) and context.dialect.trino_grammar:
            raise context.unsupported(amount, "a frame whose size varies by row")
        is_distance = by_value and not in_groups
        size = _distance(given, key_types) if is_distance else _row_count(given)
        in_months[unbounded_side] = given.type is INTERVAL_YEAR_MONTH
        return -size if side == "PRECEDING" else size

    first = offset(start, start_side, "PRECEDING")
    last = offset(end or "CURRENT ROW", end_side, "FOLLOWING")
    has_distance = by_value and bool(first or last)
    is_standard = not has_distance or in_groups or context.dialect.standard_results
    frame = Frame(
        first, last, by_value, is_standard, (in_months["PRECEDING"], in_months["FOLLOWING"])
    )
    if any(frame.in_months):
        frame = replace(frame, zone=context.settings[TIME_ZONE])
    has_one_unit = len(set(frame.in_months)) == 1
    if (
        first is not None
        and last is not None
        and first > last
        and (has_one_unit or first * last <= 0)
    ):
        if context.dialect.trino_grammar:
            return Frame(_MOST_ROWS, _MOST_ROWS)  # it holds no row
        raise SemanticError(f"the frame {frame} starts after it ends")
    if has_distance:
        _check_measurable(key_types, context.dialect)
    return Frame() if frame.is_whole or (by_value and not key_types) else frame


def _row_count(amount: Expr) -> int:
    count: int | None = evaluate(amount) if is_constant(amount) else None
    if amount.type not in INTEGERS or count is None or not 0 <= count <= _MOST_ROWS:
        raise SemanticError(f"ROWS counts by a whole number from 0 to {_MOST_ROWS}")
    return count


def _distance(amount: Expr, key_types: Sequence[DataType]) -> Offset:
    """A RANGE offset in the key's units, which are days for a date and seconds for a timestamp."""
    value = evaluate(amount) if is_constant(amount) else None
    distance = None
    if value is not None and is_numeric(amount.type):
        distance = Decimal(str(value))
    elif value is not None and amount.type is INTERVAL_DAY_TIME and set(key_types) <= {*MOMENTS}:
        unit = MICROS_PER_DAY if DATE in key_types else MICROS_PER_SECOND
        distance = Decimal(value // timedelta(microseconds=1)) / unit
    elif value is not None and amount.type is INTERVAL_YEAR_MONTH and set(key_types) <= {*MOMENTS}:
        distance = Decimal(min(value, _MOST_MONTHS))
    if distance is None or not distance.is_finite() or distance < 0:
        raise SemanticError(
            "RANGE measures by a constant that is not negative: a number or, along dates and "
            "timestamps, an interval such as INTERVAL 5 MINUTES"
        )
    return int(distance) if distance == int(distance) else distance


def _check_measurable(key_types: Sequence[DataType], dialect: Dialect) -> None:
    if len(key_types) > 1:
        raise SemanticError("RANGE with a distance takes only one ORDER BY key")
    if not key_types and dialect.standard_results:
        raise SemanticError("RANGE with a distance needs an ORDER BY key to measure along")
    for key_type in key_types:
        is_allowed_text = is_text(key_type) and not dialect.standard_results
        if not (is_numeric(key_type) or key_type in (*MOMENTS, VOID) or is_allowed_text):
            raise SemanticError(
                f"RANGE cannot measure a distance between values of {key_type}; "
                "cast the key to a number, DATE or TIMESTAMP, or count with ROWS"
            )
