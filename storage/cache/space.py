"""The cache's folder, and the bound on its size. Any file in it may vanish at any moment."""

from __future__ import annotations

import os
import shutil
import threading
import time
import uuid
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from warre.catalog.model import UNDECLARED_ID

_DISK_BLOCK = 4096
_STATEMENTS_AT_ONCE = 8
_SPARE_DISK = 256 << 20  # left for the statement's own spills and writes


class _Stored(NamedTuple):
    used_ns: int
    size: int
    path: str


class CacheSpace:
    """One statement's use of the cache, with LRU eviction. A file's mtime is its last use.

    Only files that were last used before the statement began are evicted. So a scan of a table that
    is larger than the cache keeps its first part there, and does not evict its own columns.
    """

    def __init__(
        self, folder: Path, limit: int, is_for_cluster: bool = False, began_ns: int | None = None
    ) -> None:
        self.folder = folder
        self.is_for_cluster = is_for_cluster
        self.began_ns = began_ns or time.time_ns()
        self._limit = limit
        self._was_sent = False
        self._lock = threading.Lock()
        self._room: int | None = None
        self._oldest: deque[_Stored] = deque()

    def __reduce__(self) -> tuple[Any, ...]:
        self._was_sent = True
        return _on_worker, (self.folder, self._limit, self.began_ns)

    def moved_to(self, folder: Path) -> CacheSpace:
        """The same statement's use of a worker's own cache."""
        return _on_worker(folder, self._limit, self.began_ns)

    def reserve(self, size: int) -> None:
        """Raise OSError if there is no room for so many more bytes."""
        with self._lock:
            if self._room is None:
                self._room = self._listing()
            while self._room < size and self._oldest:
                stored = self._oldest.popleft()
                with suppress(OSError):
                    if os.stat(stored.path).st_mtime_ns < self.began_ns:
                        _remove(stored.path)
                        self._room += stored.size
            if self._room < size or shutil.disk_usage(self.folder).free < size + _SPARE_DISK:
                raise OSError("the cache is full")
            self._room -= size

    def close(self) -> None:
        """Evict down to the limit, which statements or workers may together have exceeded."""
        with self._lock:
            if self._room is None and not self._was_sent:
                return
            room = self._listing()
            while room < 0:
                stored = self._oldest.popleft()
                _remove(stored.path)
                room += stored.size

    def _listing(self) -> int:
        self._oldest = deque(sorted(_stored_in(self.folder)))
        return self._limit - sum(stored.size for stored in self._oldest)


@lru_cache(_STATEMENTS_AT_ONCE)
def _on_worker(folder: Path, limit: int, began_ns: int) -> CacheSpace:
    """A statement's tasks on one worker share this, so that they list the folder once."""
    return CacheSpace(folder, limit, is_for_cluster=True, began_ns=began_ns)


class Draft:
    """A cache file that is renamed into place once complete, and dropped if a write fails."""

    def __init__(self, space: CacheSpace, path: Path) -> None:
        self._space = space
        self._path = path
        self._draft = path.with_name(f"{path.name}.{uuid.uuid4().hex}")
        self._size = 0
        self.has_failed = False

    def append(self, data: bytes) -> None:
        if self.has_failed:
            return
        try:
            if not self._size:
                for folder in (self._space.folder, self._path.parent.parent, self._path.parent):
                    folder.mkdir(0o700, exist_ok=True)
            self._space.reserve(_on_disk(self._size + len(data)) - _on_disk(self._size))
            # Without O_CREAT, a draft that was evicted half way fails instead of restarting.
            flags = os.O_WRONLY | (os.O_APPEND if self._size else os.O_CREAT)
            with open(os.open(self._draft, flags, 0o600), "wb") as stream:
                stream.write(data)
            self._size += len(data)
        except OSError:
            self.discard()

    def publish(self) -> None:
        with suppress(OSError):
            if not self.has_failed:
                self._draft.replace(self._path)
                mark_used(self._path)

    def discard(self) -> None:
        self.has_failed = True
        with suppress(OSError):
            self._draft.unlink()


def mark_used(path: Path | str) -> None:
    """Set the file's mtime from our clock, since the filesystem's clock lags behind it."""
    with suppress(OSError):
        os.utime(path, ns=(time.time_ns(),) * 2)


def forget_dropped_tables(folder: Path, exists: Callable[[str], object]) -> None:
    with suppress(OSError):
        for table_id in os.listdir(folder):
            if not (table_id.startswith(UNDECLARED_ID) or exists(table_id)):
                shutil.rmtree(folder / table_id, ignore_errors=True)


def _stored_in(folder: Path) -> Iterator[_Stored]:
    for parent, _, names in os.walk(folder):
        for path in (os.path.join(parent, name) for name in names):
            with suppress(OSError):
                status = os.stat(path)
                yield _Stored(status.st_mtime_ns, _on_disk(status.st_size), path)


def _on_disk(size: int) -> int:
    return -(-size // _DISK_BLOCK) * _DISK_BLOCK


def _remove(path: str) -> None:
    with suppress(OSError):
        os.unlink(path)
        os.rmdir(os.path.dirname(path))  # fails unless the folder is now empty
