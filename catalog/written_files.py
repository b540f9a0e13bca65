"""Which files of a table Warre wrote. Only those are ever deleted without being asked for."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from warre.catalog.backend import Backend

FileKey = tuple[bytes, int, int]
"""A file's name, size and modification time. One that anyone has changed is no longer ours.

The time is a negative placeholder for an object that has yet to arrive in its store.
"""

_IS_THE_FILE = "(table_id, name, size, modified_ns) = (?, ?, ?, ?)"


class WrittenFiles:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._run = backend.run

    def add(self, table_id: str, key: FileKey) -> None:
        self._run(
            "INSERT INTO written_files VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING", table_id, *key
        )

    def has(self, table_id: str, key: FileKey) -> bool:
        return bool(self._run(f"SELECT 1 FROM written_files WHERE {_IS_THE_FILE}", table_id, *key))

    def of_table(self, table_id: str) -> list[FileKey]:
        query = "SELECT name, size, modified_ns FROM written_files WHERE table_id = ?"
        return self._run(query, table_id)

    def remove(self, table_id: str, key: FileKey) -> bool:
        """Returns whether Warre wrote this file."""
        statement = f"DELETE FROM written_files WHERE {_IS_THE_FILE}"
        return bool(self._backend.update(statement, table_id, *key))

    def remove_table(self, table_id: str) -> None:
        self._run("DELETE FROM written_files WHERE table_id = ?", table_id)

    def set_arrival_times(self, arrived: Iterable[FileKey]) -> None:
        """Replace placeholders by the times that a store gave. Until then the files are others'."""
        times = defaultdict(list)
        for name, size, modified_ns in arrived:
            times[name, size].append(modified_ns)
        with self._backend.transaction():
            query = "SELECT * FROM written_files WHERE modified_ns < 0"
            for table_id, name, size, placeholder in self._run(query):
                if times[name, size]:
                    self.remove(table_id, (name, size, placeholder))
                    self.add(table_id, (name, size, times[name, size].pop()))
