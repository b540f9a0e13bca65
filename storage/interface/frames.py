"""A snapshot of rows that belong to no table, so that a plan can read what another one gave."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from warre.catalog.model import NO_FORMAT, Format, Table
from warre.core.context import TaskContext
from warre.storage.interface.partitions import PartitionFilter
from warre.storage.interface.scans import ScanRequest, SplitSizing
from warre.storage.interface.source import Snapshot, Split

Frame = pl.DataFrame | Path
"""Rows in memory or in an Arrow file, with a table's columns by position."""

_USUAL_CELL_SIZE = 8


@dataclass(frozen=True, eq=False)
class FrameSplit(Split):
    frame: Frame

    @property
    def size(self) -> int:
        frame = self.frame
        return frame.stat().st_size if isinstance(frame, Path) else int(frame.estimated_size())

    @property
    def format(self) -> Format:
        return NO_FORMAT

    @property
    def paths(self) -> Sequence[str]:
        return [str(self.frame)] if isinstance(self.frame, Path) else []

    def read(self, request: ScanRequest, context: TaskContext) -> pl.LazyFrame:
        frame, place = self.frame, request.table.columns.index
        rows = pl.scan_ipc(frame, glob=False) if isinstance(frame, Path) else frame.lazy()
        return rows.select(pl.nth(place(c)).alias(name) for name, c in request.columns.items())


class FrameSnapshot(Snapshot):
    def __init__(self, table: Table, frames: Sequence[Frame]) -> None:
        self._table = table
        self._splits = [FrameSplit(frame) for frame in frames]

    @property
    def table(self) -> Table:
        return self._table

    @property
    def size(self) -> int:
        return sum(split.size for split in self._splits)

    @property
    def paths(self) -> Collection[str]:
        return ()

    def fingerprint(self) -> Hashable:
        return self

    def describe(self) -> str:
        return f"{self.size:,} bytes"

    def estimate_rows(self) -> int:
        return self.size // (_USUAL_CELL_SIZE * max(len(self._table.columns), 1))

    def in_partitions(self, partition_filter: PartitionFilter) -> Snapshot:
        return self

    def to_rewrite(self, uris: Collection[str]) -> Snapshot:
        return self

    def splits(self, request: ScanRequest, sizing: SplitSizing) -> Sequence[Split]:
        return self._splits
