"""A data file as it was listed, and the errors for one that has changed since."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Self

from warre.catalog.checksums import Checksum
from warre.core.errors import FileChanged, StorageError

_WHILE_RUNNING = "while the query ran; run the query again"


@dataclass(frozen=True)
class DataFile:
    """A file as it was listed. A reader reads these bytes of this file, or fails.

    If a writer has replaced the file since, opening it finds the old one in `retired_folder`.
    One that a commit put in a managed table has a `checksum`, and the `table_name` for messages.
    """

    path: str
    size: int
    identity: tuple[int, int]  # device and inode
    modified_ns: int
    changed_ns: int = field(default=0, compare=False, repr=False, kw_only=True)  # its ctime
    retired_folder: str | None = field(default=None, compare=False, repr=False, kw_only=True)
    checksum: Checksum | None = field(default=None, compare=False, repr=False, kw_only=True)
    table_name: str = field(default="", compare=False, repr=False, kw_only=True)

    def followed_into(self, retired_folder: str) -> Self:
        """A copy that is still found after a commit has moved it to that folder."""
        return self._with(retired_folder=retired_folder)

    def checked_by(self, checksum: Checksum | None, table_name: str) -> Self:
        return self._with(checksum=checksum, table_name=table_name)

    @property
    def written_checksum(self) -> Checksum | None:
        """That of the bytes that Warre wrote, even if no reader need verify it."""
        return self.checksum

    def _with(self, **fields: object) -> Self:
        copy = object.__new__(type(self))  # several times quicker than `replace`, for each file
        object.__setattr__(copy, "__dict__", self.__dict__ | fields)
        return copy

    @property
    def inode(self) -> int:
        """Readers ignore the device, since each machine has its own number for a shared one."""
        return self.identity[1]

    @property
    def uri(self) -> str:
        return f"file:{self.path}"

    @property
    def modified_day(self) -> int:
        return self.modified_ns // (86_400 * 10**9)

    @property
    def version(self) -> Hashable:
        """The key under which facts about its bytes may be remembered.

        A program can rewrite a file and put back its modification time, but not its ctime.
        """
        return self.path, self.size, self.identity, self.modified_ns, self.changed_ns


def changed(file: DataFile) -> FileChanged:
    return FileChanged(f"{file.path} was changed {_WHILE_RUNNING}")


def damaged(file: DataFile, evidence: str) -> StorageError:
    return StorageError(f"{file.path} is damaged: {evidence}; {repair_advice(file.table_name)}")


def repair_advice(table_name: str) -> str:
    return (
        "put the file back from a backup, or else delete it and go on without its rows by running "
        f"MSCK REPAIR TABLE {table_name} SYNC PARTITIONS, which also accepts a file that you edited"
    )


def removed(file: DataFile) -> FileChanged:
    return FileChanged(f"{file.path} was removed or replaced {_WHILE_RUNNING}")
