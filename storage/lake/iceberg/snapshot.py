"""The snapshot of an Iceberg table. It reads only those manifests that a scan needs."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
from functools import cached_property

from pyiceberg import types as iceberg
from pyiceberg.manifest import ManifestContent, ManifestEntry, ManifestFile
from pyiceberg.table.snapshots import Snapshot as RecordedSnapshot

from warre.catalog.model import PartitionValues, Table, TableColumn
from warre.core.errors import StorageError
from warre.core.types.data_types import BIGINT, DATE, INSTANT, INT, TIMESTAMP, DataType, DecimalType
from warre.storage.formats.schema.mapped_columns import ColumnMapping
from warre.storage.interface.changes import Point, Tracking
from warre.storage.interface.partitions import PartitionFilter
from warre.storage.interface.scans import ScanRequest, SplitSizing
from warre.storage.interface.source import Changes, FileStatistics, Snapshot, Split, ValueRange
from warre.storage.lake.iceberg.deletes import DeleteIndex
from warre.storage.lake.iceberg.files import TablePaths
from warre.storage.lake.iceberg.locations import canonical
from warre.storage.lake.iceberg.manifests import Entries, live_entries, manifests_of
from warre.storage.lake.iceberg.pruning import Pruner, bounds_of, is_all_null
from warre.storage.lake.iceberg.scan_files import ScanFiles
from warre.storage.lake.iceberg.schemas import every_column, field_mapping, has_same_values
from warre.storage.lake.iceberg.versions import IcebergVersion, version_of
from warre.storage.lake.increments import FileMark, changes_of
from warre.storage.lake.splits import plan_splits
from warre.storage.read.statistics import spread_sample

_EPOCHS: dict[DataType, date] = {
    DATE: date(1970, 1, 1),
    TIMESTAMP: datetime(1970, 1, 1),
    INSTANT: datetime(1970, 1, 1, tzinfo=UTC),
}
_SMALL_MANIFEST = 256 << 10
_MOST_FILES_FOR_BOUNDS = 2_000


@dataclass(frozen=True, eq=False)
class IcebergSnapshot(Snapshot):
    """With `chosen`, it is only those data files."""

    located: TablePaths
    chosen: Entries | None = None

    @property
    def table(self) -> Table:
        return self.located.table

    @property
    def version(self) -> IcebergVersion:
        return version_of(self.table)

    @cached_property
    def entries(self) -> Entries:
        """All its data files, which takes every manifest."""
        return live_entries(self._manifests, self.located) if self.chosen is None else self.chosen

    @cached_property
    def deletes(self) -> DeleteIndex:
        return DeleteIndex(self._delete_entries, self.version.metadata)

    @cached_property
    def contents(self) -> dict[str, list[str]]:
        """The paths of the delete files that apply to each data file."""
        return {
            entry.data_file.file_path: sorted(f.file_path for f in self.deletes.applying_to(entry))
            for entry in self.entries
        }

    @cached_property
    def size(self) -> int:
        return self._total("files-size") or sum(
            e.data_file.file_size_in_bytes for e in self.entries
        )

    @property
    def paths(self) -> Collection[str]:
        return {self.located(entry.data_file.file_path) for entry in self.entries}

    def fingerprint(self) -> Hashable:
        return (self.table.id, self.version) if self.chosen is None else self

    def stamp(self) -> str:
        version = self.version
        return f"{version.metadata.table_uuid} {version.snapshot_id} {version.schema_id}"

    def changes_since(
        self, point: Point, tracking: Tracking, reread: Collection[PartitionValues] = ()
    ) -> Changes:
        def of_files(paths: set[str]) -> Snapshot:
            return self.of_entries([e for e in self.entries if e.data_file.file_path in paths])

        marks = {path: FileMark(deletes) for path, deletes in self.contents.items()}
        return changes_of(self.table, marks, of_files, point, tracking, reread)

    def describe(self) -> str:
        count, number = self._file_count, self.version.snapshot_id
        text = f"{count} {'file' if count == 1 else 'files'}, {self.size:,} bytes"
        return text if number is None else f"Iceberg snapshot {number}, {text}"

    def estimate_rows(self) -> int:
        return self._total("records") or sum(e.data_file.record_count for e in self.entries)

    def estimate_range(self, column: TableColumn) -> ValueRange | None:
        small = [m for m in spread_sample(self._manifests) if m.manifest_length < _SMALL_MANIFEST]
        try:
            sample = spread_sample(live_entries(small, self.located))
        except StorageError:  # the scan says so, if it needs that manifest
            return None
        return _widest([ends for entry in sample if (ends := self._range(entry, column))])

    def guaranteed_range(self, column: TableColumn) -> ValueRange | None:
        if self._file_count > _MOST_FILES_FOR_BOUNDS:
            return None
        ranges = [self._range(entry, column) for entry in self.entries]
        return _widest(list(filter(None, ranges))) if all(ranges) else None

    def file_statistics(self, columns: Sequence[TableColumn]) -> Sequence[FileStatistics] | None:
        """Some writers round the bounds of times."""
        if self._delete_entries or any(c.type in (TIMESTAMP, INSTANT) for c in columns):
            return None
        found = []
        for entry in (entry for entry in self.entries if entry.data_file.record_count):
            ranges = {}
            for column in columns:
                is_null = is_all_null(entry.data_file, column.id)
                if not (ends := (None, None) if is_null else self._range(entry, column)):
                    return None
                ranges[column] = ends
            found.append(FileStatistics(entry.data_file.record_count, ranges))
        return found

    def in_partitions(self, partition_filter: PartitionFilter) -> Snapshot:
        return self  # its partitions are hidden, and `splits` prunes them

    def to_rewrite(self, uris: Collection[str]) -> IcebergSnapshot:
        wanted = set(map(canonical, uris))
        return self.of_entries(
            [e for e in self.entries if self.located(e.data_file.file_path) in wanted]
        )

    def of_entries(self, entries: Entries) -> IcebergSnapshot:
        return replace(self, chosen=entries)

    def splits(self, request: ScanRequest, sizing: SplitSizing) -> Sequence[Split]:
        bounds = request.data_bounds
        pruner = Pruner(bounds, self._columns, self.version.metadata.specs())
        if (entries := self.chosen) is None:
            entries = live_entries(
                list(filter(pruner.may_match_manifest, self._manifests)), self.located
            )
        # Oldest first, so that rows come in the order in which they were inserted.
        wanted = sorted(
            (entry for entry in entries if pruner.may_match_file(entry.data_file)),
            key=lambda entry: entry.sequence_number or 0,
        )
        files = ScanFiles(self.located, self._columns).of(wanted, self.deletes)
        return plan_splits(files, self._mapping, request, sizing, self.located.access.settings)

    @cached_property
    def _recorded(self) -> RecordedSnapshot | None:
        number = self.version.snapshot_id
        return None if number is None else self.version.metadata.snapshot_by_id(number)

    @cached_property
    def _manifests(self) -> list[ManifestFile]:
        return manifests_of(self._recorded, self.located, ManifestContent.DATA)

    @cached_property
    def _delete_entries(self) -> Entries:
        manifests = manifests_of(self._recorded, self.located, ManifestContent.DELETES)
        return live_entries(manifests, self.located)

    @cached_property
    def _columns(self) -> dict[int, iceberg.NestedField]:
        metadata = self.version.metadata
        schema = metadata.schema_by_id(self.version.schema_id) or metadata.schema()
        return every_column(metadata, schema)

    @property
    def _mapping(self) -> ColumnMapping:
        try:
            names = self.version.metadata.name_mapping()
        except ValueError:
            raise StorageError(
                f"the property schema.name-mapping.default of {self.table.name} is damaged"
            ) from None
        return {
            number: field_mapping(field, names.root if names else ())
            for number, field in self._columns.items()
        }

    @property
    def _file_count(self) -> int:
        return self._total("data-files") or len(self.entries)

    def _total(self, what: str) -> int:
        """By the snapshot's summary, or 0 if that does not say."""
        summary = self._recorded.summary if self._recorded and self.chosen is None else None
        text = str(summary[f"total-{what}"]) if summary else ""
        return int(text) if text.isdecimal() else 0

    def _range(self, entry: ManifestEntry, column: TableColumn) -> ValueRange | None:
        """Only of the types whose bounds are whole values, which those of text are not."""
        field, is_decimal = self._columns.get(column.id), isinstance(column.type, DecimalType)
        if not (field and has_same_values(field.field_type)):
            return None
        if not (is_decimal or column.type in (INT, BIGINT, DATE, TIMESTAMP, INSTANT)):
            return None
        ends = bounds_of(entry.data_file, field)
        if ends is None or is_decimal or column.type in (INT, BIGINT):
            return ends
        return _as_times(ends, column)


def _as_times(ends: tuple[int, int], column: TableColumn) -> ValueRange | None:
    start = _EPOCHS[column.type]
    step = timedelta(days=1) if column.type is DATE else timedelta(microseconds=1)
    try:
        return start + ends[0] * step, start + ends[1] * step
    except OverflowError:
        return None


def _widest(ranges: Sequence[ValueRange]) -> ValueRange | None:
    return (min(r[0] for r in ranges), max(r[1] for r in ranges)) if ranges else None
