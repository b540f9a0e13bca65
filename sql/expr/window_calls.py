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
    """The ends are offsets from the current row: negative before it, and None if unbounded.

    They count rows or, `by_value`, the units of the order key. Then 0 takes in the row's peers.
    Unless the frame `is_standard` it has Hive's edges: an end that faces the current row leaves out
    the rows at exactly its distance, and a distance between decimals loses its fraction.
    """

    start: Offset | None = None
    end: Offset | None = None
    by_value: bool = False
    is_standard: bool = True

    @property
    def is_whole(self) -> bool:
        return self.start is None and self.end is None

    def __str__(self) -> str:
        start, end = _end_text(self.start, "PRECEDING"), _end_text(self.end, "FOLLOWING")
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


def _end_text(offset: Offset | None, unbounded_side: str) -> str:
    if offset is None:
        return f"UNBOUNDED {unbounded_side}"
    return (
        f"{abs(offset)} {'PRECEDING' if offset < 0 else 'FOLLOWING'}" if offset else "CURRENT ROW"
    )
