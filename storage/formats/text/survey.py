"""The text that columns are inferred from: all of it up to a limit, and beyond that a spread."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, islice
from operator import attrgetter
from typing import BinaryIO

from warre.core.cancel_points import cancel_point
from warre.core.errors import StorageError
from warre.storage.formats.opening import HEAD_SIZE, open_listed
from warre.storage.formats.samples import sample_of
from warre.storage.formats.text import lines
from warre.storage.formats.text.compression import Read, codec_in
from warre.storage.formats.text.decoding import (
    as_utf8,
    contents,
    declared_encoding,
    encoding_in_use,
    is_wide,
    prefixed,
    without_byte_order_mark,
)
from warre.storage.formats.text.line_ranges import ByteRange, owned_range
from warre.storage.formats.text.wrong_format import refuse_other_format
from warre.storage.fs.files import DataFile

SURVEYED_SIZE = 1 << 30
"""The most bytes of text that are read to infer a table's columns."""

_TOP_SIZE = 256 << 10
_BLOCK_SIZE = 4 << 20
_MOST_FILES = 10_000
_USUAL_COMPRESSION = 8
_COMPRESSED = (".gz", ".zst", ".bz2", ".xz", ".deflate", ".lz4", ".snappy")


@dataclass(frozen=True)
class Excerpt:
    """About `size` bytes of a file's text, or all of it if that is less."""

    file: DataFile
    size: int
    encoding: str

    def top(self) -> bytes:
        return next(self.blocks(), b"")

    def blocks(self, *, may_skip: bool = False) -> Iterator[bytes]:
        """Whole lines of UTF-8. If it `may_skip`, they are spread up to a long file's end."""
        with open_listed(self.file, may_grow=True) as stream:
            read = contents(stream, self.file)
            head = read(HEAD_SIZE)
            refuse_other_format(stream, self.file, head, None, self.encoding)
            encoding, left = encoding_in_use(head, self.encoding), self.size
            can_skip = may_skip and not is_wide(encoding) and not codec_in(stream, self.file.path)
            if can_skip and self.file.size > self.size:
                read, left = partial(_next_window, self._windows(stream)), self.file.size
            else:
                read = _starting_small(head, read)
            read = read if encoding == "utf-8" else as_utf8(read, encoding)
            try:
                for block in without_byte_order_mark(lines.line_blocks(read, _BLOCK_SIZE)):
                    cancel_point()
                    yield block
                    if (left := left - len(block)) < 0:
                        return
            except lines.LineTooLong as error:
                raise StorageError(f"cannot read {self.file.path} as text: {error}") from None
            except OSError:
                return  # what came before the damage counts, and a query will name the file

    def _windows(self, stream: BinaryIO) -> Iterator[bytes]:
        count = max(self.size // _BLOCK_SIZE, 2)
        size = self.size // count
        for number in range(count):
            start = number * (self.file.size - size) // (count - 1)
            first, end = owned_range(stream, self.file, start, start + size)
            if first < end:
                yield ByteRange(stream, self.file, first, end).read()


def excerpts(files: Sequence[DataFile], properties: Mapping[str, str]) -> Iterator[Excerpt]:
    """The samples of the files that inference reads, in file order."""
    encoding = declared_encoding(properties.get("serialization.encoding", "utf-8"))
    sizes = _sizes_read(files)
    for file in filter(sizes.__contains__, files):
        yield Excerpt(file, sizes[file], encoding)


def _sizes_read(files: Sequence[DataFile]) -> dict[DataFile, int]:
    """Past the limit, half of it goes to the newest files, and half to a spread of the others."""
    if len(files) <= _MOST_FILES and sum(map(_text_size, files)) <= SURVEYED_SIZE:
        return dict.fromkeys(files, SURVEYED_SIZE)
    half = SURVEYED_SIZE // 2
    by_age = sorted(files, key=attrgetter("modified_ns", "path"), reverse=True)
    totals = islice(accumulate(map(_text_size, by_age)), _MOST_FILES)
    sizes = dict.fromkeys(by_age[: max(sum(total <= half for total in totals), 1)], half)
    others = sample_of([file for file in files if file not in sizes])
    return sizes | {file: half // len(others) for file in others}


def _text_size(file: DataFile) -> int:
    """A guess that needs no file to be opened."""
    return file.size * (_USUAL_COMPRESSION if file.path.endswith(_COMPRESSED) else 1)


def _starting_small(head: bytes, read: Read) -> Read:
    return prefixed(head + read(_TOP_SIZE), read)


def _next_window(windows: Iterator[bytes], size: int) -> bytes:
    return next(windows, b"")
