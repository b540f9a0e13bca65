"""What a statement asks to have done to its tables' folders. file_plan.py finds the moves."""

from __future__ import annotations

from collections.abc import Container, Sequence
from dataclasses import dataclass

from warre.catalog.checksums import Checksum
from warre.catalog.model import PartitionValues, Table
from warre.catalog.snapshots import Snapshot
from warre.catalog.trash_entries import Reason


@dataclass(frozen=True)
class Removal:
    """Folders or files to move to the trash, except the `spared` folders of other partitions.

    A statement that only adds files has an empty removal, so that it gets a trash entry too.
    `partly_kept` are the partitions that lose only some of their files. `successor` is the id of a
    table that takes over the name, and perhaps the folder.
    """

    table: Table
    reason: Reason
    folders: Sequence[str]
    snapshot: Snapshot | None
    spared: Container[str] = ()
    purge: bool = False
    partly_kept: Sequence[PartitionValues] = ()
    successor: str | None = None

    @property
    def is_drop(self) -> bool:
        return self.reason in (Reason.DROP_TABLE, Reason.DROP_PARTITIONS)

    @property
    def keeps_folders(self) -> bool:
        return self.reason in (Reason.OVERWRITE, Reason.TRUNCATE)


@dataclass(frozen=True)
class Arrival:
    """A file on its way into a table's folder, where it is to have this `name`."""

    source: str
    name: str
    written_by_warre: bool = True
    rows: int | None = None
    checksum: Checksum | None = None


@dataclass(frozen=True)
class Delivery:
    """A folder that must exist, and the files that move into it.

    A file whose name is taken gets another. With `exact_names` it keeps its own, since the same
    commit retires the old file. `new_partition` is set if the folder is a new partition's.
    """

    table: Table | None
    folder: str
    arrivals: Sequence[Arrival] = ()
    exact_names: bool = False
    new_partition: PartitionValues = ()


@dataclass(frozen=True)
class Relocation:
    """A whole folder of `table` that moves to `target`, where it belongs to `receiver`."""

    table: Table
    folder: str
    receiver: Table
    target: str
