"""What the trash holds.

An entry is what one statement did to one table. The files that it took lie in bins: folders that
mirror the folder that they came from. All the files of a bin are disposed of in one way.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, IntFlag

from warre.catalog.model import PartitionValues, TableName
from warre.catalog.snapshots import Snapshot

UNDO_OF_REPLACE = "RESTORE"
"""The statement of the entry for a table that made way for the one that it had replaced."""


class Reason(Enum):
    """What the statement did. The values are stored."""

    INSERT = "insert"  # files were only added
    ADD_PARTITIONS = "add partitions"
    OVERWRITE = "overwrite"
    TRUNCATE = "truncate"
    REWRITE = "rewrite"  # single files, which others with their remaining rows replace
    DROP_PARTITIONS = "drop partitions"
    DROP_TABLE = "drop table"
    LOAD = "load"  # a source that could not be renamed into the table, and was copied
    RESTORE = "restore"  # the files of a statement that was undone
    REDO = "redo"  # a restore was undone

    @property
    def only_adds(self) -> bool:
        return self in (Reason.INSERT, Reason.ADD_PARTITIONS)

    @property
    def takes_single_files(self) -> bool:
        return self in (Reason.REWRITE, Reason.RESTORE, Reason.REDO)

    @property
    def is_in_history(self) -> bool:
        """Whether RESTORE comes to it on its way back through a table's statements."""
        return self not in (Reason.RESTORE, Reason.LOAD)


class LaterChange(IntFlag):
    """What happened to a table after an entry, and has no entry. The numbers are stored."""

    UNKNOWN = 1  # the entry is of format 1, which kept no record of INSERT INTO
    ALTERED = 2  # a change of its definition
    FORGOTTEN = 4  # a change of its rows, whose entry expired, or was purged or never kept


class Disposal(Enum):
    EXPIRE = "expire"  # Warre wrote them
    KEEP = "keep"  # someone else did
    PURGE = "purge"  # to be deleted as soon as no query reads them


@dataclass
class Bin:
    """`folder` mirrors `origin`. For object storage, it is a link that holds the bin's URL."""

    folder: str
    origin: str
    disposal: Disposal
    size: int = 0
    file_count: int = 0


@dataclass
class Effects:
    """What else undoing a statement must know of one table.

    `added` has the size of each file that the statement brought, and `folder_modes` the
    permissions of each folder that files left, unless everyone could read it. The
    partitions that are `partly_kept` had files that it left alone. `statement` is its kind, and
    `rows` are those that it inserted, where these are known.
    """

    file_count: int = 0
    added: dict[str, int] = field(default_factory=dict)
    new_partitions: list[PartitionValues] = field(default_factory=list)
    folder_modes: dict[str, int] = field(default_factory=dict)
    partly_kept: list[PartitionValues] = field(default_factory=list)
    statement: str | None = None
    rows: int | None = None


@dataclass(frozen=True)
class TrashEntry:
    """`table_name` follows a rename. The results of OVERWRITE DIRECTORY have no table."""

    id: str
    reason: Reason
    retired_ns: int
    expires_ns: int
    table_name: TableName | None
    snapshot: Snapshot | None
    effects: Effects
    bins: Sequence[Bin]
    followed_by: LaterChange

    @property
    def was_replaced(self) -> bool:
        """Whether the statement that dropped the table put another in its place."""
        return self.reason is Reason.DROP_TABLE and self.effects.statement is not None

    @property
    def size(self) -> int:
        return sum(filled.size for filled in self.bins)
