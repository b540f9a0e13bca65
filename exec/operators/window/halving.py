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

_MERGES_AT_ONCE = 1 << 13  # to stay in the processor's cache
_Merge = Callable[..., Sequence[Any]]
_States = NDArray[np.float64]  # a row for each column of the state


def merged_states(
    states: pl.DataFrame, start: Numbers, end: Numbers, merge: _Merge
) -> pl.DataFrame:
    """The state of each frame, given that of each row. No frame is empty, and no state NULL."""
    with np.errstate(all="ignore"):
        merged = _of_frames(np.ascontiguousarray(states.to_numpy().T), start, end, merge)
    return pl.DataFrame(dict(zip(states.columns, merged, strict=True)))


def _of_frames(states: _States, start: Numbers, end: Numbers, merge: _Merge) -> _States:
    pair_start, pair_end, places = distinct_frames((start + 1) >> 1, end >> 1)
    has_pairs = places > 0
    if len(pair_start):
        pairs = states[:, :-1:2].copy()
        numbers = np.arange(pairs.shape[1])
        _merge_into(pairs, numbers, states, 2 * numbers + 1, merge)
        totals = _of_frames(pairs, pair_start, pair_end, merge).take(places - 1, axis=1)
        short = np.flatnonzero(~has_pairs)
        totals[:, short] = states.take(start[short], axis=1)
    else:
        totals = states.take(start, axis=1)
    frames = np.flatnonzero((start & 1 == 1) & has_pairs)
    _merge_into(totals, frames, states, start[frames], merge)
    frames = np.flatnonzero((end & 1 == 1) & (end - start > 1))
    _merge_into(totals, frames, states, end[frames] - 1, merge)
    return totals


def _merge_into(
    totals: _States, places: Numbers, states: _States, rows: Numbers, merge: _Merge
) -> None:
    """Add the state of each of the rows to the total in its place."""
    for at in range(0, len(places), _MERGES_AT_ONCE):
        some_places, some_rows = (each[at : at + _MERGES_AT_ONCE] for each in (places, rows))
        groups = (
            np.array([total.take(some_places), state.take(some_rows)]).view(_GroupsOfTwo)
            for total, state in zip(totals, states, strict=True)
        )
        for total, merged in zip(totals, merge(*groups), strict=True):
            total[some_places] = merged


class _GroupsOfTwo(np.ndarray[Any, Any]):
    """Stands in for a column of states in `merge`. Each group is a column of this array."""

    def sum(self) -> Any:  # type: ignore[override]
        return np.add(*np.asarray(self))

    def min(self) -> Any:  # type: ignore[override]
        return np.minimum(*np.asarray(self))

    def max(self) -> Any:  # type: ignore[override]
        return np.maximum(*np.asarray(self))
