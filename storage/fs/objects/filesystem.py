"""An object store as a filesystem. A folder is a prefix of keys, and a commit copies objects."""

from __future__ import annotations

import os
import time
import uuid
from collections.abc import Container, Hashable, Sequence
from itertools import chain, takewhile
from pathlib import Path
from typing import Any

from warre.core.errors import StorageError, TransientIOError
from warre.storage.fs import disk
from warre.storage.fs.base import FileStatus, FileSystem, FolderEntry, Moves, Outcome
from warre.storage.fs.fence import Fence
from warre.storage.fs.files import DataFile
from warre.storage.fs.objects import clients, keys, moving
from warre.storage.fs.objects.globs import matching_keys
from warre.storage.fs.objects.streams import ObjectFile
from warre.storage.fs.paths import STATE_FOLDER, is_data_name, is_in_private_folder, lineage
from warre.storage.fs.urls import canonical_url, is_url, root_of


class ObjectFileSystem(FileSystem):
    is_local = False
    can_rename = False
    max_path_bytes = 1024

    def normal_path(self, path: str) -> str:
        return canonical_url(path)

    def real_path(self, path: str) -> str:
        return path

    def arrow_path(self, path: str) -> tuple[Any, str]:
        return clients.client_for(path)

    def exists(self, path: str) -> bool:
        return keys.look_up(path) is not None

    def is_folder(self, path: str) -> bool:
        return (key := keys.look_up(path)) is not None and key.is_folder

    def is_readable(self, path: str) -> bool:
        return True

    def nearest_existing(self, path: str) -> str:
        *folders, bucket = lineage(path)
        return next(filter(self.exists, folders), bucket)

    def status(self, path: str) -> FileStatus:
        if key := keys.look_up(path):
            return key
        raise FileNotFoundError(0, "there is no such object", path)

    def entries(self, folder: str) -> list[FolderEntry]:
        found = keys.below(folder)
        return [FolderEntry(key.path, os.path.basename(key.path), key.is_folder) for key in found]

    def walk(self, path: str) -> list[FileStatus]:
        return keys.below(path, at_any_depth=True) or list(filter(None, [keys.look_up(path)]))

    def list_files(self, location: str, excluded: Container[str]) -> list[DataFile]:
        def is_data(key: FileStatus) -> bool:
            return not key.is_folder and all(
                path not in excluded and is_data_name(os.path.basename(path))
                for path in takewhile(location.__ne__, lineage(key.path))
            )

        listed_ns = time.time_ns()
        return [ObjectFile.of(key, listed_ns) for key in filter(is_data, self.walk(location))]

    def glob(self, patterns: Sequence[str], top: str) -> list[DataFile]:
        listed_ns = time.time_ns()
        found = keys.concurrently(lambda pattern: matching_keys(pattern, top), patterns)
        matches = set(chain.from_iterable(found))
        folders = [key.path for key in matches if key.is_folder]
        files = chain(
            (ObjectFile.of(key, listed_ns) for key in matches if not key.is_folder),
            *keys.concurrently(lambda folder: self.list_files(folder, ()), folders),
        )
        return sorted({file.path: file for file in files}.values(), key=lambda file: file.path)

    def read(self, path: str) -> bytes:
        return keys.read(path)

    def check_writable(self, folder: str, only_deletes: bool = False) -> None:
        """The only way to learn what a store permits is to try."""
        probe = f"{folder}/{STATE_FOLDER}-{uuid.uuid4().hex}"
        keys.touch(probe)
        try:
            if not only_deletes:
                keys.copy(probe, f"{probe}-copy", 0)
                keys.delete(f"{probe}-copy")
        finally:
            keys.delete(probe)

    def check_movable(self, path: str) -> None:
        keys.check_readable(path)

    def draft_folder(self, folder: str, scratch: Path) -> Path:
        return scratch

    def save_draft(self, draft: Path, folder: str) -> str:
        url = f"{folder}/{draft.name}"
        try:
            self.copy_durably(str(draft), url)
        finally:
            draft.unlink()
        return url

    def copy_durably(self, source: str, target: str) -> None:
        status = keys.look_up(source) if is_url(source) else None
        keys.copy(source, target, status.size if status else 0)
        if not is_url(target):
            disk.sync(target)

    def volume(self, folder: str) -> Hashable:
        return root_of(folder)

    def can_move(self, source_folder: str, target_folder: str) -> bool:
        return keys.in_one_bucket(source_folder, target_folder)

    def make_private_folder(self, path: str, near: str) -> None:
        """The folder is beside `near`, or else in it. `path` is a link whose text is its URL."""
        if near != root_of(near):
            try:
                return moving.make_linked_folder(path, os.path.dirname(near))
            except TransientIOError:
                raise
            except StorageError:  # a policy may allow nothing but the table's own prefix
                os.unlink(path)
        return moving.make_linked_folder(path, near)

    def remove_private_folder(self, folder: str) -> None:
        if is_in_private_folder(folder):
            keys.delete_folder(folder)

    def is_connected(self, path: str) -> bool:
        return clients.is_connected(path)

    def apply(self, moves: Moves, fence: Fence) -> Outcome:
        return moving.apply(moves, fence)
