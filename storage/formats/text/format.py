"""Text files, plain or compressed: how they are cut into pieces, read and written."""

from __future__ import annotations

import codecs
import gzip
from collections import deque
from collections.abc import Collection, Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl

from warre.catalog.model import TableColumn
from warre.core.context import TaskContext
from warre.core.errors import DataError, Unsupported
from warre.core.frames.sizes import SMALLEST_CHUNK, chunks_of
from warre.core.settings import COMPRESS_OUTPUT
from warre.storage.formats.base import (
    FootedSerDe,
    HeadedSerDe,
    LineSerDe,
    MarkedSerDe,
    PerFileSerDe,
    Piece,
    Reading,
    ResumableSerDe,
    TitledSerDe,
)
from warre.storage.formats.opening import HEAD_SIZE, open_listed
from warre.storage.formats.schema.zones import Zones
from warre.storage.formats.text import blocks, lines
from warre.storage.formats.text.block_parser import BlockParser
from warre.storage.formats.text.blocks import BLOCKS_IN_MEMORY, LARGEST_BLOCK, SAMPLE_SIZE
from warre.storage.formats.text.compression import codec_in
from warre.storage.formats.text.decoding import (
    as_utf8,
    contents,
    encoding_in_use,
    fingerprint_of,
    is_misleading,
    is_no_live_log,
    is_wide,
    prefixed,
)
from warre.storage.formats.text.line_ranges import (
    ByteRange,
    lines_before,
    lines_up_to,
)
from warre.storage.formats.text.options import TextOptions
from warre.storage.formats.text.parsing import ParsedBatch, read_parsed
from warre.storage.formats.text.wrong_format import refuse_other_format
from warre.storage.fs.files import DataFile
from warre.storage.interface.scans import Condition

_LONGEST_TITLE = 60
_MOST_PARSERS = 4  # that one reader can feed
_GZIP_LEVEL = 3
_LARGEST_WRITTEN = 4 << 20
_USUAL_COMPRESSION = 8


class TextFormat:
    def __init__(
        self, serde: LineSerDe, columns: Sequence[TableColumn], properties: Mapping[str, str]
    ) -> None:
        compresses = properties.get(COMPRESS_OUTPUT.key, "").lower() == "true"
        self.extension = ".gz" if compresses else ""
        self.serde = serde
        self.zones = Zones.of(properties)
        self.columns = columns
        self._options = TextOptions.of(properties)
        self._reader = blocks.BlockReader(serde, self._options)

    def check(self, file: DataFile) -> None:
        with open_listed(file, may_grow=True) as stream:
            head = contents(stream, file)(HEAD_SIZE)
            refuse_other_format(stream, file, head, self.serde, self._options.encoding)

    def split_size(self, total_size: int, working_memory: int) -> int:
        return blocks.split_size(total_size, working_memory)

    def cut(self, file: DataFile, size: int, conditions: Sequence[Condition]) -> Iterator[Piece]:
        if is_no_live_log(file) and file.size <= size:  # without opening it
            yield Piece(file, file.size)
            return
        with open_listed(file, may_grow=True) as stream:
            fingerprint = fingerprint_of(stream, file)
            is_whole = self._is_read_whole(stream, file) or self._reader.framer(stream, file)
        if is_whole:
            yield Piece(file, file.size, fingerprint=fingerprint)
            return
        for start in range(0, file.size, size):
            end = min(start + size, file.size)
            yield Piece(file, end - start, start, end, is_first=start == 0, fingerprint=fingerprint)

    def cut_range(self, file: DataFile, size: int, start: int, end: int | None) -> list[Piece]:
        """Pieces of the records between two offsets. With no `end`, the file is compressed."""
        with open_listed(file, may_grow=True) as stream:
            fingerprint = fingerprint_of(stream, file)
            if end is None:
                return [Piece(file, file.size, start, fingerprint=fingerprint)]
            found = (self.record_start(stream, file, at) for at in range(start + size, end, size))
            cuts = sorted({start, end, *(cut for cut in found if cut and cut > start)})
        return [
            Piece(file, last - first, first, last, first == start, fingerprint=fingerprint)
            for first, last in pairwise(cuts)
        ]

    def can_resume(self, stream: BinaryIO, file: DataFile) -> bool:
        """Whether reading can begin at a record in the middle of the file."""
        if self._is_read_whole(stream, file):
            return False
        framer = self._reader.framer(stream, file)
        is_able = framer is None or isinstance(framer, MarkedSerDe | ResumableSerDe)
        return is_able and not is_wide(self._encoding(stream, file))

    def file_layout(self, stream: BinaryIO, file: DataFile) -> str:
        """What the SerDe has learnt from the top of the file, which more lines may change."""
        resumed = self._reader.resumption(stream, file)
        return resumed.layout if resumed else ""

    def settled_end(self, stream: BinaryIO, file: DataFile, start: int) -> int:
        """Where the last record ends that no appended text can change. One ends at `start`."""
        if (resumed := self._reader.resumption(stream, file)) is None:
            return max(self.record_start(stream, file, file.size) or 0, start)
        source, held = ByteRange(stream, file, start, file.size), b""
        skipped = resumed.skipped - lines_before(stream, file, start, resumed.skipped)
        while len(held) <= lines.MAX_LINE_SIZE and (data := source.read(LARGEST_BLOCK)):
            held += data
            while skipped > 0 and (end := held.find(b"\n") + 1):
                start, held, skipped = start + end, held[end:], skipped - 1
            end = resumed.last_record_end(held[: held.rfind(b"\n") + 1])
            start, held = start + end, held[end:]
        return start

    def starts_record(self, line: bytes) -> bool:
        """False unless the line is sure to start one, whatever came before it."""
        if not (line and isinstance(self.serde, MarkedSerDe)):
            return False
        return self.serde.last_start(line, self._options.encoding) is not None

    def _encoding(self, stream: BinaryIO, file: DataFile) -> str:
        return encoding_in_use(contents(stream, file)(HEAD_SIZE), self._options.encoding)

    def _is_read_whole(self, stream: BinaryIO, file: DataFile) -> bool:
        options = self._options
        return bool(codec_in(stream, file.path) or options.footer_lines or options.record_delimiter)

    def estimate_rows(self, file: DataFile) -> int:
        with open_listed(file, may_grow=True) as stream:
            sample = contents(stream, file)(SAMPLE_SIZE)
            is_compressed = codec_in(stream, file.path) is not None
        count = max(sample.count(b"\n"), 1)
        if len(sample) < SAMPLE_SIZE:
            return count
        size = file.size * (_USUAL_COMPRESSION if is_compressed else 1)
        return max(count * size // len(sample), count)

    def value_ranges(self, file: DataFile, column: TableColumn) -> list[tuple[Any, Any]]:
        return []

    def read(self, reading: Reading) -> pl.LazyFrame:
        return read_parsed(self, reading, self.parse)

    def parse(
        self, pieces: Mapping[int, Piece], positions: Sequence[int], context: TaskContext
    ) -> Generator[ParsedBatch]:
        parser = BlockParser(self._options, positions, context)
        return parser.batches(self._reader.groups(pieces, context), _parser_count(pieces, context))

    def record_start(self, stream: BinaryIO, file: DataFile, limit: int) -> int | None:
        if isinstance(self.serde, ResumableSerDe) or not self.can_resume(stream, file):
            return None
        encoding, framer = self._encoding(stream, file), self._reader.framer(stream, file)
        marked = framer if isinstance(framer, MarkedSerDe) else None
        for start, block in lines_up_to(stream, file, limit):
            found = marked.last_start(block, encoding) if marked else len(block)
            if found is not None:
                return start + found
        return None

    def file_facts(self, file: DataFile) -> object:
        is_dated = (
            isinstance(self.serde, PerFileSerDe) and self.serde.for_file(file) is not self.serde
        )
        return file.modified_day if is_dated else None

    def user_code_version(self) -> str | None:
        return ""

    def row_offsets(self, file: DataFile) -> pl.Series:
        """Where each row's line starts, once the file is decompressed and, if wide, is UTF-8."""
        with open_listed(file, may_grow=True) as stream:
            read = contents(stream, file)
            head = read(HEAD_SIZE)
            read, encoding = prefixed(head, read), encoding_in_use(head, self._options.encoding)
            read = as_utf8(read, encoding) if is_wide(encoding) else read
            return lines.line_starts(read, LARGEST_BLOCK).slice(self._options.header_lines)

    def find_damage(self, file: DataFile) -> None:
        """Divides the file into records as a scan does, and parses none."""
        for piece in self.cut(file, file.size, ()):
            deque(self._reader.blocks(0, piece, LARGEST_BLOCK), maxlen=0)

    def unread(self, file: DataFile, elsewhere: Collection[str]) -> str | None:
        if not isinstance(self.serde, TitledSerDe):
            return None
        with open_listed(file, may_grow=True) as stream:
            head = contents(stream, file)(SAMPLE_SIZE)
        top = head.decode(encoding_in_use(head, self._options.encoding), "replace")
        title = self.serde.title(top.removeprefix("\ufeff"))
        return title and f"{title[:_LONGEST_TITLE]!r} above its header"

    def write(self, files: Mapping[Path, pl.LazyFrame], context: TaskContext) -> dict[Path, int]:
        if self._options.record_delimiter:
            raise Unsupported("writing a table that has a textinputformat.record.delimiter")
        return {path: self._write_file(rows, path, context) for path, rows in files.items()}

    def _write_file(self, rows: pl.LazyFrame, path: Path, context: TaskContext) -> int:
        """Readers skip the declared header and footer, so filler lines are written there."""
        encoder = codecs.getincrementalencoder(self._options.encoding)()
        count = 0
        with gzip.open(path, "xb", _GZIP_LEVEL) if self.extension else path.open("xb") as stream:
            batches = chunks_of(rows.collect_batches(), _written_size(context))
            firsts = list(islice(batches, 2))
            whole = None if firsts[1:] else next(iter(firsts), pl.DataFrame())
            header = self.serde.header(whole) if isinstance(self.serde, HeadedSerDe) else ""
            top = header + "\n" * max(self._options.header_lines, bool(header))
            with self._naming_foreign_characters():
                stream.write(encoder.encode(self._guarded(top)))
                for batch in chain(firsts, batches):
                    context.cancellation.check()
                    data = lines.join_lines(self.serde.format(batch))
                    if not (top or count):
                        data = encoder.encode(self._guarded(data.decode()))
                    elif self._options.encoding != "utf-8":
                        data = encoder.encode(data.decode())
                    stream.write(data)
                    count += batch.height
            footer = self.serde.footer_line if isinstance(self.serde, FootedSerDe) else ""
            stream.write(encoder.encode(f"{footer}\n" * self._options.footer_lines, final=True))
        return count

    def _guarded(self, top: str) -> str:
        """The start of a file, after a byte order mark if it would be misread without one."""
        encoding = self._options.encoding
        writes_own_mark = bool("".encode(encoding))
        if writes_own_mark or not is_misleading(top[:HEAD_SIZE].encode(encoding)[:HEAD_SIZE]):
            return top
        if encoding.startswith("utf-"):
            return f"\ufeff{top}"
        raise DataError(
            f"a file that begins with {top[:10]!r} in {encoding} would not read back as text; "
            "use a table whose serialization.encoding is UTF-8"
        )

    @contextmanager
    def _naming_foreign_characters(self) -> Iterator[None]:
        try:
            yield
        except UnicodeEncodeError as error:
            raise DataError(
                f"the character {error.object[error.start]!r} is not in the table's encoding, "
                f"{self._options.encoding}; use a table whose serialization.encoding is UTF-8"
            ) from None


def _written_size(context: TaskContext) -> int:
    """Formatting takes dozens of steps for each batch, however small."""
    return min(max(context.working_memory // 32, SMALLEST_CHUNK), _LARGEST_WRITTEN)


def _parser_count(pieces: Mapping[int, Piece], context: TaskContext) -> int:
    """A file that cannot be cut has only one task, so that task parses on several threads."""
    if all(piece.end is not None for piece in pieces.values()):
        return 1
    affordable = context.working_memory // (BLOCKS_IN_MEMORY * blocks.block_size(context))
    return max(min(affordable, context.workers, _MOST_PARSERS), 1)
