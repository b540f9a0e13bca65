"""Byte ranges of plain text. A range owns the text that follows each LF just before or in it.

So whatever the cuts, every line has one owner, which reads on past its end to finish that line.
"""

from __future__ import annotations

import io
from collections.abc import Hashable, Iterator
from functools import lru_cache
from typing import Any, BinaryIO

from warre.storage.formats.opening import read_at
from warre.storage.formats.text.lines import MAX_LINE_SIZE, line_end_count
from warre.storage.fs.files import DataFile, changed

_PROBE_SIZE = 16 << 10
_COUNTING_SIZE = 1 << 20
_STRETCH = 1.25  # of a last block, since even a small one more has a cost


class ByteRange(io.RawIOBase):
    """Part of an open file as a stream. It fails if the file has been cut short."""

    def __init__(self, stream: BinaryIO, file: DataFile, start: int, end: int) -> None:
        self._stream = stream
        self._file = file
        self._end = end
        self.position = start

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1, /) -> bytes:
        left = self._end - self.position
        wanted = left if size < 0 else min(size, left)
        data = read_at(self._stream, wanted, self.position) if wanted > 0 else b""
        if wanted > 0 and not data:
            raise changed(self._file)
        self.position += len(data)
        return data

    def read_to_line_end(self, size: int) -> bytes:
        """About `size` bytes, ending with a line if one ends near, so none are copied again."""
        if self._end - self.position <= size * _STRETCH:
            return self.read()
        probe = read_at(self._stream, _PROBE_SIZE, self.position + size)
        return self.read(size + probe.find(b"\n") + 1)

    def readinto(self, buffer: Any, /) -> int:
        data = self.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)


def owned_range(stream: BinaryIO, file: DataFile, start: int, end: int) -> tuple[int, int]:
    """The bytes of the whole lines that a range owns, which may be none."""
    first = _next_line(stream, file, start, end) if start else 0
    if first >= end or end == file.size:
        return first, end
    return first, _next_line(stream, file, end, file.size)


def _next_line(stream: BinaryIO, file: DataFile, offset: int, limit: int) -> int:
    """The first place from `offset` that follows an LF, or else `limit`."""
    source = ByteRange(stream, file, offset - 1, limit)
    since_any_ending = 0
    while data := source.read(_PROBE_SIZE):
        if (found := data.find(b"\n")) >= 0:
            return source.position - len(data) + found + 1
        since_any_ending = 0 if b"\r" in data else since_any_ending + len(data)
        if since_any_ending > MAX_LINE_SIZE:
            break  # the owner will refuse this line
    return limit


def lines_up_to(stream: BinaryIO, file: DataFile, limit: int) -> Iterator[tuple[int, bytes]]:
    """The last few whole lines before `limit`, with their offset, and then more of them."""
    for size in (_PROBE_SIZE, _COUNTING_SIZE):
        start = max(limit - size, 0)
        data = ByteRange(stream, file, start, limit).read()
        first = data.find(b"\n") + 1 if start else 0
        if block := data[first : data.rfind(b"\n") + 1]:
            yield start + first, block


def lines_before(stream: BinaryIO, file: DataFile, offset: int, enough: int | None = None) -> int:
    """How many lines end before `offset`, which follows an LF. Counting may stop at `enough`."""
    known = _known_counts(file.version)
    start = max(place for place in list(known) if place <= offset)
    source, count = ByteRange(stream, file, start, offset), known[start]
    after_cr = False
    while enough is None or count < enough:
        data = source.read(_COUNTING_SIZE if enough is None else _PROBE_SIZE)
        if not data:
            known[offset] = count
            break
        count += line_end_count(data) - (after_cr and data.startswith(b"\n"))
        after_cr = data.endswith(b"\r")
    return count


@lru_cache(maxsize=64)
def _known_counts(_version: Hashable) -> dict[int, int]:
    """Offsets already counted, so that the splits of a file count each byte about once."""
    return {0: 0}
