"""Sums of DISTINCT values over frames that only move forward.

A row counts from the first frame that has it but not the previous row of its value, until the
frames start past it. So an exact sum is that of the rows that have entered, less those passed.
"""

from __future__ import annotations

import numpy as np
import polars as pl
from numpy.typing import NDArray

from warre.exec.operators.window.frames import totals_before
from warre.exec.operators.window.stretches import Numbers


def move_forward(start: Numbers, end: Numbers) -> bool:
    """Frames of months may not: a month before 30 March, 23:00, is after that before the 31st."""
    return bool((start[1:] >= start[:-1]).all() and (end[1:] >= end[:-1]).all())


def totals_without_repeats(
    states: pl.DataFrame, previous: pl.Series, start: Numbers, end: Numbers
) -> pl.DataFrame:
    """Each frame's sums. `previous` is the last row before each with its value, or NULL."""
    reached, passed = _how_many_up_to(end, states.height), _how_many_up_to(start, states.height)
    is_first_from = pl.Series(passed).gather(previous).fill_null(0).to_numpy()
    enters = np.maximum(reached, is_first_from).clip(None, passed)
    order, entered = enters.argsort(), _how_many_up_to(enters, len(start))

    def totals(state: pl.Series) -> pl.Series:
        if state.dtype.is_float():
            return pl.Series(
                state.name, _added_to_spans(state.to_numpy(), enters, passed, len(start))
            )
        return totals_before(state.gather(order)).gather(entered) - totals_before(state).gather(
            start
        )

    return pl.DataFrame([totals(state) for state in states])


def _added_to_spans(
    values: NDArray[np.float64], first: Numbers, last: Numbers, count: int
) -> NDArray[np.float64]:
    """Add each value to its frames: to the odd one at either end, and to the rest in pairs.

    Subtracting doubles would leave rounding errors, or NaN, behind.
    """
    totals, level = np.zeros(count), 0
    while (counts := first < last).any():
        values, first, last = values[counts], first[counts], last[counts]
        with np.errstate(all="ignore"):
            for edge, frame in ((first, first), (last, last - 1)):
                added = np.bincount(frame, np.where(edge & 1, values, 0.0), (count >> level) + 1)
                totals += added.take(np.arange(count) >> level)
        first, last, level = (first + 1) >> 1, last >> 1, level + 1
    return totals


def _how_many_up_to(numbers: Numbers, count: int) -> Numbers:
    """For each of 0, 1, 2..., how many of the numbers do not exceed it."""
    return np.bincount(numbers, minlength=count)[:count].cumsum()
