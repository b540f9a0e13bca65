"""What the text of a path or a URL says. Nothing here looks at a file."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from itertools import chain, count, filterfalse

from warre.storage.fs.urls import is_url, root_of

STATE_FOLDER = ".warre"
METASTORE = f"{STATE_FOLDER}/metastore.db"
AUDIT_FOLDER = f"{STATE_FOLDER}/audit"
MARKER = f"{STATE_FOLDER}/metastore.json"

_FOLDER_MARKER = "_$folder$"  # ends the name of an empty file that S3 tools leave beside a folder


def is_absolute(path: str) -> bool:
    return path.startswith("/") or is_url(path)


def is_data_name(name: str) -> bool:
    """Whether a table reads a file or folder of this name. As in Hive, `_` and `.` hide one."""
    return not name.startswith(("_", ".")) and not name.endswith(_FOLDER_MARKER)


def is_within(path: str, folder: str) -> bool:
    """Whether `path` is `folder` or lies below it, going by their text."""
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def top_folder(path: str) -> str:
    """The root of a disk, or the bucket of a URL."""
    return root_of(path) if is_url(path) else "/"


def lineage(path: str) -> Iterator[str]:
    """An absolute path or a URL, then each folder above it, up to the root or the bucket."""
    top = top_folder(path)
    while len(path) > len(top):
        yield path
        path = path.rpartition("/")[0]
    yield top


def free_path(path: str, is_taken: Callable[[str], bool]) -> str:
    """The first name that is not taken among `a.txt`, `a_copy_1.txt` and so on, as in Hive."""
    folder, name = os.path.split(path)
    stem, dot, extensions = name.partition(".")
    copies = (os.path.join(folder, f"{stem}_copy_{n}{dot}{extensions}") for n in count(1))
    return next(filterfalse(is_taken, chain([path], copies)))


def is_in_private_folder(url: str) -> bool:
    """Whether a URL is in a hidden folder of Warre's: one of staged files, or a trash bin."""
    return f"/{STATE_FOLDER}-" in url


def witness_in(private_folder: str) -> str:
    """An empty object, by which a later process knows that it has reached the same store."""
    return f"{private_folder}/{STATE_FOLDER}"
