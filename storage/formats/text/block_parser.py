"""The second half of a text scan: a SerDe turns blocks into columns, on a few threads."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Collection, Generator, Iterable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import accumulate, pairwise, starmap
from typing import TypeGuard, TypeVar, cast

import polars as pl

from warre.core.cancel_points import cancelled_by
from warre.core.context import TaskContext
from warre.core.scanning.start_up import is_worth_scanning
from warre.storage.formats.base import (
    BlockSerDe,
    Fault,
    LineSerDe,
    ParsedColumns,
    PerFileSerDe,
    ScanningSerDe,
)
from warre.storage.formats.text import lines
from warre.storage.formats.text.blocks import Block, Cursor
from warre.storage.formats.text.options import TextOptions
from warre.storage.formats.text.parsing import ParsedBatch, Run
from warre.storage.formats.text.record_delimiter import unmasked
from warre.storage.formats.text.record_places import line_numbers, record_texts, starts_by_block
from warre.storage.formats.text.rejected_lines import (
    NO_FAULTS,
    faults_of,
    with_text,
    with_unknown_keys,
)
from warre.storage.interface.record_columns import LINE_NUMBER, RAW_TEXT

_Protocol = TypeVar("_Protocol")
_conforming: dict[tuple[type, object], bool] = {}


@dataclass(frozen=True)
class _ParsedBlocks:
    """`faults` has a mask of the lines for each fault that occurs. The counts are by block."""

    blocks: Sequence[Block]
    values: Mapping[int, pl.Series]
    faults: Mapping[Fault, pl.Series]
    line_counts: Sequence[int]
    row_counts: Sequence[int]
    unknown_keys: Sequence[Collection[str]]
    starts: pl.Series | None


class BlockParser:
    """Parses the columns at `positions`."""

    def __init__(
        self, options: TextOptions, positions: Sequence[int], context: TaskContext
    ) -> None:
        self._has_delimiter = options.record_delimiter is not None
        self._positions = [position for position in positions if position >= 0]
        self._wants_numbers = LINE_NUMBER.id in positions
        self._wants_texts = RAW_TEXT.id in positions
        self._context = context

    def batches(self, groups: Iterable[Sequence[Block]], threads: int) -> Generator[ParsedBatch]:
        """A batch for each group, in order. With threads, groups are read as others are parsed."""
        if threads == 1:  # the other cores have tasks of their own
            for blocks in groups:
                self._context.cancellation.check()
                yield self._numbered(self._parse(blocks))
            return
        with ThreadPoolExecutor(threads) as pool:
            parsing: deque[Future[_ParsedBlocks]] = deque()
            for blocks in groups:
                self._context.cancellation.check()
                parsing.append(pool.submit(self._parse, blocks))
                if len(parsing) > threads:
                    yield self._numbered(parsing.popleft().result())
            while parsing:
                yield self._numbered(parsing.popleft().result())

    def _parse(self, blocks: Sequence[Block]) -> _ParsedBlocks:
        cursor, data = blocks[0].cursor, b"".join(block.data for block in blocks)
        with cancelled_by(self._context.cancellation.check):
            parsed, damaged = self._run_serde(data, cursor)
        values, faults, line_count = parsed.values, parsed.faults, parsed.line_count
        counts = [block.data.count(b"\n") for block in blocks[:-1]]
        row_counts = line_counts = [*counts, line_count - sum(counts)]
        if parsed.starts is not None:
            faults = {f: _by_line(mask, parsed.starts, line_count) for f, mask in faults.items()}
            ends = parsed.starts.search_sorted(pl.Series(accumulate(line_counts)), "left")
            row_counts = [end - start for start, end in pairwise([0, *ends])]
        if damaged is not None:
            reason = f"a byte is not valid {cursor.encoding.upper()} (see serialization.encoding)"
            faults = {Fault(reason): damaged, **faults}
        unknown_keys = _keys_by_block(blocks, parsed.unknown_keys)
        return _ParsedBlocks(
            blocks, values, faults, line_counts, row_counts, unknown_keys, parsed.starts
        )

    def _run_serde(self, data: bytes, cursor: Cursor) -> tuple[ParsedColumns, pl.Series | None]:
        """The rows and, if any line held a byte that is not in the encoding, a mask of those."""
        serde, encoding, positions = cursor.serde, cursor.encoding, self._positions
        if _conforms(serde, PerFileSerDe):
            serde = serde.for_file(cursor.file)
        scanner = self._scanner(serde, data, cursor.file.size)
        if scanner and encoding == "utf-8" and (scanned := scanner.scan(data, positions)):
            return scanned, None
        text, damaged = lines.to_utf8(data, encoding, serde.separators)
        is_untried = encoding != "utf-8" or damaged is not None
        if scanner and is_untried and (scanned := scanner.scan(text, positions)):
            return scanned, damaged
        if _conforms(serde, BlockSerDe) and not self._has_delimiter:
            return ParsedColumns.of(serde.parse_block(text, positions), data), damaged
        texts = lines.utf8_lines(text)
        texts = unmasked(texts) if self._has_delimiter else texts
        return ParsedColumns.of(serde.parse(texts.to_frame().lazy(), positions), data), damaged

    def _scanner(self, serde: LineSerDe, data: bytes, file_size: int) -> ScanningSerDe | None:
        if self._has_delimiter or not _conforms(serde, ScanningSerDe):
            return None
        return serde if is_worth_scanning(len(data), serde.break_even, file_size) else None

    def _numbered(self, parsed: _ParsedBlocks) -> ParsedBatch:
        """Give the faults their line numbers, which are known once earlier blocks are counted."""
        values = {**parsed.values, **self._record_columns(parsed)}
        runs, start = [], 0
        counts = zip(parsed.blocks, parsed.line_counts, parsed.row_counts, strict=True)
        for (block, line_count, row_count), keys in zip(counts, parsed.unknown_keys, strict=True):
            masks = {fault: mask.slice(start, line_count) for fault, mask in parsed.faults.items()}
            cursor = block.cursor
            faults = with_unknown_keys(self._faults(block, masks), keys)
            runs.append(Run(cursor.piece, cursor.file.path, row_count, faults))
            cursor.lines_passed += line_count
            start += line_count
        return ParsedBatch(values, runs)

    def _record_columns(self, parsed: _ParsedBlocks) -> dict[int, pl.Series]:
        if not (self._wants_numbers or self._wants_texts):
            return {}
        starts = starts_by_block(parsed.starts, parsed.line_counts, parsed.row_counts)
        pairs, columns = list(zip(parsed.blocks, starts, strict=True)), {}
        if self._wants_numbers:
            columns[LINE_NUMBER.id] = pl.concat(starmap(line_numbers, pairs))
        if self._wants_texts:
            texts = pl.concat(starmap(record_texts, pairs))
            columns[RAW_TEXT.id] = unmasked(texts) if self._has_delimiter else texts
        return columns

    def _faults(self, block: Block, masks: Mapping[Fault, pl.Series]) -> pl.DataFrame:
        if not any(mask.any() for mask in masks.values()):
            return NO_FAULTS
        first_line = block.cursor.line_number()
        faults = faults_of(masks, first_line)
        if not self._context.reject_sink:
            return faults
        faults = with_text(faults, block.data, first_line, block.cursor.encoding)
        return faults.with_columns(unmasked(faults["text"])) if self._has_delimiter else faults


def _conforms(serde: LineSerDe, protocol: Callable[..., _Protocol]) -> TypeGuard[_Protocol]:
    """Remembered for each class, since a protocol's own check takes a twentieth of a scan."""
    if (key := (type(serde), protocol)) not in _conforming:
        _conforming[key] = isinstance(serde, cast(type, protocol))
    return _conforming[key]


def _keys_by_block(blocks: Sequence[Block], keys: Collection[str]) -> list[Collection[str]]:
    """Small files are parsed together, and each is searched for the keys that they had.

    A key that none spells plainly, such as one with an escape, may be in any of them.
    """
    if len(blocks) == 1 or not keys:
        return [keys] * len(blocks)
    spellings = {key: key.encode(blocks[0].cursor.encoding, "replace") for key in keys}
    found = [{key for key, text in spellings.items() if text in block.data} for block in blocks]
    unplaced = set(keys).difference(*found)
    return [own | unplaced for own in found]


def _by_line(row_mask: pl.Series, starts: pl.Series, line_count: int) -> pl.Series:
    return pl.repeat(False, line_count, eager=True).scatter(
        starts.filter(row_mask).unique().sort(), True
    )
