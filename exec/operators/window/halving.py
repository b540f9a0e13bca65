"""Merges the states of each frame's rows, in a time that does not depend on the frames' length.

    rows    0  1  2  3  4  5  6  7  8
    frame     [1  2  3  4  5  6]          is row 1, then pairs 1 and 2, then row 6
    pairs   | 0 |  1  |  2  |  3  |

Neighbouring frames share their pairs, so each round has half the rows and half the frames.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partialmethod
from typing import Any

import polars as pl

from warre.exec.operators.window.frames import FRAME, distinct_frames

Merge = Callable[..., Sequence[pl.Expr]]


def merged_states(states: pl.DataFrame, frames: pl.DataFrame, merge: Merge) -> pl.DataFrame:
    """The state of each frame, given that of each row. No frame may be empty."""
    ends = frames.select(
        first=pl.when(FRAME.start & 1 == 1).then(FRAME.start),
        last=pl.when(FRAME.end & 1 == 1).then(FRAME.end - 1),
    )
    parts = [states[end] for end in ends.cast(pl.UInt32)]
    halves, places = distinct_frames(frames.select((FRAME.start + 1) // 2, FRAME.end // 2))
    if halves.height:
        evens = pl.int_range(0, states.height - 1, 2, dtype=pl.UInt32, eager=True)
        pairs = _merged([states[evens], states[evens + 1]], merge)
        parts.insert(1, merged_states(pairs, halves, merge)[places])
    return _merged(parts, merge)


def _merged(parts: Sequence[pl.DataFrame], merge: Merge) -> pl.DataFrame:
    merged = merge(*map(_SideBySide, zip(*parts, strict=True)))
    return pl.select(**dict(zip(parts[0].columns, merged, strict=True)))


@dataclass(frozen=True)
class _SideBySide:
    """Stands in for a column of states in `merge`, where each group is one row of a few columns.

    That takes a fraction of the time of `group_by`. NULL fills the places of a smaller group.
    """

    columns: Sequence[pl.Series]

    def sum(self) -> pl.Series:
        return pl.DataFrame(self._named()).sum_horizontal()

    def min(self) -> pl.Series:
        return pl.DataFrame(self._named()).min_horizontal()

    def max(self) -> pl.Series:
        return pl.DataFrame(self._named()).max_horizontal()

    def _named(self) -> dict[str, pl.Series]:
        return {str(at): column for at, column in enumerate(self.columns)}

    def _each(self, apply: Callable[[Any, Any], pl.Series], other: object) -> _SideBySide:
        others = other.columns if isinstance(other, _SideBySide) else [other] * len(self.columns)
        return _SideBySide(list(map(apply, self.columns, others)))

    __add__ = partialmethod(_each, operator.add)
    __sub__ = partialmethod(_each, operator.sub)
    __mul__ = __rmul__ = partialmethod(_each, operator.mul)
    __pow__ = partialmethod(_each, operator.pow)
