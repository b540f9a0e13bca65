"""What a query reads as `t$snapshots`, `t$history`, `t$refs`, `t$files` and `t$partitions`."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import polars as pl
from pyiceberg.manifest import DataFile, DataFileContent
from pyiceberg.table.snapshots import ancestors_of

from warre.storage.lake.iceberg.files import TablePaths
from warre.storage.lake.iceberg.manifests import live_entries, manifests_of
from warre.storage.lake.iceberg.partitioning import partition_path
from warre.storage.lake.iceberg.versions import version_of

_TIME = pl.Datetime("us", "UTC")


def metadata_tables(located: TablePaths) -> dict[str, Callable[[], pl.DataFrame]]:
    makers = _snapshots, _history, _refs, _files, _partitions
    return {make.__name__.lstrip("_"): partial(make, located) for make in makers}


def _snapshots(located: TablePaths) -> pl.DataFrame:
    snapshots = sorted(version_of(located.table).metadata.snapshots, key=lambda s: s.timestamp_ms)
    rows = [
        (
            each.timestamp_ms * 1000,
            each.snapshot_id,
            each.parent_snapshot_id,
            each.summary.operation.value if each.summary is not None else None,
            each.manifest_list,
            each.summary.additional_properties if each.summary is not None else {},
        )
        for each in snapshots
    ]
    return _frame(
        rows,
        committed_at=_TIME,
        snapshot_id=pl.Int64,
        parent_id=pl.Int64,
        operation=pl.String,
        manifest_list=pl.String,
        summary=pl.Map(pl.String, pl.String),
    )


def _history(located: TablePaths) -> pl.DataFrame:
    metadata = version_of(located.table).metadata
    parents = {each.snapshot_id: each.parent_snapshot_id for each in metadata.snapshots}
    line = {each.snapshot_id for each in ancestors_of(metadata.current_snapshot(), metadata)}
    rows = [
        (e.timestamp_ms * 1000, e.snapshot_id, parents.get(e.snapshot_id), e.snapshot_id in line)
        for e in metadata.snapshot_log
    ]
    return _frame(
        rows,
        made_current_at=_TIME,
        snapshot_id=pl.Int64,
        parent_id=pl.Int64,
        is_current_ancestor=pl.Boolean,
    )


def _refs(located: TablePaths) -> pl.DataFrame:
    refs = version_of(located.table).metadata.refs
    rows = [(name, r.snapshot_ref_type.value.upper(), r.snapshot_id) for name, r in refs.items()]
    return _frame(rows, name=pl.String, type=pl.String, snapshot_id=pl.Int64)


def _files(located: TablePaths) -> pl.DataFrame:
    metadata = version_of(located.table).metadata
    entries = live_entries(manifests_of(metadata.current_snapshot(), located), located)
    specs = metadata.specs()

    def row(file: DataFile) -> tuple[Any, ...]:
        partition = partition_path(specs[file.spec_id], file.partition, metadata)
        where = file.file_path, file.file_format.value, file.spec_id, partition
        return int(file.content), *where, file.record_count, file.file_size_in_bytes

    return _frame(
        [row(entry.data_file) for entry in entries],
        content=pl.Int32,
        file_path=pl.String,
        file_format=pl.String,
        spec_id=pl.Int32,
        partition=pl.String,
        record_count=pl.Int64,
        file_size_in_bytes=pl.Int64,
    )


def _partitions(located: TablePaths) -> pl.DataFrame:
    data = _files(located).filter(content=int(DataFileContent.DATA))
    totals = data.group_by("partition", "spec_id").agg(
        pl.sum("record_count"),
        file_count=pl.len().cast(pl.Int64),
        total_size=pl.sum("file_size_in_bytes"),
    )
    return totals.sort("partition", "spec_id")


def _frame(rows: list[Any], **schema: Any) -> pl.DataFrame:
    return pl.DataFrame(
        pl.Series(name, [row[at] for row in rows], dtype)
        for at, (name, dtype) in enumerate(schema.items())
    )
