"""Reads a segment's columns from the cache, and parses and keeps those that it lacks.

A column's file has two records for each batch: its values, and the faults that concern it.
"""

from __future__ import annotations

import io
import os
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby, islice, zip_longest
from pathlib import Path

import polars as pl
from xxhash import xxh3_128_hexdigest

from warre.core.context import TaskContext
from warre.core.scanning.start_up import is_worth_scanning
from warre.storage.cache.pieces import CachedPiece
from warre.storage.cache.records import END, Miss, as_record, read_records
from warre.storage.cache.segments import digest_of, stamp_of
from warre.storage.cache.space import Draft
from warre.storage.cache.summaries import Summarizer, filter_name
from warre.storage.formats.base import Piece, Reading
from warre.storage.formats.opening import open_listed
from warre.storage.formats.text.blocks import block_size
from warre.storage.formats.text.parsing import (
    ParsedBatch,
    ParsingFormat,
    Run,
    read_parsed,
)
from warre.storage.formats.text.rejected_lines import NO_FAULTS, faults_for
from warre.storage.formats.text.rotation import listed_or_copy

_NO_ROWS = b"-"
_SHORT_STRING = 8
_USUAL_COMPRESSION = 8
_SIZE_WORTH_A_FILTER = 6 << 20  # less text does not repay loading the kernel


def read_cached(format: ParsingFormat, reading: Reading) -> pl.LazyFrame:
    return read_parsed(format, reading, partial(_parse, format))


def _parse(
    format: ParsingFormat,
    pieces: Mapping[int, Piece],
    positions: Sequence[int],
    context: TaskContext,
) -> Generator[ParsedBatch]:
    """Read cached pieces from the cache. The format parses the others, small files together."""
    for is_cached, group in groupby(pieces.items(), lambda item: isinstance(item[1], CachedPiece)):
        version = format.user_code_version() if is_cached else None
        if version is None:
            yield from format.parse(dict(group), positions, context)
            continue
        for index, piece in group:
            assert isinstance(piece, CachedPiece)
            yield from _SegmentReader(format, index, piece, version, context).batches(positions)


@dataclass(frozen=True)
class _SegmentReader:
    format: ParsingFormat
    index: int
    piece: CachedPiece
    version: str
    context: TaskContext

    def batches(self, positions: Sequence[int]) -> Generator[ParsedBatch]:
        """Read batches from the cache. On a miss partway through, parse the file for the rest."""
        read = positions or [0]  # a query of no columns needs one to count the rows
        given = 0
        try:
            with closing(self._read(read)) as batches:
                for batch in batches:
                    yield _narrowed(batch, positions)
                    given += 1
        except Miss:
            with closing(self._fill(read)) as batches:
                yield from (_narrowed(batch, positions) for batch in islice(batches, given, None))

    def _read(self, positions: Sequence[int]) -> Generator[ParsedBatch]:
        """Raise Miss if none of the columns is there, or as soon as one proves damaged."""
        digest = self.piece.entry.known_digest(self.piece.segment)
        if not digest:
            raise Miss
        kept = {
            place: self._stored(place, path, digest)
            for place, path in self._paths(digest, positions).items()
            if os.path.exists(path)
        }
        if not kept:
            raise Miss
        lacking = [place for place in positions if place not in kept]
        with closing(self._fill(lacking)) as parsed:
            for parts in zip_longest(*kept.values(), *([parsed] if lacking else [])):
                yield _side_by_side(parts)
        if not lacking:
            self.context.counters.add("bytes from the cache", self.piece.size)

    def _fill(self, positions: Sequence[int]) -> Generator[ParsedBatch]:
        """Parse the columns and cache them, unless the file's bytes change in the meantime."""
        piece, entry = self.piece, self.piece.entry
        file = listed_or_copy(piece)
        with open_listed(file, may_grow=True) as stream:
            current_digest = partial(digest_of, stream, file, piece.segment)
            stamp, digest = stamp_of(stream), current_digest()
            drafts = {p: Draft(entry.space, to) for p, to in self._paths(digest, positions).items()}
            summarizers = {place: self._summarizer(place, digest) for place in positions}
            try:
                with closing(
                    self.format.parse({self.index: piece}, positions, self.context)
                ) as batches:
                    for batch in batches:
                        for place, draft in drafts.items():
                            faults = faults_for(batch.runs[0].faults, [place])
                            summarizers[place].add(batch.values[place], faults)
                            if not draft.has_failed:
                                draft.append(_records(batch.values[place], faults))
                        yield batch
                is_unchanged = stamp_of(stream) == stamp or current_digest() == digest
                if is_unchanged and self.format.user_code_version() == self.version:
                    entry.keep_digest(piece.segment, digest)
                    for place, draft in drafts.items():
                        summarizers[place].keep(entry, piece.segment, digest.hex(), place)
                        draft.append(END)
                        draft.publish()
            finally:
                for draft in drafts.values():
                    draft.discard()

    def _paths(self, digest: bytes, positions: Sequence[int]) -> Mapping[int, Path]:
        """Each column's cache file.

        Its name includes the block size, so that their batches line up.
        """
        facts = repr((digest, self.version, block_size(self.context)))
        key, piece = xxh3_128_hexdigest(facts.encode()), self.piece
        return {place: piece.entry.path(piece.segment, f"{key}.{place}") for place in positions}

    def _lacks_filter(self, position: int, digest: bytes) -> bool:
        piece = self.piece
        return position in piece.searched and not os.path.exists(
            piece.entry.folder / filter_name(piece.segment, digest.hex(), position)
        )

    def _summarizer(self, position: int, digest: bytes) -> Summarizer:
        text_size = self.piece.size * (1 if self.piece.end else _USUAL_COMPRESSION)
        needs_filter = self._lacks_filter(position, digest) and is_worth_scanning(
            text_size, _SIZE_WORTH_A_FILTER
        )
        data_type, size = self.format.columns[position].type, block_size(self.context)
        return Summarizer(data_type, size, text_size if needs_filter else None)

    def _stored(self, position: int, path: Path, digest: bytes) -> Iterator[ParsedBatch]:
        """Read a cached column, and build its summary and word filter if they are missing."""
        piece, records = self.piece, read_records(path)
        is_missed = position in piece.lacking or self._lacks_filter(position, digest)
        summarizer = self._summarizer(position, digest) if is_missed else None
        for data, faults in zip(records, records, strict=True):
            values = _decoded(data).to_series()
            found = NO_FAULTS if faults == _NO_ROWS else _decoded(faults)
            run = Run(self.index, self.piece.file.path, len(values), found)
            if summarizer:
                summarizer.add(values, found)
            yield ParsedBatch({position: values}, [run])
        if summarizer:
            summarizer.keep(piece.entry, piece.segment, digest.hex(), position)


def _narrowed(batch: ParsedBatch, positions: Sequence[int]) -> ParsedBatch:
    """The batch, without the faults of cells in other columns."""
    (run,) = batch.runs
    return ParsedBatch(batch.values, [replace(run, faults=faults_for(run.faults, positions))])


def _side_by_side(parts: Sequence[ParsedBatch | None]) -> ParsedBatch:
    """Combine batches that have different columns of the same rows."""
    whole = sorted(filter(None, parts), key=lambda part: min(part.values))
    runs = [part.runs[0] for part in whole]
    if len(whole) < len(parts) or len({run.row_count for run in runs}) > 1:
        raise Miss
    values = {place: column for part in whole for place, column in part.values.items()}
    faulty = [run.faults for run in runs if run.faults.height]
    faults = pl.concat(faulty) if faulty else NO_FAULTS
    return ParsedBatch(values, [replace(runs[0], faults=faults)])


def _records(values: pl.Series, faults: pl.DataFrame) -> bytes:
    found = _encoded(faults) if faults.height else _NO_ROWS
    return as_record(_encoded(values.to_frame())) + as_record(found)


def _encoded(frame: pl.DataFrame) -> bytes:
    """Arrow IPC is quicker, except for long strings, where Parquet's dictionaries win."""
    buffer = io.BytesIO()
    if any(map(_has_long_strings, frame)):
        frame.write_parquet(buffer, compression="lz4", statistics=False)
    else:
        frame.write_ipc_stream(buffer, compression="lz4")
    return buffer.getvalue()


def _has_long_strings(values: pl.Series) -> bool:
    return values.dtype == pl.String and values.estimated_size() > _SHORT_STRING * len(values)


def _decoded(data: bytes) -> pl.DataFrame:
    return pl.read_parquet(data) if data.startswith(b"PAR1") else pl.read_ipc_stream(data)
