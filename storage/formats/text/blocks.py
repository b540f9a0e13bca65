"""The first half of a text scan: pieces of files become blocks of whole records."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import BinaryIO, cast

from warre.core.context import TaskContext
from warre.core.errors import StorageError
from warre.core.settings import WORKERS
from warre.storage.formats.base import (
    Framing,
    FramingSerDe,
    LineSerDe,
    PerFileSerDe,
    Piece,
    ResumableSerDe,
    Resumption,
)
from warre.storage.formats.opening import HEAD_SIZE, open_listed
from warre.storage.formats.text import lines
from warre.storage.formats.text.compression import Read, codec_in
from warre.storage.formats.text.decoding import (
    as_utf8,
    contents,
    encoding_in_use,
    fingerprint_of,
    is_wide,
    prefixed,
    to_line_ends,
    without_byte_order_mark,
)
from warre.storage.formats.text.line_ranges import ByteRange, lines_before, owned_range
from warre.storage.formats.text.options import TextOptions
from warre.storage.formats.text.record_delimiter import records_as_lines
from warre.storage.formats.text.rotation import listed_or_copy
from warre.storage.formats.text.wrong_format import refuse_other_format
from warre.storage.fs.files import DataFile, changed

LARGEST_BLOCK = 8 << 20
BLOCKS_IN_MEMORY = 16  # parsing a block may take this many times its size
SAMPLE_SIZE = 32 << 10
_SMALLEST_BLOCK = 64 << 10
_TOP_BLOCK = 128 << 10
_WORTH_HALVING = 64 << 20


@dataclass
class Cursor:
    """How far the parsing of a piece has come. `offset` is where its first line starts."""

    piece: int
    file: DataFile
    encoding: str
    serde: LineSerDe
    offset: int = 0
    lines_passed: int = 0
    _lines_before: int | None = None

    def line_number(self) -> int:
        """The next line's number. The first call reads the file up to this piece."""
        if self._lines_before is None and self.offset:
            with open_listed(self.file, may_grow=True) as stream:
                self._lines_before = lines_before(stream, self.file, self.offset)
        return (self._lines_before or 0) + self.lines_passed + 1


@dataclass(frozen=True)
class Block:
    data: bytes
    cursor: Cursor


def block_size(context: TaskContext) -> int:
    return min(max(context.working_memory // BLOCKS_IN_MEMORY, _SMALLEST_BLOCK), LARGEST_BLOCK)


def split_size(total_size: int, working_memory: int) -> int:
    """One or two splits for each core, as far as memory allows, and none smaller than a block."""
    share = -(-total_size // WORKERS.default())
    share = -(-share // 2) if share > _WORTH_HALVING else share
    return min(max(share, LARGEST_BLOCK), max(working_memory // 2, _SMALLEST_BLOCK))


class BlockReader:
    """Decompresses a table's files, leaves out headers and footers, and cuts between records."""

    def __init__(self, serde: LineSerDe, options: TextOptions) -> None:
        self._serde = serde
        self._options = options
        is_framing = isinstance(serde, FramingSerDe) and not options.record_delimiter
        self._framing = cast(FramingSerDe, serde) if is_framing else None
        self._resumable = serde if is_framing and isinstance(serde, ResumableSerDe) else None

    def framer(self, stream: BinaryIO, file: DataFile) -> FramingSerDe | None:
        """The SerDe, if it must see this file from its start to tell the records apart."""
        return self._framing and self._framer_for(contents(stream, file)(SAMPLE_SIZE))

    def resumption(self, stream: BinaryIO, file: DataFile) -> Resumption | None:
        """None if the SerDe needs none, or cannot go on from the middle of a file."""
        if self._resumable is None:
            return None
        read = contents(stream, file)
        head = read(HEAD_SIZE)
        blocks = lines.line_blocks(prefixed(head, read), _TOP_BLOCK, keeps_cr=_keeps_cr(head))
        encoding = encoding_in_use(head, self._options.encoding)
        with _naming_long_lines(file):
            return self._resumable.resumption(without_byte_order_mark(blocks), encoding)

    def _framer_for(self, sample: bytes) -> FramingSerDe | None:
        return None if not self._framing or self._framing.can_cut(sample) else self._framing

    def groups(self, pieces: Mapping[int, Piece], context: TaskContext) -> Iterator[list[Block]]:
        """The blocks to parse in one call: one of a large file, or those of many small files."""
        group: list[Block] = []
        size, limit = 0, block_size(context)
        can_mix_files = not isinstance(self._serde, PerFileSerDe)

        def go_together(first: Cursor, second: Cursor) -> bool:
            is_alike = (first.encoding, first.serde) == (second.encoding, second.serde)
            return first is second or (is_alike and can_mix_files)

        for index, piece in pieces.items():
            context.cancellation.check()
            for block in self.blocks(index, piece, limit):
                is_large = len(block.data) >= limit // 2  # too large to copy
                if group and (is_large or not go_together(group[0].cursor, block.cursor)):
                    yield group
                    group, size = [], 0
                size += len(block.data)
                if group and group[-1].cursor is block.cursor:  # a group has one block of a piece
                    block = Block(group.pop().data + block.data, block.cursor)
                group.append(block)
                if size >= limit // 2:
                    yield group
                    group, size = [], 0
        if group:
            yield group

    def blocks(self, index: int, piece: Piece, size: int) -> Iterator[Block]:
        file, options = listed_or_copy(piece), self._options
        with open_listed(file, may_grow=True) as stream, _naming_long_lines(file):
            if fingerprint_of(stream, file) != piece.fingerprint:
                raise changed(file)
            codec, source = codec_in(stream, file.path), ByteRange(stream, file, 0, file.size)
            read = to_line_ends(codec(source)) if codec else source.read
            top = read(max(size, SAMPLE_SIZE) if codec else SAMPLE_SIZE)
            head = top[:HEAD_SIZE]
            refuse_other_format(stream, file, head, self._serde, options.encoding)
            cursor = Cursor(index, file, encoding_in_use(head, options.encoding), self._serde)
            end = file.size
            if is_wide(cursor.encoding):
                # Its line endings cannot be told from a range, so the first piece reads it all.
                if piece.start:
                    return
                read = as_utf8(prefixed(top, read), cursor.encoding)
                cursor.encoding = "utf-8"
            elif codec:
                read, cursor.lines_passed = _past(prefixed(top, read), piece.start)
            else:
                cursor.offset, end = owned_range(stream, file, piece.start, piece.end or file.size)
                read = ByteRange(stream, file, cursor.offset, end).read_to_line_end
            if delimiter := options.record_delimiter:
                read = records_as_lines(read, delimiter.encode(cursor.encoding, "replace"))
            resumed = self.resumption(stream, file) if piece.start or piece.end else None
            header = max(options.header_lines, resumed.skipped if resumed else 0)
            header = max(header - cursor.lines_passed, 0)
            if header and cursor.offset < end:
                header = max(header - lines_before(stream, file, cursor.offset, header), 0)
            cursor.lines_passed += header
            framer = self._framer_for(top[:SAMPLE_SIZE])
            keeps_cr = framer is not None and _keeps_cr(head)
            blocks = lines.line_blocks(read, size, keeps_cr=keeps_cr)
            if not piece.start:
                blocks = without_byte_order_mark(blocks)
            if framer and not resumed:
                cursor.serde, blocks = framer.frame(blocks, file.path, cursor.encoding)
            if header:
                blocks = lines.without_first_lines(blocks, header)
            if resumed:
                framed = _framing_at(piece.start, resumed, stream, file)
                cursor.serde, blocks = resumed.serde, framed(blocks)
            if options.footer_lines:
                blocks = lines.without_last_lines(blocks, options.footer_lines)
            for data in blocks:
                if fingerprint_of(stream, file) != piece.fingerprint:
                    raise changed(file)  # it was emptied, and has grown again
                yield Block(data, cursor)


def _framing_at(start: int, resumed: Resumption, stream: BinaryIO, file: DataFile) -> Framing:
    if not (start and resumed.framed_after):
        return resumed.framed
    read = contents(stream, file)

    def earlier(size: int) -> bytes:
        nonlocal start
        data = read(size)[:start] if start else b""
        start -= len(data)
        return data

    return resumed.framed_after(lines.line_blocks(earlier, LARGEST_BLOCK, keeps_cr=True))


def _keeps_cr(head: bytes) -> bool:
    """Whether a framer gets each CR as it is. In a file with no LF, a CR ends a line."""
    return b"\n" in head or b"\r" not in head


def _past(read: Read, size: int) -> tuple[Read, int]:
    """The text after its first `size` bytes, and the number of lines in those."""
    rest, count = b"", 0
    while size > 0 and (data := read(LARGEST_BLOCK)):
        count += lines.line_end_count(data[:size])
        rest, size = data[size:], size - len(data)
    return prefixed(rest, read), count


@contextmanager
def _naming_long_lines(file: DataFile) -> Iterator[None]:
    try:
        yield
    except lines.LineTooLong as error:
        raise StorageError(f"cannot read {file.path} as text: {error}") from None
