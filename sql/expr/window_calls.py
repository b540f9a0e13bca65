"""A call with OVER, and its frame."""

from __future__ import annotations

from dataclasses import dataclass, field
from decimal import Decimal

from warre.core.types.data_types import DataType
from warre.sql.expr.nodes import Expr
from warre.udfs.binding import Aggregator, Analytic

Offset = int | Decimal


@dataclass(frozen=True)
class Frame:
    """A window frame. Its ends are offsets from the current row: negative before, None unbounded.

    Offsets count rows or, with `by_value` (RANGE), units of the order key; then 0 includes the
    row's peers. If `is_standard` is false the frame has Hive's quirks: a start that is FOLLOWING or
    an end that is PRECEDING excludes rows at exactly that distance, and a distance between decimals
    is truncated.
    """

    start: Offset | None = None
    end: Offset | None = None
    by_value: bool = False
    is_standard: bool = True
    in_months: tuple[bool, bool] = (False, False)  # for the start and the end
    zone: str = "UTC"  # whose calendar counts the months between instants

    @property
    def is_whole(self) -> bool:
        return self.start is None and self.end is None

    def __str__(self) -> str:
        sides = ("PRECEDING", "FOLLOWING")
        start, end = map(_end_text, (self.start, self.end), self.in_months, sides)
        return f"{'RANGE' if self.by_value else 'ROWS'} BETWEEN {start} AND {end}"


@dataclass(frozen=True)
class WindowCall:
    name: str
    arguments: tuple[Expr, ...]
    implementation: Aggregator | Analytic = field(compare=False, repr=False)
    distinct: bool = False
    frame: Frame = field(default_factory=Frame)

    @property
    def type(self) -> DataType:
        return self.implementation.result


def _end_text(offset: Offset | None, in_months: bool, unbounded_side: str) -> str:
    if offset is None:
        return f"UNBOUNDED {unbounded_side}"
    side = "PRECEDING" if offset < 0 else "FOLLOWING"
    return f"{abs(offset)}{' MONTHS' * in_months} {side}" if offset else "CURRENT ROW"
