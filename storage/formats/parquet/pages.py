"""The page index of a row group, and reads of only the pages that hold some of its rows."""

from __future__ import annotations

import io
import os
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any, BinaryIO, cast

import polars as pl

from warre.storage.formats.batches import place_name
from warre.storage.formats.checksums import read_verified
from warre.storage.formats.parquet.arrow_reader import as_series, open_parquet
from warre.storage.formats.parquet.footer import Footer, chunk_range, footer_start
from warre.storage.formats.schema.as_text import is_valid
from warre.storage.fs.files import DataFile

_INTEGER_SIZES = {"INT32": 4, "INT64": 8}
_BUFFER_SIZE = 64 << 10


@dataclass(frozen=True)
class Pages:
    """Where each page of a column chunk starts, in rows and in bytes, and then where all end."""

    rows: Sequence[int]
    offsets: Sequence[int]


class RowGroup:
    """One of an open file. An index that is absent or unsound is as one of a single page."""

    def __init__(self, stream: BinaryIO, file: DataFile, footer: Footer, number: int) -> None:
        self.footer, self.number = footer, number
        self.height = footer.row_counts[number]
        self._stream, self._file = stream, file
        self._read = partial(read_verified, stream, file)
        self._pages: dict[int, Pages] = {}

    def pages(self, leaf: int) -> Pages:
        if leaf not in self._pages:
            self._pages[leaf] = self._read_pages(leaf)
        return self._pages[leaf]

    def page_ranges(self, leaf: int) -> list[tuple[Any, Any] | None] | None:
        """The least and greatest physical value of each page, where that is known."""
        chunk = self.footer.chunk(self.number, leaf)
        size = _INTEGER_SIZES.get(chunk.physical_type)
        if not chunk.has_column_index or not (size or chunk.physical_type.endswith("BYTE_ARRAY")):
            return None
        from warre.storage.formats.parquet.thrift_records import ColumnIndex

        at = self._index_locations(leaf)
        index = at and self._parsed(ColumnIndex, at.column_index_offset, at.column_index_length)
        count = len(self.pages(leaf).rows) - 1
        if not (index and count == len(index.least or ()) == len(index.most or ())):
            return None
        ranges = zip(index.least, index.most, strict=True)
        if size is None:
            return [ends if ends[1] else None for ends in ranges]
        number = partial(int.from_bytes, byteorder="little", signed=True)
        return [(number(a), number(b)) if len(a) == size == len(b) else None for a, b in ranges]

    def read(self, places: Sequence[int], rows: range) -> pl.DataFrame:
        """These rows of primitive columns, each under its `place_name`.

        Arrow cannot skip pages, so it is shown chunks from which the earlier ones are cut out.
        """
        layout, spliced = self.footer.layout, _SplicedFile(self._file.size)
        parquet = open_parquet(
            cast(BinaryIO, spliced),
            metadata=self.footer.metadata,
            buffer_size=_BUFFER_SIZE,
            pre_buffer=False,
        )
        columns = []
        for place in places:
            name = layout.names[place]
            leaf = layout.leaves[name]
            pages = self.pages(leaf)
            first = bisect_right(pages.rows, rows.start) - 1
            start, end = pages.offsets[first], pages.offsets[bisect_left(pages.rows, rows.stop)]
            spliced.start, _ = chunk_range(self.footer.chunk(self.number, leaf))
            dictionary = self._read(spliced.start, pages.offsets[0] - spliced.start)
            spliced.data = dictionary + self._read(start, end - start)
            skipped = rows.start - pages.rows[first]
            batches = parquet.reader.iter_batches(
                skipped + len(rows), [self.number], [leaf], use_threads=False
            )
            values = next((batch.column(0).slice(skipped) for batch in batches), ())
            if len(values) != len(rows) or not is_valid(values):
                raise ValueError("the pages do not hold what their index says")
            columns.append(as_series(place_name(place), values, layout.schema[name]))
        return pl.DataFrame(columns)

    def _read_pages(self, leaf: int) -> Pages:
        chunk = self.footer.chunk(self.number, leaf)
        start, end = chunk_range(chunk)
        if chunk.has_offset_index and (at := self._index_locations(leaf)):
            from warre.storage.formats.parquet.thrift_records import OffsetIndex

            index = self._parsed(OffsetIndex, at.offset_index_offset, at.offset_index_length)
            found = (index and index.pages) or []
            rows = [*(page.first_row or 0 for page in found), self.height]
            offsets = [*(page.offset or 0 for page in found), end]
            if rows[0] == 0 and offsets[0] >= start and _rises(rows) and _rises(offsets):
                return Pages(rows, offsets)
        return Pages([0, self.height], [start, end])

    def _index_locations(self, leaf: int) -> Any:
        from warre.storage.formats.parquet.thrift_records import FileMetaData

        def read_footer() -> Any:
            start = footer_start(self._stream)
            return self._parsed(FileMetaData, start, self._file.size - start)

        metadata = self.footer.derived(FileMetaData, read_footer)
        return metadata and metadata.row_groups[self.number].columns[leaf]

    def _parsed(self, record: Any, start: int | None, length: int | None) -> Any:
        from warre.storage.formats.parquet.thrift_records import parse

        if not (start and length and 0 < start < start + length <= self._file.size):
            return None
        return parse(record, self._read(start, length))[0]


def _rises(numbers: Sequence[int]) -> bool:
    return all(earlier < later for earlier, later in pairwise(numbers))


class _SplicedFile(io.RawIOBase):
    """A file of some size, of which only `data` at `start` can be read."""

    def __init__(self, size: int) -> None:
        self.start, self.data = 0, b""
        self._size, self._position = size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def read(self, size: int = -1) -> bytes:
        at = self._position - self.start
        data = self.data[at : at + size] if size >= 0 else self.data[at:]
        self._position += len(data)
        return data
