"""Cuts a table's files into splits, the input of one map task each, and sizes them up."""

from __future__ import annotations

import math
import resource
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, groupby
from operator import attrgetter
from typing import Any

from warre.catalog.model import Partition, Table, TableColumn
from warre.core.settings import WORKERS
from warre.storage.cache.pieces import cached_cut
from warre.storage.formats.base import SMALL_FILE_SIZE, FileFormat, Piece
from warre.storage.formats.parquet.format import ParquetFormat
from warre.storage.formats.registry import file_format
from warre.storage.formats.text.parsing import ParsingFormat, parses
from warre.storage.fs import filesystem
from warre.storage.tables.files import Bound, DataFile, PartitionFiles, ScanRequest, TableFiles

_FileIn = tuple[DataFile, Partition]

_SAMPLED_FILES = 8
_ROOM_FOR_WHOLE_GROUPS = 1.04  # or the row groups left over would be one more task
_SIZE_WORTH_A_FOOTER = 16 << 20


@dataclass(frozen=True)
class Split:
    """Pieces of files, each with its partition. These share one format and list of columns."""

    table: Table
    pieces: tuple[Piece, ...]
    partitions: tuple[Partition, ...]
    is_text: bool

    @property
    def size(self) -> int:
        return sum(piece.size for piece in self.pieces)


def plan_splits(
    request: ScanRequest,
    files: TableFiles,
    split_size: int | None,
    working_memory: int,
    wished_size: int | None = None,
    least_splits: int = 1,
) -> list[Split]:
    """`split_size` is obeyed. `wished_size` replaces the format's choice, where memory allows."""
    bounds = [bound for bound in request.bounds if bound.column in files.table.columns]
    splits = []
    in_whole_files = request.has_positions
    for format, alike in _by_format(files):
        is_text = parses(format)
        if not (size := split_size):
            size = _fitting_size(format, alike, request, files, working_memory, wished_size)
            size = _evened(size, files.size, least_splits, is_text)
        piece_size, usable = (sys.maxsize, []) if in_whole_files else (size, bounds)
        if parses(format) and not in_whole_files:
            cut = partial(_cut_along_cache, format, size, files)
        else:
            cut = partial(_cut, format, piece_size, usable, files)
        whole = [(file, each.partition) for each in alike for file in each.files if file.size]
        pieces = chain.from_iterable(filesystem.for_each(cut, whole, lambda pair: pair[0].path))
        for packed in _pack(pieces, size):
            own_pieces, partitions = zip(*packed, strict=True)
            splits.append(Split(files.table, own_pieces, partitions, is_text))
    return splits


def _evened(size: int, total: int, at_once: int, is_text: bool) -> int:
    """At most `size`, and such that no round of so many splits leaves a worker idle."""
    if at_once == 1 or not total:
        return size
    share = total / (at_once * math.ceil(total / (size * at_once)))
    return min(size, math.ceil(share if is_text else share * _ROOM_FOR_WHOLE_GROUPS))


def _cut(
    format: FileFormat, size: int, bounds: list[Bound], files: TableFiles, whole: _FileIn
) -> list[tuple[Piece, Partition]]:
    file, partition = whole
    return [(piece, partition) for piece in format.cut(file, size, bounds)]


def _cut_along_cache(
    format: ParsingFormat, size: int, files: TableFiles, whole: _FileIn
) -> list[tuple[Piece, Partition]]:
    file, partition = whole
    return [(piece, partition) for piece in cached_cut(format, file, size, partition, files)]


def estimate_rows(files: TableFiles) -> int:
    """From the footers or first lines of a few files, scaled to the size of them all."""
    rows = 0
    for format, alike in _by_format(files):
        if sample := _sample(alike):
            total = sum(file.size for listed in alike for file in listed.files)
            sampled = sum(filesystem.for_each(format.estimate_rows, sample, attrgetter("path")))
            rows += sampled * total // sum(file.size for file in sample)
    return rows


def column_range(files: TableFiles, column: TableColumn) -> tuple[Any, Any] | None:
    """An estimate of a data column's least and greatest value, where files record them."""
    if column not in files.table.columns:
        return None
    ranges = [
        ends
        for format, alike in _by_format(files)
        for file in _sample(alike)
        for ends in format.value_ranges(file, column)
    ]
    return (min(ends[0] for ends in ranges), max(ends[1] for ends in ranges)) if ranges else None


def column_limits(files: TableFiles, column: TableColumn) -> tuple[Any, Any] | None:
    """Values that none of a column's lies outside, if the files are large and all record them."""
    sizes = [file.size for listed in files.partitions for file in listed.files]
    if column not in files.table.columns or sum(sizes) <= len(sizes) * _SIZE_WORTH_A_FOOTER:
        return None
    ranges: list[tuple[Any, Any]] = []
    for format, alike in _by_format(files):
        for file in (file for listed in alike for file in listed.files if file.size):
            if not (recorded := format.value_ranges(file, column)):
                return None
            ranges += recorded
    return min(ends[0] for ends in ranges), max(ends[1] for ends in ranges)


def _fitting_size(
    format: FileFormat,
    alike: list[PartitionFiles],
    request: ScanRequest,
    files: TableFiles,
    working_memory: int,
    wished_size: int | None,
) -> int:
    every = [file for listed in alike for file in listed.files]
    size = wished_size or format.split_size(sum(file.size for file in every), working_memory)
    largest = max(every, key=lambda file: file.size)
    if isinstance(format, ParquetFormat) and largest.size > SMALL_FILE_SIZE:
        columns = [column for column in request.columns.values() if column in files.table.columns]
        for_rows = working_memory // 2  # the pages that they come from are held beside them
        decodable = format.decodable_size(largest, columns, for_rows)
        return min(size, decodable or size)
    return size


def _by_format(files: TableFiles) -> Iterator[tuple[FileFormat, list[PartitionFiles]]]:
    def definition(listed: PartitionFiles) -> object:
        return listed.partition.format, listed.partition.columns

    for _, group in groupby((listed for listed in files.partitions if listed.files), definition):
        alike = list(group)
        yield file_format(files.table, alike[0].partition, files.settings), alike


def _sample(partitions: list[PartitionFiles]) -> list[DataFile]:
    """Files spread evenly from the first to the last."""
    files = [file for listed in partitions for file in listed.files if file.size]
    if len(files) <= _SAMPLED_FILES:
        return files
    return [files[n * (len(files) - 1) // (_SAMPLED_FILES - 1)] for n in range(_SAMPLED_FILES)]


def _pack(
    pieces: Iterable[tuple[Piece, Partition]], size: int
) -> Iterator[list[tuple[Piece, Partition]]]:
    """Neighbours go together, up to `size` bytes and the files that a task may hold open."""
    most_open = _open_files_per_task()
    packed: list[tuple[Piece, Partition]] = []
    held = opened = 0
    for piece, partition in pieces:
        if held and piece.size and (held + piece.size > size or opened == most_open):
            yield packed
            packed, held, opened = [], 0, 0
        packed.append((piece, partition))
        held += piece.size
        opened += piece.size > 0 and piece.file.size > SMALL_FILE_SIZE
    if packed:
        yield packed


def _open_files_per_task() -> int:
    allowed, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    return min(max(allowed // (8 * WORKERS.default()), 4), 1024)
