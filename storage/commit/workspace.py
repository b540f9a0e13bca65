"""Each session's own folder, for staged files, scratch files and temporary tables."""

from __future__ import annotations

import os
import threading
import uuid
from collections.abc import Callable
from contextlib import ExitStack, suppress

from warre.catalog.coordinator import Coordinator
from warre.core import forks
from warre.storage.fs.disk import sync_folders
from warre.storage.fs.filesystem import is_at_hand, make_private_folder
from warre.storage.fs.links import Links


class Workspace:
    """A session's folder. It holds folders and links to them; plain files are the coordinator's."""

    def __init__(self, work_folder: str, coordinator: Coordinator, links: Links) -> None:
        self.links = links
        self._work_folder = work_folder
        self._coordinator = coordinator
        self._folder = ""
        self._temporary: str | None = None
        self._making = threading.Lock()
        self._clean_up = ExitStack()
        forks.finalize(self, self._clean_up.close)

    def folder(self) -> str:
        """The folder is made when first needed, so that a read-only warehouse can be opened."""
        with self._making:
            if os.path.basename(self._folder) != self._coordinator.session:
                self._coordinator.join()  # first, or a sweep would take it for a dead session's
                folder = os.path.join(self._work_folder, self._coordinator.session)
                os.makedirs(folder, 0o700, exist_ok=True)
                self._folder = folder
            return self._folder

    def scratch_folder(self) -> str:
        with suppress(OSError):
            folder = os.path.join(self.folder(), "scratch")
            os.makedirs(folder, 0o700, exist_ok=True)
            return folder
        with self._making:  # a warehouse that is read-only or full can still be queried
            if self._temporary is None:
                temporary = forks.temporary_folder(prefix="warre-")
                self._temporary = self._clean_up.enter_context(temporary)
            return self._temporary

    def new_folder(self, near: str) -> str:
        """A folder with a unique name, or a link to one, on the filesystem of `near`."""
        path = os.path.join(self.folder(), uuid.uuid4().hex)
        make_private_folder(path, near)
        self.links.share(path)
        return path

    def sync(self) -> None:
        sync_folders([self.folder(), self._work_folder])

    def sweep(self, has_unfinished_commit: Callable[[str], bool]) -> None:
        """Remove what dead sessions left, unless a commit still has to move it into a table."""
        self._coordinator.reap(lambda dead: not has_unfinished_commit(dead) and self._clear(dead))

    def abandon(self) -> None:
        """Leave the folder to the next sweep."""
        with self._making:
            self._clean_up.close()
            self._coordinator.leave()
            self._folder = ""

    def _clear(self, session: str) -> bool:
        """Remove a dead session's folders.

        False if some remain in a bucket that we have not used.
        """
        self.links.reveal(top := os.path.join(self._work_folder, session))
        if not os.path.isdir(top):
            return True
        with os.scandir(top) as entries:
            folders = [entry.path for entry in entries if not entry.is_file(follow_symlinks=False)]
        for path in sorted(filter(is_at_hand, folders), key=os.path.islink):  # local ones first
            self.links.remove_folder(path)
        return not any(map(os.path.lexists, folders))
