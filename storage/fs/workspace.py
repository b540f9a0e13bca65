"""Each open Store's own folder, for staged files, scratch files and its readers' pins.

The owner holds a lock on the file `alive` in it, so a folder whose lock is free was left by a
process that died. A pin is an empty file that a running query leaves, named for the time at which
it began. The trash keeps every file that was retired after the oldest pin.
"""

from __future__ import annotations

import fcntl
import os
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

from warre.core import forks
from warre.core.errors import StorageError
from warre.storage.fs.disk import sync_folders
from warre.storage.fs.filesystem import is_at_hand, make_private_folder, remove_private_folder
from warre.storage.fs.locks import file_lock

_ALIVE = "alive"
_PIN = "pin-"


class Workspace:
    def __init__(self, work_folder: str) -> None:
        self.owner = uuid.uuid4().hex
        self._work_folder = work_folder
        self._sweep_lock = work_folder + ".lock"
        self._folder = os.path.join(work_folder, self.owner)
        self._is_made = False
        self._temporary: str | None = None
        self._making = threading.Lock()
        self._alive = ExitStack()
        forks.finalize(self, self._alive.close)

    def folder(self) -> str:
        """The folder is made when first needed, so that a read-only warehouse can be opened."""
        with self._making:
            if not self._is_made:
                with file_lock(self._sweep_lock, fcntl.LOCK_SH):  # no sweep sees it half made
                    os.makedirs(self._folder, 0o700, exist_ok=True)
                    alive = os.path.join(self._folder, _ALIVE)
                    self._alive.enter_context(file_lock(alive, fcntl.LOCK_EX))
                self._is_made = True
        return self._folder

    def scratch_folder(self) -> str:
        with suppress(OSError):
            folder = os.path.join(self.folder(), "scratch")
            os.makedirs(folder, 0o700, exist_ok=True)
            return folder
        with self._making:  # a warehouse that is read-only or full can still be queried
            if self._temporary is None:
                self._temporary = self._alive.enter_context(forks.temporary_folder(prefix="warre-"))
            return self._temporary

    def has_folder_of(self, owner: str) -> bool:
        return os.path.isdir(os.path.join(self._work_folder, owner))

    def new_folder(self, near: str) -> str:
        """A folder with a unique name, or a link to one, on the filesystem of `near`."""
        path = os.path.join(self.folder(), uuid.uuid4().hex)
        make_private_folder(path, near)
        return path

    def sync(self) -> None:
        sync_folders([self.folder(), self._work_folder])

    @contextmanager
    def pinned(self) -> Iterator[None]:
        pin = None
        with suppress(OSError):  # a warehouse that is read-only or full can still be read
            pin = os.path.join(self.folder(), f"{_PIN}{time.time_ns()}-{uuid.uuid4().hex}")
            os.close(os.open(pin, os.O_CREAT | os.O_WRONLY, 0o600))
        try:
            yield
        finally:
            if pin:
                with suppress(OSError):
                    os.unlink(pin)

    def oldest_pin_ns(self) -> int:
        """No running query needs a file that was retired before this time."""
        times = [time.time_ns()]
        for owner in os.listdir(self._work_folder):
            with suppress(FileNotFoundError, NotADirectoryError):
                names = os.listdir(os.path.join(self._work_folder, owner))
                times += (int(name.split("-")[1]) for name in names if name.startswith(_PIN))
        return min(times)

    def sweep(self, has_unfinished_commit: Callable[[str], bool]) -> None:
        """Remove what dead owners left, unless a commit still has to move it into a table."""
        with file_lock(self._sweep_lock, fcntl.LOCK_EX):
            owners = os.listdir(self._work_folder)
        for owner in owners:
            folder = os.path.join(self._work_folder, owner)
            # The lock fails if the owner is alive, or if another process has just swept the folder.
            with (
                suppress(OSError, StorageError),
                file_lock(os.path.join(folder, _ALIVE), fcntl.LOCK_EX | fcntl.LOCK_NB),
            ):
                if not has_unfinished_commit(owner):
                    _remove_work(folder)

    def abandon(self) -> None:
        """Leave the folder to the next sweep."""
        with self._making:
            self._alive.close()
            self._is_made = False


def _remove_work(folder: str) -> None:
    paths = [os.path.join(folder, name) for name in os.listdir(folder) if name != _ALIVE]
    for path in sorted(filter(is_at_hand, paths), key=os.path.islink):  # the local ones first
        remove_private_folder(path)
    if set(os.listdir(folder)) <= {_ALIVE}:
        remove_private_folder(folder)
