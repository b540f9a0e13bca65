"""Parquet files. A read is Polars' own scan, so that the query's filters reach into it."""

from __future__ import annotations

import io
from collections import deque
from collections.abc import Collection, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl

from warre.catalog.model import TableColumn
from warre.core.context import Reject, TaskContext
from warre.core.errors import SemanticError, StorageError, Unsupported
from warre.core.types.data_types import Field
from warre.storage.formats.base import SMALL_FILE_SIZE, Piece, Reading
from warre.storage.formats.batches import at_place, read_batches
from warre.storage.formats.checksums import verify
from warre.storage.formats.opening import open_listed
from warre.storage.formats.parquet.arrow_reader import column_of_invalid_text, read_groups
from warre.storage.formats.parquet.bounds import excluded_groups, value_ranges
from warre.storage.formats.parquet.calendars import column_beyond_calendar
from warre.storage.formats.parquet.footer import (
    Footer,
    footer_in,
    footer_of,
    footer_start,
    naming_damage,
    verify_footer,
)
from warre.storage.formats.parquet.legacy_writer import write_legacy
from warre.storage.formats.schema.conforming import stored_type
from warre.storage.formats.schema.file_columns import TABLE_KEY, FileColumns, stored_columns
from warre.storage.formats.schema.merging import fields_of
from warre.storage.formats.schema.zones import Zones
from warre.storage.fs.files import DataFile
from warre.storage.fs.objects.streams import ObjectStream
from warre.storage.interface.scans import Bound

_LEGACY_FORMAT = "parquet.write.legacy.format"
_REPLACES_TEXT = "parquet.replace.invalid.text"
_GROUPS_READ_AHEAD = 40
_COMPRESSIONS: dict[str, Any] = {
    "uncompressed": "uncompressed",
    "none": "uncompressed",
    "snappy": "snappy",
    "gzip": "gzip",
    "zstd": "zstd",
    "brotli": "brotli",
    "lz4": "lz4",
    "lz4_raw": "lz4",
}


class ParquetFormat:
    extension = ".parquet"

    def __init__(
        self, table_id: str, columns: Sequence[TableColumn], properties: Mapping[str, str]
    ) -> None:
        by_position = properties.get("parquet.column.index.access", "").lower() == "true"
        self._known = FileColumns(table_id, columns, Zones.of(properties), by_position)
        compression = properties.get("parquet.compression") or "snappy"
        if compression.lower() not in _COMPRESSIONS:
            raise Unsupported(
                f"parquet.compression={compression}; use one of {', '.join(_COMPRESSIONS)}"
            )
        self._compression = _COMPRESSIONS[compression.lower()]
        self._writes_legacy = _is_on(properties, _LEGACY_FORMAT)
        self._replaces_text = _is_on(properties, _REPLACES_TEXT)

    def check(self, file: DataFile) -> None:
        footer_of(file)

    def split_size(self, total_size: int, working_memory: int) -> int:
        return max(working_memory // 2, SMALL_FILE_SIZE)

    def decodable_size(
        self,
        file: DataFile,
        columns: Iterable[TableColumn],
        memory: int,
    ) -> int | None:
        """How many bytes of such files fill `memory` with these columns, if a scan could fill it.

        Polars reads ahead by a number of row groups, whatever they hold.
        """
        footer = footer_of(file)
        names = {self._known.stored_name(footer.layout, column) for column in columns}
        row_size, rows = footer.decoded_row_size(names), footer.row_counts
        if row_size * max(rows, default=0) * _GROUPS_READ_AHEAD <= memory:
            return None
        return max(int(file.size * memory / (row_size * sum(rows))), 1)

    def cut(self, file: DataFile, size: int, bounds: Sequence[Bound]) -> Iterator[Piece]:
        if file.size <= size and not bounds:
            yield Piece(file, file.size)
            return
        footer = footer_of(file)
        excluded = self._excluded_groups(footer, bounds)
        if excluded:
            yield Piece(file, 0, 0, 0, is_first=False, row_groups_skipped=len(excluded))
        row_size = file.size / max(sum(footer.row_counts), 1)
        start, rows, is_first = 0, 0, True
        for group, count in enumerate(footer.row_counts):
            if rows and (group in excluded or (rows + count) * row_size > size):
                yield Piece(file, round(rows * row_size), start, group, is_first)
                rows, is_first = 0, False
            if group not in excluded:
                start, rows = start if rows else group, rows + count
        if rows:
            yield Piece(file, round(rows * row_size), start, None, is_first)

    def estimate_rows(self, file: DataFile) -> int:
        return sum(footer_of(file).row_counts)

    def value_ranges(self, file: DataFile, column: TableColumn) -> list[tuple[Any, Any]]:
        footer = footer_of(file)
        name = self._known.stored_name(footer.layout, column)
        ranges = [] if name is None else value_ranges(footer, name, column.type, self._known.zones)
        return [ends for ends in ranges if ends] if all(ranges) else []

    def read(self, reading: Reading) -> pl.LazyFrame:
        """Whole files with one layout share a scan. Polars keeps its own handle on each file."""
        with ExitStack() as opened:
            scans: list[pl.LazyFrame] = []
            sources = [self._source(index, reading, opened) for index in range(len(reading.pieces))]
            for source in sources:
                self._count_lost_times(source, reading)
            for _, group in groupby(sources, key=_Source.scan_key):
                scans.append(self._scan(list(group), reading))
        return scans[0] if len(scans) == 1 else pl.concat(scans)

    def find_damage(self, file: DataFile) -> None:
        with open_listed(file) as stream, naming_damage(file, stream):
            footer = footer_in(stream, file)
            schema, groups = footer.layout.schema, range(len(footer.row_counts))
            if self._needs_arrow(footer):
                deque(read_groups(stream, schema, groups, range(len(schema))), maxlen=0)
                return
            try:
                _read_through(stream, file, schema)
            except pl.exceptions.ComputeError:
                if name := column_of_invalid_text(stream):
                    raise StorageError(
                        f"{file.path} has bytes that are not UTF-8 in the column {name!r}; the "
                        f"table property '{_REPLACES_TEXT}' = 'true' reads them as U+FFFD"
                    ) from None
                raise

    def unread(self, file: DataFile, elsewhere: Collection[str]) -> str | None:
        return self._known.unread(footer_of(file).layout, elsewhere)

    def _needs_arrow(self, footer: Footer) -> bool:
        return footer.layout.needs_arrow or self._replaces_text

    def write(self, files: Mapping[Path, pl.LazyFrame], context: TaskContext) -> dict[Path, int]:
        columns = stored_columns(self._known.columns, "Parquet")
        notes = {TABLE_KEY: self._known.table_id}
        if self._writes_legacy:
            schema = self._arrow_schema(pl.CompatLevel.oldest()).with_metadata(notes)
            return {
                path: write_legacy(rows.select(columns), path, schema, self._compression, context)
                for path, rows in files.items()
            }
        schema = self._arrow_schema(pl.CompatLevel.newest())
        counts: dict[Path, int] = {}
        sinks = [
            rows.select(columns).sink_parquet(
                path,
                compression=self._compression,
                arrow_schema=schema,
                metadata=notes,
                sinked_paths_callback=partial(_note_rows, counts, path),
                lazy=True,
            )
            for path, rows in files.items()
        ]
        pl.collect_all(sinks, engine="streaming")
        return counts

    def _arrow_schema(self, level: pl.CompatLevel) -> Any:
        import pyarrow as pa

        empty = pl.DataFrame(
            schema={column.name: stored_type(column.type) for column in self._known.columns}
        )
        fields = empty.to_arrow(compat_level=level).schema
        return pa.schema(
            field.with_metadata({"PARQUET:field_id": str(column.id)})
            for field, column in zip(fields, self._known.columns, strict=True)
        )

    def _excluded_groups(self, footer: Footer, bounds: Sequence[Bound]) -> set[int]:
        excluded: set[int] = set()
        for bound in bounds:
            if (name := self._known.stored_name(footer.layout, bound.column)) is not None:
                excluded |= excluded_groups(footer, name, bound, self._known.zones)
        return excluded

    def _count_lost_times(self, source: _Source, reading: Reading) -> None:
        layout = source.footer.layout
        if layout.calendars and source.piece.is_first:
            read = {self._known.stored_name(layout, column) for column in reading.columns.values()}
            doubtful = [name for name in layout.calendars if name in read]
            if name := column_beyond_calendar(source.footer.metadata, doubtful):
                path = source.piece.file.path
                reason = f"a value of {name} is outside the years 1 to 9999"
                reading.context.counters.reject(Reject(reading.table_name, 1, path, 0, reason))

    def _source(self, index: int, reading: Reading, opened: ExitStack) -> _Source:
        reading.context.cancellation.check()
        piece = reading.pieces[index]
        if piece.file.size <= SMALL_FILE_SIZE:
            with open_listed(piece.file) as stream:
                data = stream.read()
            return _Source(index, piece, data, footer_in(io.BytesIO(data), piece.file))
        stream = opened.enter_context(open_listed(piece.file, verifies=False))
        verify_footer(stream, piece.file)
        footer = footer_in(stream, piece.file)
        chunks = partial(self._chunks, footer, piece, reading.columns.values())
        verify(stream, piece.file, chunks())
        if isinstance(stream, ObjectStream) and not self._needs_arrow(footer):
            ranges = [*chunks(), (footer_start(stream), piece.file.size)]
            stream = opened.enter_context(stream.sparse_copy(ranges, reading.context.scratch))
        stream.seek(0)  # Polars takes a file to begin where it stands
        return _Source(index, piece, stream, footer)

    def _chunks(
        self, footer: Footer, piece: Piece, columns: Iterable[TableColumn]
    ) -> Iterator[tuple[int, int]]:
        """The ranges of bytes that a read of these columns takes."""
        names = {self._known.stored_name(footer.layout, column) for column in columns}
        stored = [name for name in names if name is not None]
        yield from footer.byte_ranges(stored, slice(piece.start, piece.end))

    def _scan(self, sources: list[_Source], reading: Reading) -> pl.LazyFrame:
        first = sources[0]
        layout = first.footer.layout
        if self._needs_arrow(first.footer):
            return self._scan_by_arrow(sources, reading)
        constants = (
            reading.constants[[source.index for source in sources]]
            if reading.constants.width
            else None
        )
        if constants is not None:
            constants.columns = [f"\0{name}" for name in constants.columns]  # unlike any in a file
        contents: Any = [source.content for source in sources]
        scan = pl.scan_parquet(contents, schema=layout.schema, _hive_partitions=constants)
        if rows := first.row_range():
            scan = scan.slice(*rows)
        values = {
            name: self._known.value(layout, column, first.piece.file)
            for name, column in reading.columns.items()
        }
        values |= {name: pl.col(f"\0{name}") for name in reading.constants.columns}
        if all(value.meta.is_literal(allow_aliasing=True) for value in values.values()):
            return scan.with_columns(**values).select(*values)  # a select would give one row
        return scan.select(**values)

    def _scan_by_arrow(self, sources: list[_Source], reading: Reading) -> pl.LazyFrame:
        constants = reading.constants.slice(sources[0].index, len(sources))
        theirs = replace(reading, pieces=[source.piece for source in sources], constants=constants)
        return read_batches(theirs, self._decode).select(*reading.columns, *constants.columns)

    def _decode(
        self, stream: BinaryIO, piece: Piece, columns: Mapping[str, TableColumn]
    ) -> Generator[pl.DataFrame]:
        footer = footer_in(stream, piece.file)
        found = {self._known.place(footer.layout, column) for column in columns.values()}
        places = [place for place in found if place is not None]
        values = {
            name: self._known.value(footer.layout, column, piece.file, at_place)
            for name, column in columns.items()
        }
        groups = range(len(footer.row_counts))[piece.start : piece.end]
        with naming_damage(piece.file, stream):
            for frame in read_groups(stream, footer.layout.schema, groups, places):
                yield frame.with_columns(**values)


def parquet_fields(file: DataFile) -> list[Field]:
    """JSON is text, and so are the bytes that Impala writes for a STRING and does not mark."""
    footer = footer_of(file)
    schema = dict(footer.layout.schema)
    by_impala = (footer.metadata.created_by or "").startswith("impala")
    for name, leaf in footer.layout.leaves.items():
        kind = footer.metadata.schema.column(leaf).logical_type.type
        if schema.get(name) == pl.Binary and (by_impala or kind in ("JSON", "ENUM")):
            schema[name] = pl.String()
    return fields_of(schema, file)


def _is_on(properties: Mapping[str, str], key: str) -> bool:
    text = properties.get(key, "false")
    if text.lower() not in ("true", "false"):
        raise SemanticError(f"{key} must be true or false, not {text!r}")
    return text.lower() == "true"


def _read_through(stream: BinaryIO, file: DataFile, schema: pl.Schema) -> None:
    stream.seek(0)
    with ExitStack() as opened:
        if isinstance(stream, ObjectStream):
            stream = opened.enter_context(stream.sparse_copy([(0, file.size)], None))
        deque(pl.scan_parquet(stream, schema=schema).collect_batches(), maxlen=0)


def _note_rows(counts: dict[Path, int], path: Path, written: Any) -> None:
    counts[path] = written.paths[0].num_rows


class _Source:
    """A piece, ready for Polars: the bytes of a small file, or else the open file."""

    def __init__(self, index: int, piece: Piece, content: bytes | BinaryIO, footer: Footer) -> None:
        self.index = index
        self.piece = piece
        self.content = content
        self.footer = footer

    def row_range(self) -> tuple[int, int] | None:
        """The first row and the number of rows, unless the piece is the whole file."""
        if (self.piece.start, self.piece.end) == (0, None):
            return None
        counts = self.footer.row_counts
        return sum(counts[: self.piece.start]), sum(counts[self.piece.start : self.piece.end])

    def scan_key(self) -> object:
        return self.index if self.row_range() else (self.footer.layout, type(self.content))
