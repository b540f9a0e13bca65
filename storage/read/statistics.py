"""Row counts and ranges of values in a table's files, from their footers or first lines."""

from __future__ import annotations

from collections.abc import Sequence
from operator import attrgetter
from typing import Any, TypeVar

from warre.catalog.model import TableColumn
from warre.core.types.data_types import DATE, FLOATS, INSTANT, INTEGERS, TIMESTAMP, DecimalType
from warre.storage.formats.parquet.format import ParquetFormat
from warre.storage.formats.registry import file_format
from warre.storage.fs import filesystem
from warre.storage.fs.files import DataFile
from warre.storage.interface.partitions import partition_frame
from warre.storage.interface.source import FileStatistics, ValueRange
from warre.storage.read.splits import by_format
from warre.storage.tables.files import PartitionFiles, TableFiles

T = TypeVar("T")

_SAMPLE_SIZE = 8
_SIZE_WORTH_A_RANGE = 16 << 20
_SIZE_WORTH_A_FOOTER = 1 << 20  # smaller files are read as soon, and on every core


def estimate_rows(files: TableFiles) -> int:
    """Estimate the row count from a few files' footers or first lines, scaled by size."""
    rows = 0
    for format, alike in by_format(files):
        if sample := _sample(alike):
            total = sum(files.size_of(file) for listed in alike for file in listed.files)
            sampled = sum(filesystem.for_each(format.estimate_rows, sample, attrgetter("path")))
            rows += sampled * total // sum(file.size for file in sample)
    return rows


def estimate_range(files: TableFiles, column: TableColumn) -> ValueRange | None:
    """An estimate of a data column's least and greatest value, where files record them."""
    if column not in files.table.columns:
        return None
    ranges = [
        ends
        for format, alike in by_format(files)
        for file in _sample(alike)
        for ends in format.value_ranges(file, column)
    ]
    return (min(ends[0] for ends in ranges), max(ends[1] for ends in ranges)) if ranges else None


def guaranteed_range(files: TableFiles, column: TableColumn) -> ValueRange | None:
    """Values that none of a column's lies outside, if the files are large and all record them."""
    sizes = [file.size for listed in files.partitions for file in listed.files]
    if column not in files.table.columns or sum(sizes) <= len(sizes) * _SIZE_WORTH_A_RANGE:
        return None
    ranges: list[ValueRange] = []
    for format, alike in by_format(files):
        for file in (file for listed in alike for file in listed.files if file.size):
            if not (recorded := format.value_ranges(file, column)):
                return None
            ranges += recorded
    return min(ends[0] for ends in ranges), max(ends[1] for ends in ranges)


def has_no_null(files: TableFiles, column: TableColumn) -> bool:
    if column not in files.table.columns or _are_small(files):
        return False
    return all(
        isinstance(format, ParquetFormat) and format.has_no_null(file, column)
        for format, alike in by_format(files)
        for listed in alike
        for file in listed.files
        if file.size
    )


def file_statistics(
    files: TableFiles, columns: Sequence[TableColumn]
) -> list[FileStatistics] | None:
    """Exact statistics from each file's footer, or None.

    It is None if any file lacks them, or if the files are so small that a scan costs no more.
    """
    table, filled = files.table, [listed for listed in files.partitions if listed.files]
    if _are_small(files):
        return None
    stored = [column for column in columns if column not in table.partition_columns]
    if not all(column in table.columns and _is_recorded_whole(column) for column in stored):
        return None
    if any(column.type in FLOATS for column in columns):  # Python cannot order NaN
        return None
    found = []
    values = partition_frame(
        table.partition_columns, [listed.partition.values for listed in filled]
    )
    for at, listed in enumerate(filled):
        format = file_format(table, listed.partition, files.settings)
        if not isinstance(format, ParquetFormat):
            return None
        for file in listed.files:
            if not (file.size and (rows := format.estimate_rows(file))):
                continue
            extremes = {key: (values[key.name][at],) * 2 for key in table.partition_columns}
            for column in stored:
                ranges = format.value_ranges(file, column)
                ends = [end for pair in ranges for end in pair]
                if not (ends and _holds(column, min(ends)) and _holds(column, max(ends))):
                    return None
                extremes[column] = min(ends), max(ends)
            found.append(FileStatistics(rows, extremes))
    return found


def spread_sample(items: Sequence[T]) -> Sequence[T]:
    """A few items, spread evenly from the first to the last."""
    if len(items) <= _SAMPLE_SIZE:
        return items
    return [items[n * (len(items) - 1) // (_SAMPLE_SIZE - 1)] for n in range(_SAMPLE_SIZE)]


def _are_small(files: TableFiles) -> bool:
    return files.size <= sum(len(each.files) for each in files.partitions) * _SIZE_WORTH_A_FOOTER


def _sample(partitions: list[PartitionFiles]) -> Sequence[DataFile]:
    return spread_sample([file for listed in partitions for file in listed.files if file.size])


def _is_recorded_whole(column: TableColumn) -> bool:
    """Footers cut long texts short, and leave out NaN."""
    return column.type in (*INTEGERS, DATE, TIMESTAMP, INSTANT) or isinstance(
        column.type, DecimalType
    )


def _holds(column: TableColumn, value: Any) -> bool:
    """An integer too wide for its column is read as NULL."""
    if column.type not in INTEGERS:
        return True
    limit = 1 << (8 << INTEGERS.index(column.type)) - 1
    return bool(-limit <= value < limit)
