"""Opens a session's tables that have a table format, and their metadata tables."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from pkgutil import resolve_name
from typing import TYPE_CHECKING

import polars as pl

from warre.catalog.model import (
    METADATA_MARK,
    PartitionValues,
    Table,
    TableColumn,
    TableKind,
    TableName,
)
from warre.core.errors import Forbidden, SemanticError, StorageError, Unsupported, unknown_name
from warre.core.extras import require_extra
from warre.core.types.data_types import polars_type
from warre.storage.interface.sink import TableSink
from warre.storage.interface.source import AsOf, Snapshot, SnapshotRequest
from warre.storage.lake.base import LakeAccess, TableFormat
from warre.storage.table_formats import lake_kind

if TYPE_CHECKING:
    from warre.storage.commit.transaction import Transaction


@dataclass(frozen=True, eq=False)
class MetadataRows:
    """The `version` of a metadata table."""

    rows: pl.DataFrame


class LakeTables:
    def __init__(self, access: LakeAccess) -> None:
        self.access = access
        self._opened: list[tuple[Table, Table]] | None = None

    @contextmanager
    def at_one_moment(self) -> Iterator[None]:
        """While inside, a table that is opened twice has the same version both times."""
        outer, self._opened = self._opened, []
        try:
            yield
        finally:
            self._opened = outer

    def opened(self, table: Table) -> Table:
        """The table as it is now. One with no table format is returned as it is."""
        if lake_kind(table.format) is None or isinstance(table.version, MetadataRows):
            return table
        known = [] if self._opened is None else self._opened
        for stored, opened in known:
            # Another catalog may name a later version of an attached table each time it is asked.
            if table in (stored, opened) or (table.is_attached and table.id == stored.id):
                return opened
        opened = format_of(table).open(table, self.access)
        known.append((table, opened))
        return opened

    def for_listing(self, table: Table) -> Table:
        """With its columns of today, or else those that it had at CREATE."""
        try:
            return self.opened(table)
        except (StorageError, Unsupported, Forbidden):
            return table

    def as_of(self, table: Table, as_of: AsOf) -> Table:
        if lake_kind(table.format) is None or isinstance(table.version, MetadataRows):
            raise SemanticError(
                f"AS OF needs an Iceberg or Delta Lake table, and {table.name} is neither"
            )
        return format_of(table).open(table, self.access, as_of)

    def metadata_rows(self, table: Table, name: str) -> pl.DataFrame:
        known = format_of(table).metadata_tables(self.opened(table), self.access)
        if name not in known:
            raise unknown_name("metadata table", name, known)
        return known[name]()

    def metadata_table(self, table: Table, name: str) -> Table:
        from warre.storage.formats.schema.merging import fields_of_frame

        table = self.opened(table)
        rows = self.metadata_rows(table, name)
        fields = fields_of_frame(rows)
        rows = rows.cast({field.name: polars_type(field.type) for field in fields})
        return replace(
            table,
            name=TableName(table.name.database, table.name.table + METADATA_MARK + name),
            kind=TableKind.EXTERNAL,
            columns=tuple(
                TableColumn(number, field.name, field.type)
                for number, field in enumerate(fields, 1)
            ),
            partition_columns=(),
            partitioning=(),
            constraints=(),
            version=MetadataRows(rows),
        )

    def sink(
        self,
        transaction: Transaction,
        table: Table,
        static_values: PartitionValues = (),
        overwrite: bool = False,
    ) -> TableSink:
        if isinstance(table.version, MetadataRows):
            raise SemanticError(f"{table.name} is a metadata table, which cannot be written to")
        return format_of(table).sink(transaction, table, self.access, static_values, overwrite)

    def snapshot(self, request: SnapshotRequest) -> Snapshot:
        table = request.table
        if isinstance(table.version, MetadataRows):
            from warre.storage.interface.frames import FrameSnapshot

            return FrameSnapshot(table, [table.version.rows])
        return format_of(table).snapshot(request, self.access)


def format_of(table: Table) -> TableFormat:
    kind = lake_kind(table.format)
    assert kind is not None
    return _implementation(kind.name, kind.library, kind.class_name)


@cache
def _implementation(extra: str, library: str, class_name: str) -> TableFormat:
    require_extra(extra, "this table", library)
    table_format: TableFormat = resolve_name(class_name)()
    return table_format
