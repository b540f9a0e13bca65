"""Reads Parquet and ORC through the column cache.

The cache holds columns as a file stores them. They get the table's types afresh for each query,
so no change of a schema, a zone or a setting can make them stale.
"""

from __future__ import annotations

import time
from collections.abc import Generator, Hashable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Protocol

import polars as pl

from warre.core.column_cache import COLUMN_CACHE, ChunkKey
from warre.core.context import TaskContext
from warre.core.frames.sizes import size_of
from warre.storage.formats.base import Piece, Reading
from warre.storage.formats.batches import place_name
from warre.storage.formats.schema.file_columns import FileColumns, Layout
from warre.storage.fs.files import DataFile
from warre.storage.fs.local_listing import is_settled

_CHUNK_OVERHEAD = 1024
_SMALLEST_BATCH = 16_384  # shorter chunks are joined, or each would cost a step of the pipeline


class ChunkReader(Protocol):
    """Reads a format whose files are made of parts: row groups or stripes."""

    @property
    def known(self) -> FileColumns: ...

    def scan(self, reading: Reading) -> pl.LazyFrame:
        """The rows, straight from the files."""

    def outline(self, piece: Piece) -> tuple[Layout, range]:
        """The file's layout, and the numbers of the piece's parts."""

    def decoded_size(self, piece: Piece, places: Sequence[int]) -> float:
        """About what the columns at these places take in memory."""

    def decode(
        self, pieces: Sequence[Piece], places: Sequence[int], context: TaskContext
    ) -> Generator[pl.DataFrame]:
        """A frame of the stored columns for each part of these pieces, which share a layout."""

    def conformed(
        self, stored: pl.DataFrame, heights: Sequence[int], reading: Reading, layout: Layout
    ) -> pl.LazyFrame:
        """What `scan` gives, from the stored columns. Each piece has so many of their rows."""


def read_through_cache(reader: ChunkReader, reading: Reading) -> pl.LazyFrame:
    """A column is kept once a second statement reads it, so a one-off query pays nothing."""
    if not (reading.uses_cache and reading.columns):
        return reader.scan(reading)
    files = [_file_key(piece.file) for piece in reading.pieces]
    columns = frozenset(column.id for column in reading.columns.values())
    repeats = COLUMN_CACHE.note_read(files, columns, reading.context.memory.id)
    now = time.time_ns()

    def layout_if_cached(at: int) -> Layout | None:
        piece = reading.pieces[at]
        is_cached = repeats[at] and is_settled(piece.file.changed_ns, now)
        return reader.outline(piece)[0] if is_cached else None

    frames = []
    for layout, group in groupby(range(len(files)), layout_if_cached):
        run = reading.of_pieces(list(group))
        rows = _CachedRead(reader, run, layout).rows() if layout else None
        frames.append(reader.scan(run) if rows is None else rows)
    return frames[0] if len(frames) == 1 else pl.concat(frames)


def _file_key(file: DataFile) -> Hashable:
    """What was read with no checksum does not serve a table that has one."""
    return file.version, file.checksum is not None


@dataclass(frozen=True)
class _Part:
    """One row group or stripe, and the key of its chunk at each wanted place."""

    piece: int
    number: int
    keys: dict[int, ChunkKey]


class _CachedRead:
    """Of pieces that share a layout."""

    def __init__(self, reader: ChunkReader, reading: Reading, layout: Layout) -> None:
        self._reader, self._reading, self._layout = reader, reading, layout
        self._memory = reading.context.memory
        self._places = reader.known.places(layout, reading.columns.values())
        self._parts = list(self._list_parts())
        keys = (key for part in self._parts for key in part.keys.values())
        self._chunks = COLUMN_CACHE.find(keys, self._memory.id)

    def rows(self) -> pl.LazyFrame | None:
        """None if the cache lacks some of them and cannot take them."""
        if not (self._parts and self._places):
            return None
        missing = [p for p in self._parts if not all(k in self._chunks for k in p.keys.values())]
        if missing and not self._fill(missing):
            return None
        pieces, decoded = self._reading.pieces, {part.piece for part in missing}
        if cached := sum(piece.size for at, piece in enumerate(pieces) if at not in decoded):
            self._reading.context.counters.add("bytes from the cache", cached)
        return self._joined()

    def _list_parts(self) -> Iterator[_Part]:
        for at, piece in enumerate(self._reading.pieces):
            file = _file_key(piece.file)
            for number in self._reader.outline(piece)[1]:
                yield _Part(at, number, {place: (file, number, place) for place in self._places})

    def _fill(self, missing: list[_Part]) -> bool:
        """A statement never pushes out what it has used, so a large table stays partly cached."""
        if self._reading.may_stop_early:
            return False
        lacking = {p for m in missing for p, key in m.keys.items() if key not in self._chunks}
        places, pieces, memory = sorted(lacking), list(self._pieces_of(missing)), self._memory
        room = memory.spare - COLUMN_CACHE.size_used_by(memory.id)
        expected = int(sum(self._reader.decoded_size(piece, places) for piece in pieces))
        if expected > room or not memory.try_reserve(expected):
            return False
        decoded: dict[ChunkKey, tuple[pl.Series, int]] = {}
        try:
            with closing(self._reader.decode(pieces, places, self._reading.context)) as frames:
                for part, frame in zip(missing, frames, strict=True):
                    chunks = frame.rechunk().get_columns()
                    sizes = [size_of(values.to_frame()) + _CHUNK_OVERHEAD for values in chunks]
                    if (room := room - sum(sizes)) < 0:
                        return False
                    for place, values, size in zip(places, chunks, sizes, strict=True):
                        decoded[part.keys[place]] = values, size
                        self._chunks[part.keys[place]] = values
        except pl.exceptions.PolarsError:  # perhaps in rows that a scan would skip
            return False
        finally:
            memory.release(expected)
            COLUMN_CACHE.keep(decoded, memory.id)
            memory.fit_cache()
        return True

    def _pieces_of(self, parts: list[_Part]) -> Iterator[Piece]:
        """One for each run of neighbours."""
        for (at, _), run in groupby(enumerate(parts), lambda p: (p[1].piece, p[1].number - p[0])):
            numbers = [part.number for _, part in run]
            piece = self._reading.pieces[at]
            all_numbers = self._reader.outline(piece)[1]
            size = piece.size * len(numbers) // len(all_numbers)
            part = replace(piece, size=size, start=numbers[0], end=numbers[-1] + 1)
            yield piece if len(numbers) == len(all_numbers) else part

    def _joined(self) -> pl.LazyFrame:
        chunks = {p: [self._chunks[part.keys[p]] for part in self._parts] for p in self._places}
        heights = [0] * len(self._reading.pieces)
        for part, values in zip(self._parts, next(iter(chunks.values())), strict=True):
            heights[part.piece] += len(values)
        are_short = sum(heights) < len(self._parts) * _SMALLEST_BATCH
        stored = pl.DataFrame(
            [pl.concat(each, rechunk=are_short).alias(place_name(p)) for p, each in chunks.items()]
        )
        return self._reader.conformed(stored, heights, self._reading, self._layout)
