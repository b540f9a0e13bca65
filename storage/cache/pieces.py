"""Cuts files along their cached segments, so that each segment is one piece."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import polars as pl
from xxhash import xxh3_128, xxh3_128_hexdigest

from warre import core
from warre.catalog.model import Partition, Table
from warre.core.context import Reject, UnknownKey
from warre.storage import formats
from warre.storage.cache.segments import FileEntry, Segment, trusted_stamp
from warre.storage.cache.skipping import Skipping, rejects_in
from warre.storage.cache.space import CacheSpace
from warre.storage.cache.summaries import Summary, read_summaries
from warre.storage.formats.base import SMALL_FILE_SIZE, Piece
from warre.storage.formats.opening import open_listed
from warre.storage.formats.text.format import TextFormat
from warre.storage.formats.text.parsing import ParsingFormat
from warre.storage.fs.files import DataFile
from warre.storage.fs.objects.streams import ObjectFile
from warre.storage.interface.scans import ScanRequest

_SEGMENT_SIZE = 7 << 20  # one block of a scan
_MOST_TEXT_ON_CLUSTER = 256 << 30
_SMALLEST_WHOLE_FILE = 32 << 10  # most small files are compressed, so are larger as text


@dataclass(frozen=True, kw_only=True)
class CachedPiece(Piece):
    """A piece that is one segment of the cache.

    Its task also builds summaries for the columns `lacking`, and word filters for the `searched`.
    """

    entry: FileEntry
    segment: Segment
    lacking: frozenset[int] = frozenset()
    searched: frozenset[int] = frozenset()

    def for_worker(self, own_folder: Path) -> CachedPiece:
        if (entry := self.entry.for_worker(own_folder)) is self.entry:
            return self
        # The client would never see the summaries and filters.
        return replace(self, entry=entry, lacking=frozenset(), searched=frozenset())


@dataclass(frozen=True, kw_only=True)
class SkippedPiece(Piece):
    """An empty range that stands for a file's skipped segments, and carries their rejects."""

    skipped_size: int
    rejects: Sequence[Reject]
    unknown_keys: Sequence[UnknownKey]


@dataclass(frozen=True)
class TableCache:
    """Where a table's columns are kept, the settings that their values depend on, and the scan."""

    space: CacheSpace
    table: Table
    settings: Mapping[str, str]
    request: ScanRequest


def files_beyond_reach(space: CacheSpace | None, files: Sequence[DataFile]) -> set[DataFile]:
    """Those that a cluster reads without the cache, since the client alone finds the segments."""
    beyond, room = set(), _MOST_TEXT_ON_CLUSTER
    for file in files if space and space.is_for_cluster else ():
        if file.size <= room:
            room -= file.size
        else:
            beyond.add(file)
    return beyond


def cached_cut(
    format: ParsingFormat, file: DataFile, size: int, partition: Partition, kept: TableCache | None
) -> Iterator[Piece]:
    """Cut a file into its segments that may have wanted rows, and then its uncached tail."""
    plain = format.cut(file, size, ())
    is_small = file.size < _SMALLEST_WHOLE_FILE or size < SMALL_FILE_SIZE
    if kept is None or is_small or isinstance(file, ObjectFile):
        yield from plain
        return
    first = next(plain)
    size, definition = min(size, _SEGMENT_SIZE), _definition(partition, kept)
    key = repr((file.identity, format.file_facts(file), definition, _parser_version()))
    folder = kept.space.folder / kept.table.id / xxh3_128_hexdigest(key.encode())
    with open_listed(file, may_grow=True) as stream:
        entry = FileEntry(kept.space, folder, trusted_stamp(stream, file))
        segments = entry.segments(stream, file, partial(format.record_start, stream, file), size)
    if not segments:
        yield from (first, *plain)
        return
    # A user's parser is loaded only by tasks, so its version is not known here.
    if isinstance(format, TextFormat) and (skipping := Skipping(kept.request, format.columns)):
        summaries = read_summaries(entry, segments, entry.stamp, skipping.positions)
        yield from _not_excluded(first, entry, segments, summaries, skipping, kept.table)
    else:
        yield from (_piece_of(segment, first, entry) for segment in segments)
    if (covered := segments[-1].end or file.size) < file.size:
        yield replace(first, size=file.size - covered, start=covered, end=file.size, is_first=False)


def _piece_of(segment: Segment, like: Piece, entry: FileEntry) -> CachedPiece:
    start, end = segment.start, segment.end
    size = (end or like.file.size) - start
    place: dict[str, Any] = {"start": start, "end": end, "size": size, "is_first": not start}
    return CachedPiece(**vars(like) | place, entry=entry, segment=segment)


def _not_excluded(
    like: Piece,
    entry: FileEntry,
    segments: Sequence[Segment],
    summaries: Mapping[int, Sequence[Summary | None]],
    skipping: Skipping,
    table: Table,
) -> Iterator[Piece]:
    """The segments that cannot be skipped, after one `SkippedPiece` for all that can."""
    file, searched, table_name = like.file, frozenset(skipping.searched), str(table.name)
    pieces: list[Piece] = []
    rejects: list[Reject] = []
    keys: set[str] = set()
    size = 0
    for at, segment in enumerate(segments):
        known = {place: found for place, column in summaries.items() if (found := column[at])}
        faults = rejects_in(known.values()) if len(known) == len(summaries) else None
        if faults is not None and skipping.excludes(entry, segment, known):
            size += (segment.end or file.size) - segment.start
            rejects += (Reject(table_name, count, file.path, at, why) for count, at, why in faults)
            keys.update(key for summary in known.values() for key in summary.unknown_keys)
        else:
            lacking = frozenset(summaries.keys() - known.keys())
            piece = _piece_of(segment, like, entry)
            pieces.append(replace(piece, is_first=not pieces, lacking=lacking, searched=searched))
    if size:
        unknown = tuple(UnknownKey(table_name, file.path, key) for key in keys)
        yield SkippedPiece(
            file, 0, 0, 0, False, skipped_size=size, rejects=tuple(rejects), unknown_keys=unknown
        )
    yield from pieces


def _definition(partition: Partition, kept: TableCache) -> object:
    columns = [(each.name, each.former_names, str(each.type)) for each in partition.columns]
    return partition.format, columns, kept.table.properties, kept.settings


@cache
def _parser_version() -> str:
    """A hash of the parsers' source, so that any change to them invalidates the cache."""
    digest = xxh3_128(pl.__version__.encode())
    for package in (core, formats):
        for path in sorted(Path(package.__path__[0]).rglob("*.py")):
            digest.update(path.read_bytes())
    return digest.hexdigest()
