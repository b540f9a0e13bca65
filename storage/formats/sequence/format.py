"""SequenceFiles. Each value becomes a line with its breaks masked, and is then read as text is."""

from __future__ import annotations

import io
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import polars as pl

from warre.catalog.model import TableColumn
from warre.core.context import TaskContext
from warre.core.errors import Unsupported
from warre.core.settings import COMPRESS_OUTPUT, RECORD_DELIMITER
from warre.storage.formats.base import LineSerDe, Piece
from warre.storage.formats.opening import HEAD_SIZE, binary_kind, open_listed, read_at, wrong_format
from warre.storage.formats.sequence.container import MAGIC, Writer, read_values
from warre.storage.formats.text import lines
from warre.storage.formats.text.blocks import Block, BlockReader, Cursor
from warre.storage.formats.text.format import TextFormat
from warre.storage.formats.text.line_ranges import ByteRange
from warre.storage.formats.text.record_delimiter import masked
from warre.storage.fs.files import DataFile

_USUAL_RECORD_SIZE = 100
_VALUES_AT_ONCE = 32


class SequenceFileFormat(TextFormat):
    def __init__(
        self, serde: LineSerDe, columns: Sequence[TableColumn], properties: Mapping[str, str]
    ) -> None:
        # With any delimiter, a file is not cut and the parser unmasks the line breaks in a record.
        fixed = {RECORD_DELIMITER.key: "\0", COMPRESS_OUTPUT.key: "false"}
        super().__init__(serde, columns, {**properties, **fixed})
        self._reader = _ValueReader(serde, self._options)

    def check(self, file: DataFile) -> None:
        with open_listed(file) as stream:
            next(_values(stream, file), None)

    def estimate_rows(self, file: DataFile) -> int:
        return file.size // _USUAL_RECORD_SIZE + 1

    def row_offsets(self, file: DataFile) -> pl.Series:
        raise Unsupported("the offsets of rows in a SequenceFile")

    def write(self, files: Mapping[Path, pl.LazyFrame], context: TaskContext) -> dict[Path, int]:
        return {path: self._write_file(rows, path, context) for path, rows in files.items()}

    def _write_file(self, rows: pl.LazyFrame, path: Path, context: TaskContext) -> int:
        count = 0
        with path.open("xb") as stream:
            writer = Writer(stream)
            writer.write([b""] * self._options.header_lines)
            for batch in rows.collect_batches():
                context.cancellation.check()
                with self._naming_foreign_characters():
                    writer.write(
                        text.encode(self._options.encoding) for text in self.serde.format(batch)
                    )
                count += batch.height
            writer.write([b""] * self._options.footer_lines)
        return count


class _ValueReader(BlockReader):
    def blocks(self, index: int, piece: Piece, size: int) -> Iterator[Block]:
        options = self._options
        cursor = Cursor(index, piece.file, options.encoding, self._serde)
        cursor.lines_passed = options.header_lines
        with open_listed(piece.file) as stream:
            values = islice(_values(stream, piece.file), options.header_lines, None)
            for data in lines.without_last_lines(_as_lines(values, size), options.footer_lines):
                yield Block(data, cursor)


def _values(stream: BinaryIO, file: DataFile) -> Iterator[bytes]:
    if not (head := read_at(stream, HEAD_SIZE, 0)):
        return
    if not head.startswith(MAGIC):
        other = binary_kind(head)
        raise wrong_format(file, f"not a SequenceFile but {other or 'text or other data'}")
    try:
        yield from read_values(io.BufferedReader(ByteRange(stream, file, 0, file.size)))
    except Unsupported as error:
        raise Unsupported(f"{file.path}: {error.message}") from None


def _as_lines(values: Iterator[bytes], size: int) -> Iterator[bytes]:
    block = bytearray()
    while batch := list(islice(values, _VALUES_AT_ONCE)):
        together = b"".join(batch)
        block += b"\n".join(batch if masked(together) == together else map(masked, batch)) + b"\n"
        if len(block) >= size:
            yield bytes(block)
            block.clear()
    if block:
        yield bytes(block)
