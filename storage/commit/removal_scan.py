"""Finds the files that a removal takes, and leaves alone those of other tables."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass

from warre.core.errors import StorageError
from warre.storage.commit.file_changes import Removal
from warre.storage.commit.ownership import FolderOwners
from warre.storage.commit.tree import Tree
from warre.storage.fs import filesystem
from warre.storage.fs.paths import STATE_FOLDER, is_data_name, lineage
from warre.storage.tables.lake_folders import is_lake_root


@dataclass(frozen=True)
class RemovalScan:
    """Walks the folders of a removal, and adds to the plan's `emptied_folders` and `warnings`."""

    owners: FolderOwners
    tree: Tree
    emptied_folders: list[str]
    warnings: list[str]

    def root(self, removal: Removal, folder: str) -> str | None:
        """The real path to clear, if any. Only OVERWRITE and TRUNCATE follow a link to it."""
        table = removal.table
        path = filesystem.normal_path(folder)
        parent = os.path.dirname(path)
        if removal.keeps_folders:
            self.owners.refuse_link(table, folder)
            root = self.owners.resolve(folder)
            if self.tree.leads_to_file(root):
                raise StorageError(f"cannot overwrite {folder}: it is a file, not a folder")
            return root if self.tree.is_folder(root) else None
        if removal.reason.takes_single_files:
            self.owners.refuse_link(table, parent)
            self._refuse_nested(removal, folder)
        root = filesystem.in_real_folder(path, self.owners.resolve)
        if not self.tree.has(root):
            return None
        if removal.is_drop and (
            self.owners.crosses_link(table, parent)
            or folder in removal.spared
            or self.owners.is_owned(root)
            or self.owners.is_read_by_another(root, table.id)
        ):
            self.warnings.append(f"files in {folder} stay there, since the folder has another use")
            return None
        return root

    def contents(self, removal: Removal, folder: str, path: str) -> Iterator[str]:
        """The files and links at or below the real `path` of `folder`. No link is followed."""
        if not self.tree.is_folder(path):
            yield path
            return
        for name in self.tree.names(path):
            child, real_child = os.path.join(folder, name), os.path.join(path, name)
            if name.startswith(STATE_FOLDER) or child in removal.spared:
                continue
            if removal.keeps_folders and not is_data_name(name):
                continue
            if self._is_anothers(removal, real_child) or self._is_lake(real_child):
                self.warnings.append(f"{child} stays, since it is another table's or database's")
                continue
            yield from self.contents(removal, child, real_child)
            if self.tree.is_folder(real_child):
                self.emptied_folders.append(real_child)

    def _is_anothers(self, removal: Removal, path: str) -> bool:
        """Whether the path must stay because it belongs to another table or database.

        A file that another table merely reads stays only in a drop. If an overwrite left it, this
        table would keep its old rows.
        """
        if self.owners.is_owned(path) and not self.tree.leads_to_file(path):
            return True
        return removal.is_drop and self.owners.is_read_by_another(path, removal.table.id)

    def _is_lake(self, path: str) -> bool:
        """Such a folder is another table's, even if this warehouse has no name for it."""
        return self.tree.is_folder(path) and is_lake_root(path, self.tree.names(path))

    def _refuse_nested(self, removal: Removal, path: str) -> None:
        """Refuse to rewrite a file in a subfolder that is another table's location."""
        for above in lineage(path):
            if above in removal.spared or above == removal.table.location:
                return
            if self.owners.is_owned(self.owners.resolve(above)):
                raise StorageError(f"cannot rewrite {path}: {above} is another table's folder")
