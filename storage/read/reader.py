"""Reads a split as a lazy frame of typed columns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from warre.catalog.model import Format, Partition, Table
from warre.core.context import TaskContext
from warre.core.errors import StorageError, Unsupported
from warre.core.frames.batch_kernels import over_batches
from warre.core.types.data_types import BINARY, polars_type
from warre.core.values.text_forms import parse_field
from warre.storage.cache.columns import read_cached
from warre.storage.formats.base import FramingSerDe, Piece, Reading
from warre.storage.formats.registry import check_contents, file_format
from warre.storage.formats.text.format import TextFormat
from warre.storage.formats.text.parsing import parses
from warre.storage.fs.objects.streams import ObjectFile, Opener
from warre.storage.read.splits import Split
from warre.storage.tables.files import (
    FILE_NAME,
    FILE_OFFSET,
    POSITIONS,
    ROW_NUMBER,
    DataFile,
    ScanRequest,
)

_READ_FAILURES = (
    OSError,
    pl.exceptions.ComputeError,
    pl.exceptions.SchemaError,
    pl.exceptions.ShapeError,
    pl.exceptions.PanicException,
)


def read_split(request: ScanRequest, split: Split, context: TaskContext) -> pl.LazyFrame:
    """Exactly `request.columns`, in their order."""
    if request.has_positions:
        return _read_numbered(request, split, context)
    _count(split, context)
    kept = [index for index, piece in enumerate(split.pieces) if piece.start != piece.end]
    if not kept:
        schema = {name: polars_type(column.type) for name, column in request.columns.items()}
        return pl.LazyFrame(schema=schema)

    table = request.table
    pieces = _opened_ahead([split.pieces[index] for index in kept])
    constants = _constants(request, pieces, [split.partitions[index] for index in kept])
    columns = {name: column for name, column in request.columns.items() if name not in constants}
    reading = Reading(str(table.name), pieces, columns, constants, context)
    format = file_format(
        split.table, split.partitions[0], context.file_settings, context.load_serde
    )
    if parses(format):
        return read_cached(format, reading).select(*request.columns)
    return format.read(reading).select(*request.columns)


def _opened_ahead(pieces: list[Piece]) -> list[Piece]:
    objects = [piece.file for piece in pieces if isinstance(piece.file, ObjectFile)]
    if not objects:
        return pieces
    opener = Opener(objects, objects[0].retired_folder)
    return [
        replace(p, file=replace(p.file, opener=opener)) if isinstance(p.file, ObjectFile) else p
        for p in pieces
    ]


def _read_numbered(request: ScanRequest, split: Split, context: TaskContext) -> pl.LazyFrame:
    assert all(piece.is_first for piece in split.pieces), "only whole files can be numbered"
    return pl.concat(
        _read_numbered_file(request, replace(split, pieces=(piece,), partitions=(its,)), context)
        for piece, its in zip(split.pieces, split.partitions, strict=True)
    )


def _read_numbered_file(request: ScanRequest, split: Split, context: TaskContext) -> pl.LazyFrame:
    stored = {name: column for name, column in request.columns.items() if column not in POSITIONS}
    unnumbered = replace(request, columns=stored or {FILE_NAME.name: FILE_NAME})
    rows = read_split(unnumbered, split, context).with_row_index(ROW_NUMBER.name)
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
        values.update(zip(keys, partition_frame(table, partitions), strict=True))
    if FILE_NAME.id in wanted:
        values[FILE_NAME.id] = pl.Series([piece.file.uri for piece in pieces])
    return pl.DataFrame(
        {name: values[c.id] for name, c in request.columns.items() if c.id in values}
    )


def partition_frame(table: Table, partitions: Sequence[Partition]) -> pl.DataFrame:
    """The typed values of partitions: a row for each, and a column for each partition column."""
    texts = pl.DataFrame(
        [
            pl.Series(str(place), [partition.values[place] for partition in partitions], pl.String)
            for place in range(len(table.partition_columns))
        ]
    )
    return texts.select(
        (
            pl.nth(place).cast(pl.Binary)
            if column.type is BINARY
            else parse_field(pl.nth(place), column.type)
        ).alias(column.name)
        for place, column in enumerate(table.partition_columns)
    )


def explain_failure(split: Split, error: BaseException) -> StorageError | None:
    """Read each file alone to find the one on which Polars failed, since its errors name none."""
    if not isinstance(error, _READ_FAILURES):
        return None
    format = file_format(split.table, split.partitions[0])
    try:
        for file in dict.fromkeys(piece.file for piece in split.pieces if piece.size):
            format.find_damage(file)
    except StorageError as damage:
        return damage
    return None


def check_file(file: DataFile, format: Format) -> None:
    """Raise StorageError if a file that is to join a table is plainly of another format."""
    if file.size:
        check_contents(file, format)


def _count(split: Split, context: TaskContext) -> None:
    """A file counts as read in the one split that says so, however many share it."""
    counters = context.counters
    counters.add("files read", sum(piece.is_first for piece in split.pieces))
    counters.add("bytes read", split.size)
    if skipped := sum(piece.row_groups_skipped for piece in split.pieces):
        counters.add("row groups skipped", skipped)
