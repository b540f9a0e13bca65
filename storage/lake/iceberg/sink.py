"""The sink of an Iceberg table. Whatever a statement does to its rows is one snapshot."""

from __future__ import annotations

import os
import uuid
from collections.abc import Sequence

from pyiceberg.manifest import DataFile, DataFileContent, FileFormat
from pyiceberg.table.snapshots import Operation
from pyiceberg.table.update import TableUpdate
from pyiceberg.typedef import Record

from warre.catalog.model import PartitionValues, Table
from warre.core.errors import StaleRead
from warre.core.settings import TIME_ZONE
from warre.core.values.time_zones import python_zone
from warre.storage.commit.outside import OutsideCommit
from warre.storage.commit.transaction import Transaction
from warre.storage.fs import filesystem, whole_files
from warre.storage.fs.base import Moves
from warre.storage.interface.sink import StagedFile, TableSink
from warre.storage.interface.source import Snapshot
from warre.storage.lake.base import LakeAccess
from warre.storage.lake.iceberg.commits import Commit, require_writable
from warre.storage.lake.iceberg.definitions import new_metadata
from warre.storage.lake.iceberg.files import TablePaths
from warre.storage.lake.iceberg.locations import canonical
from warre.storage.lake.iceberg.new_snapshot import NewSnapshot
from warre.storage.lake.iceberg.orphans import name_mark
from warre.storage.lake.iceberg.overwrites import check_overwrite, overwritten_files
from warre.storage.lake.iceberg.partitioning import partition_path
from warre.storage.lake.iceberg.snapshot import IcebergSnapshot
from warre.storage.lake.iceberg.versions import version_of
from warre.storage.lake.iceberg.writer import IcebergWriter, StagedDataFile

_LONGEST_FOLDER = 200


class IcebergSink(TableSink):
    """Tasks write on a disk into a staging folder, and in a bucket straight to the final keys."""

    def __init__(
        self,
        transaction: Transaction,
        table: Table,
        access: LakeAccess,
        static_values: PartitionValues = (),
        overwrite: bool = False,
    ) -> None:
        self._is_new = table.version is None
        if self._is_new:
            whole_files.require_atomic_creation(table.location)
        else:
            require_writable(table, access)
        self._metadata = metadata = (
            new_metadata(table) if self._is_new else version_of(table).metadata
        )
        if overwrite:
            check_overwrite(table, static_values)
        self._transaction, self._table = transaction, table
        self._commit = Commit(table, access)
        self._static_values, self._overwrite = static_values, overwrite
        self._recorded = f"{metadata.location.rstrip('/')}/data"
        self._data = access.allowed(canonical(self._recorded), table)
        self._can_rename = filesystem.filesystem_of(self._data).can_rename
        if self._can_rename:
            folder = transaction.staging.new_folder(self._data)
        else:
            folder = f"{self._data}/{uuid.uuid4().hex}"
        self.writer = IcebergWriter(
            table,
            folder,
            metadata.schema(),
            metadata.spec(),
            metadata.properties,
            name_mark(metadata),
            static_values,
        )
        self._files: list[StagedDataFile] = []
        self._replaced: IcebergSnapshot | None = None
        self._was_read = self._must_not_grow = False
        self.operation: Operation | None = None  # by default, what the files show
        transaction.add(OutsideCommit(table, self._publish, self._abandon))

    def commit(self, files: Sequence[StagedFile]) -> None:
        self._files += (file for file in files if isinstance(file, StagedDataFile))

    def commit_rewrite(self, old: Snapshot, files: Sequence[StagedFile]) -> None:
        assert isinstance(old, IcebergSnapshot)
        self._replaced = old
        self.commit(files)

    def require_unchanged(self, read: Snapshot, may_grow: bool = False) -> None:
        """A statement opens a table once, so all that it read follows from that version."""
        self._was_read = True
        self._must_not_grow |= not may_grow

    def _publish(self) -> None:
        added = self._in_place(self._files)
        if self._is_new:
            snapshot = NewSnapshot(self._commit, self._metadata, self._paths(self._table))
            updates = snapshot.updates(added, (), Operation.APPEND) if added else []
            self._commit.create(self._metadata, updates)
        else:
            self._commit.run(lambda current: self._updates(current, added))

    def _abandon(self) -> None:
        if not (self._can_rename or self._commit.may_have_happened):
            listed = filesystem.filesystem_of(self._data).walk(self.writer.folder)
            self._commit.written += (each.path for each in listed if not each.is_folder)
        self._commit.discard()

    def _updates(self, current: Table, added: Sequence[DataFile]) -> Sequence[TableUpdate]:
        now = IcebergSnapshot(self._paths(current))
        self._check_conflicts(now)
        if self._overwrite:
            zone = python_zone(self._commit.access.settings[TIME_ZONE])
            old = overwritten_files(now, self._table, self._static_values, added, zone)
        else:
            old = self._replaced.entries if self._replaced else ()
        if not (added or old):
            return []
        usual = Operation.APPEND if not old else Operation.OVERWRITE if added else Operation.DELETE
        removed = {entry.data_file.file_path for entry in old}
        snapshot = NewSnapshot(self._commit, now.version.metadata, now.located)
        return snapshot.updates(added, removed, self.operation or usual)

    def _check_conflicts(self, now: IcebergSnapshot) -> None:
        then = IcebergSnapshot(self._paths(self._table))
        before, after = self._metadata, now.version.metadata
        if (before.current_schema_id, before.default_spec_id) != (
            after.current_schema_id,
            after.default_spec_id,
        ):
            change = "its columns or its partitioning"
        elif before.current_snapshot_id == after.current_snapshot_id:
            return
        elif self._must_not_grow:
            change = "its rows"
        elif self._was_read or self._replaced:
            # Only a compaction, which changes no row, may overlook the files that it leaves alone.
            is_compaction = self.operation is Operation.REPLACE
            read = self._replaced if is_compaction and self._replaced else then
            if read.contents.items() <= now.contents.items():
                return
            change = "rows that this one had read"
        else:
            return
        message = f"another statement changed {change} in {self._table.name} while this one ran"
        raise StaleRead(message, self._table.id)

    def _in_place(self, files: Sequence[StagedDataFile]) -> list[DataFile]:
        """Move staged files into their partitions' folders, where they count once listed."""
        targets = {file.path: self._target(file) for file in files}
        if self._can_rename:
            self._commit.written += targets.values()
            folders = sorted({os.path.dirname(target) for target in targets.values()})
            filesystem.apply_moves(Moves(new_folders=folders, arrivals=targets))
        return [self._listed(file, targets[file.path]) for file in files]

    def _target(self, file: StagedDataFile) -> str:
        if not self._can_rename:
            return file.path
        path = partition_path(self._metadata.spec(), Record(*file.values), self._metadata)
        folders = [name[:_LONGEST_FOLDER] for name in path.split("/") if name]
        target = "/".join((self._data, *folders, os.path.basename(file.path)))
        return self._commit.access.allowed(target, self._table)

    def _listed(self, file: StagedDataFile, path: str) -> DataFile:
        listed = DataFile.from_args(
            content=DataFileContent.DATA,
            file_path=self._recorded + path.removeprefix(self._data),
            file_format=FileFormat.PARQUET,
            partition=Record(*file.values),
            file_size_in_bytes=file.size,
            **file.metrics,
        )
        listed.spec_id = self._metadata.default_spec_id
        return listed

    def _paths(self, table: Table) -> TablePaths:
        return TablePaths(table, self._commit.access)
