"""Text files, plain or compressed: their bytes become lines, and a SerDe makes those rows."""

from __future__ import annotations

import codecs
import gzip
from collections import deque
from collections.abc import Generator, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl

from warre.catalog.model import TableColumn
from warre.core.context import MemoryBudget, Reject, TaskContext
from warre.core.errors import DataError, SemanticError, StorageError, Unsupported
from warre.core.frames.streams import lazy_from
from warre.core.settings import COMPRESS_OUTPUT, WORKERS
from warre.core.types.data_types import polars_type
from warre.storage.formats.base import (
    BlockSerDe,
    FootedSerDe,
    FramingSerDe,
    LineSerDe,
    MarkedSerDe,
    Parsed,
    PerFileSerDe,
    Piece,
    Reading,
    value_name,
)
from warre.storage.formats.opening import HEAD_SIZE, open_listed
from warre.storage.formats.schema.zones import Zones
from warre.storage.formats.text import lines
from warre.storage.formats.text.compression import codec_in
from warre.storage.formats.text.decoding import (
    as_utf8,
    contents,
    declared_encoding,
    encoding_in_use,
    fingerprint_of,
    is_wide,
    prefixed,
    without_byte_order_mark,
)
from warre.storage.formats.text.line_ranges import (
    ByteRange,
    lines_before,
    lines_up_to,
    owned_range,
)
from warre.storage.formats.text.parsing import ParsedBatch, faults_of
from warre.storage.formats.text.record_delimiter import (
    declared_delimiter,
    records_as_lines,
    unmasked,
)
from warre.storage.formats.text.rejected_lines import rejected_lines
from warre.storage.formats.text.rotation import listed_or_copy
from warre.storage.formats.text.wrong_format import refuse_other_format
from warre.storage.fs.objects.streams import ObjectFile
from warre.storage.tables.files import Bound, DataFile, changed

_LARGEST_BLOCK = 8 << 20
_SMALLEST_BLOCK = 64 << 10
_BLOCKS_IN_MEMORY = 16  # for each parser
_MOST_PARSERS = 4  # that one reader can feed
_GZIP_LEVEL = 3
_SAMPLE_SIZE = 32 << 10
_USUAL_COMPRESSION = 8


@dataclass
class _Cursor:
    """How far the parsing of a piece has come. `offset` is where its first line starts."""

    index: int
    file: DataFile
    offset: int
    end: int
    encoding: str
    serde: LineSerDe
    lines_passed: int = 0
    lines_before: int | None = None


@dataclass(frozen=True)
class _Block:
    data: bytes
    cursor: _Cursor


@dataclass(frozen=True)
class _Rows:
    """Some blocks, parsed. `faults` has a mask of their lines under each reason."""

    frame: pl.DataFrame
    faults: Mapping[str, pl.Series]
    blocks: list[_Block]
    line_counts: list[int]


class TextFormat:
    def __init__(
        self, serde: LineSerDe, columns: Sequence[TableColumn], properties: Mapping[str, str]
    ) -> None:
        self.delimiter = declared_delimiter(properties)
        compresses = properties.get(COMPRESS_OUTPUT.key, "").lower() == "true"
        self.extension = ".gz" if compresses else ""
        self.serde = serde
        self.zones = Zones.of(properties)
        self.columns = columns
        self.header_lines = _line_count(properties, "skip.header.line.count")
        self.footer_lines = _line_count(properties, "skip.footer.line.count")
        self.encoding = declared_encoding(properties.get("serialization.encoding", "utf-8"))

    def check(self, file: DataFile) -> None:
        with open_listed(file, may_grow=True) as stream:
            head = contents(stream, file)(HEAD_SIZE)
            refuse_other_format(stream, file, head, self.serde, self.encoding)

    def split_size(self, total_size: int, working_memory: int) -> int:
        share = -(-total_size // (2 * WORKERS.default()))
        return min(max(share, _LARGEST_BLOCK), max(working_memory // 2, _SMALLEST_BLOCK))

    def cut(self, file: DataFile, size: int, bounds: Sequence[Bound]) -> Iterator[Piece]:
        if isinstance(file, ObjectFile) and file.size <= size:  # with no request
            yield Piece(file, file.size)
            return
        with open_listed(file, may_grow=True) as stream:
            fingerprint = fingerprint_of(stream, file)
            is_whole = codec_in(stream, file.path) or self.footer_lines or self.framer(stream, file)
        if is_whole or self.delimiter:
            yield Piece(file, file.size, fingerprint=fingerprint)
            return
        for start in range(0, file.size, size):
            end = min(start + size, file.size)
            yield Piece(file, end - start, start, end, is_first=start == 0, fingerprint=fingerprint)

    def framer(self, stream: BinaryIO, file: DataFile) -> FramingSerDe | None:
        """The SerDe, if it must see this file from its start to tell the records apart."""
        if self.delimiter or not isinstance(self.serde, FramingSerDe):
            return None
        return None if self.serde.can_cut(contents(stream, file)(_SAMPLE_SIZE)) else self.serde

    def estimate_rows(self, file: DataFile) -> int:
        with open_listed(file, may_grow=True) as stream:
            sample = contents(stream, file)(_SAMPLE_SIZE)
            is_compressed = codec_in(stream, file.path) is not None
        count = max(sample.count(b"\n"), 1)
        if len(sample) < _SAMPLE_SIZE:
            return count
        size = file.size * (_USUAL_COMPRESSION if is_compressed else 1)
        return max(count * size // len(sample), count)

    def value_ranges(self, file: DataFile, column: TableColumn) -> list[tuple[Any, Any]]:
        return []

    def read(self, reading: Reading) -> pl.LazyFrame:
        types = {name: polars_type(column.type) for name, column in reading.columns.items()}
        schema = pl.Schema({**types, **reading.constants.schema})
        return lazy_from(_TextScan(self, reading).batches, schema)

    def parse(
        self, reading: Reading, piece: Piece, positions: Sequence[int]
    ) -> Generator[ParsedBatch]:
        columns = {value_name(place): self.columns[place] for place in positions}
        reading = replace(reading, pieces=[piece], columns=columns, constants=pl.DataFrame())
        faults: deque[pl.DataFrame] = deque()
        with closing(_TextScan(self, reading, faults).batches()) as batches:
            for rows in batches:
                yield ParsedBatch(dict(zip(positions, rows, strict=True)), faults.popleft())

    def record_start(self, stream: BinaryIO, file: DataFile, limit: int) -> int | None:
        if codec_in(stream, file.path) or self.footer_lines or self.delimiter:
            return None
        encoding = encoding_in_use(contents(stream, file)(HEAD_SIZE), self.encoding)
        framer = self.framer(stream, file)
        marked = framer if isinstance(framer, MarkedSerDe) else None
        if is_wide(encoding) or (framer and not marked):
            return None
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
            read, encoding = prefixed(head, read), encoding_in_use(head, self.encoding)
            read = as_utf8(read, encoding) if is_wide(encoding) else read
            return lines.line_starts(read, _LARGEST_BLOCK).slice(self.header_lines)

    def find_damage(self, file: DataFile) -> None:
        """Divides the file into records as a scan does, and parses none."""
        pieces = list(self.cut(file, file.size, ()))
        context = TaskContext(MemoryBudget(0), _LARGEST_BLOCK, Path())
        reading = Reading("", pieces, {}, pl.DataFrame(), context)
        deque(_TextScan(self, reading).block_groups(), maxlen=0)

    def write(self, files: Mapping[Path, pl.LazyFrame], context: TaskContext) -> dict[Path, int]:
        if self.delimiter:
            raise Unsupported("writing a table that has a textinputformat.record.delimiter")
        return {path: self._write_file(rows, path, context) for path, rows in files.items()}

    def _write_file(self, rows: pl.LazyFrame, path: Path, context: TaskContext) -> int:
        """Spare lines stand where readers skip a header or footer, so that they skip no row."""
        encoder = codecs.getincrementalencoder(self.encoding)()
        count = 0
        with gzip.open(path, "xb", _GZIP_LEVEL) if self.extension else path.open("xb") as stream:
            header = self.serde.header if isinstance(self.serde, FramingSerDe) else ""
            stream.write(
                self._encode(header + "\n" * max(self.header_lines, bool(header)), encoder)
            )
            for batch in rows.collect_batches():
                context.cancellation.check()
                stream.write(self._encode(lines.join_lines(self.serde.format(batch)), encoder))
                count += batch.height
            footer = self.serde.footer_line if isinstance(self.serde, FootedSerDe) else ""
            stream.write(encoder.encode(f"{footer}\n" * self.footer_lines, final=True))
        return count

    def _encode(self, text: str, encoder: codecs.IncrementalEncoder) -> bytes:
        try:
            return encoder.encode(text)
        except UnicodeEncodeError as error:
            raise DataError(
                f"the character {text[error.start]!r} is not in the table's encoding, "
                f"{self.encoding}; use a table whose serialization.encoding is UTF-8"
            ) from None


class _TextScan:
    """One pass over a task's pieces, in batches that hold a block of a file or many small files.

    Given `unreported`, it reads one piece, and puts each batch's faults there.
    """

    def __init__(
        self, text: TextFormat, reading: Reading, unreported: deque[pl.DataFrame] | None = None
    ) -> None:
        self._unreported = unreported
        self._text = text
        self._reading = reading
        self._context = reading.context
        self._block_size = block_size(reading.context)
        self._is_per_file = isinstance(text.serde, PerFileSerDe)
        self._positions = {column.id: place for place, column in enumerate(text.columns)}

    def batches(self) -> Generator[pl.DataFrame]:
        """Batches are parsed while the next is read and decompressed, and reported in order."""
        parsers = self._parser_count()
        with ThreadPoolExecutor(parsers) as pool:
            parsing: deque[Future[_Rows]] = deque()
            for blocks in self.block_groups():
                self._context.cancellation.check()
                parsing.append(pool.submit(self._parse, blocks))
                if len(parsing) > parsers:
                    yield self._reported(parsing.popleft().result())
            while parsing:
                yield self._reported(parsing.popleft().result())

    def _parser_count(self) -> int:
        """A file that cannot be cut has one task, which takes the cores that memory allows."""
        if all(piece.end is not None for piece in self._reading.pieces):
            return 1
        affordable = self._context.working_memory // (_BLOCKS_IN_MEMORY * self._block_size)
        return max(min(affordable, WORKERS.default(), _MOST_PARSERS), 1)

    def block_groups(self) -> Iterator[list[_Block]]:
        group: list[_Block] = []
        size = 0
        for index, piece in enumerate(self._reading.pieces):
            self._context.cancellation.check()
            for block in self._blocks(index, piece):
                is_large = len(block.data) >= self._block_size // 2  # too large to copy
                if group and (is_large or not self._go_together(group[0].cursor, block.cursor)):
                    yield group
                    group, size = [], 0
                size += len(block.data)
                if group and group[-1].cursor is block.cursor:  # which numbers one block at a time
                    block = _Block(group.pop().data + block.data, block.cursor)
                group.append(block)
                if size >= self._block_size // 2:
                    yield group
                    group, size = [], 0
        if group:
            yield group

    def _go_together(self, first: _Cursor, second: _Cursor) -> bool:
        is_alike = (first.encoding, first.serde) == (second.encoding, second.serde)
        return first is second or (is_alike and not self._is_per_file)

    def _blocks(self, index: int, piece: Piece) -> Iterator[_Block]:
        file, text = listed_or_copy(piece), self._text
        with open_listed(file, may_grow=True) as stream:
            if fingerprint_of(stream, file) != piece.fingerprint:
                raise changed(file)
            read = contents(stream, file)
            head = read(HEAD_SIZE)
            refuse_other_format(stream, file, head, text.serde, text.encoding)
            encoding = encoding_in_use(head, text.encoding)
            cursor = _Cursor(index, file, 0, file.size, encoding, text.serde)
            if is_wide(encoding):
                # Its line endings cannot be told from a range, so the first one reads it all.
                if piece.start:
                    return
                read = as_utf8(prefixed(head, read), encoding)
                cursor.encoding = "utf-8"
            elif codec_in(stream, file.path):
                read = prefixed(head, read)
            else:
                cursor.offset, cursor.end = owned_range(
                    stream, file, piece.start, piece.end or file.size
                )
                read = ByteRange(stream, file, cursor.offset, cursor.end).read_to_line_end
            if text.delimiter:
                read = records_as_lines(read, text.delimiter.encode(cursor.encoding, "replace"))
            header = text.header_lines
            if header and cursor.offset < cursor.end:
                header = max(header - lines_before(stream, file, cursor.offset, header), 0)
            cursor.lines_passed = header
            framer = text.framer(stream, file)
            keeps_cr = framer is not None and (b"\n" in head or b"\r" not in head)
            blocks = lines.line_blocks(read, self._block_size, keeps_cr=keeps_cr)
            if cursor.offset == 0:
                blocks = without_byte_order_mark(blocks)
            if framer:
                with _naming_long_lines(file):
                    cursor.serde, blocks = framer.frame(blocks, file.path, cursor.encoding)
            blocks = lines.without_first_lines(blocks, header)
            with _naming_long_lines(file):
                for data in lines.without_last_lines(blocks, text.footer_lines):
                    if fingerprint_of(stream, file) != piece.fingerprint:
                        raise changed(file)  # it was emptied, and has grown again
                    yield _Block(data, cursor)

    def _parse(self, blocks: list[_Block]) -> _Rows:
        encoding = blocks[0].cursor.encoding
        data = b"".join(block.data for block in blocks)
        wanted = self._reading.columns
        ids = {column.id for column in wanted.values()} & self._positions.keys()
        parsed, damaged = self._divide(
            data, blocks[0].cursor, sorted(self._positions[id] for id in ids)
        )
        values = [self._value(column).alias(name) for name, column in wanted.items()]
        flags = {f"fault {reason}": fault for reason, fault in parsed.faults.items()}
        # Lines are divided in small parallel batches, but a cast costs less on a whole column.
        divided = parsed.rows.collect()
        rows = (
            divided.rechunk()
            .lazy()
            .with_columns(value.alias(value_name(place)) for place, value in parsed.values.items())
            .with_columns(*values, **flags)
            .select(*wanted, *flags)
            .collect(engine="in-memory")
        )

        faults = dict(zip(parsed.faults, map(rows.get_column, flags), strict=True))
        line_count = divided.height if parsed.starts is None else data.count(b"\n")
        counts = [block.data.count(b"\n") for block in blocks[:-1]]
        row_counts = counts = [*counts, line_count - sum(counts)]
        if parsed.starts is not None:
            faults = {
                why: _by_line(mask, parsed.starts, line_count) for why, mask in faults.items()
            }
            ends = parsed.starts.search_sorted(pl.Series(accumulate(counts)), "left")
            row_counts = [end - start for start, end in pairwise([0, *ends])]
        if damaged is not None:
            reason = f"a byte is not valid {encoding.upper()} (see serialization.encoding)"
            faults = {reason: damaged, **faults}
        columns = [*map(rows.get_column, wanted), *self._constants(blocks, row_counts)]
        return _Rows(pl.DataFrame(columns), faults, blocks, counts)

    def _reported(self, rows: _Rows) -> pl.DataFrame:
        self._report(rows.faults, rows.blocks, rows.line_counts)
        for block, count in zip(rows.blocks, rows.line_counts, strict=True):
            block.cursor.lines_passed += count
        return rows.frame

    def _divide(
        self, data: bytes, cursor: _Cursor, positions: Sequence[int]
    ) -> tuple[Parsed, pl.Series | None]:
        """The rows and, if any line held a byte that is not in the encoding, a mask of those."""
        serde, encoding = cursor.serde, cursor.encoding
        if isinstance(serde, PerFileSerDe):
            serde = serde.for_file(cursor.file)
        if self._text.delimiter:
            texts, damaged = lines.decode_lines(data, encoding, serde.separators)
            return serde.parse(unmasked(texts).to_frame().lazy(), positions), damaged
        if isinstance(serde, BlockSerDe) and encoding == "utf-8" and lines.is_utf8(data):
            parsed = serde.parse_block(data, positions)
            if parsed is not None:
                return parsed, None
        texts, damaged = lines.decode_lines(data, encoding, serde.separators)
        return serde.parse(texts.to_frame().lazy(), positions), damaged

    def _value(self, column: TableColumn) -> pl.Expr:
        """A partition may lack a column of its table, or hold it in an earlier type."""
        position = self._positions.get(column.id)
        if position is None:
            return pl.lit(None, polars_type(column.type))
        stored = self._text.columns[position].type
        return self._text.zones.cast(pl.col(value_name(position)), stored, column.type)

    def _constants(self, blocks: list[_Block], counts: list[int]) -> list[pl.Series]:
        constants = self._reading.constants
        if not constants.width:
            return []
        runs = pl.DataFrame({"piece": [block.cursor.index for block in blocks], "count": counts})
        runs = runs.filter(pl.col("count") > 0)
        pieces = runs.select(pl.col("piece").repeat_by("count").explode()).to_series()
        return constants[pieces].get_columns()

    def _report(
        self, faults: Mapping[str, pl.Series], blocks: list[_Block], counts: list[int]
    ) -> None:
        faults = {reason: mask.fill_null(False) for reason, mask in faults.items() if mask.any()}
        if self._unreported is not None:
            first_line = self._line_number(blocks[0].cursor) if faults else 0
            self._unreported.append(faults_of(faults, first_line))
            return
        if not faults:
            return
        faulty = pl.select(pl.any_horizontal(pl.lit(mask) for mask in faults.values())).to_series()
        start = 0
        for block, count in zip(blocks, counts, strict=True):
            rows = faulty.slice(start, count).arg_true()
            if len(rows):
                reason = next(reason for reason, mask in faults.items() if mask[start + rows[0]])
                line = self._line_number(block.cursor) + rows[0]
                self._context.counters.reject(
                    Reject(
                        self._reading.table_name, len(rows), block.cursor.file.path, line, reason
                    )
                )
                self._list(block, {why: mask.slice(start, count) for why, mask in faults.items()})
            start += count

    def _list(self, block: _Block, faults: Mapping[str, pl.Series]) -> None:
        if sink := self._context.reject_sink:
            cursor, first = block.cursor, self._line_number(block.cursor)
            found = rejected_lines(cursor.file.path, first, block.data, cursor.encoding, faults)
            sink(found.with_columns(unmasked(found["text"])) if self._text.delimiter else found)

    def _line_number(self, cursor: _Cursor) -> int:
        """Of the cursor's next line. Earlier ranges are counted only once a line is rejected."""
        if cursor.lines_before is None and cursor.offset:
            with open_listed(cursor.file, may_grow=True) as stream:
                cursor.lines_before = lines_before(stream, cursor.file, cursor.offset)
        return (cursor.lines_before or 0) + cursor.lines_passed + 1


def block_size(context: TaskContext) -> int:
    return min(max(context.working_memory // _BLOCKS_IN_MEMORY, _SMALLEST_BLOCK), _LARGEST_BLOCK)


def _by_line(row_mask: pl.Series, starts: pl.Series, line_count: int) -> pl.Series:
    return pl.repeat(False, line_count, eager=True).scatter(
        starts.filter(row_mask).unique().sort(), True
    )


@contextmanager
def _naming_long_lines(file: DataFile) -> Iterator[None]:
    try:
        yield
    except lines.LineTooLong as error:
        raise StorageError(f"cannot read {file.path} as text: {error}") from None


def _line_count(properties: Mapping[str, str], key: str) -> int:
    text = properties.get(key, "0").strip()
    if not (text.isdecimal() and len(text) <= 6):
        raise SemanticError(f"{key} must be a whole number from 0 to 999999, not {text!r}")
    return int(text)
