"""Reading a table: a source gives snapshots, a snapshot gives splits, and a split gives rows."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import polars as pl

from warre.catalog.model import Format, PartitionValues, Table, TableColumn
from warre.core.context import TaskContext
from warre.core.errors import StorageError, Unsupported
from warre.storage.interface.changes import Point, Revision, Tracking
from warre.storage.interface.partitions import PartitionFilter
from warre.storage.interface.scans import Condition, ScanRequest, SplitSizing

ValueRange = tuple[Any, Any]
"""The least value and the greatest."""


@dataclass(frozen=True)
class AsOf:
    """An earlier state of a table: a `version`, which is a number or a name, or else a `time`."""

    version: int | str | None = None
    time: datetime | None = None


@dataclass(frozen=True)
class SnapshotRequest:
    """The snapshot must hold exactly the partitions that pass the filter, or all without one."""

    table: Table
    partition_filter: PartitionFilter | None = None
    is_written: bool = False  # by the same statement, whose commit may check the snapshot
    conditions: tuple[Condition, ...] = ()  # for an attached table's server, to filter by


@dataclass(frozen=True)
class ValueCounts:
    """How many distinct values a column has, and the share of its rows that are NULL."""

    distinct: float
    null_share: float


@dataclass(frozen=True)
class FileStatistics:
    """The exact figures of one file that has rows."""

    rows: int
    ranges: Mapping[TableColumn, ValueRange]


@dataclass(frozen=True)
class Changes:
    """What a snapshot holds beyond a point. Either part is None if it would be empty.

    Unless there are `revisions`, its rows are those before that point, those `added`, and the
    `unsettled` ones, such as a half-written last line. The new `point` lies before the unsettled
    rows, so they are given again next time. A file that was edited is among the added in full.
    """

    added: Snapshot | None
    unsettled: Snapshot | None
    point: Point
    revisions: Sequence[Revision] = ()


class TableSource(ABC):
    @abstractmethod
    def snapshots(self, requests: Sequence[SnapshotRequest]) -> Sequence[Snapshot]:
        """One for each request, all as of one moment. No lock is held once it returns."""


class Snapshot(ABC):
    """A table's rows at one moment, which later writes do not change. Tasks never hold one."""

    @property
    @abstractmethod
    def table(self) -> Table: ...

    @property
    @abstractmethod
    def size(self) -> int:
        """In bytes as stored."""

    @property
    @abstractmethod
    def paths(self) -> Collection[str]:
        """Its files, named as they are in rejects."""

    @abstractmethod
    def fingerprint(self) -> Hashable:
        """Equal for two snapshots only if they hold the same rows."""

    @abstractmethod
    def describe(self) -> str:
        """What EXPLAIN says of it, such as `3 files, 1,024 bytes`."""

    @abstractmethod
    def estimate_rows(self) -> int: ...

    def estimate_range(self, column: TableColumn) -> ValueRange | None:
        """A guess, for the planner's estimates."""
        return None

    def estimate_counts(self, column: TableColumn) -> ValueCounts | None:
        return None

    def guaranteed_range(self, column: TableColumn) -> ValueRange | None:
        """Bounds on a column's values, or None if unknown or too costly to find."""
        return None

    def has_no_null(self, column: TableColumn) -> bool:
        """True only if that is certain, and cheap to find."""
        return False

    def file_statistics(self, columns: Sequence[TableColumn]) -> Sequence[FileStatistics] | None:
        """Statistics for each file, or None unless all are exact and cheaper than a scan."""
        return None

    def stamp(self) -> str:
        """A `fingerprint` that can be stored, and compared in another process."""
        raise Unsupported(f"telling whether {self.table.name} has changed")

    def changes_since(
        self, point: Point, tracking: Tracking, reread: Collection[PartitionValues] = ()
    ) -> Changes:
        """`point` is START, or comes from an earlier snapshot of the same scan.

        What it says of the partitions to `reread` is forgotten.
        """
        raise Unsupported(f"finding what is new in {self.table.name}")

    @abstractmethod
    def in_partitions(self, partition_filter: PartitionFilter) -> Snapshot:
        """The part of it that passes the filter."""

    @abstractmethod
    def to_rewrite(self, uris: Collection[str]) -> Snapshot:
        """The part of it that must be written again to change rows in these files."""

    @abstractmethod
    def splits(self, request: ScanRequest, sizing: SplitSizing) -> Sequence[Split]:
        """Together they hold once, and in order, each row that passes the request's bounds."""


class Split(ABC):
    """The input of one map task. It is pickled to reach a cluster's worker."""

    is_text: bool = False  # then its strings are views of whole lines, and keep those in memory

    @property
    @abstractmethod
    def size(self) -> int:
        """In bytes as stored."""

    @property
    @abstractmethod
    def format(self) -> Format:
        """Names any user's parser that the worker must be sent."""

    @property
    @abstractmethod
    def paths(self) -> Sequence[str]:
        """The files that the worker must be able to reach."""

    @property
    def keeps_dictionaries(self) -> bool:
        """Whether Polars itself will apply an expression once to each value of a dictionary."""
        return False

    @property
    def cache_path(self) -> Path | None:
        """If it uses the client's cache, a file that a worker must see to share that."""
        return None

    def for_worker(self, own_cache: Path) -> Split:
        """The same rows. They are cached in that folder if the worker cannot see the client's."""
        return self

    @abstractmethod
    def read(self, request: ScanRequest, context: TaskContext) -> pl.LazyFrame:
        """Exactly `request.columns`, in their order."""

    def starting_small(self) -> Sequence[Split]:
        """The same rows, in splits of which the first is quick to read. This suits a LIMIT."""
        return [self]

    def explain_failure(self, error: BaseException) -> StorageError | None:
        """The damage that caused an error of Polars, if this split is to blame."""
        return None
