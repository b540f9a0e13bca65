"""The checksums of managed tables' files. A record follows its file wherever a commit moves it."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from warre.catalog.backend import Backend

NO_TABLE = ""
"""The owner of a file that no table is to miss, such as one in the trash."""

_FOLDERS_IN_A_QUERY = 500
_IS_THE_FILE = "folder = ? AND name = ?"
_IS_WITHIN = "(folder = ? OR folder >= ? AND folder < ?)"


class Checksum(NamedTuple):
    """A file's size, and the digests of its blocks, one after another."""

    size: int
    digests: bytes


class FileRecord(NamedTuple):
    checksum: Checksum
    modified_ns: int


class ChecksumRecords:
    """The stored checksums of data files, keyed by path with folder symlinks resolved."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._run = backend.run

    def add(self, table_id: str, path: str, record: FileRecord) -> None:
        self.forget(path)
        self._run(
            "INSERT INTO checksums (folder, name, table_id, size, digests, modified_ns)"
            " VALUES (?, ?, ?, ?, ?, ?)",
            *self._key(path),
            table_id,
            *record.checksum,
            record.modified_ns,
        )

    def of_file(self, path: str) -> Checksum | None:
        query = f"SELECT size, digests FROM checksums WHERE {_IS_THE_FILE}"
        return next((Checksum(*row) for row in self._run(query, *self._key(path))), None)

    def in_folders(self, table_id: str, folders: Sequence[str]) -> dict[str, dict[str, FileRecord]]:
        """A table's records, by folder and then by name."""
        found: defaultdict[str, dict[str, FileRecord]] = defaultdict(dict)
        for start in range(0, len(folders), _FOLDERS_IN_A_QUERY):
            full = {self._stored(at): at for at in folders[start : start + _FOLDERS_IN_A_QUERY]}
            rows = self._run(
                "SELECT folder, name, table_id, size, digests, modified_ns FROM checksums"
                f" WHERE folder IN ({','.join('?' * len(full))})",
                *full,
            )
            for folder, name, owner, size, digests, modified_ns in rows:
                if owner == table_id:
                    record = FileRecord(Checksum(size, digests), modified_ns)
                    found[full[folder]][os.fsdecode(name)] = record
        return found

    def paths_within(self, folder: str) -> list[str]:
        query = f"SELECT folder, name FROM checksums WHERE {_IS_WITHIN}"
        return [self._path(*row) for row in self._run(query, *self._range(folder))]

    def all_files(self) -> dict[str, FileRecord]:
        rows = self._run("SELECT folder, name, size, digests, modified_ns FROM checksums")
        return {
            self._path(folder, name): FileRecord(Checksum(size, digests), modified_ns)
            for folder, name, size, digests, modified_ns in rows
        }

    def move(self, source: str, target: str, table_id: str) -> None:
        self.forget(target)
        self._run(
            f"UPDATE checksums SET folder = ?, name = ?, table_id = ? WHERE {_IS_THE_FILE}",
            *self._key(target),
            table_id,
            *self._key(source),
        )

    def set_times(self, times: Iterable[tuple[str, int]]) -> None:
        """An object gets its time only when it arrives in its store."""
        with self._backend.transaction():
            for path, modified_ns in times:
                statement = f"UPDATE checksums SET modified_ns = ? WHERE {_IS_THE_FILE}"
                self._run(statement, modified_ns, *self._key(path))

    def forget(self, path: str) -> None:
        self._run(f"DELETE FROM checksums WHERE {_IS_THE_FILE}", *self._key(path))

    def forget_within(self, folder: str) -> None:
        self._run(f"DELETE FROM checksums WHERE {_IS_WITHIN}", *self._range(folder))

    def forget_table(self, table_id: str) -> None:
        self._run("DELETE FROM checksums WHERE table_id = ?", table_id)

    def _stored(self, folder: str) -> bytes:
        return os.fsencode(self._backend.stored_path(folder))  # it need not be UTF-8

    def _key(self, path: str) -> tuple[bytes, bytes]:
        folder, name = os.path.split(path)
        return self._stored(folder), os.fsencode(name)

    def _path(self, folder: bytes, name: bytes) -> str:
        return os.path.join(self._backend.full_path(os.fsdecode(folder)), os.fsdecode(name))

    def _range(self, folder: str) -> tuple[bytes, bytes, bytes]:
        stored = self._stored(folder)
        return stored, stored + b"/", stored + b"0"  # the character that follows the slash
