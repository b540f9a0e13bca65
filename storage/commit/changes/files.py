"""Changes to which files a table holds."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from warre.catalog.model import Partition, PartitionValues, Table
from warre.catalog.trash_entries import Reason, TrashEntry
from warre.core.errors import SemanticError
from warre.storage.commit.changes.base import Change, TableChange
from warre.storage.commit.file_changes import Arrival, Delivery, Removal
from warre.storage.commit.scope import Scope
from warre.storage.commit.state import CommitState
from warre.storage.fs.filesystem import list_files
from warre.storage.tables.files import TableFiles
from warre.storage.tables.projection import Projection, is_projected
from warre.storage.tables.schema_evolution import ready_for_append


@dataclass(frozen=True)
class AddFiles(TableChange):
    """Adds files to partitions. With `overwrite`, it first empties each partition in `arrivals`."""

    arrivals: Mapping[PartitionValues, Sequence[Arrival]]
    overwrite: bool

    def apply(self, state: CommitState) -> None:
        table, listing = self.table, state.listing(self.table)
        is_new = table.id in state.created and table.location not in state.dropped_folders
        if is_new and not self.overwrite and list_files(table.location):
            raise SemanticError(
                f"cannot fill the new table {table.name}: {table.location} already holds files, "
                "whose rows would be mixed with the query's; move them, or give another LOCATION"
            )
        partitions = [state.partition(table, values) for values in self.arrivals]
        if is_projected(table):
            _require_projected(table, partitions)
        if self.overwrite:
            _empty(state, table, partitions, Reason.OVERWRITE)
        else:
            state.note_addition(table, partitions)
        for partition in partitions:
            if self.overwrite:
                partition = replace(partition, format=table.format, columns=table.columns)
            else:
                partition = ready_for_append(partition, table)
            if partition.values:
                state.register(table, partition)
            new = () if partition.values in listing.by_values else partition.values
            files = self.arrivals[partition.values]
            state.deliveries.append(Delivery(table, partition.location, files, new_partition=new))


@dataclass(frozen=True)
class ReplaceDirectory(TableChange):
    """INSERT OVERWRITE DIRECTORY. `table` stands for the folder, and is not in the catalog."""

    arrivals: Sequence[Arrival]

    def apply(self, state: CommitState) -> None:
        table = self.table
        state.removals.append(Removal(table, Reason.OVERWRITE, [table.location], None))
        state.deliveries.append(Delivery(table, table.location, self.arrivals, exact_names=True))


@dataclass(frozen=True)
class Truncate(TableChange):
    """Empty these partitions, or else all. They stay in the catalog."""

    partitions: Sequence[PartitionValues] | None = None

    def apply(self, state: CommitState) -> None:
        listing = state.listing(self.table)
        chosen = listing.partitions
        if self.partitions is not None:
            chosen = tuple(filter(None, map(listing.by_values.get, self.partitions)))
        _empty(state, self.table, chosen, Reason.TRUNCATE)


@dataclass(frozen=True)
class RetireFiles(Change):
    """Moves the `old` files to the trash, and gives their partitions the table's present layout.

    If a partition has an older layout, `old` must hold all of its files.
    """

    old: TableFiles

    def prepare(self, scope: Scope) -> None:
        scope.add_table(self.old.table)

    def apply(self, state: CommitState) -> None:
        table, parts, listing = self.old.table, self.old.partitions, state.listing(self.old.table)
        partitions = [part.partition for part in parts if part.partition.values]
        paths = [file.path for part in parts for file in part.files]
        snapshot = state.snapshot(table, partitions)
        kept = [p.partition.values for p in parts if len(listing.files(p.partition)) > len(p.files)]
        state.removals.append(
            Removal(table, Reason.REWRITE, paths, snapshot, listing.locations, partly_kept=kept)
        )
        for partition in partitions:
            state.register(table, replace(partition, format=table.format, columns=table.columns))


@dataclass(frozen=True)
class RetireSources(TableChange):
    """Removes the `sources` of a LOAD that moves files.

    Those that were `copied` go to the trash.
    """

    sources: Sequence[str]
    copied: Sequence[str]

    def prepare(self, scope: Scope) -> None:
        for path in self.sources:
            scope.check_location(path)
        scope.paths += self.sources
        scope.source_folders.update(map(os.path.dirname, self.sources))
        scope.add_table(self.table)

    def apply(self, state: CommitState) -> None:
        snapshot = state.snapshot(self.table, ())
        state.removals.append(Removal(self.table, Reason.LOAD, self.copied, snapshot))


@dataclass(frozen=True)
class PurgeEntries(Change):
    """Purges trash entries. Their files are deleted as soon as no query reads them."""

    entries: Sequence[TrashEntry]

    def apply(self, state: CommitState) -> None:
        for entry in self.entries:
            state.metastore.trash.purge(entry)


def _empty(state: CommitState, table: Table, chosen: Sequence[Partition], reason: Reason) -> None:
    listing = state.listing(table)
    folders = [folder for partition in chosen for folder in listing.folders(partition)]
    snapshot = state.snapshot(table, chosen)
    state.removals.append(Removal(table, reason, folders, snapshot, listing.locations))


def _require_projected(table: Table, partitions: Iterable[Partition]) -> None:
    projection = Projection(table)
    for partition in partitions:
        if projection.values_at(partition.location) != partition.values:
            raise SemanticError(
                f"cannot write to {partition.location}, since the partition projection of "
                f"table {table.name} would not find rows there"
            )
