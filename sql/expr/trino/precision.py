"""The digits that a timestamp has after the second, which Trino keeps in its type.

Our types have none, so they are known only within one expression.
"""

from __future__ import annotations

from dataclasses import dataclass

from warre.core.types.data_types import INSTANT, INTERVAL_DAY_TIME, TIMESTAMP
from warre.core.types.trino_types import DEFAULT_DIGITS, ZONED
from warre.sql.expr.nodes import Call, Expr, Literal

TIMES = (TIMESTAMP, INSTANT, ZONED)


@dataclass(frozen=True, eq=False)
class TimeLiteral(Literal):
    digits: int


def digits_of(expr: Expr) -> int | None:
    """None if they are not known."""
    match expr:
        case TimeLiteral(digits=digits) | Call("trino:at_precision", (_, Literal(digits))):
            return int(digits)
        case Call("trino:from_iso8601_timestamp_nanos" | "trino:from_unixtime_nanos"):
            return 9
        case Call(_, arguments) if expr.type in TIMES:
            found = [digits_of(argument) for argument in arguments if argument.type in TIMES]
            if found and any(argument.type is INTERVAL_DAY_TIME for argument in arguments):
                found.append(DEFAULT_DIGITS)
            return max(each or 0 for each in found) if found and None not in found else None
    return None
