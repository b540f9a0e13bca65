"""Computes neighbouring frames together, over the stretch of rows that they cover."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np
import polars as pl
from numpy.typing import NDArray

Numbers = NDArray[np.int64]


def frame_edges(rows: pl.DataFrame) -> tuple[Numbers, Numbers]:
    return rows["frame_start"].to_numpy(), rows["frame_end"].to_numpy()


def distinct_frames(start: Numbers, end: Numbers) -> tuple[Numbers, Numbers, Numbers]:
    """The frames without empty ones and adjacent repeats, and each frame's place among them.

    Places count from 1, and that of an empty frame is 0.
    """
    has_rows = start < end
    is_new = has_rows.copy()
    is_new[1:] &= (start[1:] != start[:-1]) | (end[1:] != end[:-1])
    return start.compress(is_new), end.compress(is_new), is_new.cumsum() * has_rows


def by_stretch(
    rows: pl.DataFrame,
    inputs: pl.DataFrame,
    values_of: Callable[[pl.DataFrame, Numbers, Numbers], pl.Series],
    of_no_rows: pl.Series,
    at_once: int,
) -> Iterator[pl.Series]:
    """The value for the frame of each of the rows, leaving out the `inputs` that have a NULL.

    `values_of` takes a stretch of the inputs, and frames as row numbers in it. None is empty.
    """
    starts, ends = frame_edges(rows)
    if any(column.has_nulls() for column in inputs):
        is_known = inputs.select(pl.all_horizontal(pl.all().is_not_null())).to_series()
        known_before = np.concatenate([[0], is_known.to_numpy().cumsum()])
        inputs, starts, ends = inputs.filter(is_known), known_before[starts], known_before[ends]
    step = max(at_once, int((ends - starts).max()))
    for at in range(0, rows.height, step):
        start, end, places = distinct_frames(starts[at : at + step], ends[at : at + step])
        values = [of_no_rows]
        if len(start):
            low = start.min()
            values.append(values_of(inputs[low : end.max()], start - low, end - low))
        yield pl.concat(values, rechunk=True).gather(places)
