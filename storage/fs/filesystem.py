"""Finds the filesystem of a path, and offers the common calls for a path on any of them."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Collection, Container
from dataclasses import replace
from typing import Any, TypeVar

from warre.core.errors import Unsupported
from warre.storage.fs.base import FileSystem, FolderEntry, Moves, Outcome
from warre.storage.fs.fence import NO_FENCE, Fence
from warre.storage.fs.files import DataFile
from warre.storage.fs.local import LocalFileSystem
from warre.storage.fs.objects.filesystem import ObjectFileSystem
from warre.storage.fs.objects.keys import concurrently
from warre.storage.fs.paths import is_absolute
from warre.storage.fs.urls import is_url

Item = TypeVar("Item")
Answer = TypeVar("Answer")

_LOCAL, _OBJECTS = LocalFileSystem(), ObjectFileSystem()


def filesystem_of(path: str) -> FileSystem:
    return _OBJECTS if is_url(path) else _LOCAL


def is_local(path: str) -> bool:
    return filesystem_of(path).is_local


def require_local(action: str, *paths: str) -> None:
    for path in paths:
        if not is_local(path):
            raise Unsupported(
                f"{action} is not supported on object storage ({path}); copy the rows with INSERT"
            )


def real_path(path: str) -> str:
    return filesystem_of(path).real_path(path)


def normal_path(path: str) -> str:
    return filesystem_of(path).normal_path(path)


def recorded_path(text: str) -> str | None:
    """A path as Hadoop's programs record it, in its normal spelling. None if it is relative."""
    path = re.sub(r"(?i)^file:(//(localhost)?)?(?=/)", "", text)
    return normal_path(path) if is_absolute(path) and "\0" not in path else None


def in_real_folder(path: str, resolve: Callable[[str], str] = real_path) -> str:
    """The path with the links above it resolved. If it is a link itself, it stays one."""
    folder, name = os.path.split(path)
    return os.path.join(resolve(folder), name) if is_local(path) else path


def exists(path: str) -> bool:
    return filesystem_of(path).exists(path)


def is_folder(path: str) -> bool:
    return filesystem_of(path).is_folder(path)


def nearest_existing(path: str) -> str:
    return filesystem_of(path).nearest_existing(path)


def entries(folder: str) -> list[FolderEntry]:
    return filesystem_of(folder).entries(folder)


def list_files(location: str, excluded: Container[str] = ()) -> list[DataFile]:
    """Links are followed, and a missing location has no files. No listing is ever remembered."""
    return filesystem_of(location).list_files(location, excluded)


def for_each(
    call: Callable[[Item], Answer], items: Collection[Item], path: Callable[[Item], str] = str
) -> list[Answer]:
    """Call a function on each item: in turn on a disk, concurrently if it waits for a network."""
    are_local = all(is_local(path(item)) for item in items)
    return list(map(call, items)) if are_local else concurrently(call, items)


def missing(paths: Collection[str]) -> list[str]:
    return [path for path, found in zip(paths, for_each(exists, paths), strict=True) if not found]


def can_move(source_folder: str, target_folder: str) -> bool:
    source, target = filesystem_of(source_folder), filesystem_of(target_folder)
    return source is target and source.can_move(source_folder, target_folder)


def check_movable(path: str) -> None:
    filesystem_of(path).check_movable(path)


def copy_durably(source: str, target: str) -> None:
    filesystem_of(target if is_local(source) else source).copy_durably(source, target)


def apply_moves(moves: Moves, fence: Fence = NO_FENCE) -> Outcome:
    """Let each filesystem carry out its own share of a commit's moves."""

    def share(paths: Any, filesystem: FileSystem) -> Any:
        own = [path for path in paths if filesystem_of(path) is filesystem]
        return {path: paths[path] for path in own} if isinstance(paths, dict) else own

    def apply_on(filesystem: FileSystem) -> Outcome:
        steps = {name: share(paths, filesystem) for name, paths in vars(moves).items()}
        return filesystem.apply(Moves(**steps), fence)

    local, remote = apply_on(_LOCAL), apply_on(_OBJECTS)  # in this order: a bin's link is local
    left = replace(remote.left, retirements=local.left.retirements | remote.left.retirements)
    return Outcome(remote.copied, left, local.refusals + remote.refusals)


# A private folder holds staged files or a bin of the trash. It is known by a local path, which
# for a remote folder is a link that holds the folder's URL.


def make_private_folder(path: str, near: str) -> None:
    filesystem_of(near).make_private_folder(path, near)


def contents_of(private_folder: str) -> str:
    """Where the files of a private folder are."""
    try:
        target = os.readlink(private_folder)
    except OSError:
        return private_folder
    return private_folder if is_local(target) else target


def is_at_hand(private_folder: str) -> bool:
    """Whether this process has connected to the folder's storage, and so may clean it.

    A process that has not used a bucket may lack its credentials.
    """
    contents = contents_of(private_folder)
    return filesystem_of(contents).is_connected(contents)


def remove_private_folder(path: str) -> None:
    if (contents := contents_of(path)) != path:
        filesystem_of(contents).remove_private_folder(contents)
    _LOCAL.remove_private_folder(path)
