"""Locks on locations, between threads and between processes. A dead process holds none."""

from __future__ import annotations

import fcntl
import os
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager

from warre.core.forks import close_in_children
from warre.storage.fs.disk import os_errors

# Locations share this many lock files, which bounds the descriptors that one statement holds.
# Every release that may open a warehouse must agree on it.
_LOCK_FILES = 64


@contextmanager
def file_lock(path: str, operation: int) -> Iterator[None]:
    """Hold `flock` on a file. It belongs to the descriptor, so it excludes other threads too."""
    access = os.O_RDONLY if operation == fcntl.LOCK_SH else os.O_RDWR
    with open(os.open(path, access | os.O_CREAT, 0o600), "rb", buffering=0) as file:
        close_in_children(file)
        fcntl.flock(file, operation)
        try:
            yield
        finally:
            fcntl.flock(file, fcntl.LOCK_UN)  # a child forked just after `open` has a copy of it


@contextmanager
def hold_locations(folder: str, locations: Iterable[str], exclusive: bool) -> Iterator[None]:
    """Lock resolved locations, always in one order, so that no two holders wait for each other."""
    numbers = {zlib.crc32(os.fsencode(location)) % _LOCK_FILES for location in locations}
    with ExitStack() as held:
        with os_errors("lock the warehouse"):
            for number in sorted(numbers):
                path = os.path.join(folder, str(number))
                try:
                    held.enter_context(
                        file_lock(path, fcntl.LOCK_EX if exclusive else fcntl.LOCK_SH)
                    )
                except OSError:
                    # If no writer ever made the file, a read-only or full warehouse is still read.
                    if exclusive or os.path.exists(path):
                        raise
        yield
