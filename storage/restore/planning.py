"""The plan of a restore, and what planning one in place and under a new name have in common."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from warre.catalog.model import Owner, Partition, Table, TableName
from warre.catalog.snapshots import Snapshot
from warre.catalog.trash_entries import Reason, TrashEntry
from warre.core.errors import SemanticError
from warre.storage.commit.context import CommitContext
from warre.storage.commit.ownership import FolderOwners
from warre.storage.fs.filesystem import real_path
from warre.storage.fs.paths import lineage
from warre.storage.trash.contents import RetiredFile

USE_ANOTHER_NAME = "add AS and a new name to get its files as a table of their own"


@dataclass(frozen=True)
class Alias:
    """The new table of a restore under another name."""

    id: str
    name: TableName
    location: str
    owner: Owner | None = None


@dataclass(frozen=True)
class Restoration:
    """The plan of a restore: the `table` as it will be, and the partitions and files that return.

    - `files` is keyed by the path that each will have.
    - `created` is set if the table must be defined again.
    - `retired` files and `dropped` partitions are what the undone statement had added.
    - `reason` is recorded in the trash entry of the restore itself.
    - `displaced` is a table that had replaced this one, and is now dropped in turn.
    - `later_statements` counts the statements after the undone one, whose effects stay.
    """

    table: Table
    partitions: Sequence[Partition]
    files: Mapping[str, RetiredFile]
    folder_modes: Mapping[str, int]
    created: Snapshot | None = None
    retired: Sequence[str] = ()
    dropped: Sequence[Partition] = ()
    warnings: Sequence[str] = ()
    reason: Reason = Reason.RESTORE
    later_statements: int = 0
    displaced: Table | None = None


class Planner:
    """The base of the two planners. They only read.

    In its methods, `locations` maps each of the entry's folders to the one that gets its files.
    """

    def __init__(self, context: CommitContext, entry: TrashEntry) -> None:
        if entry.snapshot is None or entry.reason is Reason.LOAD:
            folders = ", ".join(filled.folder for filled in entry.bins)
            raise SemanticError(f"the files of {entry.id!r} were no table's; they are in {folders}")
        self._context = context
        self._metastore = context.metastore
        self._list_partitions = context.listing
        self._entry = entry
        self._old = entry.snapshot
        self._displaced: Table | None = None
        added = set(entry.effects.new_partitions)
        self._partitions = [p for p in entry.snapshot.partitions if p.values not in added]

    def _recreate(self, table: Table, files: Sequence[RetiredFile]) -> Restoration:
        """Define a dropped table again, over the folders that it had."""
        self._displaced = existing = self._metastore.table(table.name, table.temporary)
        if existing and (existing.view or not self._entry.was_replaced):
            raise self._refusal(f"{existing.noun} {table.name} exists; {USE_ANOTHER_NAME}")
        locations = {p.location: p.location for p in self._partitions}
        locations[table.location] = table.location
        return self._restoration(table, self._partitions, files, locations, self._old)

    def _restoration(
        self,
        table: Table,
        partitions: Sequence[Partition],
        files: Sequence[RetiredFile],
        locations: Mapping[str, str],
        created: Snapshot | None = None,
        modes: Mapping[str, int] | None = None,
    ) -> Restoration:
        moved, roots, by_target = PathMap(locations), set(locations.values()), {}
        for file in files:
            if (target := moved(file.original)) is None:
                raise self._refusal(f"{file.path} has no place in the table; move it by hand")
            if target in roots and os.path.lexists(target):  # it was a link
                raise self._refusal(f"{target} is taken; move it, or {USE_ANOTHER_NAME}")
            by_target[target] = file
        self._refuse_others_folders(table, by_target, roots)
        modes = modes or self._entry.effects.folder_modes
        moved_modes = {target: modes[path] for path in modes if (target := moved(path))}
        return Restoration(
            table, partitions, by_target, moved_modes, created, displaced=self._displaced
        )

    def _refuse_others_folders(
        self, table: Table, files: Mapping[str, RetiredFile], roots: set[str]
    ) -> None:
        """Refuse to put files in another table's folder, unless a live table already shares it."""
        owners = FolderOwners(self._metastore, self._displaced.id if self._displaced else None)
        is_new = not self._metastore.table_with_id(table.id)
        for folder in set(map(os.path.dirname, files.keys() - roots)):
            for above in lineage(folder):
                if (is_new or above not in roots) and owners.is_owned(owners.resolve(above)):
                    raise self._refusal(f"{above} is now another table's; {USE_ANOTHER_NAME}")
                if above in roots:
                    break

    def _refusal(self, cause: str) -> SemanticError:
        entry = self._entry
        return SemanticError(
            f"cannot restore {entry.id!r} ({entry.reason.value} of {entry.table_name}): {cause}"
        )


class PathMap:
    """Maps a real path in one of the old folders to the same path in its new folder."""

    def __init__(self, locations: Mapping[str, str]) -> None:
        self._locations = {real_path(old): new for old, new in locations.items()}

    def __call__(self, path: str) -> str | None:
        old = next((above for above in lineage(path) if above in self._locations), None)
        return old and self._locations[old] + path.removeprefix(old)
