"""What the trash holds.

An entry is what one statement did to one table. The files that it took lie in bins: folders that
mirror the folder that they came from, each with files of one disposal.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, IntFlag

from warre.catalog.model import PartitionValues, TableName
from warre.catalog.snapshots import Snapshot
from warre.storage.fs import filesystem
from warre.storage.fs.paths import witness_in


class Reason(Enum):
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
    def is_a_step(self) -> bool:
        """Whether RESTORE comes to it on its way back through a table's statements."""
        return self not in (Reason.RESTORE, Reason.LOAD)


class Sequel(IntFlag):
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
    folder: str
    origin: str
    disposal: Disposal
    size: int = 0
    file_count: int = 0

    @property
    def contents(self) -> str:
        """Where its files are. On object storage, `folder` is a link that holds this URL."""
        return filesystem.contents_of(self.folder)

    def sizes(self) -> dict[str, int]:
        """Of the files that are there now. A link counts as a file, and is not followed."""
        folder = self.contents
        found, witness = filesystem.filesystem_of(folder).walk(folder), witness_in(folder)
        return {f.path: f.size for f in found if not f.is_folder and f.path != witness}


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
class RetiredFile:
    path: str
    original: str
    written_by_warre: bool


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
    followed_by: Sequel

    def is_whole(self) -> bool:
        """Whether its bins hold all that they were given. Those that expired do not count."""
        try:
            return sum(sum(filled.sizes().values()) for filled in self.bins) >= self.size
        except FileNotFoundError:
            return False

    @property
    def size(self) -> int:
        return sum(filled.size for filled in self.bins)

    def files(self) -> list[RetiredFile]:
        return [
            RetiredFile(
                path,
                os.path.join(filled.origin, path.removeprefix(f"{contents}/")),
                filled.disposal is Disposal.EXPIRE,
            )
            for filled in self.bins
            for contents in [filled.contents]
            for path in filled.sizes()
        ]
