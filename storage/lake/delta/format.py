"""Delta Lake as a table format, which is only read."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NoReturn

import polars as pl

from warre.catalog.model import PartitionField, Table, TableColumn
from warre.core.errors import SemanticError, Unsupported
from warre.core.types.data_types import BOOLEAN, DATE, INTEGERS, STRING
from warre.storage.fs.filesystem import is_folder
from warre.storage.interface.source import AsOf, Snapshot, SnapshotRequest
from warre.storage.lake.base import LakeAccess, TableFormat
from warre.storage.lake.delta.history import History
from warre.storage.lake.delta.log import log_folder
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
        keys = _own_keys(schema)
        return replace(
            table,
            columns=schema.columns[: len(schema.columns) - len(keys)],
            partition_columns=keys,
            partitioning=tuple(
                PartitionField(c.name) for c in schema.partition_columns if not keys
            ),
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

    def exists(self, table: Table) -> bool:
        return is_folder(log_folder(table.location))

    def sink(self, transaction: object, table: Table, *rest: object, **named: object) -> NoReturn:
        raise Unsupported(
            f"{table.name} cannot be written, since Delta Lake tables are only read; "
            "make a table STORED BY ICEBERG, or a plain one, with CREATE TABLE AS SELECT"
        )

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


def _own_keys(schema: Schema) -> tuple[TableColumn, ...]:
    """The partition columns, if they can be the table's own, which any filter prunes.

    Those come last in `SELECT *`, and their values pass through text. Otherwise they are ordinary
    columns, which only comparisons prune.
    """
    last = schema.columns[max(len(schema.columns) - len(schema.partition_columns), 1) :]
    are_keys = set(last) == set(schema.partition_columns)
    return last if are_keys and all(column.type in _KEY_TYPES for column in last) else ()
