"""The changes to an Iceberg table that write no rows. Each is one commit."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime, timedelta

from pyiceberg.table.update import (
    RemovePropertiesUpdate,
    RemoveSnapshotsUpdate,
    SetPropertiesUpdate,
    TableUpdate,
)

from warre.catalog.model import PartitionField, Table, TableColumn
from warre.core.errors import SemanticError, StaleRead, Unsupported
from warre.storage.commit.outside import OutsideCommit
from warre.storage.commit.transaction import Transaction
from warre.storage.fs import filesystem, whole_files
from warre.storage.fs.disk import os_errors
from warre.storage.fs.paths import is_within
from warre.storage.interface.source import AsOf
from warre.storage.lake.base import LakeAccess
from warre.storage.lake.iceberg.commits import Commit, Updates, require_writable
from warre.storage.lake.iceberg.definitions import column_updates, partitioning_updates
from warre.storage.lake.iceberg.files import TablePaths
from warre.storage.lake.iceberg.folder import metadata_files
from warre.storage.lake.iceberg.locations import EARLIER_LOCATIONS, canonical
from warre.storage.lake.iceberg.new_snapshot import main_branch_at
from warre.storage.lake.iceberg.opening import open_as_of, open_current
from warre.storage.lake.iceberg.orphans import LEAST_AGE, USUAL_AGE, possible_orphans
from warre.storage.lake.iceberg.upkeep import expired_snapshots, files_of
from warre.storage.lake.iceberg.versions import METADATA_LOCATION, version_of

_NOT_PROPERTIES = ("format-version", METADATA_LOCATION, EARLIER_LOCATIONS, "external", "table_type")


class TableChanges:
    """Of an opened table. The one that is called takes effect when the transaction ends."""

    def __init__(self, transaction: Transaction, table: Table, access: LakeAccess) -> None:
        self._transaction, self._table, self._access = transaction, table, access
        self._expired_files: set[str] = set()

    def set_columns(self, columns: Sequence[TableColumn]) -> None:
        def updates(current: Table) -> Sequence[TableUpdate]:
            if version_of(current).schema_id != version_of(self._table).schema_id:
                message = f"the columns of {current.name} changed while this statement ran"
                raise StaleRead(message, current.id)
            return column_updates(current, columns)

        self._commit(updates)

    def set_partitioning(self, fields: Sequence[PartitionField]) -> None:
        self._commit(lambda current: partitioning_updates(current, fields))

    def set_properties(self, properties: Mapping[str, str]) -> None:
        _refuse_reserved(properties)
        self._commit(lambda _: [SetPropertiesUpdate(updates=dict(properties))])

    def unset_properties(self, keys: Collection[str], if_exists: bool) -> None:
        def updates(current: Table) -> Sequence[TableUpdate]:
            present = [key for key in version_of(current).metadata.properties if key in keys]
            if not if_exists and (absent := set(keys) - set(present)):
                raise SemanticError(f"{current.name} has no property {min(absent)!r}")
            return [RemovePropertiesUpdate(removals=present)] if present else []

        _refuse_reserved(keys)
        self._commit(updates)

    def roll_back(self, to: AsOf) -> None:
        """The later snapshots stay until they expire, so this too can be undone."""

        def updates(current: Table) -> Sequence[TableUpdate]:
            then = version_of(open_as_of(current, to))
            assert then.snapshot_id is not None
            is_there = then.snapshot_id == then.metadata.current_snapshot_id
            return [] if is_there else [main_branch_at(then.snapshot_id, then.metadata)]

        self._commit(updates)

    def expire_snapshots(self, older_than: datetime | None, keep_last: int | None) -> None:
        """`delete_unused_files` completes it, once the transaction has ended."""
        self._require_sole_use()

        def updates(current: Table) -> Sequence[TableUpdate]:
            expired = expired_snapshots(version_of(current).metadata, older_than, keep_last)
            self._expired_files = files_of(expired, TablePaths(current, self._access))
            ids = [snapshot.snapshot_id for snapshot in expired]
            return [RemoveSnapshotsUpdate(snapshot_ids=ids)] if ids else []

        self._commit(updates)

    def remove_orphans(self, age: timedelta) -> None:
        """It needs no commit, and is done when it returns."""
        if age < LEAST_AGE:
            raise SemanticError(
                "the files of the last day cannot be removed, since a writer may yet commit them"
            )
        self._require_sole_use()
        require_writable(self._table, self._access)
        self.delete_unused_files(age)

    def delete_unused_files(self, orphans_age: timedelta = USUAL_AGE) -> None:
        """Only those in the table's folder that no remaining snapshot needs."""
        possible = self._expired_files | possible_orphans(version_of(self._table), orphans_age)
        if not possible:
            return
        current = open_current(self._table, self._access)
        metadata = version_of(current).metadata
        real = filesystem.in_real_folder
        needed = set(map(real, files_of(metadata.snapshots, TablePaths(current, self._access))))
        home = filesystem.real_path(canonical(metadata.location))
        unused = [path for path in set(map(real, possible)) - needed if is_within(path, home)]
        with os_errors(f"delete the unused files of {current.name}"):
            filesystem.for_each(whole_files.delete, unused)

    def _require_sole_use(self) -> None:
        table = self._table
        if table.properties.get("gc.enabled", "true").lower() == "false":
            raise SemanticError(
                f"gc.enabled is false for {table.name}, so others may use its files"
            )
        files = () if version_of(table).catalog else metadata_files(table.location)
        if any(file.is_from_other_catalog for file in files):
            raise Unsupported(
                f"another catalog has written {table.name}, and may still use its old snapshots; "
                "expire them through that catalog"
            )

    def _commit(self, updates: Updates) -> None:
        require_writable(self._table, self._access)
        commit = Commit(self._table, self._access)
        self._transaction.add(
            OutsideCommit(self._table, lambda: commit.run(updates), commit.discard)
        )


def _refuse_reserved(keys: Collection[str]) -> None:
    for key in keys:
        if key.lower() in _NOT_PROPERTIES:
            raise Unsupported(f"the property {key} of an Iceberg table cannot be changed")
