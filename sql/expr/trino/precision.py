"""The digits that a timestamp has after the second, which Trino keeps in its type.

Our types have none, so the expressions and columns of one query carry them.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from warre.core.types.data_types import INSTANT, INTERVAL_DAY_TIME, TIMESTAMP
from warre.core.types.trino_types import DEFAULT_DIGITS, ZONED
from warre.sql.expr.nodes import Call, Column, Expr, Literal

TIMES = (TIMESTAMP, INSTANT, ZONED)


@dataclass(frozen=True, eq=False)
class TimeLiteral(Literal):
    digits: int


@dataclass(frozen=True, eq=False)
class TimeColumn(Column):
    digits: int = DEFAULT_DIGITS

    def fresh(self) -> Column:
        return TimeColumn(self.name, self.type, digits=self.digits)


def most_digits(exprs: Iterable[Expr]) -> int | None:
    """Those of the timestamps among them."""
    found = [digits_of(expr) for expr in exprs if expr.type in TIMES]
    return max(each or 0 for each in found) if found and None not in found else None


def digits_of(expr: Expr) -> int | None:
    """None if they are not known."""
    match expr:
        case TimeLiteral(digits=digits) | TimeColumn(digits=digits):
            return digits
        case Call("trino:at_precision", (_, Literal(digits))):
            return int(digits)
        case Call("trino:from_iso8601_timestamp_nanos" | "trino:from_unixtime_nanos"):
            return 9
        case Call(_, arguments) if expr.type in TIMES:
            most = most_digits(arguments)
            is_moved = expr.name in ("trino:+", "trino:-") and any(
                argument.type is INTERVAL_DAY_TIME for argument in arguments
            )
            return max(most, DEFAULT_DIGITS) if is_moved and most is not None else most
    return None


def keeping_digits(given: Expr, converted: Expr) -> Expr:
    """A literal that was cast at once, with the digits that it had."""
    if isinstance(given, TimeLiteral) and isinstance(converted, Literal):
        return TimeLiteral(converted.value, converted.type, given.digits)
    return converted
