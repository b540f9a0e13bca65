"""RESTORE ... AS: makes a new table of an entry, and leaves the old table and the entry alone."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from warre.catalog.model import Table, TableKind
from warre.catalog.snapshots import Snapshot
from warre.catalog.trash_entries import Reason
from warre.core.errors import SemanticError
from warre.storage.commit.tree import Tree
from warre.storage.fs import disk
from warre.storage.fs.filesystem import in_real_folder, list_files, real_path
from warre.storage.restore.in_place import InPlacePlanner
from warre.storage.restore.planning import Alias, Planner, Restoration
from warre.storage.tables.partition_folders import PartitionFolders
from warre.storage.tables.projection import is_projection_key
from warre.storage.trash.bins import file_key
from warre.storage.trash.contents import RetiredFile, retired_files


class NewNamePlanner(Planner):
    def plan(self, alias: Alias) -> Restoration:
        files = retired_files(self._entry)
        restoration = self._as_alias(alias, files)
        if (missing := self._entry.effects.file_count - len(files)) <= 0:
            return restoration
        warning = f"table {alias.name} lacks {missing} file(s) that have been deleted"
        return replace(restoration, warnings=[*restoration.warnings, warning])

    def _as_alias(self, alias: Alias, files: Sequence[RetiredFile]) -> Restoration:
        old = self._old.table
        if existing := self._metastore.table(alias.name):
            raise SemanticError(f"{existing.noun} {alias.name} already exists")
        if self._entry.reason is Reason.DROP_TABLE and old.kind is TableKind.EXTERNAL:
            table = replace(old, id=alias.id, name=alias.name, owner=alias.owner, temporary=False)
            return self._recreate(table, files)
        if old.kind is TableKind.EXTERNAL and not self._entry.effects.file_count:
            raise self._refusal("no files left the table's folder; leave out AS")
        if list_files(alias.location):
            raise self._refusal(f"{alias.location} already holds files; choose another name")
        taken = replace(self._old, partitions=self._partitions)
        modes = self._entry.effects.folder_modes
        live = self._metastore.table_with_id(old.id)
        if live and self._entry.reason.only_adds:
            return self._copy_with_the_rest(live, files, alias)
        if not self._entry.reason.takes_single_files:
            return self._copy(taken, files, modes, alias)
        if live:
            with suppress(SemanticError):  # it cannot be undone, so the other files do not fit
                return self._copy_with_the_rest(live, files, alias)
        warning = f"table {alias.name} has only the rows of the files that were replaced"
        return replace(self._copy(taken, files, modes, alias), warnings=[warning])

    def _copy_with_the_rest(
        self, table: Table, files: Sequence[RetiredFile], alias: Alias
    ) -> Restoration:
        """The whole table, as a restore in place would leave it."""
        undone = InPlacePlanner(self._context, self._entry).undo(table, files, may_mix=False)
        listing = self._list_partitions(table)
        partitions = {p.values: p for p in (*listing.partitions, *undone.partitions) if p.values}
        for partition in undone.dropped:
            del partitions[partition.values]
        every = [replace(f, original=in_real_folder(at)) for at, f in undone.files.items()]
        paths = {file.path for partition in listing.partitions for file in listing.files(partition)}
        tree = Tree()
        tree.prepare(paths)
        dropped = (file.path for partition in undone.dropped for file in listing.files(partition))
        for path in sorted(paths.difference(undone.retired, dropped)):
            is_ours = self._metastore.written_files.has(table.id, file_key(path, tree.status(path)))
            every.append(RetiredFile(path, in_real_folder(path), is_ours))
        modes = {real_path(at): mode for at, mode in undone.folder_modes.items()}
        modes |= disk.closed_folders({real_path(os.path.dirname(at)) for at in paths}, "/")
        return self._copy(self._metastore.snapshot(table, partitions.values()), every, modes, alias)

    def _copy(
        self, source: Snapshot, files: Sequence[RetiredFile], modes: Mapping[str, int], alias: Alias
    ) -> Restoration:
        old = source.table
        table = replace(
            old,
            id=alias.id,
            name=alias.name,
            owner=alias.owner,
            temporary=False,
            kind=TableKind.MANAGED,
            location=alias.location,
            properties={k: v for k, v in old.properties.items() if not is_projection_key(k)},
        )
        if self._entry.reason is not Reason.DROP_TABLE:
            table = replace(table, view=None)
        locations = {old.location: table.location}
        folders = PartitionFolders(table.location, old.partition_columns)
        for partition in source.partitions:
            locations.setdefault(partition.location, folders.folder_for(partition.values))
        partitions = [replace(p, location=locations[p.location]) for p in source.partitions]
        created = replace(source, tombstones=())
        return self._restoration(table, partitions, files, locations, created, modes)
