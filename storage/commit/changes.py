"""What each kind of write does to the catalog, and which folders it fills and empties.

All of it runs under the writer's locks, inside the metastore transaction, so what it checks
is still true at the commit point.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from warre.catalog.metastore import Metastore
from warre.catalog.model import (
    Format,
    LocationKind,
    Partition,
    PartitionValues,
    Table,
    TableKind,
    Tombstone,
)
from warre.catalog.statistics import Statistics
from warre.core.errors import Conflict, SemanticError, StorageError
from warre.storage.commit.catalog_changes import CatalogChanges
from warre.storage.commit.file_changes import Arrival, Delivery, Relocation, Removal
from warre.storage.fs import filesystem
from warre.storage.fs.filesystem import list_files
from warre.storage.fs.paths import STATE_FOLDER, is_within, lineage
from warre.storage.tables.discovery import PartitionListing, list_partitions
from warre.storage.tables.files import PartitionFiles, TableFiles
from warre.storage.tables.partition_names import canonical_partition_value, partition_name
from warre.storage.tables.projection import Projection, is_projected
from warre.storage.tables.schema_evolution import handed_over, ready_for_append
from warre.storage.trash.entries import Reason, Sequel
from warre.storage.trash.restoring import Restoration, StagedRestoration

PartitionChange = Callable[[Partition], Partition]


class Changes(CatalogChanges):
    def __init__(self, metastore: Metastore, listing: Callable[[Table], PartitionListing]) -> None:
        super().__init__(metastore)
        self.removals: list[Removal] = []
        self.relocations: list[Relocation] = []
        self.ready_folders: dict[str, str] = {}  # staged ones, by where they go
        self.warnings: list[str] = []
        self.sequels: set[tuple[str, Sequel]] = set()  # changes with no undo, by table id
        self._list_partitions = listing
        self._created: set[str] = set()
        self._listings: dict[str, PartitionListing] = {}
        self._registered: dict[str, dict[PartitionValues, Partition]] = {}
        self._unregistered: dict[str, dict[PartitionValues, Partition]] = {}

    def create_table(self, table: Table, if_not_exists: bool) -> None:
        if self._is_taken(table, if_not_exists):
            return
        _check_projection(table)
        self._metastore.add_table(table)
        self._created.add(table.id)
        if table.location_kind is not LocationKind.FOLDER:
            self.warnings += list_partitions(self._metastore, table).warnings()
            return
        self.deliveries.append(Delivery(table, table.location))
        default = os.path.join(self._database(table.name.database).location, table.name.table)
        is_chosen = table.location != default and STATE_FOLDER not in table.location.split("/")
        if table.kind is TableKind.EXTERNAL and is_chosen:
            self._warn_if_missing(table.location, f"table {table.name}")

    def alter_table(self, old: Table, new: Table, change: PartitionChange) -> None:
        self._listing(old)
        _check_projection(new)
        self._database(new.name.database)
        if new.name != old.name and self._metastore.table(new.name, new.temporary):
            raise SemanticError(f"table {new.name} already exists")
        self._metastore.replace_table(old, new)
        self.sequels.add((old.id, Sequel.ALTERED))
        if new.partition_columns and _has_registry(old):
            self._alter_partitions(old, new, change)
        if new.partition_columns != old.partition_columns:
            self._retype_tombstones(new)

    def _alter_partitions(self, old: Table, new: Table, change: PartitionChange) -> None:
        """A discovered partition is registered only where discovery would now give another."""
        registered = self._registered[old.id]
        pairs = [(partition, change(partition)) for partition in registered.values()]
        for found in self._unregistered[old.id].values() if old.kind is TableKind.EXTERNAL else ():
            changed = change(found)
            following = replace(found, format=new.format, columns=new.columns)
            is_lost = changed not in (found, following) or new.kind is TableKind.MANAGED
            if is_lost and found.values not in registered:
                pairs.append((found, changed))
        if len({after.values for _, after in pairs}) < len(pairs):
            raise SemanticError(f"two partitions of table {old.name} would have the same values")
        for before, after in pairs:
            if after.values != before.values:
                self._unregister(new, before)
        if new.location != old.location:
            registered.clear()  # each is saved again, with whether it lies outside the table
        for _, after in pairs:
            self._register(new, after)

    def _retype_tombstones(self, table: Table) -> None:
        for tombstone in self._metastore.tombstones(table):
            with suppress(SemanticError):  # then its folder is no partition any more
                types = (column.type for column in table.partition_columns)
                values = tuple(map(canonical_partition_value, tombstone.values, types))
                self._metastore.add_tombstone(table, replace(tombstone, values=values))

    def move_table(self, old: Table, new: Table) -> None:
        def follow(partition: Partition) -> Partition:
            if not is_within(partition.location, old.location):
                return partition
            inner = partition.location.removeprefix(old.location)
            return replace(partition, location=new.location + inner)

        self.alter_table(old, new, follow)
        self.relocations.append(Relocation(old, old.location, new, new.location))

    def move_partition(
        self, table: Table, values: PartitionValues, receiver: Table, new_values: PartitionValues
    ) -> None:
        """Within an external table, or outside a managed one's folder, the files stay put."""
        listing = self._listing(table)
        name = partition_name(table.partition_columns, values)
        if new_values in self._listing(receiver).by_values:
            taken = partition_name(receiver.partition_columns, new_values)
            raise SemanticError(f"table {receiver.name} already has the partition {taken}")
        if (partition := listing.by_values.get(values)) is None:
            raise Conflict(f"the partition {name} was dropped while this statement ran")
        folder = target = partition.location
        is_own = table.kind is TableKind.MANAGED and folder.startswith(table.location + "/")
        if is_own or receiver.id != table.id:
            target = _default_partition(receiver, new_values).location
        is_shared = target != folder and any(
            is_within(other.location, folder) for other in listing.partitions if other != partition
        )
        if is_shared or len(listing.folders(partition)) > 1:
            raise SemanticError(f"the partition {name} cannot move: it has no one folder to itself")
        if target != folder:
            self.relocations.append(Relocation(table, folder, receiver, target))
        else:
            self._metastore.add_tombstone(table, Tombstone(values, folder))
        if receiver.id != table.id:
            partition = handed_over(partition, table, receiver)
        self._unregister(table, partition)
        self._register(receiver, replace(partition, values=new_values, location=target))
        self.sequels |= {(table.id, Sequel.FORGOTTEN), (receiver.id, Sequel.FORGOTTEN)}

    def save_statistics(
        self, table: Table, statistics: Mapping[PartitionValues, Statistics]
    ) -> None:
        self._listing(table)
        for values, figures in statistics.items():
            self._metastore.save_statistics(table, values, figures)

    def drop_table(self, table: Table, purge: bool) -> None:
        self._listing(table)
        partitions = list(self._registered[table.id].values()) if table.partition_columns else []
        folders = []
        if table.kind is TableKind.MANAGED:
            far = (
                p.location for p in partitions if not p.location.startswith(table.location + "/")
            )
            folders = list(dict.fromkeys([table.location, *far]))
        snapshot = self._metastore.snapshot(table, partitions)
        self.removals.append(Removal(table, Reason.DROP_TABLE, folders, snapshot, purge=purge))
        self._metastore.remove_table(table)

    def add_partition(
        self,
        table: Table,
        values: PartitionValues,
        location: str | None,
        if_not_exists: bool,
        file_format: Format | None,
    ) -> None:
        listing = self._listing(table)
        if is_projected(table):
            self.warnings.append(f"table {table.name} ignores added partitions while projected")
        if values in self._registered[table.id]:
            if if_not_exists:
                return
            name = partition_name(table.partition_columns, values)
            raise SemanticError(f"table {table.name} already has the partition {name}")
        partition = replace(self._partition(table, values), format=file_format or table.format)
        if location is not None:
            partition = replace(partition, location=location)
            if table.kind is TableKind.EXTERNAL:
                self._warn_if_missing(location, f"a partition of table {table.name}")
        self._register(table, partition)
        found = listing.by_values.get(values)
        if found and found != partition:
            self.sequels.add((table.id, Sequel.ALTERED))
        if not found:
            self._note_found_rows(table, [partition])
        self.deliveries.append(Delivery(table, partition.location))

    def drop_partitions(
        self, table: Table, dropped: Iterable[PartitionValues], purge: bool
    ) -> None:
        listing = self._listing(table)
        gone = {
            values: listing.by_values[values] for values in dropped if values in listing.by_values
        }
        if not gone:
            return
        snapshot = self._metastore.snapshot(table, gone.values())
        folders: list[str] = []
        for partition in gone.values():
            self._unregister(table, partition)
            if table.kind is TableKind.MANAGED:
                folders += listing.folders(partition)
            else:
                self._metastore.add_tombstone(
                    table, Tombstone(partition.values, partition.location)
                )
        spared = {p.location for p in listing.partitions if p.values not in gone}
        self.removals.append(
            Removal(table, Reason.DROP_PARTITIONS, folders, snapshot, spared, purge)
        )

    def repair(self, table: Table, add: bool, drop: bool) -> None:
        listing = self._listing(table)
        if not (table.partition_columns and _has_registry(table)):
            return
        if drop:
            for partition in listing.registered:
                if not filesystem.exists(partition.location):
                    self._unregister(table, partition)
                    self.sequels.add((table.id, Sequel.ALTERED))
        if add:
            self._metastore.clear_tombstones(table)
            known = listing.by_values
            listing = list_partitions(self._metastore, table)
            for partition in listing.unregistered:
                self._register(table, partition)
            self._note_found_rows(table, [p for p in listing.unregistered if p.values not in known])
            self.warnings += replace(listing, unregistered=()).warnings()

    def publish(
        self, table: Table, arrivals: Mapping[PartitionValues, Sequence[Arrival]], overwrite: bool
    ) -> None:
        listing = self._listing(table)
        if table.id in self._created and not overwrite and list_files(table.location):
            raise SemanticError(
                f"cannot fill the new table {table.name}: {table.location} already holds files, "
                "whose rows would be mixed with the query's; move them, or give another LOCATION"
            )
        partitions = [self._partition(table, values) for values in arrivals]
        if is_projected(table):
            _require_projected(table, partitions)
        if overwrite:
            folders = [folder for partition in partitions for folder in listing.folders(partition)]
            snapshot = self._metastore.snapshot(table, (p for p in partitions if p.values))
            self.removals.append(
                Removal(table, Reason.OVERWRITE, folders, snapshot, listing.locations)
            )
        else:
            self._note_addition(table, partitions)
        for partition in partitions:
            if overwrite:
                partition = replace(partition, format=table.format, columns=table.columns)
            else:
                partition = ready_for_append(partition, table)
            if partition.values:
                self._register(table, partition)
            new = () if partition.values in listing.by_values else partition.values
            files = arrivals[partition.values]
            self.deliveries.append(Delivery(table, partition.location, files, new_partition=new))

    def publish_directory(self, table: Table, arrivals: Sequence[Arrival]) -> None:
        self.removals.append(Removal(table, Reason.OVERWRITE, [table.location], None))
        self.deliveries.append(Delivery(table, table.location, arrivals, exact_names=True))

    def require_empty(self, table: Table, written: Iterable[PartitionValues]) -> None:
        listing = self._listing(table)
        for partition in filter(None, map(listing.by_values.get, written)):
            if listing.files(partition):
                raise SemanticError(
                    f"table {table.name} is immutable, and {partition.location} already holds "
                    "data; only INSERT OVERWRITE can change it"
                )

    def truncate(self, table: Table, chosen: Iterable[PartitionValues] | None) -> None:
        listing = self._listing(table)
        partitions = listing.partitions
        if chosen is not None:
            partitions = tuple(filter(None, map(listing.by_values.get, chosen)))
        folders = [folder for partition in partitions for folder in listing.folders(partition)]
        snapshot = self._metastore.snapshot(table, (p for p in partitions if p.values))
        self.removals.append(Removal(table, Reason.TRUNCATE, folders, snapshot, listing.locations))

    def retire_files(self, old: TableFiles) -> None:
        """A partition with an older layout gives up all its files, and takes the table's."""
        table, listing = old.table, self._listing(old.table)
        partitions = [part.partition for part in old.partitions if part.partition.values]
        paths = [file.path for part in old.partitions for file in part.files]
        snapshot = self._metastore.snapshot(table, partitions)
        kept = [
            part.partition.values
            for part in old.partitions
            if len(listing.files(part.partition)) > len(part.files)
        ]
        self.removals.append(
            Removal(table, Reason.REWRITE, paths, snapshot, listing.locations, partly_kept=kept)
        )
        for partition in partitions:
            self._register(table, replace(partition, format=table.format, columns=table.columns))

    def retire_sources(self, table: Table, paths: Sequence[str]) -> None:
        self.removals.append(
            Removal(table, Reason.LOAD, paths, self._metastore.snapshot(table, ()))
        )

    def restore(self, restoration: Restoration, staged: StagedRestoration) -> None:
        table = restoration.table
        if restoration.created:
            self._is_taken(table, if_not_exists=False)
            self._metastore.add_table_again(table, restoration.created)
        listing = self._listing(table)
        if restoration.retired or (restoration.reason is Reason.REDO and not restoration.created):
            touched = (p.values for p in (*restoration.partitions, *restoration.closed))
            snapshot = self._metastore.snapshot(
                table, filter(None, map(listing.by_values.get, touched))
            )
            self.removals.append(
                Removal(table, restoration.reason, restoration.retired, snapshot, listing.locations)
            )
        for partition in restoration.closed:
            self._unregister(table, partition)
            if is_within(partition.location, table.location):
                self.vacated.append(partition.location)
        homes = {table.location: ()} | {p.location: p.values for p in restoration.partitions}
        for partition in restoration.partitions:
            self._register(table, partition)
        for home, values in homes.items() if table.kind is TableKind.MANAGED else ():
            if restoration.files.keys().isdisjoint(lineage(home)):  # else it returns as a link
                new = () if values in listing.by_values else values
                self.deliveries.append(Delivery(table, home, new_partition=new))
        self.deliveries += (Delivery(table, *arriving) for arriving in staged.arrivals.items())
        self.ready_folders |= staged.folders

    def require_unchanged(self, read: TableFiles, may_grow: bool) -> None:
        listing = self._listing(read.table)
        if read.skipped:
            raise StorageError(
                f"cannot replace rows of table {read.table.name} while one of its files is "
                f"skipped, since that file would be lost: {read.skipped[0].reason}"
            )
        has_same_partitions = may_grow or listing.digest == read.partition_digest
        if not (
            has_same_partitions and all(_stands(p, listing, may_grow) for p in read.partitions)
        ):
            raise Conflict(f"table {read.table.name} changed while this statement was rewriting it")

    def require_absent(self, table: Table, values: PartitionValues) -> None:
        if values in self._listing(table).by_values:
            name = partition_name(table.partition_columns, values)
            raise Conflict(f"table {table.name} got the partition {name} while this statement ran")

    def _note_addition(self, table: Table, partitions: Iterable[Partition]) -> None:
        """The first rows of a table come with it, and leave with DROP TABLE."""
        if table.id not in self._created:
            snapshot = self._metastore.snapshot(table, (p for p in partitions if p.values))
            self.removals.append(
                Removal(table, Reason.INSERT, (), replace(snapshot, tombstones=()))
            )

    def _note_found_rows(self, table: Table, new: Sequence[Partition]) -> None:
        """New partitions change the table's rows only if their folders hold files."""
        if any(list_files(partition.location) for partition in new):
            self._note_addition(table, new)
            self.deliveries += (Delivery(table, p.location, new_partition=p.values) for p in new)

    def _listing(self, table: Table) -> PartitionListing:
        """The table as it was before this transaction. Conflict, if it is no longer this table."""
        if table.id not in self._listings:
            listing = self._listings[table.id] = self._list_partitions(table)
            self._registered[table.id] = {p.values: p for p in listing.registered}
            self._unregistered[table.id] = {p.values: p for p in listing.unregistered}
        return self._listings[table.id]

    def _partition(self, table: Table, values: PartitionValues) -> Partition:
        """The partition that has these values, or else the one that they would make."""
        known = self._registered[table.id].get(values) or self._unregistered[table.id].get(values)
        return known or _default_partition(table, values)

    def _register(self, table: Table, partition: Partition) -> None:
        if self._registered[table.id].get(partition.values) != partition:
            self._registered[table.id][partition.values] = partition
            self._metastore.save_partition(table, partition)

    def _unregister(self, table: Table, partition: Partition) -> None:
        self._registered[table.id].pop(partition.values, None)
        self._metastore.remove_partition(table, partition.values)

    def _warn_if_missing(self, location: str, owner: str) -> None:
        if not filesystem.exists(location):
            self.warnings.append(f"the location of {owner} did not exist, and was made: {location}")


def _stands(read: PartitionFiles, listing: PartitionListing, may_grow: bool) -> bool:
    """A partition in an older layout may not grow, since a rewrite gives it the table's."""
    table, partition = listing.table, read.partition
    if listing.by_values.get(partition.values) != partition:
        return False
    if may_grow and (partition.format, partition.columns) == (table.format, table.columns):
        return set(read.files) <= set(listing.files(partition))
    return read.files == listing.files(partition)


def _has_registry(table: Table) -> bool:
    """Otherwise its partitions are whatever its glob or its projection finds."""
    return table.location_kind is LocationKind.FOLDER and not is_projected(table)


def _check_projection(table: Table) -> None:
    if is_projected(table):
        Projection(table)


def _require_projected(table: Table, partitions: Iterable[Partition]) -> None:
    projection = Projection(table)
    for partition in partitions:
        if projection.values_at(partition.location) != partition.values:
            raise SemanticError(
                f"cannot write to {partition.location}, since the partition projection of "
                f"table {table.name} would not find rows there"
            )


def _default_partition(table: Table, values: PartitionValues) -> Partition:
    location = os.path.join(table.location, partition_name(table.partition_columns, values))
    return Partition(values, location, table.format, table.columns)
