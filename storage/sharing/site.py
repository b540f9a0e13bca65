"""A session's hold on a shared warehouse. docs/internals/sharing.md says where each part lives."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path

from warre.catalog.postgres.coordinator import PostgresCoordinator
from warre.core.errors import StorageError
from warre.storage.address import Address
from warre.storage.commit.file_coordinator import FileCoordinator
from warre.storage.commit.workspace import Workspace
from warre.storage.fs.links import Links
from warre.storage.fs.paths import STATE_FOLDER
from warre.storage.sharing.bucket_state import RecordedLinks
from warre.storage.sharing.marker import read_marker
from warre.storage.sharing.pair import Pair
from warre.storage.site import Site
from warre.storage.spare_metastore import SPARE, is_spare_due, save_spare


class SharedSite(Site):
    """Scratch files and the cache stay on this machine, and outlast a lost connection."""

    def __init__(self, pair: Pair) -> None:
        self._pair = pair
        state, backend = pair.state, pair.backend
        super().__init__(state, backend, PostgresCoordinator(backend, state.work))
        scratch = str(pair.own_folder / STATE_FOLDER / "scratch")
        self._scratch = Workspace(scratch, FileCoordinator(scratch, scratch), Links())
        self._has_written = False
        with suppress(OSError):  # then scratch files go to the system's temporary folder
            os.makedirs(pair.own_folder / STATE_FOLDER, 0o700, exist_ok=True)
            os.makedirs(scratch, 0o700, exist_ok=True)
        if pair.is_on_disk:
            backend.check_warehouse = self._require_marker

    @classmethod
    def open(cls, address: Address) -> SharedSite:
        pair = Pair(address)
        try:
            pair.open()
            return cls(pair)
        except BaseException:
            pair.close()
            raise

    @property
    def cache_folder(self) -> Path:
        return self._pair.own_folder / STATE_FOLDER / "cache"

    def scratch_folder(self) -> str:
        return self._scratch.scratch_folder()

    def note_home(self) -> None:
        """A copy was refused as it was opened."""

    def begin_writing(self) -> None:
        self.coordinator.require_locks()  # an idle session connects again now, and not half way
        self.workspace.folder()  # it cannot join in a transaction, which may be rolled back
        self._has_written = True

    def refresh_spare(self, is_closing: bool) -> None:
        spare = self.state.root / SPARE
        size = spare.stat().st_size if spare.exists() else 0
        if self._has_written and is_spare_due(spare, size, is_closing):
            self._has_written = False
            save_spare(self.metastore.backend, spare, self.workspace.folder())
            self.state.publish(spare)

    def sweep(self) -> None:
        self.links.reveal(self.state.trash)
        super().sweep()
        with suppress(OSError):
            self._scratch.sweep(lambda _: False)

    def abandon(self) -> None:
        super().abandon()
        self._scratch.abandon()

    def _new_links(self) -> Links:
        pair = self._pair
        return Links() if pair.is_on_disk else RecordedLinks(pair.backend, pair.state.trash)

    def _require_marker(self) -> None:
        now, opened = read_marker(self.state.home), self._pair.marker
        if not (now and opened and now.token == opened.token):
            raise StorageError(
                f"the warehouse {self.state.home} was moved, unmounted or recovered while it was "
                "open; connect again"
            )
