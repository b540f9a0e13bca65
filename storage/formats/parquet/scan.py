"""Polars' own scan of Parquet, which the query's filters reach into."""

from __future__ import annotations

import io
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import Any, BinaryIO

import polars as pl

from warre.catalog.model import TableColumn
from warre.core.context import TaskContext
from warre.core.frames.streams import batches_of
from warre.storage.formats.base import SMALL_FILE_SIZE, Piece, Reading
from warre.storage.formats.batches import at_place, conformed_rows, place_name, read_batches
from warre.storage.formats.checksums import verify
from warre.storage.formats.lost_times import count_lost_times, count_lost_times_by_piece
from warre.storage.formats.opening import open_listed, read_listed
from warre.storage.formats.parquet.arrow_reader import read_groups
from warre.storage.formats.parquet.footer import (
    Footer,
    ParquetLayout,
    footer_in,
    footer_of,
    footer_start,
    naming_damage,
    verify_footer,
)
from warre.storage.formats.schema.file_columns import FileColumns, Layout
from warre.storage.fs.objects.streams import ObjectStream

_PlacesIn = Callable[[ParquetLayout], Iterable[int]]


@dataclass(frozen=True)
class ParquetReader:
    """The ChunkReader of Parquet, whose parts are row groups."""

    known: FileColumns
    replaces_text: bool

    def needs_arrow(self, footer: Footer) -> bool:
        return footer.layout.needs_arrow or self.replaces_text

    def scan(self, reading: Reading) -> pl.LazyFrame:
        """Whole files with one layout share a scan. Polars keeps its own handle on each file."""
        places = partial(self.known.places, columns=reading.columns.values())
        with ExitStack() as opened:
            scans = [
                self._scan_run(run, reading.of_pieces([source.index for source in run]))
                for run in self._runs(reading.pieces, places, reading.context, opened)
            ]
        return scans[0] if len(scans) == 1 else pl.concat(scans)

    def outline(self, piece: Piece) -> tuple[ParquetLayout, range]:
        footer = footer_of(piece.file)
        return footer.layout, footer.groups_of(piece)

    def decoded_size(self, piece: Piece, places: Sequence[int]) -> float:
        footer = footer_of(piece.file)
        row_size = footer.decoded_row_size({footer.layout.names[place] for place in places})
        return row_size * sum(footer.row_counts[piece.start : piece.end])

    def decode(
        self, pieces: Sequence[Piece], places: Sequence[int], context: TaskContext
    ) -> Generator[pl.DataFrame]:
        with ExitStack() as opened:
            for run in self._runs(pieces, lambda _: places, context, opened):
                batches = []
                for batch in _stored_batches(run, places):
                    context.cancellation.check()
                    batches.append(batch)
                rows, start = pl.concat(batches, rechunk=False), 0
                for source in run:
                    for count in source.footer.row_counts[source.piece.start : source.piece.end]:
                        yield rows.slice(start, count)
                        start += count

    def conformed(
        self, stored: pl.DataFrame, heights: Sequence[int], reading: Reading, layout: Layout
    ) -> pl.LazyFrame:
        count_lost_times_by_piece(stored, heights, layout, reading)
        return conformed_rows(stored, heights, reading, self.known, layout)

    def _runs(
        self, pieces: Sequence[Piece], places_in: _PlacesIn, context: TaskContext, opened: ExitStack
    ) -> list[list[_Source]]:
        sources = [self._source(*each, places_in, context, opened) for each in enumerate(pieces)]
        return [list(run) for _, run in groupby(sources, key=_Source.scan_key)]

    def _source(
        self,
        index: int,
        piece: Piece,
        places_in: _PlacesIn,
        context: TaskContext,
        opened: ExitStack,
    ) -> _Source:
        context.cancellation.check()
        file = piece.file
        if file.size <= SMALL_FILE_SIZE:
            data = read_listed(file)
            return _Source(index, piece, data, footer_in(io.BytesIO(data), file))
        stream = opened.enter_context(open_listed(file, verifies=False))
        verify_footer(stream, file)
        footer = footer_in(stream, file)
        names = [footer.layout.names[place] for place in places_in(footer.layout)]
        chunks = partial(footer.byte_ranges, names, slice(piece.start, piece.end))
        verify(stream, file, chunks())
        if isinstance(stream, ObjectStream) and not self.needs_arrow(footer):
            ranges = [*chunks(), (footer_start(stream), file.size)]
            stream = opened.enter_context(stream.sparse_copy(ranges, context.scratch))
        stream.seek(0)  # Polars takes a file to begin where it stands
        return _Source(index, piece, stream, footer)

    def _scan_run(self, run: list[_Source], reading: Reading) -> pl.LazyFrame:
        footer = run[0].footer
        self._count_lost_times(reading, footer.layout)
        if self.needs_arrow(footer):
            return read_batches(reading, self._decode_by_arrow)
        hidden = {name: f"\0{name}" for name in reading.constants.columns}  # unlike any in a file
        rows = _stored_rows(run, reading.constants.rename(hidden) if hidden else None)
        values = self.known.values(footer.layout, reading.columns, run[0].piece.file)
        values |= {name: pl.col(alias) for name, alias in hidden.items()}
        if all(value.meta.is_literal(allow_aliasing=True) for value in values.values()):
            return rows.with_columns(**values).select(*values)  # a select would give one row
        return rows.select(**values)

    def _decode_by_arrow(
        self, stream: BinaryIO, piece: Piece, columns: Mapping[str, TableColumn]
    ) -> Generator[pl.DataFrame]:
        footer = footer_in(stream, piece.file)
        values = self.known.values(footer.layout, columns, piece.file, at_place)
        places = self.known.places(footer.layout, columns.values())
        with naming_damage(piece.file, stream):
            for frame in read_groups(stream, footer.layout.schema, footer.groups_of(piece), places):
                yield frame.with_columns(**values)

    def _count_lost_times(self, reading: Reading, layout: Layout) -> None:
        """Polars' scan cannot count, so columns that statistics do not clear are read twice."""
        read = self.known.places(layout, reading.columns.values()) if layout.calendars else ()
        places = [place for place in read if layout.names[place] in layout.calendars]
        for piece in reading.pieces if places else ():
            with ExitStack() as opened:
                source = self._source(0, piece, lambda _: places, reading.context, opened)
                for batch in _stored_batches([source], places):
                    reading.context.cancellation.check()
                    batch.columns = list(map(place_name, places))
                    count_lost_times(batch, layout, piece.file, reading)


@dataclass(frozen=True)
class _Source:
    """A piece, ready for Polars: the bytes of a small file, or else the open file."""

    index: int
    piece: Piece
    content: bytes | BinaryIO
    footer: Footer

    def row_range(self) -> tuple[int, int] | None:
        """The first row and the number of rows, unless the piece is the whole file."""
        if (self.piece.start, self.piece.end) == (0, None):
            return None
        counts = self.footer.row_counts
        return sum(counts[: self.piece.start]), sum(counts[self.piece.start : self.piece.end])

    def scan_key(self) -> object:
        return self.index if self.row_range() else (self.footer.layout, type(self.content))


def _stored_rows(run: list[_Source], constants: pl.DataFrame | None = None) -> pl.LazyFrame:
    contents: Any = [source.content for source in run]
    rows = pl.scan_parquet(contents, schema=run[0].footer.layout.schema, _hive_partitions=constants)
    return rows.slice(*span) if (span := run[0].row_range()) else rows


def _stored_batches(run: list[_Source], places: Sequence[int]) -> Iterator[pl.DataFrame]:
    """At least one, of the columns at these places."""
    layout = run[0].footer.layout
    types = layout.schema.dtypes()
    yield pl.DataFrame(schema={str(place): types[place] for place in places})
    if not layout.needs_arrow:
        yield from batches_of(_stored_rows(run).select(pl.nth(n).alias(str(n)) for n in places))
        return
    for source in run:
        content, groups = source.content, source.footer.groups_of(source.piece)
        stream = io.BytesIO(content) if isinstance(content, bytes) else content
        with naming_damage(source.piece.file, stream):
            for frame in read_groups(stream, layout.schema, groups, places):
                yield frame.select(at_place(place).alias(str(place)) for place in places)
