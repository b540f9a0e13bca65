"""Changes to which partitions a table has, and to where they are."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from warre.catalog.model import Format, Partition, PartitionValues, Table, TableKind, Tombstone
from warre.catalog.trash_entries import LaterChange, Reason
from warre.core.errors import Conflict, SemanticError
from warre.storage.commit.changes.base import TableChange
from warre.storage.commit.changes.tables import AlterTable
from warre.storage.commit.file_changes import Delivery, Relocation, Removal
from warre.storage.commit.scope import Scope
from warre.storage.commit.state import CommitState
from warre.storage.commit.write_rules import has_registry, require_folder, require_registry
from warre.storage.fs import filesystem
from warre.storage.fs.paths import is_within
from warre.storage.interface.partition_names import partition_name
from warre.storage.tables.discovery import list_partitions
from warre.storage.tables.projection import is_projected
from warre.storage.tables.schema_evolution import handed_over


@dataclass(frozen=True)
class AddPartition(TableChange):
    """By default the partition has its usual folder and the table's format."""

    values: PartitionValues
    location: str | None = None
    if_not_exists: bool = False
    format: Format | None = None

    def prepare(self, scope: Scope) -> None:
        require_folder(self.table)
        if self.location is not None:
            scope.check_location(self.location, self.table)
            scope.paths.append(filesystem.normal_path(self.location))
        scope.add_table(self.table)

    def apply(self, state: CommitState) -> None:
        table, values, listing = self.table, self.values, state.listing(self.table)
        if is_projected(table):
            state.warnings.append(f"table {table.name} ignores added partitions while projected")
        if values in state.registered(table):
            if self.if_not_exists:
                return
            name = partition_name(table.partition_columns, values)
            raise SemanticError(f"table {table.name} already has the partition {name}")
        partition = replace(state.partition(table, values), format=self.format or table.format)
        if self.location is not None:
            partition = replace(partition, location=filesystem.normal_path(self.location))
            if table.kind is TableKind.EXTERNAL:
                state.warn_if_missing(partition.location, f"a partition of table {table.name}")
        state.register(table, partition)
        found = listing.by_values.get(values)
        if not found:
            state.note_new_partitions(table, [partition])
        elif found != partition:
            state.later_changes.add((table.id, LaterChange.ALTERED))
        state.deliveries.append(Delivery(table, partition.location))


@dataclass(frozen=True)
class SetPartitionLocation(TableChange):
    """Give the partition with these values this location and format. No file moves."""

    partition: Partition

    def prepare(self, scope: Scope) -> None:
        require_registry(self.table)
        scope.add_new_location(self.table, self.partition.location)
        scope.add_table(self.table)

    def apply(self, state: CommitState) -> None:
        table, new = self.table, self.partition
        AlterTable(table, table, lambda old: new if old.values == new.values else old).apply(state)


@dataclass(frozen=True)
class MovePartition(TableChange):
    """Rename a partition, or hand it to another table that has the same columns.

    A rename moves the folder only if it is inside a managed table's own.
    """

    values: PartitionValues
    receiver: Table
    new_values: PartitionValues

    def prepare(self, scope: Scope) -> None:
        require_registry(self.table)
        require_registry(self.receiver)
        scope.add_table(self.receiver)
        scope.add_table(self.table)

    def apply(self, state: CommitState) -> None:
        table, receiver, listing = self.table, self.receiver, state.listing(self.table)
        name = partition_name(table.partition_columns, self.values)
        if self.new_values in state.listing(receiver).by_values:
            taken = partition_name(receiver.partition_columns, self.new_values)
            raise SemanticError(f"table {receiver.name} already has the partition {taken}")
        if (partition := listing.by_values.get(self.values)) is None:
            raise Conflict(f"the partition {name} was dropped while this statement ran")
        folder = target = partition.location
        is_own = table.kind is TableKind.MANAGED and folder.startswith(table.location + "/")
        if is_own or receiver.id != table.id:
            target = state.new_partition(receiver, self.new_values).location
        is_shared = target != folder and any(
            is_within(other.location, folder) for other in listing.partitions if other != partition
        )
        if is_shared or len(listing.folders(partition)) > 1:
            raise SemanticError(f"the partition {name} cannot move: it has no one folder to itself")
        if target != folder:
            state.relocations.append(Relocation(table, folder, receiver, target))
        else:
            state.metastore.add_tombstone(table, Tombstone(self.values, folder))
        if receiver.id != table.id:
            partition = handed_over(partition, table, receiver)
        state.unregister(table, partition)
        state.register(receiver, replace(partition, values=self.new_values, location=target))
        state.later_changes |= {(each.id, LaterChange.FORGOTTEN) for each in (table, receiver)}


@dataclass(frozen=True)
class DropPartitions(TableChange):
    partitions: Sequence[PartitionValues]
    purge: bool = False

    def prepare(self, scope: Scope) -> None:
        require_registry(self.table)
        scope.add_table(self.table)

    def apply(self, state: CommitState) -> None:
        table, listing = self.table, state.listing(self.table)
        gone = {p.values: p for p in map(listing.by_values.get, self.partitions) if p}
        if not gone:
            return
        snapshot = state.snapshot(table, gone.values())
        folders: list[str] = []
        for values, partition in gone.items():
            state.unregister(table, partition)
            if table.kind is TableKind.MANAGED:
                is_shared = partition.location in listing.merged
                folders += [partition.location] if is_shared else listing.folders(partition)
            else:
                state.metastore.add_tombstone(table, Tombstone(values, partition.location))
        spared = {p.location for p in listing.partitions if p.values not in gone}
        spared |= {at for at, other in listing.merged.items() if other in spared}
        state.removals.append(
            Removal(table, Reason.DROP_PARTITIONS, folders, snapshot, spared, self.purge)
        )


@dataclass(frozen=True)
class RepairTable(TableChange):
    """Register the partition folders that exist, and forget the partitions that have none."""

    add: bool = True
    drop: bool = False

    def apply(self, state: CommitState) -> None:
        table, listing = self.table, state.listing(self.table)
        if not (table.partition_columns and has_registry(table)):
            return
        if self.drop:
            for partition in listing.registered:
                if not filesystem.exists(partition.location):
                    state.unregister(table, partition)
                    state.later_changes.add((table.id, LaterChange.ALTERED))
        if self.add:
            state.metastore.clear_tombstones(table)
            relisted = list_partitions(state.metastore, table)
            for partition in relisted.unregistered:
                state.register(table, partition)
            new = [p for p in relisted.unregistered if p.values not in listing.by_values]
            state.note_new_partitions(table, new)
            state.warnings += replace(relisted, unregistered=()).warnings()
