"""Reads the files that a table format lists, less the rows that it has deleted from them."""

from __future__ import annotations

import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain, groupby
from typing import Any, Protocol

import polars as pl

from warre.catalog.model import Format, Table, TableColumn
from warre.core.context import TaskContext
from warre.core.errors import StorageError
from warre.core.settings import CACHE, CLUSTER, Settings
from warre.core.types.data_types import polars_type
from warre.storage.formats.base import FileFormat, Piece, Reading
from warre.storage.formats.parquet.footer import footer_of
from warre.storage.formats.registry import PARQUET, mapped_format
from warre.storage.formats.schema.mapped_columns import ColumnMapping
from warre.storage.fs import filesystem
from warre.storage.fs.disk import os_errors
from warre.storage.fs.files import DataFile
from warre.storage.fs.objects.streams import ObjectFile
from warre.storage.interface.record_columns import RECORD_COLUMNS
from warre.storage.interface.scans import FILE_NAME, POSITIONS, Condition, ScanRequest, SplitSizing
from warre.storage.interface.source import Split
from warre.storage.read.reader import count_pieces, damage_behind, growing_slices, opened_ahead
from warre.storage.read.splits import columnar_split_size, pack_pieces

_POSITION = "\0position"


class DeletedRows(Protocol):
    """Which rows of one file are deleted. It is pickled to reach a cluster's worker."""

    def positions(self, context: TaskContext) -> pl.Series:
        """Their places in the file, from 0, as integers in any order."""


@dataclass(frozen=True)
class DeletedKeys:
    """Deletes each row that equals, in these columns, a row of these files. NULL equals NULL."""

    columns: tuple[TableColumn, ...]
    files: tuple[LakeFile, ...]


@dataclass(frozen=True, eq=False)
class LakeFile:
    """A file of Parquet, ORC or Avro. `constants` has its partition's values, by column id."""

    file: DataFile
    format: Format = PARQUET
    constants: Mapping[int, Any] = field(default_factory=dict)
    deleted_rows: DeletedRows | None = None
    deleted_keys: tuple[DeletedKeys, ...] = ()


def listed_file(path: str, table: Table) -> DataFile:
    """The file at a path that the table's metadata gave."""
    with os_errors(f"read {path}"), suppress(FileNotFoundError):
        if not filesystem.is_local(path):
            return ObjectFile.of(filesystem.filesystem_of(path).status(path), time.time_ns())
        for file in filesystem.list_files(path):
            return file
    raise StorageError(f"{path} is missing, though the metadata of {table.name} lists it")


def plan_splits(
    files: Sequence[LakeFile],
    mapping: ColumnMapping,
    request: ScanRequest,
    sizing: SplitSizing,
    settings: Settings,
) -> list[LakeSplit]:
    """`mapping` must have each column of the table, and of the files' deleted keys."""
    splits, uses_cache = [], settings[CACHE] and not settings[CLUSTER]
    for stored_as, run in groupby(files, lambda each: each.format):
        alike, format = list(run), mapped_format(stored_as, mapping, settings.for_files())
        size = columnar_split_size(format, [each.file for each in alike], request, sizing)

        def cut(each: LakeFile, format: FileFormat = format, size: int = size) -> list[Any]:
            # Only Parquet's footer tells at which row a piece starts.
            if request.has_positions or (each.deleted_rows and each.format != PARQUET):
                return [(piece, each) for piece in format.cut(each.file, sys.maxsize, ())]
            return [(piece, each) for piece in format.cut(each.file, size, request.data_bounds)]

        pieces = chain.from_iterable(filesystem.for_each(cut, alike, lambda each: each.file.path))
        for packed in pack_pieces(pieces, size, sizing):
            own_pieces, own_files = zip(*packed, strict=True)
            splits.append(LakeSplit(own_pieces, own_files, mapping, uses_cache))
    return splits


@dataclass(frozen=True)
class LakeSplit(Split):
    """Pieces of files in one format, each with what the table's metadata says of its file."""

    pieces: tuple[Piece, ...]
    files: tuple[LakeFile, ...]
    mapping: ColumnMapping
    uses_cache: bool = False

    @property
    def size(self) -> int:
        return sum(piece.size for piece in self.pieces)

    @property
    def format(self) -> Format:
        return self.files[0].format

    @property
    def paths(self) -> Sequence[str]:
        return [piece.file.path for piece in self.pieces]

    @property
    def keeps_dictionaries(self) -> bool:
        return self.format == PARQUET and not self.uses_cache

    def starting_small(self) -> Sequence[Split]:
        parts = growing_slices(len(self.pieces))
        return [replace(self, pieces=self.pieces[at], files=self.files[at]) for at in parts]

    def explain_failure(self, error: BaseException) -> StorageError | None:
        return damage_behind(
            error, lambda: mapped_format(self.format, self.mapping, {}), self.pieces
        )

    def read(self, request: ScanRequest, context: TaskContext) -> pl.LazyFrame:
        count_pieces(self.pieces, context)
        pairs = zip(opened_ahead(self.pieces), self.files, strict=True)
        reader = _Reader(self, request, context)
        runs = groupby((pair for pair in pairs if pair[0].start != pair[0].end), reader.run_key)
        frames = [reader.live_rows(*zip(*run, strict=True)) for _, run in runs]
        if not frames:
            return pl.LazyFrame(schema={n: polars_type(c.type) for n, c in request.columns.items()})
        return frames[0] if len(frames) == 1 else pl.concat(frames)


class _Reader:
    """One task's read of a split."""

    def __init__(self, split: LakeSplit, request: ScanRequest, context: TaskContext) -> None:
        self._split, self._request, self._context = split, request, context
        self._keys: dict[LakeFile, pl.DataFrame] = {}

    def run_key(self, pair: tuple[Piece, LakeFile]) -> object:
        """Equal for pieces that can share a scan. One whose rows are numbered stands alone."""
        piece, file = pair
        return id(piece) if self._is_numbered(file) else (file.constants.keys(), file.deleted_keys)

    def live_rows(self, pieces: Sequence[Piece], files: Sequence[LakeFile]) -> pl.LazyFrame:
        wanted, first = self._request.columns, files[0]
        columns = {name: column for name, column in wanted.items() if column not in POSITIONS}
        columns |= {_key_name(c): c for keys in first.deleted_keys for c in keys.columns}
        if self._is_numbered(first):
            rows = self._numbered(pieces[0], first, columns or {FILE_NAME.name: FILE_NAME})
        else:
            rows = self._stored(pieces, files, columns, self._request.data_bounds)
        for keys in first.deleted_keys:
            deleted = self._deleted(keys)
            rows = rows.join(
                deleted.lazy(), deleted.columns, "anti", nulls_equal=True, maintain_order="left"
            )
        return rows.select(
            name if name in columns else pl.col(_POSITION).alias(name) for name in wanted
        )

    def _is_numbered(self, file: LakeFile) -> bool:
        return self._request.has_positions or file.deleted_rows is not None

    def _numbered(
        self, piece: Piece, file: LakeFile, columns: Mapping[str, TableColumn]
    ) -> pl.LazyFrame:
        start = sum(footer_of(piece.file).row_counts[: piece.start]) if piece.start else 0
        position = pl.col(_POSITION)
        rows = self._stored([piece], [file], columns).with_row_index(_POSITION)
        rows = rows.with_columns(position.cast(pl.Int64) + start)
        if file.deleted_rows is None:
            return rows
        deleted = file.deleted_rows.positions(self._context).cast(pl.Int64)
        return rows.filter(~position.is_in(deleted.implode()))

    def _deleted(self, keys: DeletedKeys) -> pl.DataFrame:
        """Each file of keys is read once, though most of a split's files may need it."""
        columns = {_key_name(column): column for column in keys.columns}
        for each in keys.files:
            if each not in self._keys:
                whole = Piece(each.file, each.file.size)
                self._keys[each] = self._stored([whole], [each], columns).collect()
        return pl.concat(self._keys[each] for each in keys.files)

    def _stored(
        self,
        pieces: Sequence[Piece],
        files: Sequence[LakeFile],
        columns: Mapping[str, TableColumn],
        conditions: Sequence[Condition] = (),
    ) -> pl.LazyFrame:
        constants = pl.DataFrame(
            {
                name: pl.Series([_constant(each, c) for each in files], dtype=polars_type(c.type))
                for name, c in columns.items()
                if c in (FILE_NAME, *RECORD_COLUMNS) or c.id in files[0].constants
            }
        )
        reading = Reading(
            str(self._request.table.name),
            pieces,
            {name: column for name, column in columns.items() if name not in constants},
            constants,
            self._context,
            conditions,
            self._split.uses_cache,
            self._request.may_stop_early,
        )
        format = mapped_format(files[0].format, self._split.mapping, self._context.file_settings)
        return format.read(reading).select(*columns)


def _constant(file: LakeFile, column: TableColumn) -> Any:
    return file.file.uri if column == FILE_NAME else file.constants.get(column.id)


def _key_name(column: TableColumn) -> str:
    return f"\0key {column.id}"
