"""How a query still finds a listed file that a commit has since retired or moved."""

from __future__ import annotations

import os
import uuid
from collections.abc import Callable, Iterable
from contextlib import suppress

from warre.storage.fs.files import DataFile


def find_retired(retired_folder: str | None, file: DataFile) -> str | None:
    """Where a listed file lies now, if a statement has moved it to the trash since."""
    if retired_folder is None or not os.path.isdir(retired_folder):
        return None
    parts = file.path.split("/")
    endings = ["/".join(parts[start:]) for start in range(len(parts) - 1, 0, -1)]
    for newest in sorted(os.listdir(retired_folder), reverse=True):
        for ending in endings:
            path = os.path.join(retired_folder, newest, ending)
            with suppress(OSError):
                if os.stat(path).st_ino == file.inode:
                    return path
    return None


def links_beside(trash_folder: str) -> str:
    """The folder of links. Readers search it as they do the trash, with each link as a bin."""
    return os.path.join(os.path.dirname(trash_folder), "moved")


def leave_links(links: str, targets: Iterable[str], now_ns: Callable[[], int]) -> None:
    """Call this under the writer's locks, so that each reader who needs a link is older than it."""
    for target in targets:
        os.makedirs(links, 0o700, exist_ok=True)
        os.symlink(target, os.path.join(links, f"{now_ns()}-{uuid.uuid4().hex}"))


def remove_links(links: str, made_before_ns: int) -> None:
    with suppress(FileNotFoundError):  # there are none, or another process is removing them
        for name in os.listdir(links):
            if name < str(made_before_ns):
                os.unlink(os.path.join(links, name))
