"""Cuts files along their cached segments, so that each segment is one piece."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

import polars as pl
from xxhash import xxh3_128, xxh3_128_hexdigest

from warre import core
from warre.catalog.model import Partition, Table
from warre.storage import formats
from warre.storage.cache.segments import FileEntry, Segment
from warre.storage.cache.space import CacheSpace
from warre.storage.formats.base import SMALL_FILE_SIZE, Piece
from warre.storage.formats.opening import open_listed
from warre.storage.formats.text.parsing import ParsingFormat
from warre.storage.fs.files import DataFile
from warre.storage.fs.objects.streams import ObjectFile

_SEGMENT_SIZE = 7 << 20  # one block of a scan
_SMALLEST_WHOLE_FILE = 32 << 10  # most of those are compressed


@dataclass(frozen=True, kw_only=True)
class CachedPiece(Piece):
    entry: FileEntry
    segment: Segment


@dataclass(frozen=True)
class TableCache:
    """Where a table's columns are kept, and the session's settings that their values depend on."""

    space: CacheSpace
    table: Table
    settings: Mapping[str, str]


def cached_cut(
    format: ParsingFormat, file: DataFile, size: int, partition: Partition, kept: TableCache | None
) -> Iterator[Piece]:
    """The file's segments, and then what is left of it, which is parsed by every query."""
    plain = format.cut(file, size, ())
    is_small = file.size < _SMALLEST_WHOLE_FILE or size < SMALL_FILE_SIZE
    if kept is None or is_small or isinstance(file, ObjectFile):
        yield from plain
        return
    first = next(plain)
    size, definition = min(size, _SEGMENT_SIZE), _definition(partition, kept)
    key = repr((file.identity, format.file_facts(file), definition, _parser_version()))
    folder = kept.space.folder / kept.table.id / xxh3_128_hexdigest(key.encode())
    entry = FileEntry(kept.space, folder)
    with open_listed(file, may_grow=True) as stream:
        segments = entry.segments(stream, file, partial(format.record_start, stream, file), size)
    if not segments:
        yield from (first, *plain)
        return
    for segment in segments:
        start, covered = segment.start, segment.end or file.size
        piece = replace(first, size=covered - start, start=start, end=segment.end)
        yield CachedPiece(**vars(replace(piece, is_first=not start)), entry=entry, segment=segment)
    if covered < file.size:
        yield replace(first, size=file.size - covered, start=covered, end=file.size, is_first=False)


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
