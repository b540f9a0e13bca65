"""Reads a split of files as a lazy frame of typed columns."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from warre.catalog.model import Format, Partition, Table
from warre.core.context import TaskContext
from warre.core.errors import StorageError, Unsupported
from warre.core.frames.batch_kernels import over_batches
from warre.core.types.data_types import polars_type
from warre.storage.cache.columns import read_cached
from warre.storage.cache.pieces import CachedPiece, SkippedPiece
from warre.storage.formats.base import FileFormat, FramingSerDe, Piece, Reading
from warre.storage.formats.registry import PARQUET, check_contents, file_format
from warre.storage.formats.text.format import TextFormat
from warre.storage.formats.text.parsing import parses
from warre.storage.fs.files import DataFile
from warre.storage.fs.objects.streams import ObjectFile, Opener
from warre.storage.interface.partitions import partition_frame
from warre.storage.interface.scans import FILE_NAME, FILE_OFFSET, POSITIONS, ROW_NUMBER, ScanRequest
from warre.storage.interface.source import Split

_FILES_READ_FIRST = 16
_READ_FAILURES = (
    OSError,
    pl.exceptions.ComputeError,
    pl.exceptions.SchemaError,
    pl.exceptions.ShapeError,
    pl.exceptions.PanicException,
)


@dataclass(frozen=True)
class FileSplit(Split):
    """Pieces of files, each with its partition. These share one format and list of columns."""

    table: Table
    pieces: tuple[Piece, ...]
    partitions: tuple[Partition, ...]
    is_text: bool = False
    uses_cache: bool = False

    @property
    def size(self) -> int:
        return sum(piece.size for piece in self.pieces)

    @property
    def format(self) -> Format:
        return self.partitions[0].format

    @property
    def paths(self) -> Sequence[str]:
        return [piece.file.path for piece in self.pieces]

    @property
    def keeps_dictionaries(self) -> bool:
        return self.format.serde == PARQUET.serde and not self.uses_cache

    @property
    def cache_path(self) -> Path | None:
        return next((p.entry.index_path for p in self.pieces if isinstance(p, CachedPiece)), None)

    def for_worker(self, own_cache: Path) -> Split:
        pieces = (p.for_worker(own_cache) if isinstance(p, CachedPiece) else p for p in self.pieces)
        return replace(self, pieces=tuple(pieces))

    def read(self, request: ScanRequest, context: TaskContext) -> pl.LazyFrame:
        return (_read_numbered if request.has_positions else _read_columns)(request, self, context)

    def starting_small(self) -> Sequence[Split]:
        return [
            replace(self, pieces=self.pieces[part], partitions=self.partitions[part])
            for part in growing_slices(len(self.pieces))
        ]

    def explain_failure(self, error: BaseException) -> StorageError | None:
        return damage_behind(
            error, lambda: file_format(self.table, self.partitions[0]), self.pieces
        )


def growing_slices(count: int) -> Iterator[slice]:
    """A task opens all its files at once, so the first gets a few, and each next one more."""
    start = 0
    while start < count:
        stop = max(_FILES_READ_FIRST, 2 * start)
        yield slice(start, stop)
        start = stop


def damage_behind(
    error: BaseException, make_format: Callable[[], FileFormat], pieces: Sequence[Piece]
) -> StorageError | None:
    """The errors of Polars name no file, so each is read alone to find the one that fails."""
    if not isinstance(error, _READ_FAILURES):
        return None
    format = make_format()
    try:
        for file in dict.fromkeys(piece.file for piece in pieces if piece.size):
            format.find_damage(file)
    except StorageError as damage:
        return damage
    return None


def _read_columns(request: ScanRequest, split: FileSplit, context: TaskContext) -> pl.LazyFrame:
    count_pieces(split.pieces, context)
    kept = [index for index, piece in enumerate(split.pieces) if piece.start != piece.end]
    if not kept:
        schema = {name: polars_type(column.type) for name, column in request.columns.items()}
        return pl.LazyFrame(schema=schema)

    table = request.table
    pieces = opened_ahead([split.pieces[index] for index in kept])
    constants = _constants(request, pieces, [split.partitions[index] for index in kept])
    columns = {name: column for name, column in request.columns.items() if name not in constants}
    reading = Reading(
        str(table.name),
        pieces,
        columns,
        constants,
        context,
        request.data_bounds,
        split.uses_cache,
        request.may_stop_early,
    )
    format = file_format(
        split.table, split.partitions[0], context.file_settings, context.load_serde
    )
    if parses(format):
        return read_cached(format, reading).select(*request.columns)
    return format.read(reading).select(*request.columns)


def opened_ahead(pieces: Sequence[Piece]) -> Sequence[Piece]:
    objects = [piece.file for piece in pieces if isinstance(piece.file, ObjectFile)]
    if not objects:
        return pieces
    opener = Opener(objects, objects[0].retired_folder)
    return [
        replace(p, file=replace(p.file, opener=opener)) if isinstance(p.file, ObjectFile) else p
        for p in pieces
    ]


def _read_numbered(request: ScanRequest, split: FileSplit, context: TaskContext) -> pl.LazyFrame:
    assert all(piece.is_first for piece in split.pieces), "only whole files can be numbered"
    return pl.concat(
        _read_numbered_file(request, replace(split, pieces=(piece,), partitions=(its,)), context)
        for piece, its in zip(split.pieces, split.partitions, strict=True)
    )


def _read_numbered_file(
    request: ScanRequest, split: FileSplit, context: TaskContext
) -> pl.LazyFrame:
    stored = {name: column for name, column in request.columns.items() if column not in POSITIONS}
    unnumbered = replace(request, columns=stored or {FILE_NAME.name: FILE_NAME}, conditions=())
    rows = _read_columns(unnumbered, split, context).with_row_index(ROW_NUMBER.name)
    positions = dict.fromkeys(POSITIONS, pl.col(ROW_NUMBER.name).cast(pl.Int64))
    format = file_format(request.table, split.partitions[0])
    if FILE_OFFSET in request.columns.values() and isinstance(format, TextFormat):
        if isinstance(format.serde, FramingSerDe):
            raise Unsupported("BLOCK__OFFSET__INSIDE__FILE of a table whose rows may span lines")
        offsets = format.row_offsets(split.pieces[0].file)
        positions[FILE_OFFSET] = over_batches(offsets.gather, [positions[ROW_NUMBER]], pl.Int64())
    return rows.select(
        name if name in stored else positions[column].alias(name)
        for name, column in request.columns.items()
    )


def _constants(
    request: ScanRequest, pieces: Sequence[Piece], partitions: Sequence[Partition]
) -> pl.DataFrame:
    """The requested columns that have one value in a whole file, with a row for each piece."""
    table, wanted = request.table, {column.id for column in request.columns.values()}
    keys = [column.id for column in table.partition_columns]
    values: dict[int, pl.Series] = {}
    if wanted.intersection(keys):
        values.update(
            zip(
                keys,
                partition_frame(table.partition_columns, [p.values for p in partitions]),
                strict=True,
            )
        )
    if FILE_NAME.id in wanted:
        values[FILE_NAME.id] = pl.Series([piece.file.uri for piece in pieces])
    return pl.DataFrame(
        {name: values[c.id] for name, c in request.columns.items() if c.id in values}
    )


def check_file(file: DataFile, format: Format) -> None:
    """Raise StorageError if a file that is to join a table is plainly of another format."""
    if file.size:
        check_contents(file, format)


def count_pieces(pieces: Sequence[Piece], context: TaskContext) -> None:
    """A file counts as read in the one split that says so, however many share it."""
    counters = context.counters
    counters.add("files read", sum(piece.is_first for piece in pieces))
    counters.add("bytes read", sum(piece.size for piece in pieces))
    if skipped := sum(piece.row_groups_skipped for piece in pieces):
        counters.add("row groups skipped", skipped)
    for piece in pieces:
        if isinstance(piece, SkippedPiece):
            counters.add("bytes skipped", piece.skipped_size)
            counters.add_unknown_keys(piece.unknown_keys)
            for reject in piece.rejects:
                counters.reject(reject)
