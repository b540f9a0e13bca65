"""Sums of DISTINCT values over frames that only move forward.

A row counts from the first frame that has it but not the previous row of its value, until the
frames start past it. So a frame's sum is that of the rows that have entered, less those passed.
"""

from __future__ import annotations

import numpy as np
import polars as pl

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
    return pl.DataFrame(
        totals_before(state.gather(order)).gather(entered) - totals_before(state).gather(start)
        for state in states
    )


def _how_many_up_to(numbers: Numbers, count: int) -> Numbers:
    """For each of 0, 1, 2..., how many of the numbers do not exceed it."""
    return np.bincount(numbers, minlength=count)[:count].cumsum()
