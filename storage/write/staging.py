"""What a task is told to write, and what it hands to the commit."""

from __future__ import annotations

from dataclasses import dataclass

from warre.catalog.model import PartitionValues, Table


@dataclass(frozen=True)
class WriteRequest:
    """Rows go to new files in the hidden `folder`, in the table's format.

    `static_values` are those of the first partition columns. A frame that is written has the
    table's data columns, then the remaining partition columns, by position and in their types.
    If the rows are `in_buckets`, the number of each one's bucket comes last.
    """

    table: Table
    folder: str
    static_values: PartitionValues = ()
    in_buckets: bool = False


@dataclass(frozen=True)
class StagedFile:
    """A complete file with a unique name, synced to disk, that no reader can see yet."""

    path: str
    values: PartitionValues
    rows: int
