"""A table's files, as they were listed."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from warre.catalog.model import Partition, Table
from warre.storage.cache.space import CacheSpace
from warre.storage.fs.files import DataFile


@dataclass(frozen=True)
class PartitionFiles:
    partition: Partition
    files: tuple[DataFile, ...]


@dataclass(frozen=True)
class SkippedFile:
    path: str
    reason: str


@dataclass(frozen=True)
class LostFile:
    """A committed file that has gone or has another size. `fault` reads on from its path."""

    path: str
    fault: str


@dataclass(frozen=True)
class TableFiles:
    """The files of some of a table's `partition_count` partitions, at one moment."""

    table: Table
    partitions: tuple[PartitionFiles, ...]
    partition_count: int
    settings: Mapping[str, str] = field(default_factory=dict, compare=False)
    skipped: tuple[SkippedFile, ...] = ()
    cache: CacheSpace | None = field(default=None, compare=False)
    partition_digest: int = field(default=0, compare=False)  # of all of them, kept or not
    lost: tuple[LostFile, ...] = field(default=(), compare=False)

    @property
    def size(self) -> int:
        return sum(file.size for partition in self.partitions for file in partition.files)
