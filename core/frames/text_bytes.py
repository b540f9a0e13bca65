"""A column of text or bytes as one array of all its bytes, and back."""

from __future__ import annotations

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray


def end_to_end(values: pl.Series) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
    """The values' bytes, and the offsets at which each starts and the last ends."""
    array = values.rechunk().to_arrow(compat_level=pl.CompatLevel.oldest())
    _, offsets, data = array.buffers()
    edges = np.frombuffer(offsets, np.int64)[array.offset :][: len(array) + 1]
    return np.frombuffer(data, np.uint8), edges


def cut_texts(data: NDArray[np.uint8], edges: NDArray[np.int64]) -> pl.Series:
    """The text between each two edges. It raises ComputeError if one is not UTF-8."""
    buffers = [None, pa.py_buffer(edges), pa.py_buffer(data)]
    values = pl.Series(pa.Array.from_buffers(pa.large_binary(), len(edges) - 1, buffers))
    return values.cast(pl.String)
