"""Which tables and databases a folder belongs to, once links are resolved."""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import cache, cached_property

from warre.catalog.metastore import Metastore
from warre.catalog.model import Table
from warre.core.errors import StorageError
from warre.storage.fs.filesystem import is_local, real_path
from warre.storage.fs.globs import fixed_folder, has_wildcard
from warre.storage.fs.paths import is_within, lineage
from warre.storage.fs.spelling import Speller
from warre.storage.tables.projection import TEMPLATE, template_folders

_LOCATIONS_WORTH_A_LISTING = 50


class FolderOwners:
    """Finds the tables that use a folder. There may be several, since locations can overlap."""

    def __init__(self, metastore: Metastore, ignored: str | None = None) -> None:
        """The table whose id is `ignored` owns nothing."""
        self._metastore = metastore
        self._speller = Speller()
        self.resolve = cache(self._resolve_uncached)
        self._homes: dict[str, str] = {}
        self._tables: defaultdict[str, set[str]] = defaultdict(set)
        self._links: defaultdict[str, set[str]] = defaultdict(set)  # on the way to a location
        templated = [
            (table.id, table.location, top)
            for table in metastore.tables_that_mention(TEMPLATE)
            for top in template_folders(table)
        ]
        locations = [row for row in (*metastore.locations(), *templated) if row[0] != ignored]
        self._link_free = _link_free_parents(folder for _, _, folder in locations)
        for table_id, home, folder in locations:
            real = self.resolve(folder)
            for link in filter(os.path.islink, lineage(folder)) if real != folder else ():
                parent, name = os.path.split(link)
                self._links[os.path.join(self.resolve(parent), name)].add(table_id)
            self._homes[table_id] = self.resolve(home)
            self._tables[real].add(table_id)
        self._databases = {self.resolve(database.location) for database in metastore.databases()}

    def without(self, table_id: str | None) -> FolderOwners:
        return FolderOwners(self._metastore, table_id) if table_id else self

    def is_owned(self, folder: str) -> bool:
        """Whether a resolved folder is a database's, a table's or an outside partition's."""
        return folder in self._tables or folder in self._databases

    def is_folder_of(self, folder: str, table_id: str) -> bool:
        return table_id in self._tables.get(self.resolve(folder), ())

    def is_read_by_another(self, path: str, table_id: str) -> bool:
        """Whether another table depends on this path.

        It does if the path is its location, a link that leads there, or the folder its glob starts
        in.
        """
        readers = self._tables.get(path, set()) | self._links.get(path, set())
        return bool(readers - {table_id}) or path in self._glob_folders

    @cached_property
    def _glob_folders(self) -> set[str]:
        return {fixed_folder(pattern) for pattern in self._tables if has_wildcard(pattern)}

    def holds_another(self, folder: str, table_id: str) -> bool:
        """Whether a resolved folder is, or holds, the location of a database or another table."""
        others = (at for at, ids in self._tables.items() if ids - {table_id})
        return any(is_within(at, folder) for at in (*others, *self._databases))

    def is_in_another_table(self, folder: str, table_id: str) -> bool:
        return any(self._tables.get(above, set()) - {table_id} for above in lineage(folder))

    def crosses_link(self, table: Table, folder: str) -> bool:
        """Whether a folder that seems to be inside the table's own is reached through a link."""
        if not is_local(table.location) or not is_within(folder, table.location):
            return False
        direct = f"{self.resolve(table.location)}/{folder.removeprefix(table.location)}"
        return self.resolve(folder) != self._speller.path(os.path.normpath(direct))

    def refuse_link(self, table: Table, folder: str) -> None:
        if self.crosses_link(table, folder):
            raise StorageError(
                f"cannot write to {folder}: it is reached through a symbolic link in the folder "
                f"of table {table.name}; give the partition its real folder as its LOCATION"
            )

    def locks_for(self, table_ids: Collection[str], paths: Iterable[str]) -> set[str]:
        """The locks that a writer of these tables and paths must take.

        There is one for each table that could see the change, so a reader needs only the lock on
        its own table's location.
        """
        touched = set(map(self.resolve, paths))
        touched |= {folder for folder, ids in self._tables.items() if not ids.isdisjoint(table_ids)}
        at_or_above = {above for folder in touched for above in lineage(folder)}
        below = tuple(f"{folder.rstrip('/')}/" for folder in touched)
        touched_globs = {  # a glob may match anything below the folder that it starts in
            self._homes[table_id]
            for pattern, ids in self._tables.items()
            if has_wildcard(pattern) and fixed_folder(pattern) in at_or_above
            for table_id in ids
        }
        return touched_globs | {
            self._homes[table_id]
            for folder, ids in self._tables.items()
            if folder in at_or_above or folder.startswith(below)
            for table_id in ids
        }

    def _resolve_uncached(self, path: str) -> str:
        """`realpath`, looking at each shared parent only once."""
        parent, _, name = path.rpartition("/")
        if parent in self._link_free and name not in ("", ".", ".."):
            return f"{self.resolve(parent)}/{name}"
        if not is_local(path):
            return path
        parent, name = os.path.split(path)
        if name in ("", ".", "..") or os.path.islink(path):
            return real_path(path)
        return self._speller.child(self.resolve(parent), name)


def _link_free_parents(folders: Iterable[str]) -> set[str]:
    """The parents of many of these folders that contain no symlink, found by one listing each."""
    found = set()
    for parent, count in Counter(folder.rpartition("/")[0] for folder in folders).items():
        if count >= _LOCATIONS_WORTH_A_LISTING and is_local(parent):
            with suppress(OSError), os.scandir(parent) as entries:
                if not any(map(os.DirEntry.is_symlink, entries)):
                    found.add(parent)
    return found
