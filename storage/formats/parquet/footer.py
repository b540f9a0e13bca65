"""Parquet footers, kept by file identity: a file's layout, its row groups and their statistics."""

from __future__ import annotations

import os
import threading
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, BinaryIO, TypeVar

import polars as pl

from warre.core.errors import Unsupported
from warre.storage.formats.base import Piece
from warre.storage.formats.checksums import verify
from warre.storage.formats.opening import open_listed, unreadable
from warre.storage.formats.parquet.arrow_reader import (
    has_pages_polars_misreads,
    has_types_polars_lacks,
    open_parquet,
    schema_by_arrow,
)
from warre.storage.formats.parquet.calendars import calendars_of
from warre.storage.formats.schema.file_columns import TABLE_KEY, Layout, stored_ids
from warre.storage.fs.files import DataFile

_T = TypeVar("_T")

_MOST_CACHED_BYTES = 32 << 20
_FOOTER_OVERHEAD = 2048
_DECODED_VALUE_SIZE = 8
_TRAILER_SIZE = 8  # the length of the footer, and the mark of the format


@dataclass(frozen=True, eq=False)
class ParquetLayout(Layout):
    """Files that agree on it share one object."""

    leaves: dict[str, int]  # of each primitive top-level column, its place in a row group
    needs_arrow: bool  # see arrow_reader.py


@dataclass(frozen=True)
class Footer:
    layout: ParquetLayout
    row_counts: Sequence[int]
    metadata: Any
    _derived: dict[Hashable, Any] = field(default_factory=dict)

    def derived(self, key: Hashable, derive: Callable[[], _T]) -> _T:
        """A fact about the file, which is worked out once and kept with its footer."""
        try:
            fact: _T = self._derived[key]
        except KeyError:
            fact = self._derived[key] = derive()
        return fact

    def groups_of(self, piece: Piece) -> range:
        return range(len(self.row_counts))[piece.start : piece.end]

    def chunk(self, group: int, leaf: int) -> Any:
        return self.metadata.row_group(group).column(leaf)

    def ranges(self, name: str) -> list[tuple[Any, Any] | None]:
        """A column's least and greatest physical value in each row group, where recorded."""
        leaf = self.layout.leaves.get(name)
        return [self._range(group, leaf) for group in range(len(self.row_counts))]

    def has_no_null(self, name: str) -> bool:
        if (leaf := self.layout.leaves.get(name)) is None:
            return False
        recorded = (self.chunk(group, leaf).statistics for group in range(len(self.row_counts)))
        return self.derived(
            ("no null", name), lambda: all(each and each.null_count == 0 for each in recorded)
        )

    def decoded_row_size(self, names: Collection[str | None]) -> float:
        """About what a row of these columns takes in memory, to judge by the first row group."""
        sizes = self.derived("decoded sizes", self._decoded_sizes) if self.row_counts else {}
        return sum(sizes.get(name, 0) for name in names)

    def _decoded_sizes(self) -> dict[str | None, float]:
        group, sizes = self.metadata.row_group(0), defaultdict[str | None, float](float)
        for leaf in map(group.column, range(group.num_columns)):
            path = leaf.path_in_schema
            size = leaf.total_uncompressed_size + leaf.num_values * _DECODED_VALUE_SIZE
            name = path if path in self.layout.leaves else path.partition(".")[0]
            sizes[name] += size / max(group.num_rows, 1)
        return sizes

    def byte_ranges(self, names: Collection[str], groups: slice) -> Iterator[tuple[int, int]]:
        """Where the file has these columns of these row groups."""
        inside = tuple(f"{name}." for name in names)
        paths = (leaf.path for leaf in self.metadata.schema)
        places = [at for at, path in enumerate(paths) if path in names or path.startswith(inside)]
        for group in map(self.metadata.row_group, range(len(self.row_counts))[groups]):
            yield from map(chunk_range, map(group.column, places))

    def _range(self, group: int, leaf: int | None) -> tuple[Any, Any] | None:
        if leaf is None:
            return None
        found = self.chunk(group, leaf).statistics
        if found is None or not found.has_min_max or found.physical_type == "INT96":
            return None
        return found.min_raw, found.max_raw


def chunk_range(chunk: Any) -> tuple[int, int]:
    """The bytes of one column of one row group."""
    start = min(filter(None, (chunk.dictionary_page_offset, chunk.data_page_offset)), default=0)
    return start, start + chunk.total_compressed_size


class _Cache:
    def __init__(self) -> None:
        self.footers: dict[Hashable, Footer] = {}
        self.layouts: dict[object, ParquetLayout] = {}
        self._size = 0
        self._lock = threading.Lock()

    def keep(self, file: DataFile, footer: Footer) -> None:
        with self._lock:
            if self._size > _MOST_CACHED_BYTES:
                self.clear()
            self.footers[file.version] = footer
            self._size += footer.metadata.serialized_size + _FOOTER_OVERHEAD

    def clear(self) -> None:
        self.footers, self.layouts, self._size = {}, {}, 0


_CACHE = _Cache()


def footer_of(file: DataFile) -> Footer:
    if footer := _CACHE.footers.get(file.version):
        return footer
    with open_listed(file, verifies=False) as stream:
        verify_footer(stream, file)
        return footer_in(stream, file)


def verify_footer(stream: BinaryIO, file: DataFile) -> None:
    if file.checksum:
        verify(stream, file, [(file.size - _TRAILER_SIZE, file.size)])  # it says where that starts
        if file.size >= _TRAILER_SIZE:
            verify(stream, file, [(footer_start(stream), file.size)])


def footer_in(stream: BinaryIO, file: DataFile) -> Footer:
    if footer := _CACHE.footers.get(file.version):
        return footer
    with naming_damage(file, stream):
        parquet = open_parquet(stream)
        metadata = parquet.metadata
        row_counts = [metadata.row_group(n).num_rows for n in range(metadata.num_row_groups)]
        footer = Footer(_layout(parquet, stream), row_counts, metadata)
    _CACHE.keep(file, footer)
    return footer


@contextmanager
def naming_damage(file: DataFile, stream: BinaryIO) -> Iterator[None]:
    import pyarrow as pa

    try:
        yield
    except NotImplementedError as error:
        raise Unsupported(f"{file.path}: {error}") from None
    except (
        OSError,
        ValueError,
        pa.ArrowException,
        pl.exceptions.PolarsError,
        pl.exceptions.PanicException,
    ) as error:
        raise unreadable(file, stream, "a Parquet file", (b"PAR1", b"PARE"), error) from None


def _layout(parquet: Any, stream: BinaryIO) -> ParquetLayout:
    notes = parquet.metadata.metadata or {}
    written_for, zone = notes.get(TABLE_KEY.encode()), notes.get(b"writer.time.zone")
    tree = str(parquet.schema).partition("\n")[2]  # after a line with the object's address
    by_fastparquet = (parquet.metadata.created_by or "").startswith("fastparquet")
    is_misread = not written_for and has_pages_polars_misreads(parquet.metadata)
    calendars = {} if written_for else calendars_of(parquet.metadata, parquet.schema_arrow.names)
    types = tree, notes.get(b"ARROW:schema"), *calendars.items()
    key = (types, written_for, zone, by_fastparquet, is_misread)
    if layout := _CACHE.layouts.get(key):
        return layout

    leaves = [parquet.schema.column(place) for place in range(len(parquet.schema))]
    by_polars = _schema_by_polars(parquet, stream)
    schema = schema_by_arrow(parquet) if by_polars is None else by_polars
    has_int96 = any(leaf.physical_type == "INT96" for leaf in leaves)
    if has_int96:
        schema = pl.Schema({name: _in_microseconds(dtype) for name, dtype in schema.items()})
    # fastparquet stores a duration as a TIME, and pads its pages, which Polars refuses for INT96.
    durations = [name for name, dtype in schema.items() if by_fastparquet and dtype == pl.Time]
    schema = pl.Schema({**schema, **dict.fromkeys(durations, pl.Duration("us"))})
    ids = stored_ids(parquet.schema_arrow, b"PARQUET:field_id")
    layout = ParquetLayout(
        schema,
        [each.id for each in ids],
        written_for.decode() if written_for else None,
        zone.decode() if zone and has_int96 else None,
        calendars,
        {leaf.name: place for place, leaf in enumerate(leaves) if leaf.path == leaf.name},
        needs_arrow=by_polars is None
        or is_misread
        or (by_fastparquet and has_int96)
        or bool(durations),
        lake_ids=ids,
    )
    return _CACHE.layouts.setdefault(key, layout)


def _schema_by_polars(parquet: Any, stream: BinaryIO) -> pl.Schema | None:
    """Polars refuses a whole file for one type that it does not know, such as VARIANT."""
    if not has_types_polars_lacks(parquet):
        with suppress(pl.exceptions.PolarsError):
            return pl.scan_parquet(b"PAR1" + _footer_bytes(stream)).collect_schema()
    return None


def footer_start(stream: BinaryIO) -> int:
    trailer = stream.seek(-_TRAILER_SIZE, os.SEEK_END)
    return trailer - int.from_bytes(stream.read(4), "little")


def _footer_bytes(stream: BinaryIO) -> bytes:
    stream.seek(footer_start(stream))
    return stream.read()


def _in_microseconds(dtype: Any) -> Any:
    """Polars reads INT96 in nanoseconds unless told, and those span only 1677 to 2262."""
    match dtype:
        case pl.Datetime():
            return pl.Datetime("us", dtype.time_zone)
        case pl.Map():
            return pl.Map(_in_microseconds(dtype.key), _in_microseconds(dtype.value))
        case pl.List():
            return pl.List(_in_microseconds(dtype.inner))
        case pl.Struct():
            return pl.Struct(
                {member.name: _in_microseconds(member.dtype) for member in dtype.fields}
            )
    return dtype
