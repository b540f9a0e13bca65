"""Calls on the local disk, and the syncs that make their changes survive a power cut."""

from __future__ import annotations

import errno
import fcntl
import os
import shutil
import stat
import uuid
from collections.abc import Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import takewhile

from warre.core.errors import StorageError
from warre.storage.fs.fence import NO_FENCE, Fence
from warre.storage.fs.paths import is_within, lineage

_SYNC_THREADS = 16  # they only wait for the disk, so `warre.workers` does not count them
_OPEN_TO_ALL = 0o055
_NOT_OFFERED = (errno.ENOTSUP, errno.EOPNOTSUPP, errno.EINVAL, errno.ENOTTY)  # by network mounts


@contextmanager
def os_errors(action: str) -> Iterator[None]:
    """Report a failure of the operating system as `cannot <action>: <cause>: <path>`."""
    try:
        yield
    except OSError as error:
        path = f": {error.filename}" if error.filename else ""
        raise StorageError(f"cannot {action}: {error.strerror or error}{path}") from error


def nearest_existing(path: str) -> str:
    return next(candidate for candidate in lineage(path) if os.path.lexists(candidate))


def closed_folders(folders: Iterable[str], top: str) -> dict[str, int]:
    """The modes of those local folders, and their parents up to `top`, that not all may read."""
    local = filter(os.path.isabs, folders)
    paths = {above for folder in local for above in lineage(folder) if is_within(above, top)}
    modes = {path: stat.S_IMODE(os.stat(path).st_mode) for path in paths}
    return {path: mode for path, mode in modes.items() if mode & _OPEN_TO_ALL != _OPEN_TO_ALL}


def can_rename(source_folder: str, target_folder: str) -> bool:
    """Whether files can move between two folders, which may not exist yet, without a copy."""
    source, target = nearest_existing(source_folder), nearest_existing(target_folder)
    if os.stat(source).st_dev != os.stat(target).st_dev:
        return False
    absent = uuid.uuid4().hex
    try:  # two mounts of one device refuse a rename before they look for the file
        os.rename(os.path.join(source, absent), os.path.join(target, absent))
    except OSError as error:
        return error.errno != errno.EXDEV
    return True


def sync(path: str) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        _flush(descriptor)
    finally:
        os.close(descriptor)


def _flush(descriptor: int) -> None:
    """Flush to disk. macOS needs F_FULLFSYNC, since `fsync` stops at the drive's cache."""
    if (full_sync := getattr(fcntl, "F_FULLFSYNC", None)) is not None:
        try:
            fcntl.fcntl(descriptor, full_sync)
            return
        except OSError as error:
            if error.errno not in _NOT_OFFERED:
                raise
    os.fsync(descriptor)


def sync_folders(folders: Collection[str]) -> None:
    """Many are synced concurrently, since a disk serves all waiting syncs with one flush."""
    if len(folders) < _SYNC_THREADS:
        for folder in folders:
            _sync_folder(folder)
    else:
        with ThreadPoolExecutor(_SYNC_THREADS) as pool:
            list(pool.map(_sync_folder, folders))


def _sync_folder(folder: str) -> None:
    try:
        sync(folder)
    except (FileNotFoundError, PermissionError):  # it was removed, or may not be opened
        pass
    except OSError as error:
        if error.errno != errno.EINVAL:  # some network filesystems cannot sync a folder
            raise


def make_folders(folders: Iterable[str], mode: int = 0o777, fence: Fence = NO_FENCE) -> None:
    """Make folders and those above them, so that they are still there after a power cut."""
    parents = set()
    for folder in folders:
        missing = takewhile(lambda path: not os.path.isdir(path), lineage(folder))
        for path in reversed(list(missing)):
            try:
                os.mkdir(fence.through(path), mode)
            except OSError:
                if not os.path.isdir(path):  # else another process was first
                    raise
            parents.add(os.path.dirname(path))
    sync_folders(parents)


def copy_durably(source: str, target: str) -> None:
    """The copy is readable by no one who could not read the source."""
    mode = os.stat(source).st_mode & 0o666 | 0o600
    os.close(os.open(target, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode))
    shutil.copyfile(source, target)
    sync(target)
