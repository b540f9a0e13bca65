"""Small facts about local paths, and the calls that make changes to them durable."""

from __future__ import annotations

import errno
import os
import shutil
import stat
import uuid
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import chain, count, filterfalse, takewhile

from warre.core.errors import StorageError
from warre.storage.fs.objects.urls import is_url, root_of

STATE_FOLDER = ".warre"

_SYNC_THREADS = 16
_OPEN_TO_ALL = 0o055


@contextmanager
def os_errors(action: str) -> Iterator[None]:
    """Report a failure of the operating system as `cannot <action>: <cause>: <path>`."""
    try:
        yield
    except OSError as error:
        path = f": {error.filename}" if error.filename else ""
        raise StorageError(f"cannot {action}: {error.strerror or error}{path}") from error


def is_hidden(name: str) -> bool:
    return name.startswith(("_", "."))


def is_within(path: str, folder: str) -> bool:
    """Whether `path` is `folder` or lies below it, going by their text."""
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def lineage(path: str) -> Iterator[str]:
    """An absolute path or a URL, then each folder above it, up to the root or the bucket."""
    top = root_of(path) if is_url(path) else "/"
    while len(path) > len(top):
        yield path
        path = path.rpartition("/")[0]
    yield top


def nearest_existing(path: str) -> str:
    return next(candidate for candidate in lineage(path) if os.path.lexists(candidate))


def closed_folders(folders: Iterable[str], top: str) -> dict[str, int]:
    """The mode of each folder, and of those above it up to `top`, that not everyone may read."""
    local = filterfalse(is_url, folders)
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


def free_path(path: str, is_taken: Callable[[str], bool]) -> str:
    """The first that is free of `a.txt` and Hive's names for its like: `a_copy_1.txt`..."""
    folder, name = os.path.split(path)
    stem, dot, extensions = name.partition(".")
    copies = (os.path.join(folder, f"{stem}_copy_{n}{dot}{extensions}") for n in count(1))
    return next(filterfalse(is_taken, chain([path], copies)))


def sync(path: str) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def sync_folders(folders: Collection[str]) -> None:
    """Many are synced side by side, since a disk serves waiting syncs with one flush."""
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


def make_folders(folders: Iterable[str], mode: int = 0o777) -> None:
    """Make folders and those above them, so that they are still there after a power cut."""
    parents = set()
    for folder in folders:
        missing = takewhile(lambda path: not os.path.isdir(path), lineage(folder))
        for path in reversed(list(missing)):
            os.makedirs(path, mode, exist_ok=True)
            parents.add(os.path.dirname(path))
    sync_folders(parents)


def make_private_folder(path: str, near: str) -> None:
    """Make a folder for its owner alone, between which and `near` files can be renamed.

    If `near` is on another filesystem, `path` is a link to a hidden folder there: beside `near`
    if possible, since other programs' globs look into the hidden folders of a table.
    """
    if not can_rename(path, near):
        host = nearest_existing(os.path.dirname(os.path.realpath(near)))
        if not (can_rename(host, near) and os.access(host, os.W_OK)):
            host = nearest_existing(near)
        remote = os.path.join(host, f"{STATE_FOLDER}-{os.path.basename(path)}")
        os.symlink(remote, path)  # first, so that a crash leaves no folder unaccounted for
        os.mkdir(remote, 0o700)
        sync_folders([host])
    else:
        os.mkdir(path, 0o700)


def remove_private_folder(path: str) -> None:
    if os.path.islink(path) and os.path.basename(os.readlink(path)).startswith(STATE_FOLDER):
        with suppress(FileNotFoundError):
            shutil.rmtree(os.readlink(path))
    with suppress(FileNotFoundError):
        if stat.S_ISDIR(os.lstat(path).st_mode):
            shutil.rmtree(path)
        else:
            os.unlink(path)


def copy_durably(source: str, target: str) -> None:
    """The copy is readable by no one who could not read the source."""
    mode = os.stat(source).st_mode & 0o666 | 0o600
    os.close(os.open(target, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode))
    shutil.copyfile(source, target)
    sync(target)
