"""The file moves of commits that are decided but not yet carried out, and their recovery.

A writer holds its locks from before it saves an entry until after it deletes it. So whoever
gets a lock and finds an entry under it knows that the writer died, and finishes the moves.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any

from warre.catalog.connection import Connection
from warre.core.errors import StorageError
from warre.storage.fs.base import Moves
from warre.storage.fs.disk import os_errors
from warre.storage.fs.filesystem import apply_moves
from warre.storage.fs.locks import hold_locations
from warre.storage.trash.bins import note_arrival_times


class Journal:
    def __init__(self, connection: Connection, lock_folder: str) -> None:
        self._connection = connection
        self._lock_folder = lock_folder

    @contextmanager
    def locked(self, locations: Collection[str], exclusive: bool) -> Iterator[None]:
        """Lock resolved locations, with no commit half done in any of them."""
        carried_out: set[str] = set()
        while True:
            with self._hold(locations, exclusive):
                abandoned = {
                    commit_id: locks
                    for commit_id, locks in self._entries().items()
                    if commit_id not in carried_out and not locks.isdisjoint(locations)
                }
                if not abandoned:
                    yield
                    return
            for commit_id, locks in abandoned.items():
                self._recover(commit_id, locks)
                if exclusive:  # moves may be repeated only until the next write
                    self._forget(commit_id)
                carried_out.add(commit_id)

    def recover(self) -> None:
        """Finish what can be finished. The rest is reported to whoever uses its tables."""
        for commit_id, locks in self._entries().items():
            with suppress(StorageError):
                self._recover(commit_id, locks)

    def record(self, commit_id: str, owner: str, locks: Collection[str], moves: Moves) -> None:
        stored = self._connection.stored_path
        self._connection.run(
            "INSERT INTO journal (id, owner, locks, moves) VALUES (?, ?, ?, ?)",
            commit_id,
            owner,
            json.dumps(list(map(stored, locks))),
            json.dumps(_convert_paths(vars(moves), stored)),
        )

    def finish(self, commit_id: str, moves: Moves) -> None:
        """Carry out an entry's moves, durably, and only then forget it. Its locks are held."""
        try:
            with os_errors("move files"):
                arrived = apply_moves(moves)
        except StorageError as error:
            raise StorageError(
                f"{error.message}; the statement that moves them is committed, and it will be "
                "completed on the next use of its tables once this is put right"
            ) from error
        with suppress(StorageError):  # a full disk need not stop the tables from being read
            if arrived:
                note_arrival_times(self._connection, arrived)
            self._forget(commit_id)

    def is_unfinished(self, commit_id: str) -> bool:
        return bool(self._connection.run("SELECT 1 FROM journal WHERE id = ?", commit_id))

    def has_entry_of(self, owner: str) -> bool:
        return bool(self._connection.run("SELECT 1 FROM journal WHERE owner = ?", owner))

    def _forget(self, commit_id: str) -> None:
        self._connection.run("DELETE FROM journal WHERE id = ?", commit_id)

    def _entries(self) -> dict[str, set[str]]:
        return {
            commit_id: set(map(self._connection.full_path, self._decoded(locks)))
            for commit_id, locks in self._connection.run("SELECT id, locks FROM journal")
        }

    def _recover(self, commit_id: str, locks: Collection[str]) -> None:
        with self._hold(locks, exclusive=True):
            # Read it under the locks: by now its writer or another process may have finished it.
            for (text,) in self._connection.run(
                "SELECT moves FROM journal WHERE id = ?", commit_id
            ):
                steps = _convert_paths(self._decoded(text), self._connection.full_path)
                self.finish(commit_id, Moves(**steps))

    def _decoded(self, text: str) -> Any:
        try:
            return json.loads(text)
        except ValueError as error:
            raise self._connection.damaged(f"its journal cannot be read: {error}") from error

    def _hold(self, locations: Collection[str], exclusive: bool) -> AbstractContextManager[None]:
        # Relative, so that processes which mount the warehouse at different paths agree.
        names = map(self._connection.stored_path, locations)
        return hold_locations(self._lock_folder, names, exclusive)


def _convert_paths(steps: dict[str, Any], convert: Callable[[str], str]) -> dict[str, Any]:
    return {
        name: {convert(source): convert(target) for source, target in paths.items()}
        if isinstance(paths, dict)
        else list(map(convert, paths))
        for name, paths in steps.items()
    }
