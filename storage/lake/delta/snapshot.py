"""The snapshot of a Delta table, which the planner asks for figures and for splits."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import polars as pl
from xxhash import xxh3_64_hexdigest

from warre.catalog.model import PartitionValues, Table, TableColumn
from warre.core.errors import Unsupported
from warre.core.types.data_types import DATE, INTEGERS, STRING, DecimalType
from warre.storage.formats.schema.mapped_columns import FieldMapping
from warre.storage.fs.files import DataFile
from warre.storage.fs.filesystem import for_each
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
from warre.storage.lake.base import LakeAccess
from warre.storage.lake.delta.live_files import LiveFiles
from warre.storage.lake.delta.log import usable
from warre.storage.lake.delta.vectors import deleted_rows, vector_path
from warre.storage.lake.delta.versions import DeltaVersion, State
from warre.storage.lake.increments import FileMark, changes_of
from warre.storage.lake.splits import LakeFile, listed_file, plan_splits

_GUESSED_ROW_SIZE = 40
_EXACTLY_RECORDED = (*INTEGERS, DATE)


@dataclass(frozen=True, eq=False)
class DeltaSnapshot(Snapshot):
    """`files` are the state's, or those of some partitions."""

    opened: Table
    version: DeltaVersion
    state: State
    files: LiveFiles
    access: LakeAccess

    @property
    def table(self) -> Table:
        return self.opened

    @property
    def size(self) -> int:
        return self.files.size

    @cached_property
    def paths(self) -> frozenset[str]:
        return frozenset(self.files.actions["path"])

    def fingerprint(self) -> Hashable:
        return self.table.id, self.version, None if self.files is self.state.files else self.paths

    def stamp(self) -> str:
        return f"{self.state.table_id} {self.version.number}"

    def describe(self) -> str:
        count, total = self.files.actions.height, self.state.files.actions.height
        counted = f"{count} {'file' if count == 1 else 'files'}"
        counted = counted if count == total else f"{count} of {total} files"
        return f"Delta version {self.version.number}, {counted}, {self.size:,} bytes"

    def estimate_rows(self) -> int:
        guessed = self.files.actions["size"] // _GUESSED_ROW_SIZE
        return int(self.files.row_counts.fill_null(guessed).sum())

    def estimate_range(self, column: TableColumn) -> ValueRange | None:
        ends = None if column.type is STRING else self.files.ranges(column)
        least, most = (ends[0].min(), ends[1].max()) if ends else (None, None)
        return None if least is None or most is None else (least, most)

    def estimate_counts(self, column: TableColumn) -> ValueCounts | None:
        values = self.files.partitions.get(column.id)
        if values is None or values.is_empty():
            return None
        return ValueCounts(values.n_unique(), values.null_count() / len(values))

    def guaranteed_range(self, column: TableColumn) -> ValueRange | None:
        is_bounded = column.type in _EXACTLY_RECORDED or isinstance(column.type, DecimalType)
        ends = self.files.ranges(column) if is_bounded else None
        return self.estimate_range(column) if ends and not _lacks_any(*ends) else None

    def file_statistics(self, columns: Sequence[TableColumn]) -> Sequence[FileStatistics] | None:
        """A file's bounds may be those of rows that its deletion vector has since removed."""
        files, ranges = self.files, {}
        if _lacks_any(files.row_counts) or (columns and files.deleted_counts.sum()):
            return None
        for column in columns:
            ends = files.ranges(column) if column.type in _EXACTLY_RECORDED else None
            if not ends or _lacks_any(*ends):
                return None
            ranges[column] = list(zip(*ends, strict=True))
        return [
            FileStatistics(rows, {column: ends[at] for column, ends in ranges.items()})
            for at, rows in enumerate(files.row_counts)
            if rows
        ]

    def changes_since(
        self, point: Point, tracking: Tracking, reread: Collection[PartitionValues] = ()
    ) -> Changes:
        """A column that is dropped and added again changes the rows, and no file."""
        actions, mapping = (
            self.files.actions,
            xxh3_64_hexdigest(repr(self.files.schema.mapping).encode()),
        )
        listed = zip(actions["path"], actions["deletionVector"], self._keys, strict=True)
        marks = {path: FileMark([mapping, vector], keys) for path, vector, keys in listed}

        def of_files(paths: set[str]) -> Snapshot:
            return replace(
                self, files=self.files.where(pl.Series([p in paths for p in actions["path"]]))
            )

        return changes_of(self.table, marks, of_files, point, tracking, reread)

    def in_partitions(self, partition_filter: PartitionFilter) -> DeltaSnapshot:
        if not (self.table.partition_columns and self._keys):
            return self
        wanted = set(partition_filter(list(dict.fromkeys(self._keys))))
        return replace(self, files=self.files.where(pl.Series([k in wanted for k in self._keys])))

    def to_rewrite(self, uris: Collection[str]) -> Snapshot:
        raise Unsupported(f"changing the Delta Lake table {self.table.name} is not supported")

    def splits(self, request: ScanRequest, sizing: SplitSizing) -> Sequence[Split]:
        files = self.files.where(self.files.may_pass(request.conditions))
        paths, vectors = files.actions["path"].to_list(), files.actions["deletionVector"].to_list()
        vector_paths = [vector_path(each, self.table.location) for each in vectors]
        found = self._found({*paths, *filter(None, vector_paths)})
        partitions = {key: values.to_list() for key, values in files.partitions.items()}
        listed = [
            LakeFile(
                found[path],
                constants={key: values[at] for key, values in partitions.items()},
                deleted_rows=vectors[at] and deleted_rows(vectors[at], found.get(vector_paths[at])),
            )
            for at, path in enumerate(paths)
        ]
        # A file may hold a partition column too, but only the log's value counts.
        mapping = {**files.schema.mapping, **dict.fromkeys(partitions, FieldMapping(""))}
        return plan_splits(listed, mapping, request, sizing, self.access.settings)

    @cached_property
    def _keys(self) -> list[PartitionValues]:
        """Each file's values of the table's own partition columns."""
        columns = [self.files.partitions[key.id] for key in self.table.partition_columns]
        texts = pl.DataFrame(columns).cast(pl.String).rows()
        return texts or [()] * self.files.actions.height

    def _found(self, recorded: Collection[str]) -> dict[str | None, DataFile]:
        paths = [self.access.allowed(usable(path), self.table) for path in recorded]
        files = for_each(lambda path: listed_file(path, self.table), paths)
        return dict(zip(recorded, files, strict=True))


def _lacks_any(*figures: pl.Series) -> bool:
    return any(each.has_nulls() for each in figures)
