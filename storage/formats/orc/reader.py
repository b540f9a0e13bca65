"""Reads ORC files through Arrow, a stripe at a time."""

from __future__ import annotations

import re
from collections.abc import Generator, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import Any, BinaryIO

import polars as pl

from warre.catalog.model import TableColumn
from warre.core.context import TaskContext
from warre.core.errors import Unsupported
from warre.storage.formats.base import Piece, Reading
from warre.storage.formats.batches import at_place, conformed_rows, place_name, read_batches
from warre.storage.formats.lost_times import count_lost_times, count_lost_times_by_piece
from warre.storage.formats.opening import open_listed, unreadable
from warre.storage.formats.orc.tail import calendar_of
from warre.storage.formats.orc.zone_files import provide_zones
from warre.storage.formats.schema.calendars import Calendar
from warre.storage.formats.schema.file_columns import (
    FIELD_ID_KEY,
    TABLE_KEY,
    FileColumns,
    Layout,
    stored_ids,
)
from warre.storage.fs.files import DataFile

_TRANSACTION_COLUMNS = [
    *("operation", "originalTransaction", "bucket", "rowId", "currentTransaction", "row")
]
_DECODED_VALUE_SIZE = 16
_FILES_REMEMBERED = 16_384
_LAYOUTS_REMEMBERED = 256


@dataclass(frozen=True)
class OrcReader:
    """The ChunkReader of ORC, whose parts are stripes."""

    known: FileColumns

    def scan(self, reading: Reading) -> pl.LazyFrame:
        return read_batches(reading, partial(self._batches, reading))

    def outline(self, piece: Piece) -> tuple[Layout, range]:
        tail = _tail_of(_Version(piece.file.version, piece.file))
        self._refuse_transactions(tail.layout, piece.file)
        return tail.layout, range(tail.stripes)[piece.start : piece.end]

    def decoded_size(self, piece: Piece, places: Sequence[int]) -> float:
        rows = _tail_of(_Version(piece.file.version, piece.file)).rows
        return rows * piece.size / piece.file.size * len(places) * _DECODED_VALUE_SIZE

    def decode(
        self, pieces: Sequence[Piece], places: Sequence[int], context: TaskContext
    ) -> Generator[pl.DataFrame]:
        for piece in pieces:
            types = self.outline(piece)[0].schema.dtypes()
            empty = pl.DataFrame(schema={place_name(place): types[place] for place in places})
            with open_listed(piece.file) as stream, opened(stream, piece.file) as orc:
                for batches in _stripes(orc, stream, piece, places):
                    context.cancellation.check()
                    yield pl.concat([empty, *batches])

    def conformed(
        self, stored: pl.DataFrame, heights: Sequence[int], reading: Reading, layout: Layout
    ) -> pl.LazyFrame:
        count_lost_times_by_piece(stored, heights, layout, reading)
        return conformed_rows(stored, heights, reading, self.known, layout)

    def _batches(
        self, reading: Reading, stream: BinaryIO, piece: Piece, columns: Mapping[str, TableColumn]
    ) -> Generator[pl.DataFrame]:
        with opened(stream, piece.file) as orc:
            if not orc.nrows:
                return
            layout = layout_of(orc.schema, stream)
            self._refuse_transactions(layout, piece.file)
            values = self.known.values(layout, columns, piece.file, at_place)
            for batches in _stripes(
                orc, stream, piece, self.known.places(layout, columns.values())
            ):
                for batch in batches:
                    count_lost_times(batch, layout, piece.file, reading)
                    yield batch.with_columns(**values)

    def _refuse_transactions(self, layout: Layout, file: DataFile) -> None:
        """Reject a Hive ACID file: its rows are nested, and delta files may override them."""
        if layout.names != _TRANSACTION_COLUMNS:
            return
        if not any(column.name == "originaltransaction" for column in self.known.columns):
            raise Unsupported(
                f"{file.path} belongs to a transactional table of Hive's; "
                "copy that to an external table in Hive first"
            )


def _stripes(
    orc: Any, stream: BinaryIO, piece: Piece, places: Sequence[int]
) -> Iterator[Iterator[pl.DataFrame]]:
    """The batches of each stripe, with each column under its `place_name`."""
    from warre.storage.formats.orc.stripes import provide_writer_zones, read_stripe

    def named(batch: pl.DataFrame) -> pl.DataFrame:
        batch.columns = [place_name(place) for place in places]
        return batch

    provide_writer_zones(orc, stream, slice(piece.start, piece.end), places)
    for stripe in range(orc.nstripes)[piece.start : piece.end]:
        yield map(named, read_stripe(orc, stream, stripe, places))


@contextmanager
def opened(stream: BinaryIO, file: DataFile) -> Iterator[Any]:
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


def layout_of(schema: Any, stream: BinaryIO) -> Layout:
    """Files that agree on it share one object."""
    dated = tuple(each.name for each in schema if re.search("date32|timestamp", str(each.type)))
    return _layout(schema.serialize().to_pybytes(), dated, calendar_of(stream) if dated else None)


@lru_cache(maxsize=_LAYOUTS_REMEMBERED)
def _layout(serialized: bytes, dated: Sequence[str], calendar: Calendar | None) -> Layout:
    import pyarrow as pa

    from warre.storage.formats.orc.stripes import decoded_type

    schema = pa.ipc.read_schema(pa.py_buffer(serialized))
    notes = [each.metadata or {} for each in schema]
    ids = [note.get(FIELD_ID_KEY.encode()) for note in notes]
    written_for = notes[0].get(TABLE_KEY.encode())
    return Layout(
        pl.Schema({each.name: decoded_type(each.type) for each in schema}),
        [int(id_) if id_ else None for id_ in ids],
        written_for.decode() if written_for else None,
        None,
        {} if calendar is None else dict.fromkeys(dated, calendar),
        lake_ids=stored_ids(schema, b"iceberg.id"),
    )


_NO_COLUMNS = Layout(pl.Schema(), (), None, None, {})


@dataclass(frozen=True)
class _Version:
    key: Hashable
    file: DataFile = field(compare=False)


@dataclass(frozen=True)
class _Tail:
    layout: Layout
    rows: int
    stripes: int


@lru_cache(maxsize=_FILES_REMEMBERED)
def _tail_of(version: _Version) -> _Tail:
    with open_listed(version.file) as stream, opened(stream, version.file) as orc:
        layout = layout_of(orc.schema, stream) if orc.nrows else _NO_COLUMNS
        return _Tail(layout, orc.nrows, orc.nstripes)
