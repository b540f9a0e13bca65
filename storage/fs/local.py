"""The filesystem of this machine, network mounts included. A commit renames files."""

from __future__ import annotations

import glob
import os
import shutil
import stat
from collections.abc import Container, Hashable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from warre.core.errors import StorageError
from warre.storage.fs import disk
from warre.storage.fs.base import FileStatus, FileSystem, FolderEntry, Moves, Outcome
from warre.storage.fs.fence import Fence
from warre.storage.fs.files import DataFile
from warre.storage.fs.local_listing import data_files, listed_steadily
from warre.storage.fs.paths import STATE_FOLDER, free_path, is_data_name
from warre.storage.fs.spelling import Speller


class LocalFileSystem(FileSystem):
    is_local = True
    can_rename = True
    max_path_bytes = 4000

    def normal_path(self, path: str) -> str:
        return os.path.normpath(path)

    def real_path(self, path: str) -> str:
        return Speller().path(os.path.realpath(path))

    def arrow_path(self, path: str) -> tuple[Any, str]:
        from pyarrow import fs

        return fs.LocalFileSystem(), path

    def exists(self, path: str) -> bool:
        return os.path.exists(path)

    def is_folder(self, path: str) -> bool:
        return os.path.isdir(path)

    def is_readable(self, path: str) -> bool:
        return os.access(path, os.R_OK)

    def nearest_existing(self, path: str) -> str:
        return disk.nearest_existing(path)

    def status(self, path: str) -> FileStatus:
        found = os.lstat(path)
        return FileStatus(path, stat.S_ISDIR(found.st_mode), found.st_size, found.st_mtime_ns)

    def entries(self, folder: str) -> list[FolderEntry]:
        try:
            with os.scandir(folder) as found:
                return sorted(
                    FolderEntry(entry.path, entry.name, entry.is_dir()) for entry in found
                )
        except FileNotFoundError:
            return []

    def walk(self, path: str) -> list[FileStatus]:
        if os.path.isfile(path):
            return [self.status(path)]
        return [
            self.status(os.path.join(top, name))
            for top, folders, files in os.walk(path)
            for name in sorted(files + folders)
        ]

    def list_files(self, location: str, excluded: Container[str]) -> list[DataFile]:
        with disk.os_errors(f"list {location}"):
            return listed_steadily(location, lambda: list(data_files(location, excluded, set())))

    def glob(self, patterns: Sequence[str], top: str) -> list[DataFile]:
        def matching_files() -> list[DataFile]:
            paths = {
                os.path.normpath(path)
                for pattern in patterns
                for path in glob.iglob(pattern, recursive=True)
                if all(map(is_data_name, path.removeprefix(top).split("/")))
            }
            files = (file for path in sorted(paths) for file in self.list_files(path, ()))
            return list({file.path: file for file in files}.values())

        return listed_steadily(top, matching_files)

    def read(self, path: str) -> bytes:
        return Path(path).read_bytes()

    def check_writable(self, folder: str, only_deletes: bool = False) -> None:
        existing = disk.nearest_existing(folder)
        if not os.path.isdir(existing):
            raise StorageError(f"cannot write to {folder}: {existing} is not a folder")
        if not os.access(existing, os.R_OK | os.W_OK | os.X_OK):
            raise StorageError(f"cannot write to {folder}: no permission to change {existing}")

    def check_movable(self, path: str) -> None:
        """Raise if a sticky folder, such as /tmp, forbids this user to move the file."""
        folder = os.stat(os.path.dirname(path))
        if folder.st_mode & stat.S_ISVTX and os.geteuid() not in (
            0,
            folder.st_uid,
            os.lstat(path).st_uid,
        ):
            raise StorageError(f"cannot move {path}: in its folder, only its owner may")

    def draft_folder(self, folder: str, scratch: Path) -> Path:
        return Path(folder)

    def save_draft(self, draft: Path, folder: str) -> str:
        disk.sync(str(draft))
        return str(draft)

    def copy_durably(self, source: str, target: str) -> None:
        disk.copy_durably(source, target)

    def volume(self, folder: str) -> Hashable:
        return os.stat(disk.nearest_existing(folder)).st_dev

    def can_move(self, source_folder: str, target_folder: str) -> bool:
        return disk.can_rename(source_folder, target_folder)

    def make_private_folder(self, path: str, near: str) -> None:
        """Make a folder from which files can be renamed to `near`.

        If `near` is on another device, `path` is a link to a hidden folder on that one. That folder
        is beside `near` if possible, since other programs' globs see a table's hidden folders.
        """
        if self.can_move(path, near):
            os.mkdir(path, 0o700)
            return
        parent = disk.nearest_existing(os.path.dirname(os.path.realpath(near)))
        if not (self.can_move(parent, near) and os.access(parent, os.W_OK)):
            parent = disk.nearest_existing(near)
        folder = os.path.join(parent, f"{STATE_FOLDER}-{os.path.basename(path)}")
        os.symlink(folder, path)  # first, so that a crash leaves no folder that nothing points to
        os.mkdir(folder, 0o700)
        disk.sync_folders([parent])

    def remove_private_folder(self, folder: str) -> None:
        if os.path.islink(folder):
            target = os.readlink(folder)
            if os.path.basename(target).startswith(STATE_FOLDER):
                with suppress(FileNotFoundError):
                    shutil.rmtree(target)
        with suppress(FileNotFoundError):
            if self.status(folder).is_folder:
                shutil.rmtree(folder)
            else:
                os.unlink(folder)

    def is_connected(self, path: str) -> bool:
        return True

    def apply(self, moves: Moves, fence: Fence) -> Outcome:
        disk.make_folders(map(os.path.dirname, moves.folders.values()), fence=fence)
        renames = [*moves.folders.items(), *moves.bins.items(), *moves.retirements.items()]
        left, refusals = Moves(), []
        for source, target in renames:
            try:
                if os.path.lexists(source) and not os.path.lexists(target):
                    os.rename(fence.through(source), target)
            except PermissionError as error:  # such as for a file that is marked immutable
                if source not in moves.retirements:
                    raise
                left.retirements[source] = target
                refusals.append(f"cannot move {source}: {error.strerror}")
        for folder in sorted(moves.emptied_folders, reverse=True):
            with suppress(OSError):  # it holds files that are not this statement's to move
                os.rmdir(fence.through(folder))
        disk.make_folders(moves.new_folders, fence=fence)
        for source, target in moves.arrivals.items():
            # Once a user's file has been moved in, one that appears at its old path is a new file.
            is_staged = f"/{STATE_FOLDER}/" in source
            if os.path.lexists(source) and (is_staged or not os.path.lexists(target)):
                os.rename(fence.through(source), free_path(target, os.path.lexists))
        changed = [*moves.emptied_folders, *moves.new_folders]
        changed += (path for pair in (*renames, *moves.arrivals.items()) for path in pair)
        disk.sync_folders(set(map(os.path.dirname, changed)))
        return Outcome([], left, refusals)
