"""Conditions that a commit depends on. They change nothing, and fail the whole statement."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass

from warre.catalog.model import PartitionValues
from warre.core.errors import SemanticError, StaleRead, StorageError
from warre.storage.commit.changes.base import Change, TableChange
from warre.storage.commit.context import CommitContext
from warre.storage.commit.scope import Scope
from warre.storage.commit.state import CommitState
from warre.storage.commit.tree import Tree
from warre.storage.commit.write_rules import check_location
from warre.storage.fs.disk import os_errors
from warre.storage.fs.paths import is_data_name
from warre.storage.interface.partition_names import partition_name
from warre.storage.tables.discovery import PartitionListing
from warre.storage.tables.files import PartitionFiles, TableFiles
from warre.storage.trash.bins import file_key


@dataclass(frozen=True)
class RequireUnchanged(Change):
    """Fail with Conflict, rather than lose an update, unless these are still the table's files.

    With `may_grow`, files and partitions may have been added.
    """

    read: TableFiles
    may_grow: bool = False

    def prepare(self, scope: Scope) -> None:
        scope.add_table(self.read.table)

    def apply(self, state: CommitState) -> None:
        read, listing = self.read, state.listing(self.read.table)
        if read.skipped:
            raise StorageError(
                f"cannot replace rows of table {read.table.name} while one of its files is "
                f"skipped, since that file would be lost: {read.skipped[0].reason}"
            )
        has_same_partitions = self.may_grow or listing.digest == read.partition_digest
        if not (has_same_partitions and all(self._is_intact(p, listing) for p in read.partitions)):
            message = f"table {read.table.name} changed while this statement was rewriting it"
            raise StaleRead(message, read.table.id)

    def _is_intact(self, read: PartitionFiles, listing: PartitionListing) -> bool:
        """Whether the partition is as it was read.

        One in an older layout may not have grown, since the rewrite changes the layout of all of
        it.
        """
        table, partition = listing.table, read.partition
        if listing.by_values.get(partition.values) != partition:
            return False
        if self.may_grow and (partition.format, partition.columns) == (table.format, table.columns):
            return set(read.files) <= set(listing.files(partition))
        return read.files == listing.files(partition)


@dataclass(frozen=True)
class RequireAbsent(TableChange):
    values: PartitionValues

    def apply(self, state: CommitState) -> None:
        table = self.table
        if self.values in state.listing(table).by_values:
            name = partition_name(table.partition_columns, self.values)
            message = f"table {table.name} got the partition {name} while this statement ran"
            raise StaleRead(message, table.id)


@dataclass(frozen=True)
class RequireEmpty(TableChange):
    """An immutable table takes rows only into partitions that have none."""

    partitions: Sequence[PartitionValues]

    def apply(self, state: CommitState) -> None:
        if self.table.location in state.dropped_folders:
            return
        listing = state.listing(self.table)
        for partition in filter(None, map(listing.by_values.get, self.partitions)):
            if listing.files(partition):
                raise SemanticError(
                    f"table {self.table.name} is immutable, and {partition.location} already "
                    "holds data; only INSERT OVERWRITE can change it"
                )


@dataclass(frozen=True)
class RequireOnlyResults(TableChange):
    """Requires that a directory to overwrite holds only unchanged output of past queries."""

    def apply(self, state: CommitState) -> None:
        self.check(state.context)

    def check(self, context: CommitContext) -> None:
        folder, written = self.table.location, context.metastore.written_files
        check_location(folder, context.root, owned=False)
        with os_errors("overwrite the directory"):
            tree = Tree()
            names = tree.names(folder) if tree.has(folder) else []
            for path in (os.path.join(folder, name) for name in filter(is_data_name, names)):
                if not written.has(self.table.id, file_key(path, tree.status(path))):
                    raise StorageError(
                        f"cannot overwrite the directory {folder}: it holds {path}, which no "
                        "INSERT OVERWRITE DIRECTORY wrote there; name a new or empty folder"
                    )
