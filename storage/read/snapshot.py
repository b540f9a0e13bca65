"""The snapshot of a table that is folders of files: the files as they were listed."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import groupby
from typing import Any, cast

from warre.catalog.model import PartitionValues, Table, TableColumn
from warre.storage.interface.changes import Point, Tracking
from warre.storage.interface.partitions import PartitionFilter
from warre.storage.interface.scans import ScanRequest, SplitSizing
from warre.storage.interface.source import (
    Changes,
    FileStatistics,
    Snapshot,
    Split,
    ValueCounts,
    ValueRange,
)
from warre.storage.read import statistics
from warre.storage.read.analyzed import AnalyzedSample
from warre.storage.read.splits import plan_splits
from warre.storage.tables.files import TableFiles
from warre.storage.write.rewriting import files_to_rewrite


@lru_cache(maxsize=256)
def _estimates_of(version: int) -> dict[TableColumn | None, Any]:
    """Each column's range and, under None, the rows. Snapshots of the same files share them."""
    return {}


@dataclass(frozen=True, eq=False)
class FileSnapshot(Snapshot):
    files: TableFiles
    analyzed: AnalyzedSample = field(default_factory=AnalyzedSample)

    @property
    def table(self) -> Table:
        return self.files.table

    @cached_property
    def size(self) -> int:
        return self.files.size

    @property
    def paths(self) -> Collection[str]:
        return set(self.files.paths)

    def fingerprint(self) -> Hashable:
        return self._fingerprint

    @cached_property
    def _fingerprint(self) -> Hashable:
        partitions = self.files.partitions
        listed = tuple((each.partition.values, each.files) for each in partitions)
        runs = groupby(partitions, lambda each: (each.partition.format, each.partition.columns))
        layouts = tuple((repr(format), columns, len(list(run))) for (format, columns), run in runs)
        return self.table.id, listed, layouts, repr(self.analyzed), tuple(self.files.ranges.items())

    @cached_property
    def _estimates(self) -> dict[TableColumn | None, Any]:
        return _estimates_of(hash(self._fingerprint))

    def describe(self) -> str:
        partitions = self.files.partitions
        count = sum(len(partition.files) for partition in partitions)
        text = f"{count} {'file' if count == 1 else 'files'}, {self.size:,} bytes"
        if not self.table.partition_columns:
            return text
        return f"{len(partitions)} of {self.files.partition_count} partitions, {text}"

    def estimate_rows(self) -> int:
        if None not in self._estimates:
            self._estimates[None] = statistics.estimate_rows(self.files)
        return cast(int, self._estimates[None])

    def estimate_range(self, column: TableColumn) -> ValueRange | None:
        if column not in self._estimates:
            recorded = statistics.estimate_range(self.files, column)
            self._estimates[column] = recorded or self.analyzed.range(column)
        return cast(ValueRange | None, self._estimates[column])

    def estimate_counts(self, column: TableColumn) -> ValueCounts | None:
        if column not in self.table.partition_columns:
            return self.analyzed.counts(column)
        at = self.table.partition_columns.index(column)
        values = {each.partition.values[at] for each in self.files.partitions}
        return ValueCounts(len(values), (None in values) / len(values)) if values else None

    def guaranteed_range(self, column: TableColumn) -> ValueRange | None:
        return statistics.guaranteed_range(self.files, column)

    def has_no_null(self, column: TableColumn) -> bool:
        return statistics.has_no_null(self.files, column)

    def file_statistics(self, columns: Sequence[TableColumn]) -> Sequence[FileStatistics] | None:
        return statistics.file_statistics(self.files, columns)

    def stamp(self) -> str:
        from warre.storage.increments.marks import listing_stamp

        return listing_stamp(self.files)

    def changes_since(
        self, point: Point, tracking: Tracking, reread: Collection[PartitionValues] = ()
    ) -> Changes:
        from warre.storage.increments.comparison import compare
        from warre.storage.increments.marks import Mark

        point = [mark for mark in map(Mark.of, point) if mark.partition not in reread]
        found = compare(self.files, point, tracking)
        added, unsettled = (
            FileSnapshot(part) if part.partitions else None
            for part in (found.added, found.unsettled)
        )
        return Changes(added, unsettled, found.point, found.revisions)

    def in_partitions(self, partition_filter: PartitionFilter) -> Snapshot:
        if not self.files.partitions:
            return self
        wanted = set(partition_filter([each.partition.values for each in self.files.partitions]))
        kept = tuple(each for each in self.files.partitions if each.partition.values in wanted)
        return replace(self, files=replace(self.files, partitions=kept))

    def to_rewrite(self, uris: Collection[str]) -> Snapshot:
        return FileSnapshot(files_to_rewrite(self.files, uris))

    def splits(self, request: ScanRequest, sizing: SplitSizing) -> Sequence[Split]:
        return plan_splits(request, self.files, sizing)
