"""What the changes of one commit share as they are applied, and the file work that they ask for."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from warre.catalog.model import Database, Partition, PartitionValues, Table
from warre.catalog.snapshots import Snapshot
from warre.catalog.trash_entries import LaterChange, Reason
from warre.core.errors import SemanticError, unknown_name
from warre.storage.commit.context import CommitContext
from warre.storage.commit.file_changes import Delivery, Relocation, Removal
from warre.storage.fs import filesystem
from warre.storage.tables.discovery import PartitionListing
from warre.storage.tables.partition_folders import PartitionFolders


class CommitState:
    """Changes edit the catalog directly, but only list their file work here, for `FilePlan`."""

    def __init__(self, context: CommitContext) -> None:
        self.context = context
        self.metastore = context.metastore
        self.deliveries: list[Delivery] = []
        self.removals: list[Removal] = []
        self.relocations: list[Relocation] = []
        self.staged_folders: dict[str, str] = {}  # by target
        self.vacated: list[str] = []  # folders to remove, if they end up empty
        self.later_changes: set[tuple[str, LaterChange]] = set()  # those with no trash entry
        self.warnings: list[str] = []
        self.created: set[str] = set()  # the ids of this commit's new tables
        self.dropped_folders: set[str] = set()  # those whose files go with a dropped table
        self._listings: dict[str, PartitionListing] = {}
        self._folders: dict[str, PartitionFolders] = {}
        self._registered: dict[str, dict[PartitionValues, Partition]] = {}
        self._discovered: dict[str, dict[PartitionValues, Partition]] = {}

    def database(self, name: str) -> Database:
        if database := self.metastore.database(name):
            return database
        raise unknown_name("database", name, (known.name for known in self.metastore.databases()))

    def is_name_free(self, table: Table, if_not_exists: bool) -> bool:
        """Without `if_not_exists`, a name that is taken is an error."""
        self.database(table.name.database)
        existing = self.metastore.table(table.name, table.temporary)
        if existing and not if_not_exists:
            raise SemanticError(f"{existing.noun} {table.name} already exists")
        return existing is None

    def listing(self, table: Table) -> PartitionListing:
        """The table's partitions before this commit. Raises Conflict if its definition has changed.

        A change must call this before the methods below.
        """
        if table.id not in self._listings:
            listing = self._listings[table.id] = self.context.listing(table)
            self._registered[table.id] = {p.values: p for p in listing.registered}
            self._discovered[table.id] = {p.values: p for p in listing.unregistered}
        return self._listings[table.id]

    def registered(self, table: Table) -> dict[PartitionValues, Partition]:
        """The partitions in the catalog, with this commit's changes so far."""
        return self._registered[table.id]

    def discovered(self, table: Table) -> Iterable[Partition]:
        """The partitions that had a folder, and no record, before this commit."""
        return self._discovered[table.id].values()

    def partition(self, table: Table, values: PartitionValues) -> Partition:
        """The partition that has these values, or else the one that they would make."""
        known = self._registered[table.id].get(values) or self._discovered[table.id].get(values)
        return known or self.new_partition(table, values)

    def new_partition(self, table: Table, values: PartitionValues) -> Partition:
        """A partition for these values, in its usual folder and the table's format."""
        if table.id not in self._folders:
            taken = self._listings[table.id].locations
            self._folders[table.id] = PartitionFolders(
                table.location, table.partition_columns, taken
            )
        location = self._folders[table.id].folder_for(values)
        return Partition(values, location, table.format, table.columns)

    def register(self, table: Table, partition: Partition) -> None:
        if self._registered[table.id].get(partition.values) != partition:
            self._registered[table.id][partition.values] = partition
            self.metastore.save_partition(table, partition)

    def unregister(self, table: Table, partition: Partition) -> None:
        self._registered[table.id].pop(partition.values, None)
        self.metastore.remove_partition(table, partition.values)

    def snapshot(self, table: Table, partitions: Iterable[Partition]) -> Snapshot:
        """The definitions of the table and these partitions, for the trash to keep."""
        return self.metastore.snapshot(table, (p for p in partitions if p.values))

    def note_addition(self, table: Table, partitions: Iterable[Partition]) -> None:
        """Give added rows a trash entry. A new table's first rows need none: DROP undoes them."""
        if table.id not in self.created:
            snapshot = replace(self.snapshot(table, partitions), tombstones=())
            self.removals.append(Removal(table, Reason.INSERT, (), snapshot))

    def note_new_partitions(self, table: Table, new: Sequence[Partition]) -> None:
        """Record new partitions for RESTORE, if their folders hold files and so add rows."""
        if any(filesystem.list_files(partition.location) for partition in new):
            self.note_addition(table, new)
            self.deliveries += (Delivery(table, p.location, new_partition=p.values) for p in new)

    def warn_if_missing(self, location: str, owner: str) -> None:
        if not filesystem.exists(location):
            self.warnings.append(f"the location of {owner} did not exist, and was made: {location}")
