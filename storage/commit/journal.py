"""The file moves of commits that are decided but not yet carried out, and their recovery.

A writer holds its locks from before it saves an entry until after it deletes it. So whoever
gets a lock and finds an entry under it knows that the writer died, and finishes the moves.

A writer that has only lost its connection may be about to make one more move. On a disk, its gate
stops that. In a bucket nothing can, so the move is made harmless: what it would copy is deleted,
and no later file gets a name that it would delete.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress

from warre.catalog.coordinator import Coordinator
from warre.catalog.metastore import Metastore
from warre.core.errors import StorageError
from warre.storage.commit.gates import only_gate
from warre.storage.fs.base import FileStatus, Moves
from warre.storage.fs.disk import os_errors
from warre.storage.fs.fence import NO_FENCE, Fence
from warre.storage.fs.filesystem import apply_moves
from warre.storage.fs.paths import is_in_private_folder
from warre.storage.fs.urls import is_url
from warre.storage.trash.bins import file_key


class Journal:
    def __init__(self, metastore: Metastore, coordinator: Coordinator, gates: str) -> None:
        self._gates = gates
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

    def term(self) -> int:
        return self._coordinator.term()

    def require_locks(self) -> None:
        self._coordinator.require_locks()

    def fenced_paths(self) -> frozenset[str]:
        """The URLs that no new file may have."""
        return self._records.fenced_paths() if self._coordinator.can_lose_locks else frozenset()

    def record(self, commit_id: str, locks: Collection[str], moves: Moves) -> None:
        self._records.add(commit_id, self._coordinator.session, locks, vars(moves))

    def finish(self, commit_id: str, moves: Moves, takes_over: bool = False) -> list[str]:
        """Carry out an entry's moves, durably, and only then forget it. Its locks are held.

        Old files that a store refuses to give up stay in the entry, which hides them and blocks
        no one. Returns a warning if there are any.
        """
        try:
            with os_errors("move files"), self._fence(commit_id) as fence:
                arrived, left, refusals = apply_moves(moves, fence)
        except StorageError as error:
            self._coordinator.require_locks()  # their loss is the cause to report
            raise StorageError(
                f"{error.message}; the statement that moves them is committed, and it will be "
                "completed on the next use of its tables once this is put right"
            ) from error
        if takes_over and self._coordinator.can_lose_locks:
            self._note_arrivals(arrived)
            self._disarm(moves)
        with suppress(StorageError):  # a full disk need not stop the tables from being read
            self._note_arrivals(arrived)
            if not left:
                self._records.remove(commit_id)
        if left and (left != moves or self._records.locks().get(commit_id)):
            self._records.keep_unlocked(commit_id, vars(left))
        return [
            f"{len(refusals)} old file(s) could not be removed; Warre no longer reads them, and "
            f"will try again, but other programs still see them: {first}"
            for first in refusals[:1]
        ]

    def _note_arrivals(self, arrived: list[FileStatus]) -> None:
        if arrived:
            self._metastore.written_files.set_arrival_times(file_key(f.path, f) for f in arrived)
            self._metastore.checksums.set_times((f.path, f.modified_ns) for f in arrived)

    def _fence(self, commit_id: str) -> AbstractContextManager[Fence]:
        if not self._coordinator.can_lose_locks:
            return nullcontext(NO_FENCE)
        return only_gate(self._gates, commit_id, self._coordinator)

    def _disarm(self, moves: Moves) -> None:
        """Make the remote moves of a finished commit harmless, should one be made again."""
        staged = [url for url in filter(is_url, moves.arrivals) if is_in_private_folder(url)]
        apply_moves(Moves(deletions=staged))
        taken = filter(is_url, (*moves.retirements, *moves.deletions, *moves.arrivals))
        if urls := set(taken).difference(staged):
            self._records.fence(urls)

    def _recover(self, commit_id: str, locks: Collection[str]) -> None:
        with self._hold(locks, exclusive=True):
            # Read it under the locks: by now its writer or another process may have finished it.
            if (steps := self._records.steps(commit_id)) is not None:
                self.finish(commit_id, Moves(**steps), takes_over=bool(locks))

    def _hold(self, locations: Collection[str], exclusive: bool) -> AbstractContextManager[None]:
        # Relative, so that processes which mount the warehouse at different paths agree.
        names = map(self._metastore.backend.stored_path, locations)
        return self._coordinator.lock(names, exclusive)
