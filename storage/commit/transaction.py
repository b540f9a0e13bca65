"""A statement's writes, gathered and then committed whole. See docs/internals/write.md."""

from __future__ import annotations

import os
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from warre.catalog.functions import StoredFunction
from warre.catalog.metastore import Metastore
from warre.catalog.model import (
    Database,
    Format,
    Partition,
    PartitionValues,
    Table,
    TableKind,
)
from warre.catalog.statistics import Statistics
from warre.core.errors import Conflict, StorageError
from warre.storage.commit.changes import Changes, PartitionChange
from warre.storage.commit.file_changes import Arrival
from warre.storage.commit.file_plan import FilePlan
from warre.storage.commit.forwarding import leave_links, links_beside
from warre.storage.commit.journal import Journal
from warre.storage.commit.ownership import FolderOwners
from warre.storage.commit.statement import RunningStatement
from warre.storage.commit.tree import Tree
from warre.storage.commit.write_rules import check_location, require_folder, require_registry
from warre.storage.fs import disk, filesystem
from warre.storage.fs.paths import is_data_name
from warre.storage.fs.workspace import Workspace
from warre.storage.tables.discovery import PartitionListing
from warre.storage.tables.files import TableFiles
from warre.storage.tables.projection import template_folders
from warre.storage.trash.bins import Trash, file_key
from warre.storage.trash.entries import TrashEntry
from warre.storage.trash.restoring import Alias, Restoration, Restorer, stage
from warre.storage.write.staging import StagedFile


@dataclass(frozen=True)
class CommitContext:
    """The parts of an open warehouse that a commit works with."""

    root: str
    metastore: Metastore
    journal: Journal
    trash: Trash
    workspace: Workspace
    listing: Callable[[Table], PartitionListing]


class Transaction:
    """Its methods only stage files and note what is to be done. `commit` checks and does it."""

    def __init__(self, commit_context: CommitContext, statement: RunningStatement) -> None:
        self.warnings: list[str] = []
        self._statement = statement
        self._id = uuid.uuid4().hex
        self._commit_context = commit_context
        self._metastore = commit_context.metastore
        self._steps: list[Callable[[Changes], None]] = []
        self._tables: dict[str, Table] = {}
        self._new_homes: list[str] = []
        self._other_paths: list[str] = []
        self._source_folders: set[str] = set()  # locked, so that only one LOAD takes a file
        self._private_folders: list[str] = []

    def create_database(self, database: Database, if_not_exists: bool = False) -> None:
        self._check_location(database.location, owned=False)
        self._steps.append(lambda changes: changes.create_database(database, if_not_exists))

    def alter_database(self, old: Database, new: Database) -> None:
        self._check_location(new.location, owned=False)
        self._steps.append(lambda changes: changes.alter_database(old, new))

    def drop_database(self, name: str, cascade: bool = False) -> None:
        for table in self._metastore.tables(name) if cascade else ():
            self.drop_table(table)
        self._steps.append(lambda changes: changes.drop_database(name, cascade))

    def create_function(
        self, function: StoredFunction, files: Mapping[str, bytes], or_replace: bool = False
    ) -> None:
        self._steps.append(lambda changes: changes.create_function(function, files, or_replace))

    def drop_function(self, function: StoredFunction) -> None:
        self._steps.append(lambda changes: changes.drop_function(function))

    def create_table(self, table: Table, if_not_exists: bool = False) -> None:
        if not (table.temporary and self._is_in_workspace(table.location)):
            self._check_location(table.location, owned=table.kind is TableKind.MANAGED)
        self._add(table, lambda changes: changes.create_table(table, if_not_exists))

    def create_view(self, view: Table, if_not_exists: bool = False) -> None:
        self._steps.append(lambda changes: changes.create_view(view, if_not_exists))

    def alter_view(self, old: Table, new: Table) -> None:
        self.drop_table(old)
        self.create_view(new)

    def alter_table(
        self, old: Table, new: Table, change: PartitionChange = lambda partition: partition
    ) -> None:
        """Give a table a new definition, and each partition what `change` makes of it."""
        if new.location != old.location or (new.kind != old.kind and not new.temporary):
            self._expect_home(new, new.location)
        self._other_paths += template_folders(new)
        self._add(old, lambda changes: changes.alter_table(old, new, change))

    def move_table(self, old: Table, new: Table) -> None:
        """Alter a table, and rename its folder to the new location."""
        self._expect_home(new, new.location)
        self._add(old, lambda changes: changes.move_table(old, new))

    def point_partition(self, table: Table, partition: Partition) -> None:
        """Give the partition with these values this location and format. No file moves."""
        require_registry(table)
        self._expect_home(table, partition.location)
        self.alter_table(table, table, lambda p: partition if p.values == partition.values else p)

    def move_partition(
        self, table: Table, values: PartitionValues, receiver: Table, new_values: PartitionValues
    ) -> None:
        """Rename a partition, or hand it to another table that has the same columns."""
        require_registry(table)
        require_registry(receiver)
        self._tables[receiver.id] = receiver
        self._add(
            table, lambda changes: changes.move_partition(table, values, receiver, new_values)
        )

    def save_statistics(
        self, table: Table, statistics: Mapping[PartitionValues, Statistics]
    ) -> None:
        self._add(table, lambda changes: changes.save_statistics(table, statistics))

    def drop_table(self, table: Table, purge: bool = False) -> None:
        if table.kind is TableKind.VIEW:
            self._steps.append(lambda changes: changes.drop_view(table))
        else:
            purge = purge or (table.temporary and self._is_in_workspace(table.location))
            self._add(table, lambda changes: changes.drop_table(table, purge))

    def add_partition(
        self,
        table: Table,
        values: PartitionValues,
        location: str | None = None,
        if_not_exists: bool = False,
        format: Format | None = None,
    ) -> None:
        """By default the partition has its usual folder and the table's format."""
        require_folder(table)
        if location is not None:
            self._check_location(location, owned=table.kind is TableKind.MANAGED)
            location = filesystem.normal_path(location)
            self._other_paths.append(location)
        self._add(
            table,
            lambda changes: changes.add_partition(table, values, location, if_not_exists, format),
        )

    def drop_partitions(
        self, table: Table, partitions: Sequence[PartitionValues], purge: bool = False
    ) -> None:
        require_registry(table)
        self._add(table, lambda changes: changes.drop_partitions(table, partitions, purge))

    def repair(self, table: Table, add: bool = True, drop: bool = False) -> None:
        """Register the partition folders that exist, and forget the partitions that have none."""
        self._add(table, lambda changes: changes.repair(table, add, drop))

    def accept_files(self, table: Table) -> None:
        """Stop expecting the files that Warre wrote and that have since gone or changed."""

        def step(_: Changes) -> None:
            trash = self._commit_context.trash
            for key in trash.strayed(self._commit_context.listing(table)):
                trash.forget_written(table.id, key)

        self._add(table, step)

    def staging_folder(self, table: Table) -> str:
        require_folder(table)
        return self._private_folder(table.location)

    def publish(
        self,
        table: Table,
        files: Sequence[StagedFile],
        static_values: PartitionValues,
        overwrite: bool,
    ) -> None:
        """Hive's INSERT. An overwrite replaces the partitions that are written or fully named."""
        arrivals = self._arrivals(table, files)
        if len(static_values) == len(table.partition_columns):
            arrivals.setdefault(static_values, [])
        if not overwrite and table.properties.get("immutable", "").lower() == "true":
            self._add(table, lambda changes: changes.require_empty(table, arrivals))
        self._add(table, lambda changes: changes.publish(table, arrivals, overwrite))

    def replace_files(self, old: TableFiles, files: Sequence[StagedFile]) -> None:
        """Retire just these files of a table, and add others to any of its partitions."""
        table, arrivals = old.table, self._arrivals(old.table, files)
        self._add(table, lambda changes: changes.retire_files(old))
        self._add(table, lambda changes: changes.publish(table, arrivals, overwrite=False))

    def truncate(self, table: Table, partitions: Sequence[PartitionValues] | None = None) -> None:
        """Empty these partitions, or else all. They stay in the catalog."""
        self._add(table, lambda changes: changes.truncate(table, partitions))

    def check_directory(self, table: Table) -> None:
        """Raise unless all that is visible in the folder is an earlier result, unchanged."""
        folder, trash = table.location, self._commit_context.trash
        self._check_location(folder, owned=False)
        with disk.os_errors("overwrite the directory"):
            tree = Tree()
            names = tree.names(folder) if tree.has(folder) else []
            for path in (os.path.join(folder, name) for name in filter(is_data_name, names)):
                if not trash.was_written(table.id, file_key(path, tree.status(path))):
                    raise StorageError(
                        f"cannot overwrite the directory {folder}: it holds {path}, which no "
                        "INSERT OVERWRITE DIRECTORY wrote there; name a new or empty folder"
                    )

    def publish_directory(self, table: Table, files: Sequence[StagedFile]) -> None:
        """Replace the results in a folder that `table` stands for, with Hive's names in order."""
        arrivals = [
            Arrival(file.path, f"{number:06}_0{os.path.splitext(file.path)[1]}")
            for number, file in enumerate(files)
        ]
        self._add(table, lambda _: self.check_directory(table))
        self._add(table, lambda changes: changes.publish_directory(table, arrivals))

    def load(
        self,
        table: Table,
        paths: Sequence[str],
        values: PartitionValues,
        overwrite: bool,
        move: bool,
    ) -> None:
        """Bring files into a table or a partition as they are, by copying or by moving them."""
        require_folder(table)
        folder = self._metastore.outside_partitions(table).get(values, table.location)
        with disk.os_errors(f"load into table {table.name}"):
            sources = dict.fromkeys(map(filesystem.in_real_folder, paths))
            may_rename = move and not table.temporary  # whose files vanish, past the trash
            renamed = [path for path in sources if may_rename and _is_movable(path, folder)]
            copied = sorted(sources.keys() - renamed)
            for path in filter(filesystem.is_local, renamed):  # its writer may not have synced it
                disk.sync(path)
            arrivals = [Arrival(path, _data_name(path), False) for path in renamed]
            arrivals += self._copies(copied, folder, written_by_warre=not move)
        self._add(table, lambda changes: changes.publish(table, {values: arrivals}, overwrite))
        if move:
            for path in sources:
                self._check_location(path, owned=False)
            self._other_paths += sources
            self._source_folders.update(map(os.path.dirname, sources))
            self._add(table, lambda changes: changes.retire_sources(table, copied))

    def restore(
        self, entry: TrashEntry, alias: Alias | None = None, is_named: bool = False
    ) -> Restoration:
        """Undo an entry's statement. With an alias, it stays in the trash."""
        commit_context = self._commit_context
        restorer = Restorer(
            self._metastore, commit_context.trash, commit_context.listing, entry, is_named
        )
        live = entry.snapshot and self._metastore.table_with_id(entry.snapshot.table.id)
        with disk.os_errors(f"restore table {entry.table_name}"):
            with commit_context.journal.locked(
                [filesystem.real_path(live.location)] if live else [], False
            ):
                planned = restorer.plan(alias)
            table = planned.table
            self._other_paths += (table.location, *(p.location for p in planned.partitions))
            for location in self._other_paths if planned.created else ():
                self._check_location(location, owned=table.kind is TableKind.MANAGED)
            staged = stage(planned, self._private_folder)

        def step(changes: Changes) -> None:
            if not (alias or commit_context.trash.use_up(entry)) or restorer.plan(alias) != planned:
                raise Conflict(f"table {entry.table_name} or its trash changed during the restore")
            changes.restore(planned, staged)

        self._add(table, step)
        return planned

    def purge(self, entries: Iterable[TrashEntry]) -> None:
        def step(_: Changes) -> None:
            for entry in entries:
                self._commit_context.trash.purge(entry)

        self._steps.append(step)

    def require_unchanged(self, read: TableFiles, may_grow: bool = False) -> None:
        """Fail with Conflict, rather than lose an update, if these are not still the files."""
        self._add(read.table, lambda changes: changes.require_unchanged(read, may_grow))

    def require_absent(self, table: Table, values: PartitionValues) -> None:
        self._add(table, lambda changes: changes.require_absent(table, values))

    def commit(self) -> None:
        """Make it all happen, and leave in `warnings` what the user should be told."""
        journal, workspace = self._commit_context.journal, self._commit_context.workspace
        links = links_beside(self._commit_context.trash.folder)
        with disk.os_errors("commit the statement"):
            locks = self._locks(FolderOwners(self._metastore))
            with journal.locked(locks, exclusive=True):
                # The end of this block is the commit point.
                with self._metastore.connection.transaction(self._statement.end_commit):
                    plan = self._plan(locks)
                    if plan.moves:
                        plan.prepare(workspace.folder(), self._private_folders)
                        workspace.sync()
                        leave_links(links, plan.moves.folders.values())
                        journal.record(self._id, workspace.owner, locks, plan.moves)
                    self.warnings = list(dict.fromkeys(plan.warnings))
                    self._statement.begin_commit()
                if plan.moves:
                    journal.finish(self._id, plan.moves)

    def clean_up(self) -> None:
        """Remove what was staged, unless it is committed and has yet to be moved."""
        with suppress(OSError, StorageError):  # then a later sweep does
            if self._private_folders and not self._commit_context.journal.is_unfinished(self._id):
                for folder in self._private_folders:
                    filesystem.remove_private_folder(folder)

    def _plan(self, locks: set[str]) -> FilePlan:
        changes = Changes(self._metastore, self._commit_context.listing)
        for step in self._steps:
            step(changes)
        owners = FolderOwners(self._metastore)
        if not self._locks(owners) <= locks:
            raise Conflict("another table was given a location in the same folder just now")
        trash = self._commit_context.trash
        for table_id, sequel in changes.sequels:
            trash.note_sequel(table_id, sequel)
        plan = FilePlan(self._id, owners, trash, self._statement.kind, warnings=changes.warnings)
        plan.look_at(changes.deliveries, changes.removals)
        for relocation in changes.relocations:
            plan.relocate(relocation)
        for delivery in changes.deliveries:
            plan.deliver(delivery)
        for target, staged in changes.ready_folders.items():
            plan.moves.folders[staged] = owners.resolve(target)
        plan.remove(changes.removals)
        for folder in changes.vacated:
            plan.remove_if_empty(folder)
        return plan

    def _locks(self, owners: FolderOwners) -> set[str]:
        homes = {filesystem.real_path(table.location) for table in self._tables.values()}
        homes.update(map(filesystem.real_path, self._new_homes))
        tops = (top for table in self._tables.values() for top in template_folders(table))
        overlapping = owners.locks_for(self._tables.keys(), [*homes, *tops, *self._other_paths])
        return homes | overlapping | self._source_folders

    def _expect_home(self, table: Table, location: str) -> None:
        self._check_location(location, owned=table.kind is TableKind.MANAGED)
        self._new_homes.append(location)

    def _add(self, table: Table, step: Callable[[Changes], None]) -> None:
        self._tables[table.id] = table
        self._steps.append(step)

    def _private_folder(self, near: str) -> str:
        with disk.os_errors(f"stage files for {near}"):
            self._private_folders.append(self._commit_context.workspace.new_folder(near))
        return filesystem.contents_of(self._private_folders[-1])

    def _arrivals(
        self, table: Table, files: Sequence[StagedFile]
    ) -> dict[PartitionValues, list[Arrival]]:
        arrivals: defaultdict[PartitionValues, list[Arrival]] = defaultdict(list)
        far = self._metastore.outside_partitions(table)  # they may be on another filesystem
        for file in files:
            arrival = Arrival(file.path, os.path.basename(file.path))
            with disk.os_errors(f"write table {table.name}"):
                if file.values in far and not _is_movable(file.path, far[file.values]):
                    (arrival,) = self._copies([file.path], far[file.values], written_by_warre=True)
            arrivals[file.values].append(replace(arrival, rows=file.rows))
        return arrivals

    def _copies(self, paths: Iterable[str], near: str, written_by_warre: bool) -> list[Arrival]:
        folder = self._private_folder(near)
        copies = {path: os.path.join(folder, str(number)) for number, path in enumerate(paths)}
        filesystem.for_each(lambda path: filesystem.copy_durably(path, copies[path]), copies)
        return [Arrival(copy, _data_name(path), written_by_warre) for path, copy in copies.items()]

    def _is_in_workspace(self, location: str) -> bool:
        """Asking claims the workspace, whose life is that of the session's temporary tables."""
        return os.path.dirname(location) == self._commit_context.workspace.folder()

    def _check_location(self, location: str, owned: bool) -> None:
        check_location(location, self._commit_context.root, owned)


def _is_movable(path: str, folder: str) -> bool:
    return not os.path.islink(path) and filesystem.can_move(os.path.dirname(path), folder)


def _data_name(path: str) -> str:
    """A file's own name, unless a table would take it for hidden."""
    name = os.path.basename(path)
    return name if is_data_name(name) else f"file{name.replace('$', '')}"
