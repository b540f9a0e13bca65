"""Writing a table: tasks stage files with a sink's writer, and then the sink commits them."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from warre.catalog.checksums import Checksum
from warre.catalog.model import PartitionValues, Table
from warre.core.context import TaskContext
from warre.storage.interface.source import Snapshot


@dataclass(frozen=True)
class StagedFile:
    """A complete file with a unique name, synced to disk, that no reader can see yet."""

    path: str
    values: PartitionValues
    rows: int
    checksum: Checksum | None = None


@dataclass(frozen=True)
class TableWriter(ABC):
    """The half of a sink that tasks hold. It is pickled to reach a cluster's worker."""

    table: Table
    folder: str  # in which files are staged

    @abstractmethod
    def stage(self, rows: pl.LazyFrame, context: TaskContext) -> Sequence[StagedFile]:
        """Write rows to files that readers cannot see yet.

        A task may be retried. Only the files of the attempt that succeeded are committed.
        """


class TableSink(ABC):
    """One statement's write to one table."""

    writer: TableWriter

    @abstractmethod
    def commit(self, files: Sequence[StagedFile]) -> None:
        """Readers see all the files or none, from when the statement's transaction ends."""

    @abstractmethod
    def commit_rewrite(self, old: Snapshot, files: Sequence[StagedFile]) -> None:
        """Like `commit`, but the files replace `old`, which `Snapshot.to_rewrite` gave."""

    @abstractmethod
    def require_unchanged(self, read: Snapshot, may_grow: bool = False) -> None:
        """Make the commit fail with `Conflict` if the table has changed since it was read."""
