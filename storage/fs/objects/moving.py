"""A store cannot rename, so a move is a copy and a delete. Each step here can be repeated."""

from __future__ import annotations

import os
from collections.abc import Iterable

from warre.core.errors import StorageError
from warre.storage.fs.base import FileStatus
from warre.storage.fs.objects import keys
from warre.storage.fs.paths import STATE_FOLDER, free_path, is_in_private_folder, witness_in

_SAMPLE_SIZE = 64 << 10


def make_linked_folder(link: str, parent: str) -> None:
    """The link comes first, so that a crash leaves no folder that nothing points to."""
    folder = f"{parent}/{STATE_FOLDER}-{os.path.basename(link)}"
    os.symlink(folder, link)
    keys.touch(witness_in(folder))


def require_same_store(private_folders: Iterable[str]) -> None:
    """Refuse to recover against another endpoint, where every file would seem already moved."""
    for folder in private_folders:
        if not keys.look_up(witness_in(folder)):
            raise StorageError(
                f"{witness_in(folder)} is missing; check the endpoint and the credentials, or, "
                "if it was deleted, put an empty object there"
            )


def retire(source: str, target: str) -> None:
    """Move an object into the trash. A newer object at the same key is left where it is."""
    if original := keys.look_up(source):
        copy = keys.look_up(target)
        if copy and not _is_copy(copy, original):
            return
        _finish_copy(original, target, copy)
        _delete_if_unchanged(original)


def deliver(source: str, target: str) -> FileStatus | None:
    """Move an object into a table, replacing none. A staged one is deleted with its folder."""
    if not (original := keys.look_up(source)):
        return None
    found: dict[str, FileStatus | None] = {}

    def is_taken(path: str) -> bool:
        key = found[path] = keys.look_up(path)
        return key is not None and not _is_copy(key, original)

    is_staged = is_in_private_folder(source)
    if is_staged:
        target = free_path(target, is_taken)
    elif is_taken(target):  # once a user's file has moved in, one at its key is a new file
        return None
    _finish_copy(original, target, found[target])
    if not is_staged:
        _delete_if_unchanged(original)
    return keys.look_up(target)


def _finish_copy(original: FileStatus, target: str, begun: FileStatus | None) -> None:
    if begun is None or begun.size < original.size:
        keys.copy(original.path, target, original.size)


def _delete_if_unchanged(original: FileStatus) -> None:
    """A copy takes a while, in which another program may have written to the key."""
    if keys.look_up(original.path) == original:
        keys.delete(original.path)


def _is_copy(key: FileStatus, original: FileStatus) -> bool:
    """Whether it is what an earlier attempt made of `original`, whole or cut short."""
    if key.is_folder or key.size > original.size or key.modified_ns < original.modified_ns:
        return False
    size = min(key.size, _SAMPLE_SIZE)
    return all(
        keys.read(key.path, start, size) == keys.read(original.path, start, size)
        for start in {0, key.size - size}
    )
