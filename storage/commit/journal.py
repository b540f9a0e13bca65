"""The file moves of commits that are decided but not yet carried out, and their recovery.

A writer holds its locks from before it saves an entry until after it deletes it. So whoever
gets a lock and finds an entry under it knows that the writer died, and finishes the moves.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

from warre.catalog.coordinator import Coordinator
from warre.catalog.metastore import Metastore
from warre.core.errors import StorageError
from warre.storage.fs.base import Moves
from warre.storage.fs.disk import os_errors
from warre.storage.fs.filesystem import apply_moves
from warre.storage.trash.bins import file_key


class Journal:
    def __init__(self, metastore: Metastore, coordinator: Coordinator) -> None:
        self._metastore = metastore
        self._records = metastore.journal
        self._coordinator = coordinator

    @contextmanager
    def locked(self, locations: Collection[str], exclusive: bool) -> Iterator[None]:
        """Lock resolved locations, with no commit half done in any of them."""
        carried_out: set[str] = set()
        while True:
            with self._hold(locations, exclusive):
                abandoned = {
                    commit_id: locks
                    for commit_id, locks in self._records.locks().items()
                    if commit_id not in carried_out and not locks.isdisjoint(locations)
                }
                if not abandoned:
                    yield
                    return
            for commit_id, locks in abandoned.items():
                self._recover(commit_id, locks)
                # The entry could not be deleted. It must go before a write, after which repeating
                # it is unsafe.
                if exclusive and self._records.locks().get(commit_id):
                    self._records.remove(commit_id)
                carried_out.add(commit_id)

    def recover(self) -> None:
        """Finish the commits of dead writers.

        One that fails is reported when its tables are used.
        """
        for commit_id, locks in self._records.locks().items():
            with suppress(StorageError):
                self._recover(commit_id, locks)

    def record(self, commit_id: str, locks: Collection[str], moves: Moves) -> None:
        self._records.add(commit_id, self._coordinator.session, locks, vars(moves))

    def finish(self, commit_id: str, moves: Moves) -> list[str]:
        """Carry out an entry's moves, durably, and only then forget it. Its locks are held.

        Old files that a store refuses to give up stay in the entry, which hides them and blocks
        no one. Returns a warning if there are any.
        """
        try:
            with os_errors("move files"):
                arrived, left, refusals = apply_moves(moves)
        except StorageError as error:
            raise StorageError(
                f"{error.message}; the statement that moves them is committed, and it will be "
                "completed on the next use of its tables once this is put right"
            ) from error
        with suppress(StorageError):  # a full disk need not stop the tables from being read
            if arrived:
                keys = (file_key(file.path, file) for file in arrived)
                self._metastore.written_files.set_arrival_times(keys)
                self._metastore.checksums.set_times((f.path, f.modified_ns) for f in arrived)
            if not left:
                self._records.remove(commit_id)
        if left and (left != moves or self._records.locks().get(commit_id)):
            self._records.keep_unlocked(commit_id, vars(left))
        return [
            f"{len(refusals)} old file(s) could not be removed; Warre no longer reads them, and "
            f"will try again, but other programs still see them: {first}"
            for first in refusals[:1]
        ]

    def _recover(self, commit_id: str, locks: Collection[str]) -> None:
        with self._hold(locks, exclusive=True):
            # Read it under the locks: by now its writer or another process may have finished it.
            if (steps := self._records.steps(commit_id)) is not None:
                self.finish(commit_id, Moves(**steps))

    def _hold(self, locations: Collection[str], exclusive: bool) -> AbstractContextManager[None]:
        # Relative, so that processes which mount the warehouse at different paths agree.
        names = map(self._metastore.backend.stored_path, locations)
        return self._coordinator.lock(names, exclusive)
