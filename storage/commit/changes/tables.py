"""Changes to whole tables."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

from warre.catalog.model import LocationKind, Partition, PartitionValues, Table, TableKind
from warre.catalog.statistics import Statistics
from warre.catalog.trash_entries import LaterChange, Reason
from warre.core.errors import SemanticError
from warre.storage.commit.changes.base import TableChange
from warre.storage.commit.file_changes import Delivery, Relocation, Removal
from warre.storage.commit.scope import Scope
from warre.storage.commit.state import CommitState
from warre.storage.commit.write_rules import has_registry
from warre.storage.fs.paths import STATE_FOLDER, is_within
from warre.storage.interface.partition_names import canonical_partition_value
from warre.storage.table_formats import lake_kind
from warre.storage.tables.discovery import list_partitions
from warre.storage.tables.projection import Projection, is_projected, template_folders


@dataclass(frozen=True)
class CreateTable(TableChange):
    if_not_exists: bool = False

    def prepare(self, scope: Scope) -> None:
        if not scope.context.is_in_workspace(self.table):
            scope.check_location(self.table.location, self.table)
        scope.add_table(self.table)

    def apply(self, state: CommitState) -> None:
        table = self.table
        if not state.is_name_free(table, self.if_not_exists):
            return
        _check_projection(table)
        state.metastore.add_table(table)
        state.created.add(table.id)
        if table.location_kind is not LocationKind.FOLDER:
            state.warnings += list_partitions(state.metastore, table).warnings()
            return
        state.deliveries.append(Delivery(table, table.location))
        default = os.path.join(state.database(table.name.database).location, table.name.table)
        is_chosen = table.location != default and STATE_FOLDER not in table.location.split("/")
        if table.kind is TableKind.EXTERNAL and is_chosen and not lake_kind(table.format):
            state.warn_if_missing(table.location, f"table {table.name}")


@dataclass(frozen=True)
class AlterTable(TableChange):
    """Give a table a `new` definition, and each partition what `alter_partition` makes of it.

    That is a function, since only under the locks is it certain which partitions there are.
    """

    new: Table
    alter_partition: Callable[[Partition], Partition] | None = None

    def prepare(self, scope: Scope) -> None:
        old, new = self.table, self.new
        if new.location != old.location or (new.kind != old.kind and not new.temporary):
            scope.add_new_location(new, new.location)
        scope.paths += template_folders(new)
        scope.add_table(old)

    def apply(self, state: CommitState) -> None:
        old, new = self.table, self.new
        state.listing(old)
        _check_projection(new)
        state.database(new.name.database)
        if new.name != old.name and state.metastore.table(new.name, new.temporary):
            raise SemanticError(f"table {new.name} already exists")
        state.metastore.replace_table(old, new)
        if new.kind is TableKind.EXTERNAL:  # its files are now their owner's to change
            state.metastore.checksums.forget_table(old.id)
        state.later_changes.add((old.id, LaterChange.ALTERED))
        if new.partition_columns and has_registry(old):
            self._alter_partitions(state)
        if new.partition_columns != old.partition_columns:
            self._retype_tombstones(state)

    def _alter_partitions(self, state: CommitState) -> None:
        """Alter each partition.

        A discovered one is registered only if discovery would lose the change.
        """
        old, new = self.table, self.new
        alter = self.alter_partition or (lambda partition: partition)
        registered = state.registered(old)
        pairs = [(partition, alter(partition)) for partition in registered.values()]
        for found in state.discovered(old) if old.kind is TableKind.EXTERNAL else ():
            changed = alter(found)
            rediscovered = replace(found, format=new.format, columns=new.columns)
            is_lost = changed not in (found, rediscovered) or new.kind is TableKind.MANAGED
            if is_lost and found.values not in registered:
                pairs.append((found, changed))
        if len({after.values for _, after in pairs}) < len(pairs):
            raise SemanticError(f"two partitions of table {old.name} would have the same values")
        for before, after in pairs:
            if after.values != before.values:
                state.unregister(new, before)
        if new.location != old.location:
            registered.clear()  # each is saved again, with whether it lies outside the table
        for _, after in pairs:
            state.register(new, after)

    def _retype_tombstones(self, state: CommitState) -> None:
        types = [column.type for column in self.new.partition_columns]
        for tombstone in state.metastore.tombstones(self.new):
            with suppress(SemanticError):  # then its folder is no partition any more
                values = tuple(map(canonical_partition_value, tombstone.values, types))
                state.metastore.add_tombstone(self.new, replace(tombstone, values=values))


@dataclass(frozen=True)
class MoveTable(TableChange):
    """Alter a table, and rename its folder to the `new` location."""

    new: Table

    def prepare(self, scope: Scope) -> None:
        scope.add_new_location(self.new, self.new.location)
        scope.add_table(self.table)

    def apply(self, state: CommitState) -> None:
        old, new = self.table, self.new
        AlterTable(old, new, self._moved).apply(state)
        state.relocations.append(Relocation(old, old.location, new, new.location))

    def _moved(self, partition: Partition) -> Partition:
        if not is_within(partition.location, self.table.location):
            return partition
        inner = partition.location.removeprefix(self.table.location)
        return replace(partition, location=self.new.location + inner)


@dataclass(frozen=True)
class DropTable(TableChange):
    """Drops a table or a view. A view has no folder to lock."""

    purge: bool = False
    successor: str | None = None

    def prepare(self, scope: Scope) -> None:
        if self.table.kind is not TableKind.VIEW:
            scope.add_table(self.table)

    def apply(self, state: CommitState) -> None:
        if self.table.kind is TableKind.VIEW:
            state.metastore.revision(self.table)  # Conflict, if it is no longer this view
        else:
            state.removals.append(self._removal(state))
        state.metastore.remove_table(self.table)

    def _removal(self, state: CommitState) -> Removal:
        table = self.table
        state.listing(table)
        partitions = list(state.registered(table).values()) if table.partition_columns else []
        folders = []
        if table.kind is TableKind.MANAGED:
            inside = table.location + "/"
            outside = (p.location for p in partitions if not p.location.startswith(inside))
            folders = list(dict.fromkeys([table.location, *outside]))
        purge = self.purge or state.context.is_in_workspace(table)
        snapshot = state.snapshot(table, partitions)
        state.dropped_folders.update(folders)
        return Removal(
            table, Reason.DROP_TABLE, folders, snapshot, purge=purge, successor=self.successor
        )


@dataclass(frozen=True)
class ReplaceTable(TableChange):
    """Drop the `old` table, and create this one under its name."""

    old: Table

    def prepare(self, scope: Scope) -> None:
        DropTable(self.old).prepare(scope)
        CreateTable(self.table).prepare(scope)

    def apply(self, state: CommitState) -> None:
        with state.metastore.grants.handing_over(self.old, self.table):
            DropTable(self.old, successor=self.table.id).apply(state)
            CreateTable(self.table).apply(state)


@dataclass(frozen=True)
class SaveStatistics(TableChange):
    statistics: Mapping[PartitionValues, Statistics]

    def apply(self, state: CommitState) -> None:
        state.listing(self.table)
        for values, figures in self.statistics.items():
            state.metastore.save_statistics(self.table, values, figures)


def _check_projection(table: Table) -> None:
    if is_projected(table):
        Projection(table)
