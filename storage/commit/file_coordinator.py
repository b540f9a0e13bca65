"""Coordinates the sessions of one machine through `flock`, which dies with its process.

A session is alive while it holds the lock on the file `alive` in its work folder. Its pins are
empty files beside that one, named by their times.
"""

from __future__ import annotations

import fcntl
import os
import shutil
import threading
import time
import uuid
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress

from warre.catalog.coordinator import Coordinator
from warre.core import forks
from warre.core.context import Cancellation
from warre.core.errors import StorageError
from warre.storage.fs.disk import os_errors

# Names share this many lock files, which bounds the descriptors that one statement holds.
# Every release that may open a warehouse must agree on it.
_LOCK_FILES = 64
_TURN_POLL_SECONDS = 0.02
_ALIVE = "alive"
_PIN = "pin-"


class FileCoordinator(Coordinator):
    def __init__(self, lock_folder: str, work_folder: str) -> None:
        super().__init__()
        self._lock_folder = lock_folder
        self._work_folder = work_folder
        self._session_list_lock = work_folder + ".lock"
        self._folder = os.path.join(work_folder, self.session)
        self._has_joined = False
        self._joining = threading.Lock()
        self._alive = ExitStack()
        forks.finalize(self, self._alive.close)

    def lock(self, names: Iterable[str], exclusive: bool) -> AbstractContextManager[None]:
        return self._hold(set(map(_lock_number, names)), exclusive)

    def lock_everything(self, exclusive: bool) -> AbstractContextManager[None]:
        return self._hold(range(_LOCK_FILES), exclusive)

    @contextmanager
    def _hold(self, numbers: Iterable[int], exclusive: bool) -> Iterator[None]:
        operation = fcntl.LOCK_EX if exclusive else fcntl.LOCK_SH
        with ExitStack() as held:
            with os_errors("lock the warehouse"):
                for number in sorted(numbers):  # in one order, so that there is no deadlock
                    path = os.path.join(self._lock_folder, str(number))
                    try:
                        held.enter_context(file_lock(path, operation))
                    except OSError:
                        # If the lock file cannot be created, the warehouse is read-only or full.
                        # Readers go on without it.
                        if exclusive or os.path.exists(path):
                            raise
            yield

    @contextmanager
    def turn(self, name: str, cancellation: Cancellation) -> Iterator[None]:
        path = os.path.join(self._lock_folder, f"turn-{_lock_number(name)}")
        with ExitStack() as held:
            with os_errors("lock the warehouse"):
                while True:  # a blocking `flock` could not be cancelled
                    with suppress(BlockingIOError):
                        held.enter_context(file_lock(path, fcntl.LOCK_EX | fcntl.LOCK_NB))
                        break
                    cancellation.sleep(_TURN_POLL_SECONDS)
            yield

    def join(self) -> None:
        with self._joining:
            if not self._has_joined:
                with file_lock(self._session_list_lock, fcntl.LOCK_SH):  # so `reap` waits
                    os.makedirs(self._folder, 0o700, exist_ok=True)
                    alive = os.path.join(self._folder, _ALIVE)
                    self._alive.enter_context(file_lock(alive, fcntl.LOCK_EX))
                self._has_joined = True

    def leave(self) -> None:
        with self._joining:
            self._alive.close()
            self._has_joined = False

    def is_known(self, session: str) -> bool:
        return os.path.isdir(os.path.join(self._work_folder, session))

    def reap(self, clear_up: Callable[[str], bool]) -> None:
        with file_lock(self._session_list_lock, fcntl.LOCK_EX):
            sessions = os.listdir(self._work_folder)
        for session in sessions:
            folder = os.path.join(self._work_folder, session)
            with (
                suppress(OSError, StorageError),  # it is alive, or was just reaped
                file_lock(os.path.join(folder, _ALIVE), fcntl.LOCK_EX | fcntl.LOCK_NB),
            ):
                for pin in _pins(folder):
                    os.unlink(os.path.join(folder, pin))
                if clear_up(session):
                    shutil.rmtree(folder)

    @contextmanager
    def pinned(self) -> Iterator[None]:
        pin = os.path.join(self._folder, f"{_PIN}{time.time_ns()}-{uuid.uuid4().hex}")
        with suppress(OSError):  # a warehouse that is read-only or full can still be read
            self.join()
            os.close(os.open(pin, os.O_CREAT | os.O_WRONLY, 0o600))
        try:
            yield
        finally:
            with suppress(OSError):
                os.unlink(pin)

    def oldest_pin_ns(self) -> int:
        times = [time.time_ns()]
        for session in os.listdir(self._work_folder):
            with suppress(FileNotFoundError, NotADirectoryError):
                pins = _pins(os.path.join(self._work_folder, session))
                times += (int(name.split("-")[1]) for name in pins)
        return min(times)


def _lock_number(name: str) -> int:
    return zlib.crc32(os.fsencode(name)) % _LOCK_FILES


def _pins(folder: str) -> list[str]:
    return [name for name in os.listdir(folder) if name.startswith(_PIN)]


@contextmanager
def file_lock(path: str, operation: int) -> Iterator[None]:
    """Hold `flock` on a file. It belongs to the descriptor, so it excludes other threads too."""
    access = os.O_RDONLY if operation == fcntl.LOCK_SH else os.O_RDWR
    with open(os.open(path, access | os.O_CREAT, 0o600), "rb", buffering=0) as file:
        forks.close_in_children(file)
        fcntl.flock(file, operation)
        try:
            yield
        finally:
            fcntl.flock(file, fcntl.LOCK_UN)  # closing is not enough if a child has a copy
