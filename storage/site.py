"""Where an open warehouse keeps its own state: the metastore, the locks and the work folders."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from pathlib import Path

from warre.catalog.backend import Backend
from warre.catalog.coordinator import Coordinator
from warre.catalog.metastore import Metastore
from warre.catalog.sqlite import SqliteBackend
from warre.storage.commit.file_coordinator import FileCoordinator
from warre.storage.commit.workspace import Workspace
from warre.storage.copies import note_home
from warre.storage.fs.disk import os_errors
from warre.storage.fs.links import Links
from warre.storage.fs.paths import METASTORE, STATE_FOLDER
from warre.storage.spare_metastore import SPARE, refresh_spare, refuse_lost_state
from warre.storage.state_folder import StateFolder


class Site(ABC):
    """One session's hold on that state."""

    def __init__(self, state: StateFolder, backend: Backend, coordinator: Coordinator) -> None:
        self.state = state
        self.coordinator = coordinator
        self.metastore = Metastore(backend, lambda: coordinator.session)
        self.links = self._new_links()
        self.workspace = Workspace(state.work, coordinator, self.links)

    @property
    @abstractmethod
    def cache_folder(self) -> Path: ...

    @abstractmethod
    def scratch_folder(self) -> str:
        """A private folder, which goes when the session ends or its process dies."""

    @abstractmethod
    def note_home(self) -> None:
        """Detect, before the first change, whether this warehouse is a copy of another."""

    @abstractmethod
    def begin_writing(self) -> None:
        """Get ready for a transaction."""

    @abstractmethod
    def refresh_spare(self, is_closing: bool) -> None:
        """Copy the metastore to its spare, if it has changed and a copy is due."""

    def sweep(self) -> None:
        self.workspace.sweep(self.metastore.journal.has_commit_of)

    def abandon(self) -> None:
        """Leave the session's folders to the next sweep."""
        self.workspace.abandon()

    def _new_links(self) -> Links:
        return Links()


class EmbeddedSite(Site):
    """All of it is in the warehouse's folder, for the processes of one machine."""

    def __init__(self, root: Path) -> None:
        state, locks = StateFolder(root), root / STATE_FOLDER / "locks"
        refuse_lost_state(root)
        state.make(str(locks))
        was_used = bool(os.listdir(locks)) or (root / SPARE).exists()
        backend = SqliteBackend(root / METASTORE, root, was_used)
        super().__init__(state, backend, FileCoordinator(str(locks), state.work))
        self._is_home_noted = False

    @property
    def cache_folder(self) -> Path:
        return self.state.root / STATE_FOLDER / "cache"

    def scratch_folder(self) -> str:
        return self.workspace.scratch_folder()

    def note_home(self) -> None:
        if not self._is_home_noted:
            with os_errors(f"open the warehouse {self.state.root}"):
                note_home(self.metastore, str(self.state.root))
            self._is_home_noted = True

    def begin_writing(self) -> None:
        self.note_home()

    def refresh_spare(self, is_closing: bool) -> None:
        refresh_spare(self.metastore.backend, self.state.root, self.workspace.folder, is_closing)
