"""Merges the states of each frame's rows, in a time that does not depend on the frames' length.

    rows    0  1  2  3  4  5  6  7
    frame     [1  2  3  4  5  6]       is row 1, then pairs 1 and 2, then row 6
    pairs   | 0 |  1  |  2  |  3 |

Neighbouring frames share their pairs, so each round has half the rows and half the frames.
Nothing is ever subtracted, so a huge value spoils no frame that it has left.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from warre.exec.operators.window.stretches import Numbers, distinct_frames

_Merge = Callable[..., Sequence[Any]]
_States = NDArray[np.float64]  # a row for each column of the state


def merged_states(
    states: pl.DataFrame, start: Numbers, end: Numbers, merge: _Merge
) -> pl.DataFrame:
    """The state of each frame, given that of each row. No frame is empty, and no state NULL."""
    with np.errstate(all="ignore"):
        merged = _of_frames(states.to_numpy(order="fortran").T, start, end, merge)
    return pl.DataFrame(dict(zip(states.columns, merged, strict=True)))


def _of_frames(states: _States, start: Numbers, end: Numbers, merge: _Merge) -> _States:
    pair_start, pair_end, places = distinct_frames((start + 1) >> 1, end >> 1)
    count, has_pairs = states.shape[1], places > 0
    if len(pair_start):
        pairs = _merged(states[:, : count - 1 : 2], states[:, 1::2], merge)
        states = np.hstack([states, _of_frames(pairs, pair_start, pair_end, merge)])
    totals = states.take(np.where(has_pairs, count + places - 1, start), axis=1)
    for is_left_over, row in (
        ((start & 1 == 1) & has_pairs, start),
        ((end & 1 == 1) & (end - start > 1), end - 1),
    ):
        frames = np.flatnonzero(is_left_over)
        merged = _merged(totals.take(frames, axis=1), states.take(row[frames], axis=1), merge)
        for total, column in zip(totals, merged, strict=True):
            total[frames] = column
    return totals


def _merged(first: _States, second: _States, merge: _Merge) -> _States:
    return np.array(merge(*np.stack([first, second], axis=1).view(_GroupsOfTwo)))


class _GroupsOfTwo(np.ndarray[Any, Any]):
    """Stands in for a column of states in `merge`. Each group is a column of this array."""

    def sum(self) -> Any:  # type: ignore[override]
        return np.add(*np.asarray(self))

    def min(self) -> Any:  # type: ignore[override]
        return np.minimum(*np.asarray(self))

    def max(self) -> Any:  # type: ignore[override]
        return np.maximum(*np.asarray(self))
