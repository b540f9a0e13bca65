"""ORC files, through Arrow's reader and writer."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Collection, Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl

from warre.catalog.model import TableColumn
from warre.core.context import TaskContext
from warre.core.errors import Unsupported
from warre.core.types.data_types import Field
from warre.storage.formats.base import SMALL_FILE_SIZE, Piece, Reading
from warre.storage.formats.batches import at_place, even_ranges, place_name, read_batches
from warre.storage.formats.opening import open_listed, unreadable
from warre.storage.formats.orc.tail import calendar_of, mark_proleptic
from warre.storage.formats.orc.zone_files import provide_zones
from warre.storage.formats.schema.calendars import Calendar
from warre.storage.formats.schema.conforming import stored_type
from warre.storage.formats.schema.file_columns import (
    FIELD_ID_KEY,
    TABLE_KEY,
    FileColumns,
    Layout,
    stored_columns,
)
from warre.storage.formats.schema.merging import fields_of
from warre.storage.formats.schema.zones import Zones
from warre.storage.fs.files import DataFile
from warre.storage.interface.scans import Condition

_COMPRESSIONS = {
    "none": "uncompressed",
    "zlib": "zlib",
    "snappy": "snappy",
    "lz4": "lz4",
    "zstd": "zstd",
}
_TRANSACTION_COLUMNS = [
    *("operation", "originalTransaction", "bucket", "rowId", "currentTransaction", "row")
]
_LARGEST_STRIPE = 16 << 20
_SMALLEST_STRIPE = 64 << 10


class OrcFormat:
    """ORC files. A piece is a range of stripes."""

    extension = ".orc"

    def __init__(
        self, table_id: str, columns: Sequence[TableColumn], properties: Mapping[str, str]
    ) -> None:
        by_position = any(
            properties.get(key, "").lower() == "true"
            for key in ("orc.force.positional.evolution", "orc.column.index.access")
        )
        self._known = FileColumns(table_id, columns, Zones.of(properties), by_position)
        compression = properties.get("orc.compress") or "zlib"
        if compression.lower() not in _COMPRESSIONS:
            raise Unsupported(f"orc.compress={compression}; use one of {', '.join(_COMPRESSIONS)}")
        self._compression = _COMPRESSIONS[compression.lower()]

    def check(self, file: DataFile) -> None:
        self.estimate_rows(file)

    def split_size(self, total_size: int, working_memory: int) -> int:
        return max(working_memory // 4, SMALL_FILE_SIZE)

    def cut(self, file: DataFile, size: int, conditions: Sequence[Condition]) -> Iterator[Piece]:
        if file.size <= size:
            yield Piece(file, file.size)
            return
        with open_listed(file) as stream, _opened(stream, file) as orc:
            stripes = orc.nstripes
        for start, end in even_ranges(stripes, -(-file.size // size)):
            yield Piece(file, file.size * (end - start) // stripes, start, end, start == 0)

    def estimate_rows(self, file: DataFile) -> int:
        with open_listed(file) as stream, _opened(stream, file) as orc:
            return int(orc.nrows)

    def value_ranges(self, file: DataFile, column: TableColumn) -> list[tuple[Any, Any]]:
        return []

    def read(self, reading: Reading) -> pl.LazyFrame:
        return read_batches(reading, self._decode)

    def find_damage(self, file: DataFile) -> None:
        from warre.storage.formats.orc.stripes import provide_writer_zones, read_stripe

        with open_listed(file) as stream, _opened(stream, file) as orc:
            places = list(range(len(orc.schema))) if orc.nrows else []
            provide_writer_zones(orc, stream, slice(None), places)
            for stripe in range(orc.nstripes):
                deque(read_stripe(orc, stream, stripe, places), maxlen=0)

    def unread(self, file: DataFile, elsewhere: Collection[str]) -> str | None:
        with open_listed(file) as stream, _opened(stream, file) as orc:
            return self._known.unread(_layout(orc.schema, stream), elsewhere) if orc.nrows else None

    def write(self, files: Mapping[Path, pl.LazyFrame], context: TaskContext) -> dict[Path, int]:
        provide_zones()
        return {path: self._write_file(rows, path, context) for path, rows in files.items()}

    def _decode(
        self, stream: BinaryIO, piece: Piece, columns: Mapping[str, TableColumn]
    ) -> Generator[pl.DataFrame]:
        from warre.storage.formats.orc.stripes import provide_writer_zones, read_stripe

        with _opened(stream, piece.file) as orc:
            if not orc.nrows:
                return
            layout = _layout(orc.schema, stream)
            self._refuse_transactions(layout, piece.file)
            places = self._known.places(layout, columns.values())
            values = self._known.values(layout, columns, piece.file, at_place)
            provide_writer_zones(orc, stream, slice(piece.start, piece.end), places)
            for stripe in range(orc.nstripes)[piece.start : piece.end]:
                for frame in read_stripe(orc, stream, stripe, places):
                    frame.columns = [place_name(place) for place in places]
                    yield frame.with_columns(**values)

    def _refuse_transactions(self, layout: Layout, file: DataFile) -> None:
        """Reject a Hive ACID file: its rows are nested, and delta files may override them."""
        is_wanted = any(column.name == "originaltransaction" for column in self._known.columns)
        if layout.schema.names() == _TRANSACTION_COLUMNS and not is_wanted:
            raise Unsupported(
                f"{file.path} belongs to a transactional table of Hive's; "
                "copy that to an external table in Hive first"
            )

    def _write_file(self, rows: pl.LazyFrame, path: Path, context: TaskContext) -> int:
        import pyarrow as pa
        from pyarrow.orc import ORCWriter

        from warre.storage.formats.orc.stripes import has_early_fractions, rewrite_for_java

        stored = stored_columns(self._known.columns, "ORC")
        stripe_size = min(max(context.working_memory // 16, _SMALLEST_STRIPE), _LARGEST_STRIPE)
        count, is_portable = 0, True
        with ORCWriter(
            str(path),
            compression=self._compression,
            stripe_size=stripe_size,
            dictionary_key_size_threshold=0.8,
        ) as writer:
            for batch in rows.select(stored).collect_batches():
                context.cancellation.check()
                arrays = batch.to_arrow(compat_level=pl.CompatLevel.oldest()).columns
                writer.write(pa.Table.from_arrays(arrays, schema=self._arrow_schema))
                count += batch.height
                is_portable = is_portable and not has_early_fractions(batch)
        if not is_portable:
            rewrite_for_java(path, stripe_size)
        mark_proleptic(path)
        return count

    @cached_property
    def _arrow_schema(self) -> Any:
        """Arrow stores a field's metadata as attributes of its ORC type."""
        import pyarrow as pa

        columns = self._known.columns
        empty = pl.DataFrame(schema={column.name: stored_type(column.type) for column in columns})
        fields = empty.to_arrow(compat_level=pl.CompatLevel.oldest()).schema
        return pa.schema(
            field.with_metadata({TABLE_KEY: self._known.table_id, FIELD_ID_KEY: str(column.id)})
            for field, column in zip(fields, columns, strict=True)
        )


def orc_fields(file: DataFile) -> list[Field]:
    import pyarrow as pa

    from warre.storage.formats.orc.stripes import has_union

    with open_listed(file) as stream, _opened(stream, file) as orc:
        fields = (f.with_type(pa.string()) if has_union(f.type) else f for f in orc.schema)
        return fields_of(pl.Schema(pa.schema(fields)), file)


@contextmanager
def _opened(stream: BinaryIO, file: DataFile) -> Iterator[Any]:
    import pyarrow as pa
    from pyarrow.orc import ORCFile
    from pyorc import ParseError

    provide_zones()
    try:
        yield ORCFile(stream)
    except pa.ArrowNotImplementedError as error:
        raise Unsupported(f"{file.path}: {error}") from None
    except (OSError, ValueError, pa.ArrowException, ParseError) as error:
        raise unreadable(file, stream, "an ORC file", (b"ORC",), error) from None


def _layout(schema: Any, stream: BinaryIO) -> Layout:
    from warre.storage.formats.orc.stripes import decoded_type

    notes = [field.metadata or {} for field in schema]
    ids = [note.get(FIELD_ID_KEY.encode()) for note in notes]
    written_for = notes[0].get(TABLE_KEY.encode())
    return Layout(
        pl.Schema({field.name: decoded_type(field.type) for field in schema}),
        [int(id_) if id_ else None for id_ in ids],
        written_for.decode() if written_for else None,
        None,
        _calendars(schema, stream),
    )


def _calendars(schema: Any, stream: BinaryIO) -> dict[str, Calendar]:
    dated = [field.name for field in schema if re.search("date32|timestamp", str(field.type))]
    return dict.fromkeys(dated, calendar_of(stream)) if dated else {}
