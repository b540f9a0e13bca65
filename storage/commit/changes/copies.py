"""The files of a COPY. Its `table` only stands for their path, and is not in the catalog."""

from __future__ import annotations

import os
import shutil
from collections.abc import Mapping
from dataclasses import dataclass

from warre.catalog.model import LocationKind, TableKind
from warre.catalog.trash_entries import Reason
from warre.core.errors import StorageError
from warre.storage.commit.changes.base import TableChange
from warre.storage.commit.context import CommitContext
from warre.storage.commit.file_changes import Arrival, Delivery, Removal
from warre.storage.commit.state import CommitState
from warre.storage.commit.write_rules import check_location, check_writable
from warre.storage.fs import filesystem
from warre.storage.fs.disk import os_errors
from warre.storage.fs.paths import is_data_name, is_within


@dataclass(frozen=True)
class PublishCopy(TableChange):
    """Delivers a COPY's files. `staged` maps each target path to its staged file.

    Files that it replaces go to the trash.
    """

    overwrite: bool
    staged: Mapping[str, str]

    def apply(self, state: CommitState) -> None:
        table = self.table
        if self.check(state.context):
            reason = Reason.REWRITE if self._is_one_file else Reason.OVERWRITE
            state.removals.append(Removal(table, reason, [table.location], None))
            self._keep_permissions()
        if not self._is_one_file:
            state.deliveries.append(Delivery(table, table.location))
        for path, source in self.staged.items():
            folder, name = os.path.split(path)
            arrival = Arrival(source, name)
            state.deliveries.append(Delivery(table, folder, [arrival], exact_names=True))

    def check(self, context: CommitContext) -> bool:
        """Raise unless the files may go there. Returns whether they replace existing ones."""
        path = self.table.location
        check_location(path, context.root, owned=False)
        self._refuse_managed_folder(context)
        with os_errors(f"write {path}"):
            if filesystem.is_local(path):
                check_writable(os.path.dirname(path) if self._is_one_file else path)
            is_taken = self._has_old_file() if self._is_one_file else self._has_old_partitions()
        if is_taken and not self.overwrite:
            raise StorageError(f"{path} already exists; add (OVERWRITE) to replace it")
        return is_taken

    @property
    def _is_one_file(self) -> bool:
        return self.table.location_kind is LocationKind.FILE

    def _keep_permissions(self) -> None:
        """A private file stays private. A folder keeps its own, since it is only emptied."""
        path = self.table.location
        if self._is_one_file and filesystem.is_local(path):
            with os_errors(f"write {path}"):
                shutil.copymode(path, self.staged[path])

    def _has_old_file(self) -> bool:
        path = self.table.location
        if not filesystem.exists(path):
            return False
        if filesystem.is_folder(path) or (filesystem.is_local(path) and not os.path.isfile(path)):
            raise StorageError(f"{path} is not a file; name a file, or use PARTITION_BY")
        return True

    def _has_old_partitions(self) -> bool:
        """Whether the folder holds partitions. Anything else in it is an error, as for TO '.'."""
        path = self.table.location
        entries = [entry for entry in filesystem.entries(path) if is_data_name(entry.name)]
        if others := [e.path for e in entries if not (e.is_folder and "=" in e.name)]:
            raise StorageError(
                f"{path} holds {others[0]}, which is no partition; name a new or empty folder"
            )
        return bool(entries)

    def _refuse_managed_folder(self, context: CommitContext) -> None:
        path = self.table.location
        for table_id, _, folder in context.metastore.locations():
            if is_within(path, filesystem.real_path(folder)):
                owner = context.metastore.table_with_id(table_id)
                if owner and owner.kind is TableKind.MANAGED:
                    raise StorageError(f"{path} is in the folder of table {owner.name}; use INSERT")
