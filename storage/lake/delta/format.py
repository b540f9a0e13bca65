"""Delta Lake as a table format, which is only read."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import takewhile

import polars as pl

from warre.catalog.model import PartitionField, Table, TableColumn
from warre.core.errors import SemanticError
from warre.core.types.data_types import BOOLEAN, DATE, INTEGERS, STRING
from warre.storage.interface.source import AsOf, Snapshot, SnapshotRequest
from warre.storage.lake.base import LakeAccess, TableFormat
from warre.storage.lake.delta.history import History
from warre.storage.lake.delta.schema import Schema
from warre.storage.lake.delta.snapshot import DeltaSnapshot
from warre.storage.lake.delta.versions import (
    DeltaVersion,
    latest_version,
    log_of,
    numbered_version,
    state_of,
)

_KEY_TYPES = (*INTEGERS, STRING, DATE, BOOLEAN)


class DeltaFormat(TableFormat):
    def open(self, table: Table, access: LakeAccess, as_of: AsOf | None = None) -> Table:
        if as_of:
            history = _history(table, access)
            number = history.version_at(as_of.time) if as_of.time else _number(as_of.version)
            version, state = numbered_version(history.log, number, table, access)
        elif isinstance(table.version, DeltaVersion):
            return table
        else:
            version, state = latest_version(table, access)
        schema = state.files.schema
        keys = _trailing_keys(schema)
        return replace(
            table,
            columns=schema.columns[: len(schema.columns) - len(keys)],
            partition_columns=keys,
            partitioning=tuple(PartitionField(key.name) for key in schema.partition_columns),
            properties=state.properties,
            comment=state.comment or table.comment,
            version=version,
        )

    def snapshot(self, request: SnapshotRequest, access: LakeAccess) -> Snapshot:
        table, wanted = self.open(request.table, access), request.partition_filter
        assert isinstance(table.version, DeltaVersion)
        state = state_of(table.version, table, access)
        whole = DeltaSnapshot(table, table.version, state, state.files, access)
        return whole.in_partitions(wanted) if wanted else whole

    def metadata_tables(
        self, table: Table, access: LakeAccess
    ) -> Mapping[str, Callable[[], pl.DataFrame]]:
        return {"history": lambda: _history(table, access).rows()}


def _history(table: Table, access: LakeAccess) -> History:
    return History(log_of(table, access), lambda path: access.allowed(path, table))


def _number(version: int | str | None) -> int:
    if not str(version).removeprefix("-").isdecimal():
        raise SemanticError(f"a version of a Delta Lake table is a number, not {version!r}")
    return int(str(version))


def _trailing_keys(schema: Schema) -> tuple[TableColumn, ...]:
    """Those partition columns that can be the table's own, which any filter prunes.

    They come last in `SELECT *`, and their values pass through text. The others are ordinary
    columns that only comparisons prune.
    """

    def is_key(column: TableColumn) -> bool:
        return column in schema.partition_columns and column.type in _KEY_TYPES

    return tuple(takewhile(is_key, reversed(schema.columns[1:])))[::-1]
