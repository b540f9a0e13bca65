"""What a query asks of storage, and the files that it is given."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Self

from warre.catalog.model import Partition, Table, TableColumn
from warre.core.errors import StorageError, WarreError
from warre.core.types.data_types import BIGINT, STRING
from warre.storage.cache.space import CacheSpace

FILE_NAME = TableColumn(-1, "input__file__name", STRING)
"""A virtual column, which any scan can give: the `uri` of the row's file."""

ROW_NUMBER = TableColumn(-2, "row__number", BIGINT)
"""Another: the row's place in its file, from 0. A scan that gives it reads each file whole."""

FILE_OFFSET = TableColumn(-3, "block__offset__inside__file", BIGINT)
"""Like `ROW_NUMBER`, but in a text file it is the byte at which the row's line starts."""

POSITIONS = (ROW_NUMBER, FILE_OFFSET)

_WHILE_RUNNING = "while the query ran; run the query again"


@dataclass(frozen=True)
class DataFile:
    """A file as it was listed. A reader reads these bytes of this file, or fails.

    If a writer has replaced the file since, opening it finds the old one in `retired_folder`.
    """

    path: str
    size: int
    identity: tuple[int, int]  # device and inode
    modified_ns: int
    retired_folder: str | None = field(default=None, compare=False, repr=False, kw_only=True)

    def followed_into(self, retired_folder: str) -> Self:
        copy = object.__new__(type(self))  # several times quicker than `replace`, for each file
        vars(copy).update(vars(self), retired_folder=retired_folder)
        return copy

    @property
    def inode(self) -> int:
        """A reader goes by this alone: each machine has its own number for a shared device."""
        return self.identity[1]

    @property
    def uri(self) -> str:
        return f"file:{self.path}"

    @property
    def modified_day(self) -> int:
        return self.modified_ns // (86_400 * 10**9)

    @property
    def version(self) -> Hashable:
        """The key under which facts about its bytes may be remembered."""
        return self


def changed(file: DataFile) -> StorageError:
    return StorageError(f"{file.path} was changed {_WHILE_RUNNING}")


def removed(file: DataFile) -> StorageError:
    return StorageError(f"{file.path} was removed or replaced {_WHILE_RUNNING}")


def is_change(error: WarreError) -> bool:
    """Whether the file is not at fault, but is no longer the one that was listed."""
    return error.message.endswith(_WHILE_RUNNING)


@dataclass(frozen=True)
class PartitionFiles:
    partition: Partition
    files: tuple[DataFile, ...]


@dataclass(frozen=True)
class SkippedFile:
    path: str
    reason: str


@dataclass(frozen=True)
class TableFiles:
    """One version of the partitions that a scan kept, out of `partition_count`."""

    table: Table
    partitions: tuple[PartitionFiles, ...]
    partition_count: int
    settings: Mapping[str, str] = field(default_factory=dict, compare=False)
    skipped: tuple[SkippedFile, ...] = ()
    cache: CacheSpace | None = field(default=None, compare=False)
    partition_digest: int = field(default=0, compare=False)  # of all of them, kept or not

    @property
    def size(self) -> int:
        return sum(file.size for partition in self.partitions for file in partition.files)


@dataclass(frozen=True)
class Bound:
    """A fact about every wanted row, with which whole row groups can be skipped."""

    column: TableColumn
    operator: Literal["=", "<", "<=", ">", ">="]
    value: Any


@dataclass(frozen=True)
class ScanRequest:
    """`columns` maps each name in the frame to the column, data or partition, that it holds."""

    table: Table
    columns: Mapping[str, TableColumn]
    bounds: tuple[Bound, ...] = ()

    @property
    def has_positions(self) -> bool:
        return any(column in POSITIONS for column in self.columns.values())
