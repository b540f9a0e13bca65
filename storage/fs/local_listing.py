"""Lists the data files in a local folder, in which logs may be rotated at any moment."""

from __future__ import annotations

import os
import re
import stat
import time
from collections.abc import Callable, Container, Iterator

from warre.storage.fs.files import DataFile
from warre.storage.fs.paths import is_data_name

_MOST_LISTINGS = 3
_SECOND_NS = 10**9
_CLOCK_TICK_NS = 20 * 10**6
_ROTATED_ARCHIVE = re.compile(r"(?<=\d)\.(gz|bz2|xz|zst)$")
_COMPRESSOR_PAUSE_NS = 2 * 10**9  # one that has written nothing for this long has stopped
_COMPRESSOR_PATIENCE_SECONDS = 60


def listed_steadily(folder: str, listing: Callable[[], list[DataFile]]) -> list[DataFile]:
    """List again if the folder changed meanwhile, or a rotated log may be missed or seen twice."""
    for _ in range(_MOST_LISTINGS):
        before, files = change_time(folder), listing()
        if not _waited_for_compressor(files) and change_time(folder) == before:
            break
    return files


def _waited_for_compressor(files: list[DataFile]) -> bool:
    """Wait while `access.log.1` becomes `access.log.1.gz`, since its rows are then in both.

    Returns whether such a plain file has gone, which makes the listing out of date.
    """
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


def is_settled(stamp: int, read_ns: int) -> bool:
    """A second change within one tick of a filesystem's clock leaves the same stamp."""
    tick = _CLOCK_TICK_NS if stamp % _SECOND_NS else 2 * _SECOND_NS
    return stamp + tick < read_ns


def data_files(
    path: str, excluded: Container[str], seen: set[tuple[int, int]]
) -> Iterator[DataFile]:
    try:
        status = os.stat(path)
        names = os.listdir(path) if stat.S_ISDIR(status.st_mode) else []
    except FileNotFoundError:  # a link to nothing, or a log that was rotated away just now
        return
    identity = status.st_dev, status.st_ino
    if stat.S_ISREG(status.st_mode):
        yield DataFile(
            path, status.st_size, identity, status.st_mtime_ns, changed_ns=status.st_ctime_ns
        )
    elif identity not in seen:  # a link may lead to a folder that has been read
        seen.add(identity)
        for name in sorted(filter(is_data_name, names)):
            if (child := os.path.join(path, name)) not in excluded:
                yield from data_files(child, excluded, seen)
