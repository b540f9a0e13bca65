"""Which warehouse this is, where it was last opened, and whether it is a copy of another."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from typing import NamedTuple

from warre.catalog.backend import Backend


class Home(NamedTuple):
    """The warehouse's path, and the inode of its state folder. Empty until it is first opened."""

    path: str
    inode: str


class Identity:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._run = backend.run

    def id(self) -> str:
        """Copies and backups share it."""
        return str(self._run("SELECT id FROM warehouse")[0][0])

    def home(self) -> Home:
        ((path, inode),) = self._run("SELECT home, inode FROM warehouse")
        return Home(os.fsdecode(path), inode)

    def set_home(self, home: Home) -> None:
        self._run("UPDATE warehouse SET home = ?, inode = ?", os.fsencode(home.path), home.inode)

    def borrowed_folders(self) -> dict[str, str]:
        """The folders outside a copy that were the original's, each with the original's path."""
        rows = self._run("SELECT folder, original FROM borrowed_folders")
        return {os.fsdecode(folder): os.fsdecode(original) for folder, original in rows}

    def borrow(self, folders: Iterable[str], original: str) -> None:
        for folder in folders:
            self._run(
                "INSERT INTO borrowed_folders VALUES (?, ?) ON CONFLICT DO NOTHING",
                os.fsencode(folder),
                os.fsencode(original),
            )

    def is_backup(self) -> bool:
        """Whether it is a backup that no statement has changed since."""
        return bool(self._run("SELECT is_backup FROM warehouse")[0][0])

    def note_change(self) -> None:
        self._run("UPDATE warehouse SET is_backup = 0 WHERE is_backup = 1")

    def become_backup(self, managed: Iterable[str], place_of: Callable[[str], str]) -> None:
        """Bring the databases and these tables to their places, and forget what stays behind."""
        for name in ("trash_bins", "trash", "journal", "checksums", "borrowed_folders", "links"):
            self._run(f"DELETE FROM {name}")
        self._run("UPDATE warehouse SET is_backup = 1")
        self.set_home(Home("", ""))
        self._relocate("databases", "TRUE", (), place_of)
        for table_id in managed:
            self._relocate("tables", "id = ?", (table_id,), place_of)
            for name in ("partitions", "tombstones"):
                self._relocate(name, "table_id = ?", (table_id,), place_of)

    def _relocate(
        self, name: str, condition: str, values: tuple[str, ...], place_of: Callable[[str], str]
    ) -> None:
        key = {"databases": "name", "tables": "id"}.get(name, "key")
        for row, old in self._run(f"SELECT {key}, location FROM {name} WHERE {condition}", *values):
            if (new := place_of(self._backend.full_path(old))) != old:
                self._run(
                    f"UPDATE {name} SET location = ?"
                    f" WHERE {condition} AND {key} = ? AND location = ?",
                    *(new, *values, row, old),
                )
