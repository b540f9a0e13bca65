"""Parquet files: how they are cut into pieces, and which way each piece is read."""

from __future__ import annotations

from collections import deque
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from itertools import groupby
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl

from warre.catalog.model import TableColumn
from warre.core.context import TaskContext
from warre.core.errors import SemanticError, StorageError
from warre.core.types.data_types import Field, polars_type
from warre.storage.formats.base import SMALL_FILE_SIZE, Piece, Reading
from warre.storage.formats.cached_reads import read_through_cache
from warre.storage.formats.opening import open_listed
from warre.storage.formats.parquet.arrow_reader import column_of_invalid_text, read_groups
from warre.storage.formats.parquet.bounds import value_ranges
from warre.storage.formats.parquet.footer import footer_in, footer_of, naming_damage
from warre.storage.formats.parquet.lookup import look_up
from warre.storage.formats.parquet.pruning import wanted_groups
from warre.storage.formats.parquet.scan import ParquetReader
from warre.storage.formats.parquet.writer import ParquetWriter
from warre.storage.formats.schema.file_columns import FileColumns
from warre.storage.formats.schema.merging import fields_of
from warre.storage.formats.schema.zones import Zones
from warre.storage.fs.files import DataFile
from warre.storage.fs.objects.streams import ObjectStream
from warre.storage.interface.scans import Bound, Condition

_LEGACY_FORMAT = "parquet.write.legacy.format"
_REPLACES_TEXT = "parquet.replace.invalid.text"
_GROUPS_READ_AHEAD = 40


class ParquetFormat:
    extension = ".parquet"

    def __init__(
        self,
        table_id: str,
        columns: Sequence[TableColumn],
        properties: Mapping[str, str],
        known: FileColumns | None = None,
    ) -> None:
        by_position = properties.get("parquet.column.index.access", "").lower() == "true"
        self._known = known or FileColumns(table_id, columns, Zones.of(properties), by_position)
        self._reader = ParquetReader(self._known, _is_on(properties, _REPLACES_TEXT))
        self._writer = ParquetWriter(self._known, properties, _is_on(properties, _LEGACY_FORMAT))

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

    def cut(self, file: DataFile, size: int, conditions: Sequence[Condition]) -> Iterator[Piece]:
        if (
            conditions and file.size <= SMALL_FILE_SIZE
        ):  # it is read sooner than a list of choices is tested
            conditions = [each for each in conditions if isinstance(each, Bound)]
        if file.size <= size and not conditions:
            yield Piece(file, file.size)
            return
        footer = footer_of(file)
        counts, wanted = footer.row_counts, wanted_groups(file, footer, self._known, conditions)
        if skipped := len(counts) - len(wanted):
            yield Piece(file, 0, 0, 0, is_first=False, row_groups_skipped=skipped)
        row_size = file.size / max(sum(counts), 1)
        start, end, rows, is_first = 0, 0, 0, True
        for group in wanted:
            if rows and (group != end or (rows + counts[group]) * row_size > size):
                yield Piece(file, round(rows * row_size), start, end, is_first)
                rows, is_first = 0, False
            start, end, rows = start if rows else group, group + 1, rows + counts[group]
        if rows:
            yield Piece(
                file, round(rows * row_size), start, end if end < len(counts) else None, is_first
            )

    def estimate_rows(self, file: DataFile) -> int:
        return sum(footer_of(file).row_counts)

    def value_ranges(self, file: DataFile, column: TableColumn) -> list[tuple[Any, Any]]:
        footer = footer_of(file)
        name = self._known.stored_name(footer.layout, column)
        ranges = [] if name is None else value_ranges(footer, name, column.type, self._known.zones)
        return [ends for ends in ranges if ends] if all(ranges) else []

    def has_no_null(self, file: DataFile, column: TableColumn) -> bool:
        """A value that is converted as it is read may become NULL."""
        footer = footer_of(file)
        if (name := self._known.stored_name(footer.layout, column)) is None:
            return False
        is_as_stored = footer.layout.schema[name] == polars_type(column.type)
        return is_as_stored and name not in footer.layout.calendars and footer.has_no_null(name)

    def read(self, reading: Reading) -> pl.LazyFrame:
        if self._reader.replaces_text:
            return self._reader.scan(reading)
        found = look_up(self._reader, reading)
        frames: list[pl.LazyFrame] = []
        for is_found, run in groupby(range(len(reading.pieces)), found.__contains__):
            if is_found:
                frames += (found[at] for at in run)
            else:
                frames.append(read_through_cache(self._reader, reading.of_pieces(list(run))))
        return frames[0] if len(frames) == 1 else pl.concat(frames)

    def find_damage(self, file: DataFile) -> None:
        with open_listed(file) as stream, naming_damage(file, stream):
            footer = footer_in(stream, file)
            schema, groups = footer.layout.schema, range(len(footer.row_counts))
            if self._reader.needs_arrow(footer):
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

    def write(self, files: Mapping[Path, pl.LazyFrame], context: TaskContext) -> dict[Path, int]:
        return self._writer.write(files, context)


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
