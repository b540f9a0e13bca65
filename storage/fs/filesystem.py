"""What is asked of a location, whether it is a local path or a URL on object storage."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection
from typing import NamedTuple, TypeVar

from warre.core.errors import Unsupported
from warre.storage.fs import disk
from warre.storage.fs.objects import keys, moving
from warre.storage.fs.objects.filesystems import is_connected
from warre.storage.fs.objects.urls import canonical_url, is_url

Item = TypeVar("Item")
Answer = TypeVar("Answer")


class FolderEntry(NamedTuple):
    path: str
    name: str
    is_folder: bool


def real_path(place: str) -> str:
    return place if is_url(place) else os.path.realpath(place)


def normal_path(place: str) -> str:
    return canonical_url(place) if is_url(place) else os.path.normpath(place)


def in_real_folder(place: str) -> str:
    folder, name = os.path.split(place)
    return place if is_url(place) else os.path.join(os.path.realpath(folder), name)


def exists(place: str) -> bool:
    return keys.look_up(place) is not None if is_url(place) else os.path.exists(place)


def missing(places: Collection[str]) -> list[str]:
    found = for_each(exists, places)
    return [place for place, is_there in zip(places, found, strict=True) if not is_there]


def is_folder(place: str) -> bool:
    if is_url(place):
        return (key := keys.look_up(place)) is not None and key.is_folder
    return os.path.isdir(place)


def size_of(place: str) -> int:
    if is_url(place):
        return key.size if (key := keys.look_up(place)) else 0
    return os.lstat(place).st_size


def nearest_existing(place: str) -> str:
    if not is_url(place):
        return disk.nearest_existing(place)
    *folders, bucket = disk.lineage(place)
    return next(filter(exists, folders), bucket)


def entries(folder: str) -> list[FolderEntry]:
    """In order of name, following links. A folder that is missing has none."""
    if is_url(folder):
        return [
            FolderEntry(k.path, os.path.basename(k.path), k.is_folder) for k in keys.below(folder)
        ]
    try:
        with os.scandir(folder) as found:
            return sorted(FolderEntry(entry.path, entry.name, entry.is_dir()) for entry in found)
    except FileNotFoundError:
        return []


def for_each(
    ask: Callable[[Item], Answer], items: Collection[Item], place: Callable[[Item], str] = str
) -> list[Answer]:
    """In turn on a disk, and side by side where each answer waits for the network."""
    is_remote = any(is_url(place(item)) for item in items)
    return keys.side_by_side(ask, items) if is_remote else list(map(ask, items))


def can_move(source_folder: str, target_folder: str) -> bool:
    """Whether a commit can move files between two folders: on one filesystem, or in one bucket."""
    if is_url(source_folder) or is_url(target_folder):
        return keys.are_together(source_folder, target_folder)
    return disk.can_rename(source_folder, target_folder)


def copy_durably(source: str, target: str) -> None:
    if not (is_url(source) or is_url(target)):
        disk.copy_durably(source, target)
        return
    keys.copy(source, target, size_of(source))
    if not is_url(target):
        disk.sync(target)


def make_private_folder(path: str, near: str) -> None:
    """`path` is local, and `contents_of` it is a folder from which files can move to `near`."""
    if is_url(near):
        moving.make_private_folder(path, near)
    else:
        disk.make_private_folder(path, near)


def contents_of(private_folder: str) -> str:
    try:
        target = os.readlink(private_folder)
    except OSError:
        return private_folder
    return target if is_url(target) else private_folder


def is_at_hand(private_folder: str) -> bool:
    """Tidying waits for a process that uses the bucket: another may lack its endpoint or keys."""
    contents = contents_of(private_folder)
    return not is_url(contents) or is_connected(contents)


def remove_private_folder(path: str) -> None:
    contents = contents_of(path)
    if is_url(contents) and moving.is_private(contents):
        keys.delete_folder(contents)
    disk.remove_private_folder(path)


def require_local(action: str, *locations: str) -> None:
    if url := next(filter(is_url, locations), None):
        raise Unsupported(
            f"{action} is not supported on object storage ({url}); copy the rows with INSERT"
        )
