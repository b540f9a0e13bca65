"""Reads a segment's columns from the cache, and parses and keeps those that it lacks.

A column's file has two records for each batch: its values, and the faults that concern it.
"""

from __future__ import annotations

import io
import os
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import groupby, islice, zip_longest
from pathlib import Path

import polars as pl
from xxhash import xxh3_128_hexdigest

from warre.storage.cache.pieces import CachedPiece
from warre.storage.cache.records import END, Miss, as_record, read_records
from warre.storage.cache.segments import digest_of, stamp_of
from warre.storage.cache.space import Draft
from warre.storage.formats.base import Piece, Reading
from warre.storage.formats.opening import open_listed
from warre.storage.formats.text.format import block_size
from warre.storage.formats.text.parsing import (
    NO_FAULTS,
    ParsedBatch,
    ParsingFormat,
    read_parsed,
    without_cells_of,
)
from warre.storage.formats.text.rotation import listed_or_copy

_NO_ROWS = b"-"
_SHORT_STRING = 8


def read_cached(format: ParsingFormat, reading: Reading) -> pl.LazyFrame:
    """Pieces that are not cached are left to the format, which reads small files together."""
    names = [*reading.columns, *reading.constants.columns]
    frames, start = [], 0
    for is_cached, group in groupby(reading.pieces, lambda piece: isinstance(piece, CachedPiece)):
        pieces = list(group)
        part = replace(
            reading, pieces=pieces, constants=reading.constants.slice(start, len(pieces))
        )
        start += len(pieces)
        parse = partial(_batches, format)
        frames.append(read_parsed(part, format.columns, parse) if is_cached else format.read(part))
    return pl.concat([frame.select(names) for frame in frames], parallel=False)


def _batches(
    format: ParsingFormat, reading: Reading, piece: Piece, positions: Sequence[int]
) -> Generator[ParsedBatch]:
    assert isinstance(piece, CachedPiece)
    version = format.user_code_version()
    if version is None:
        yield from format.parse(reading, piece, positions)
        return
    segment, given = _SegmentReader(format, reading, piece, version), 0
    try:
        with closing(segment.read(positions)) as batches:
            for batch in batches:
                yield batch
                given += 1
    except Miss:
        with closing(segment.fill(positions)) as batches:
            yield from islice(batches, given, None)


class _SegmentReader:
    def __init__(
        self, format: ParsingFormat, reading: Reading, piece: CachedPiece, version: str
    ) -> None:
        self._format = format
        self._reading = reading
        self._piece = piece
        self._version = version

    def read(self, positions: Sequence[int]) -> Generator[ParsedBatch]:
        """Raise Miss if none of the columns is there, or as soon as one proves damaged."""
        digest = self._piece.entry.known_digest(self._piece.segment)
        paths = self._paths(digest, positions) if digest else {}
        kept = {
            place: _stored(place, path) for place, path in paths.items() if os.path.exists(path)
        }
        if not kept:
            raise Miss
        lacking = [place for place in positions if place not in kept]
        with closing(self.fill(lacking)) as parsed:
            for parts in zip_longest(*kept.values(), *([parsed] if lacking else [])):
                yield _side_by_side(parts)
        if not lacking:
            self._reading.context.counters.add("bytes from the cache", self._piece.size)

    def fill(self, positions: Sequence[int]) -> Generator[ParsedBatch]:
        """The columns are kept only if the bytes that were parsed are those that were hashed."""
        reading, piece = self._reading, self._piece
        entry, columns = piece.entry, self._format.columns
        file = listed_or_copy(piece)
        with open_listed(file, may_grow=True) as stream:
            current_digest = partial(digest_of, stream, file, piece.segment)
            stamp, digest = stamp_of(stream), current_digest()
            drafts = {p: Draft(entry.space, to) for p, to in self._paths(digest, positions).items()}
            try:
                with closing(self._format.parse(reading, piece, positions)) as batches:
                    for batch in batches:
                        for place, draft in drafts.items():
                            if not draft.has_failed:
                                others = (columns[p] for p in positions if p != place)
                                faults = without_cells_of(batch.faults, others)
                                draft.append(_records(batch.values[place], faults))
                        yield batch
                is_unchanged = stamp_of(stream) == stamp or current_digest() == digest
                if is_unchanged and self._format.user_code_version() == self._version:
                    entry.keep_digest(piece.segment, digest)
                    for draft in drafts.values():
                        draft.append(END)
                        draft.publish()
            finally:
                for draft in drafts.values():
                    draft.discard()

    def _paths(self, digest: bytes, positions: Sequence[int]) -> Mapping[int, Path]:
        """The size of a block is in the name, so that all columns have the same batches."""
        facts = repr((digest, self._version, block_size(self._reading.context)))
        key, piece = xxh3_128_hexdigest(facts.encode()), self._piece
        return {place: piece.entry.path(piece.segment, f"{key}.{place}") for place in positions}


def _stored(position: int, path: Path) -> Iterator[ParsedBatch]:
    records = read_records(path)
    for values, faults in zip(records, records, strict=True):
        found = NO_FAULTS if faults == _NO_ROWS else _decoded(faults)
        yield ParsedBatch({position: _decoded(values).to_series()}, found)


def _side_by_side(parts: Sequence[ParsedBatch | None]) -> ParsedBatch:
    whole = sorted(filter(None, parts), key=lambda part: min(part.values))
    values = {place: column for part in whole for place, column in part.values.items()}
    if len(whole) < len(parts) or len(set(map(len, values.values()))) > 1:
        raise Miss
    faulty = [part.faults for part in whole if part.faults.height]
    return ParsedBatch(values, pl.concat(faulty) if faulty else NO_FAULTS)


def _records(values: pl.Series, faults: pl.DataFrame) -> bytes:
    found = _encoded(faults) if faults.height else _NO_ROWS
    return as_record(_encoded(values.to_frame())) + as_record(found)


def _encoded(frame: pl.DataFrame) -> bytes:
    """Parquet's dictionaries repay its slower start only for long strings."""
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
