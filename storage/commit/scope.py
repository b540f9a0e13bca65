"""The tables and paths that a transaction touches, which decide the locks of its commit."""

from __future__ import annotations

from warre.catalog.model import Table, TableKind
from warre.storage.commit.context import CommitContext
from warre.storage.commit.ownership import FolderOwners
from warre.storage.commit.write_rules import check_location
from warre.storage.fs.filesystem import real_path
from warre.storage.tables.projection import template_folders


class Scope:
    def __init__(self, context: CommitContext) -> None:
        self.context = context
        self.tables: dict[str, Table] = {}  # by id
        self.paths: list[str] = []  # others that change; each table that sees one is locked
        self.source_folders: set[str] = set()  # locked, so that only one LOAD takes a file
        self.chosen_locations: list[tuple[Table, str]] = []  # of tables and their partitions
        self._new_locations: list[str] = []

    def add_table(self, table: Table) -> None:
        self.tables[table.id] = table

    def add_new_location(self, table: Table, location: str) -> None:
        """A folder that is to be the table's, or one of its partitions'."""
        self.check_location(location, table)
        self._new_locations.append(location)

    def check_location(self, location: str, owner: Table | None = None) -> None:
        is_managed = owner is not None and owner.kind is TableKind.MANAGED
        check_location(location, self.context.home, owned=is_managed)
        if owner:
            self.chosen_locations.append((owner, location))

    def locks(self, owners: FolderOwners) -> set[str]:
        tables = self.tables.values()
        homes = set(map(real_path, (*(table.location for table in tables), *self._new_locations)))
        projected = (folder for table in tables for folder in template_folders(table))
        overlapping = owners.locks_for(self.tables.keys(), [*homes, *projected, *self.paths])
        return homes | overlapping | self.source_folders
