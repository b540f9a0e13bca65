"""What frames take in memory, and streams of them cut to a size."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import polars as pl

SMALLEST_CHUNK = 1 << 20  # however small the budget; less would cost more time than it saves memory
_VIEW_SIZE = 16


def size_of(frame: pl.DataFrame) -> int:
    """The frame's bytes, including the 16-byte view of each string that Polars' estimate omits."""
    views = sum(isinstance(dtype, pl.String | pl.Binary) for dtype in frame.dtypes) * frame.height
    if any(dtype.is_nested() for dtype in frame.dtypes):
        views = sum(map(_count_texts, frame))
    return int(frame.estimated_size()) + views * _VIEW_SIZE


def _count_texts(values: pl.Series) -> int:
    if not values.dtype.is_nested():
        return len(values) if isinstance(values.dtype, pl.String | pl.Binary) else 0
    if isinstance(values.dtype, pl.Struct):
        return sum(map(_count_texts, values.struct.unnest()))
    return _count_texts(values.to_physical().explode(empty_as_null=False, keep_nulls=False))


def slices_of(frame: pl.DataFrame, size: int) -> Iterator[pl.DataFrame]:
    """Slices of about that many bytes."""
    return frame.iter_slices(max(frame.height * size // (size_of(frame) + 1), 1))


def chunks_of(frames: Iterable[pl.DataFrame], size: int) -> Iterator[pl.DataFrame]:
    """Regroup the rows into frames of at least `size` bytes, except the last. No frame is empty."""
    held: list[pl.DataFrame] = []
    total = 0
    for frame in frames:
        for piece in slices_of(frame, size):
            held.append(piece)
            total += size_of(piece)
            if total >= size:
                total = 0
                yield _taken(held)
    if held:
        yield _taken(held)


def _taken(frames: list[pl.DataFrame]) -> pl.DataFrame:
    whole = pl.concat(frames, rechunk=False)
    frames.clear()
    return whole
