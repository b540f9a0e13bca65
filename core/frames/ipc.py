"""Frames as Arrow IPC streams that hold no more than the frame's own rows."""

from __future__ import annotations

import io
from typing import IO, Literal

import polars as pl


def write_stream(
    frame: pl.DataFrame, file: IO[bytes], compression: Literal["lz4", "uncompressed"] = "lz4"
) -> None:
    """Write a frame as an Arrow IPC stream.

    Nested strings use the older layout. As string views they would carry along every buffer that
    they point into, even for rows that are not in the frame.
    """
    is_nested = any(dtype.is_nested() for dtype in frame.dtypes)
    layout = pl.CompatLevel.oldest() if is_nested else pl.CompatLevel.newest()
    frame.write_ipc_stream(file, compression=compression, compat_level=layout)


def stream_of(frame: pl.DataFrame, compression: Literal["lz4", "uncompressed"] = "lz4") -> bytes:
    buffer = io.BytesIO()
    write_stream(frame, buffer, compression)
    return buffer.getvalue()


def detached(rows: pl.DataFrame) -> pl.DataFrame:
    """A copy that does not keep alive the larger frame from which the rows were picked."""
    return pl.read_ipc_stream(stream_of(rows, "uncompressed"))
