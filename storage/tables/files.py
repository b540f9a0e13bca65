"""A table's files, as they were listed."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from warre.catalog.model import Partition, Table
from warre.storage.cache.space import CacheSpace
from warre.storage.fs.files import DataFile


class TextRange(NamedTuple):
    """Whole records of a file, by offsets in its text. That of a compressed file has no `end`."""

    start: int
    end: int | None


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
    """The files of some of a table's `partition_count` partitions, at one moment.

    Of a file that is in `ranges`, only that part counts. One that is in `fingerprints` must still
    have the text that was seen when its part was chosen.
    """

    table: Table
    partitions: tuple[PartitionFiles, ...]
    partition_count: int
    settings: Mapping[str, str] = field(default_factory=dict, compare=False)
    skipped: tuple[SkippedFile, ...] = ()
    cache: CacheSpace | None = field(default=None, compare=False)
    partition_digest: int = field(default=0, compare=False)  # of all of them, kept or not
    lost: tuple[LostFile, ...] = field(default=(), compare=False)
    ranges: Mapping[DataFile, TextRange] = field(default_factory=dict, compare=False)
    fingerprints: Mapping[DataFile, int] = field(default_factory=dict, compare=False)

    @property
    def size(self) -> int:
        files = (file for partition in self.partitions for file in partition.files)
        return sum(map(self.size_of, files))

    @property
    def paths(self) -> list[str]:
        return [file.path for partition in self.partitions for file in partition.files]

    def size_of(self, file: DataFile) -> int:
        part = self.ranges.get(file) if self.ranges else None
        return part.end - part.start if part and part.end else file.size
