"""The frame of an Avro file: a header, then blocks, any run of which can be decoded alone."""

from __future__ import annotations

import io
import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

from warre.core.errors import Unsupported
from warre.storage.formats.avro.schema import record_fields, undecorated
from warre.storage.formats.opening import unreadable
from warre.storage.fs.files import DataFile

Run = tuple[int, int, int]
"""The first byte, the end, and the number of rows."""

_MAGIC = b"Obj\x01"
_SYNC_SIZE = 16
_NOTES = {"type": "map", "values": "bytes"}


class Container:
    """`notes` are the header's metadata, and `start` is where the first block begins."""

    def __init__(self, stream: BinaryIO, size: int) -> None:
        import fastavro

        self._stream, self._size = stream, size
        if stream.read(len(_MAGIC)) != _MAGIC:
            raise ValueError("it has no header")
        self.notes: dict[str, bytes] = self._read(_NOTES)
        self._sync = stream.read(_SYNC_SIZE)
        self.start = stream.tell()
        schema = json.loads(self.notes["avro.schema"])
        self.fields = record_fields(schema)
        notes = {
            "avro.schema": json.dumps(undecorated(schema)).encode(),
            "avro.codec": self.notes.get("avro.codec", b"null"),
        }
        header = io.BytesIO()
        fastavro.schemaless_writer(header, _NOTES, notes)
        self._plain_header = _MAGIC + header.getvalue() + self._sync

    def runs(
        self, start: int, end: int, most_bytes: int, most_rows: float = math.inf
    ) -> Iterator[Run]:
        """Neighbouring blocks, each run ending with the block that takes it to either limit."""
        position, rows = start, 0
        while position < end:
            count, position = self._block_at(position)
            rows += count
            if position >= end or position - start >= most_bytes or rows >= most_rows:
                yield start, position, rows
                start, rows = position, 0

    def records(self, start: int, end: int) -> list[Any]:
        import fastavro

        with self._as_file(start, end) as blocks:
            return list(fastavro.reader(blocks, handle_unicode_errors="replace"))

    def encoded_records(self, start: int, end: int) -> bytes:
        """The contents of those blocks, decompressed."""
        import fastavro

        with self._as_file(start, end) as blocks:
            opened: Iterator[Any] = fastavro.block_reader(blocks)
            return b"".join(block.bytes_.getvalue() for block in opened)

    @contextmanager
    def _as_file(self, start: int, end: int) -> Iterator[BinaryIO]:
        self._stream.seek(start)
        blocks = io.BytesIO(self._plain_header + self._stream.read(end - start))
        try:
            yield blocks
        except Exception as error:  # each codec has errors of its own
            raise ValueError(str(error) or "a block cannot be decoded") from None

    def _block_at(self, position: int) -> tuple[int, int]:
        """The row count and end offset of the block at this position."""
        self._stream.seek(position)
        rows, length = self._read("long"), self._read("long")
        end = self._stream.tell() + length + _SYNC_SIZE
        if min(rows, length) < 0 or end > self._size:
            raise ValueError(f"the block at byte {position:,} is cut short")
        return rows, end

    def _read(self, schema: Any) -> Any:
        import fastavro

        return fastavro.schemaless_reader(self._stream, schema)


@contextmanager
def container_in(stream: BinaryIO, file: DataFile) -> Iterator[Container]:
    try:
        yield Container(stream, file.size)
    except Unsupported as error:
        raise Unsupported(f"{file.path}: {error.message}") from None
    except (EOFError, ValueError, LookupError, TypeError, OverflowError, RecursionError) as error:
        raise unreadable(file, stream, "an Avro file", (_MAGIC,), error) from None
