"""The data files in a folder. The directory is the truth, so nothing here is remembered."""

from __future__ import annotations

import os
import re
import stat
import time
from collections.abc import Callable, Container, Iterator
from itertools import takewhile

from warre.storage.fs.disk import is_hidden, lineage, os_errors
from warre.storage.fs.objects import keys
from warre.storage.fs.objects.keys import Key
from warre.storage.fs.objects.streams import ObjectFile
from warre.storage.fs.objects.urls import is_url
from warre.storage.tables.files import DataFile

_MOST_LISTINGS = 3
_ROTATED_ARCHIVE = re.compile(r"(?<=\d)\.(gz|bz2|xz|zst)$")
_COMPRESSOR_PAUSE_NS = 2 * 10**9  # one that has written nothing for this long has stopped
_COMPRESSOR_PATIENCE_SECONDS = 60
_FOLDER_MARKER = "_$folder$"  # ends the name of an empty file that S3 tools leave beside a folder


def list_files(location: str, excluded: Container[str] = ()) -> list[DataFile]:
    """The files at or below `location` in order of name, less hidden names and `excluded` folders.

    Links are followed. A location that is missing has no files.
    """
    if is_url(location):
        listed_ns, found = time.time_ns(), keys.at_or_below(location)
        return [ObjectFile.of(key, listed_ns) for key in found if _is_data(key, location, excluded)]
    with os_errors(f"list {location}"):
        return listed_steadily(location, lambda: list(_walk(location, excluded, set())))


def _is_data(key: Key, location: str, excluded: Container[str]) -> bool:
    return not key.is_folder and all(
        path not in excluded and is_data_name(os.path.basename(path))
        for path in takewhile(location.__ne__, lineage(key.path))
    )


def listed_steadily(folder: str, listing: Callable[[], list[DataFile]]) -> list[DataFile]:
    """Again if the folder changed meanwhile: a log being rotated may be missed, or met twice."""
    for _ in range(_MOST_LISTINGS):
        before, files = change_time(folder), listing()
        if not _waited_for_compressor(files) and change_time(folder) == before:
            break
    return files


def _waited_for_compressor(files: list[DataFile]) -> bool:
    """While `access.log.1` becomes `access.log.1.gz`, its rows are in both."""
    pairs = [
        (file.path[: suffix.start()], file.path)
        for file in files
        if (suffix := _ROTATED_ARCHIVE.search(file.path, len(file.path) - 4))
    ]
    paths = {file.path for file in files} if pairs else set()
    pairs = [(plain, archive) for plain, archive in pairs if plain in paths]
    deadline = time.monotonic() + _COMPRESSOR_PATIENCE_SECONDS
    while any(_is_being_compressed(*pair) for pair in pairs) and time.monotonic() < deadline:
        time.sleep(0.05)
    return not all(os.path.exists(plain) for plain, _ in pairs)


def _is_being_compressed(plain: str, archive: str) -> bool:
    quiet_ns = abs(time.time_ns() - (change_time(archive) or 0))
    return quiet_ns < _COMPRESSOR_PAUSE_NS and os.path.exists(plain)


def change_time(folder: str) -> int | None:
    try:
        return os.stat(folder).st_ctime_ns  # unlike mtime, no copying tool can set it back
    except OSError:
        return None


def is_data_name(name: str) -> bool:
    return not is_hidden(name) and not name.endswith(_FOLDER_MARKER)


def _walk(path: str, excluded: Container[str], seen: set[tuple[int, int]]) -> Iterator[DataFile]:
    try:
        status = os.stat(path)
        names = os.listdir(path) if stat.S_ISDIR(status.st_mode) else []
    except FileNotFoundError:  # a link to nothing, or a log that was rotated away just now
        return
    identity = status.st_dev, status.st_ino
    if stat.S_ISREG(status.st_mode):
        yield DataFile(path, status.st_size, identity, status.st_mtime_ns)
    elif identity not in seen:  # a link may lead to a folder that has been read
        seen.add(identity)
        for name in sorted(filter(is_data_name, names)):
            if (child := os.path.join(path, name)) not in excluded:
                yield from _walk(child, excluded, seen)
