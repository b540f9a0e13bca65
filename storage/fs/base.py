"""The interface that every filesystem implements, and the values that pass through it."""

from __future__ import annotations

from collections.abc import Container, Hashable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from warre.storage.fs.fence import Fence
from warre.storage.fs.files import DataFile


class FileStatus(NamedTuple):
    path: str
    is_folder: bool
    size: int = 0
    modified_ns: int = 0


class FolderEntry(NamedTuple):
    path: str
    name: str
    is_folder: bool


@dataclass(frozen=True)
class Moves:
    """A commit's changes to files, made in the order of the fields. A dict maps source to target.

    After a crash at any point they can be repeated from the start, and none replaces a file.
    """

    folders: dict[str, str] = field(default_factory=dict)  # a renamed table's or partition's
    bins: dict[str, str] = field(default_factory=dict)  # empty folders that go into the trash
    retirements: dict[str, str] = field(default_factory=dict)  # old files that go into the bins
    deletions: list[str] = field(default_factory=list)  # purged objects, which get no copy
    emptied_folders: list[str] = field(default_factory=list)  # removed only if they are empty
    new_folders: list[str] = field(default_factory=list)
    arrivals: dict[str, str] = field(default_factory=dict)  # new files that go into tables
    witnesses: list[str] = field(default_factory=list)  # the commit's remote private folders

    def __bool__(self) -> bool:
        return any(vars(self).values())


class Outcome(NamedTuple):
    """What came of a commit's moves. `left` takes away the old files that met `refusals`."""

    copied: list[FileStatus]  # the arrivals that got a new time
    left: Moves
    refusals: list[str]


class FileSystem(Protocol):
    """A kind of place for files. Every path is complete: an absolute path, or a canonical URL.

    Local calls fail with an OSError, for the caller to word. Remote ones raise a StorageError.
    """

    is_local: bool
    """Its files are this machine's: they have links and permissions, and a call is quick."""

    can_rename: bool
    """A move is one atomic step, for a folder too. Without this it is a copy and a delete."""

    max_path_bytes: int

    # Paths

    def normal_path(self, path: str) -> str:
        """The spelling in which the path is stored and compared."""

    def real_path(self, path: str) -> str:
        """The path with every link resolved, and each name as the disk spells it."""

    def arrow_path(self, path: str) -> tuple[Any, str]:
        """A pyarrow filesystem, and the path in it, for libraries that take these."""

    # Reading

    def exists(self, path: str) -> bool: ...

    def is_folder(self, path: str) -> bool: ...

    def is_readable(self, path: str) -> bool:
        """False only if a read of this listed file is known to be forbidden."""

    def nearest_existing(self, path: str) -> str:
        """The path itself if it exists, or else the deepest folder above it that does."""

    def status(self, path: str) -> FileStatus:
        """A path's status, not following a link. Raises FileNotFoundError if it is missing."""

    def entries(self, folder: str) -> list[FolderEntry]:
        """A folder's children in order of name, following links. A missing folder has none."""

    def walk(self, path: str) -> list[FileStatus]:
        """List a folder recursively, hidden entries too, not following links.

        A file lists itself.
        """

    def list_files(self, location: str, excluded: Container[str]) -> list[DataFile]:
        """The data files at or below `location` and outside `excluded`, in order of name."""

    def glob(self, patterns: Sequence[str], top: str) -> list[DataFile]:
        """The data files that match, or are in folders that match. All are below `top`."""

    def read(self, path: str) -> bytes:
        """The whole of a small file."""

    # Writing

    def check_writable(self, folder: str, only_deletes: bool = False) -> None:
        """Raise a StorageError unless files can be moved into the folder, and out of it."""

    def check_movable(self, path: str) -> None:
        """Raise a StorageError if the file itself cannot be moved, whatever its folder permits."""

    def draft_folder(self, folder: str, scratch: Path) -> Path:
        """The local folder in which to write a file that is meant for `folder`."""

    def save_draft(self, draft: Path, folder: str) -> str:
        """Make a finished file of the draft folder durable in `folder`, and give its path."""

    def copy_durably(self, source: str, target: str) -> None:
        """Copy a file durably. One of the paths may be local. The target must not exist."""

    # Committing

    def volume(self, folder: str) -> Hashable:
        """The device or bucket of a folder, which need not exist yet."""

    def can_move(self, source_folder: str, target_folder: str) -> bool:
        """Whether a commit can move files from one folder to the other."""

    def make_private_folder(self, path: str, near: str) -> None:
        """Make a hidden folder from which files can move to `near`: for staging, or the trash.

        `path` is local, and becomes either the folder or a link to it.
        """

    def remove_private_folder(self, folder: str) -> None: ...

    def is_connected(self, path: str) -> bool:
        """Whether this process is known to have the right endpoint and credentials for it."""

    def apply(self, moves: Moves, fence: Fence) -> Outcome:
        """Carry out moves durably."""
