"""Iceberg as a table format."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

import polars as pl

from warre.catalog.model import LocationKind, PartitionValues, Table
from warre.storage.interface.sink import TableSink
from warre.storage.interface.source import AsOf, Snapshot, SnapshotRequest
from warre.storage.lake.base import LakeAccess, TableFormat
from warre.storage.lake.iceberg.files import TablePaths
from warre.storage.lake.iceberg.folder import metadata_files
from warre.storage.lake.iceberg.metadata_tables import metadata_tables
from warre.storage.lake.iceberg.opening import open_as_of, open_current, pinned_file
from warre.storage.lake.iceberg.snapshot import IcebergSnapshot
from warre.storage.lake.iceberg.versions import IcebergVersion

if TYPE_CHECKING:
    from warre.storage.commit.transaction import Transaction


class IcebergFormat(TableFormat):
    def open(self, table: Table, access: LakeAccess, as_of: AsOf | None = None) -> Table:
        if not isinstance(table.version, IcebergVersion):
            table = open_current(table, access)
        return open_as_of(table, as_of) if as_of else table

    def snapshot(self, request: SnapshotRequest, access: LakeAccess) -> Snapshot:
        return IcebergSnapshot(TablePaths(request.table, access))

    def exists(self, table: Table) -> bool:
        is_folder = table.location_kind is LocationKind.FOLDER and not pinned_file(table)
        return not is_folder or bool(metadata_files(table.location))

    def metadata_tables(
        self, table: Table, access: LakeAccess
    ) -> Mapping[str, Callable[[], pl.DataFrame]]:
        return metadata_tables(TablePaths(table, access))

    def sink(
        self,
        transaction: Transaction,
        table: Table,
        access: LakeAccess,
        static_values: PartitionValues = (),
        overwrite: bool = False,
    ) -> TableSink:
        from warre.storage.lake.iceberg.sink import IcebergSink  # a query starts sooner without it

        return IcebergSink(transaction, table, access, static_values, overwrite)
