"""What is new in the files that a table format lists. Only their deletes can change."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple

from warre.catalog.model import PartitionValues, Table
from warre.core.errors import Unsupported
from warre.storage.interface.changes import Fate, Point, Revision, Tracking
from warre.storage.interface.source import Changes, Snapshot


class FileMark(NamedTuple):
    """`state` survives JSON, and differs whenever the rows that the file gives do."""

    state: Any
    partition: PartitionValues = ()


def changes_of(
    table: Table,
    marks: Mapping[str, FileMark],
    of_files: Callable[[set[str]], Snapshot],
    point: Point,
    tracking: Tracking,
    reread: Collection[PartitionValues],
) -> Changes:
    """`marks` has each live file by its path, and `of_files` gives the snapshot of some."""
    if tracking.outlives_files or not tracking.is_exact:  # a compaction would repeat its rows
        raise Unsupported(
            f"following the Iceberg or Delta Lake table {table.name} is not supported"
        )
    seen = {path: FileMark(state, tuple(values)) for path, state, *values in reversed(point)}
    seen = {path: mark for path, mark in seen.items() if mark.partition not in reread}
    revisions = [
        Revision(path, mark.partition, Fate.EDITED if path in marks else Fate.DELETED)
        for path, mark in seen.items()
        if marks.get(path) != mark
    ]
    new = {path for path, mark in marks.items() if seen.get(path) != mark}
    reached = [[path, mark.state, *mark.partition] for path, mark in marks.items()]
    return Changes(of_files(new) if new else None, None, reached, revisions)
