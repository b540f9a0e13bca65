"""Cuts a table's files into splits, the input of one map task each."""

from __future__ import annotations

import math
import resource
import sys
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, groupby
from typing import TypeVar

from warre.catalog.model import Partition
from warre.storage.cache.pieces import TableCache, cached_cut, files_beyond_reach
from warre.storage.formats.base import SMALL_FILE_SIZE, FileFormat, Piece
from warre.storage.formats.parquet.format import ParquetFormat
from warre.storage.formats.registry import file_format, is_textual
from warre.storage.formats.text.format import TextFormat
from warre.storage.formats.text.parsing import ParsingFormat, parses
from warre.storage.formats.text.rotation import require_same_text
from warre.storage.fs import filesystem
from warre.storage.fs.files import DataFile
from warre.storage.interface.scans import Condition, ScanRequest, SplitSizing
from warre.storage.read.reader import FileSplit
from warre.storage.tables.copies import copies_among
from warre.storage.tables.files import PartitionFiles, TableFiles
from warre.storage.write.bucket_files import BucketSeals

_Owner = TypeVar("_Owner")
_FileIn = tuple[DataFile, Partition]

_SLACK_FOR_WHOLE_GROUPS = 1.04  # or the row groups left over would be one more task


def plan_splits(request: ScanRequest, files: TableFiles, sizing: SplitSizing) -> list[FileSplit]:
    bounds = request.data_bounds
    # Workers share the cache of text, but have no cache of columns.
    splits, uses_cache = [], bool(files.cache and not files.cache.is_for_cluster)
    in_whole_files = request.has_positions
    for format, alike in by_format(files):
        is_text = parses(format)
        if not (size := sizing.fixed_size):
            every = [file for listed in alike for file in listed.files]
            size = _fitting_size(format, every, sum(map(files.size_of, every)), request, sizing)
            size = _evened(size, files.size, sizing.parallelism, is_text)
        piece_size, usable = (sys.maxsize, []) if in_whole_files else (size, bounds)
        if parses(format) and not in_whole_files:
            uncached = files_beyond_reach(files.cache, [f for each in alike for f in each.files])
            cut = partial(_cut_along_cache, format, size, files, request, uncached)
        else:
            cut = partial(_cut, format, piece_size, usable)
        if files.fingerprints and isinstance(format, TextFormat):
            cut = partial(_cut_range, format, size, files, cut)
        whole = [(file, each.partition) for each in alike for file in each.files if file.size]
        if is_text and (copies := copies_among(files.table, [file for file, _ in whole])):
            whole = [(file, partition) for file, partition in whole if file not in copies]
        # A change of a text table's properties can change the keys that its files give.
        if request.buckets is not None and not is_textual(alike[0].partition.format):
            seals = BucketSeals(files.table)
            whole = [pair for pair in whole if not seals.rule_out(pair[0], request.buckets)]
        pieces = chain.from_iterable(filesystem.for_each(cut, whole, lambda pair: pair[0].path))
        for packed in pack_pieces(pieces, size, sizing):
            own_pieces, partitions = zip(*packed, strict=True)
            splits.append(FileSplit(files.table, own_pieces, partitions, is_text, uses_cache))
    return splits


def columnar_split_size(
    format: FileFormat, files: Sequence[DataFile], request: ScanRequest, sizing: SplitSizing
) -> int:
    if sizing.fixed_size:
        return sizing.fixed_size
    total = sum(file.size for file in files)
    size = _fitting_size(format, files, total, request, sizing)
    return _evened(size, total, sizing.parallelism, is_text=False)


def _evened(size: int, total: int, at_once: int, is_text: bool) -> int:
    """Shrink the split size so that the splits fill whole rounds of `at_once` workers."""
    if at_once == 1 or not total:
        return size
    share = total / (at_once * math.ceil(total / (size * at_once)))
    return min(size, math.ceil(share if is_text else share * _SLACK_FOR_WHOLE_GROUPS))


def _cut(
    format: FileFormat, size: int, bounds: list[Condition], whole: _FileIn
) -> list[tuple[Piece, Partition]]:
    file, partition = whole
    return [(piece, partition) for piece in format.cut(file, size, bounds)]


def _cut_along_cache(
    format: ParsingFormat,
    size: int,
    files: TableFiles,
    request: ScanRequest,
    uncached: Container[DataFile],
    whole: _FileIn,
) -> list[tuple[Piece, Partition]]:
    file, partition = whole
    space = None if file in uncached else files.cache
    cache = TableCache(space, files.table, files.settings, request) if space else None
    return [(piece, partition) for piece in cached_cut(format, file, size, partition, cache)]


def _cut_range(
    format: TextFormat,
    size: int,
    files: TableFiles,
    cut_whole: Callable[[_FileIn], list[tuple[Piece, Partition]]],
    whole: _FileIn,
) -> list[tuple[Piece, Partition]]:
    file, partition = whole
    if (part := files.ranges.get(file)) is None:
        pieces = cut_whole(whole)
    else:
        pieces = [(piece, partition) for piece in format.cut_range(file, size, *part)]
    if file in files.fingerprints:
        require_same_text(file, files.fingerprints[file])
    return pieces


def _fitting_size(
    format: FileFormat,
    every: Sequence[DataFile],
    total_size: int,
    request: ScanRequest,
    sizing: SplitSizing,
) -> int:
    size = sizing.preferred_size or format.split_size(total_size, sizing.task_memory)
    largest = max(every, key=lambda file: file.size)
    if isinstance(format, ParquetFormat) and largest.size > SMALL_FILE_SIZE:
        columns = [column for column in request.columns.values() if column in request.table.columns]
        for_rows = sizing.task_memory // 2  # the pages that they come from are held beside them
        decodable = format.decodable_size(largest, columns, for_rows)
        return min(size, decodable or size)
    return size


def by_format(files: TableFiles) -> Iterator[tuple[FileFormat, list[PartitionFiles]]]:
    """Runs of neighbouring partitions that have the same format and columns."""

    def definition(listed: PartitionFiles) -> object:
        return listed.partition.format, listed.partition.columns

    for _, group in groupby((listed for listed in files.partitions if listed.files), definition):
        alike = list(group)
        yield file_format(files.table, alike[0].partition, files.settings), alike


def pack_pieces(
    pieces: Iterable[tuple[Piece, _Owner]], size: int, sizing: SplitSizing
) -> Iterator[list[tuple[Piece, _Owner]]]:
    """Neighbours go together, up to `size` bytes and the files that a task may hold open."""
    packed: list[tuple[Piece, _Owner]] = []
    held, opened, most_open = 0, 0, _open_files_per_task(sizing.workers)
    for piece, owner in pieces:
        if held and piece.size and (held + piece.size > size or opened == most_open):
            yield packed
            packed, held, opened = [], 0, 0
        packed.append((piece, owner))
        held += piece.size
        opened += piece.size > 0 and piece.file.size > SMALL_FILE_SIZE
    if packed:
        yield packed


def _open_files_per_task(workers: int) -> int:
    allowed, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    return min(max(allowed // (8 * workers), 4), 1024)
