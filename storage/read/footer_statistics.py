"""Row counts and extremes of a table's partitions, from footers alone."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from warre.catalog.model import TableColumn
from warre.core.types.data_types import DATE, FLOATS, INSTANT, INTEGERS, TIMESTAMP, DecimalType
from warre.storage.formats.parquet.format import ParquetFormat
from warre.storage.formats.registry import file_format
from warre.storage.read.reader import partition_frame
from warre.storage.tables.files import TableFiles

_SIZE_WORTH_A_FOOTER = 1 << 20  # smaller files are read as soon, and on every core


@dataclass(frozen=True)
class Summary:
    """The exact facts of one file that has rows."""

    rows: int
    extremes: Mapping[TableColumn, tuple[Any, Any]]


def summaries(files: TableFiles, columns: Sequence[TableColumn]) -> list[Summary] | None:
    """None unless every file records what is asked, exactly, and is large enough to gain by it."""
    table, filled = files.table, [listed for listed in files.partitions if listed.files]
    if files.size <= sum(len(listed.files) for listed in filled) * _SIZE_WORTH_A_FOOTER:
        return None
    stored = [column for column in columns if column not in table.partition_columns]
    if not all(column in table.columns and _is_recorded_whole(column) for column in stored):
        return None
    if any(column.type in FLOATS for column in columns):  # Python cannot order NaN
        return None
    found = []
    values = partition_frame(table, [listed.partition for listed in filled])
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
            found.append(Summary(rows, extremes))
    return found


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
