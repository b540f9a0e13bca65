"""SHOW SNAPSHOTS, and the answer when a statement for Iceberg names a table of another kind."""

from __future__ import annotations

import polars as pl

from warre.core.errors import SemanticError
from warre.core.settings import TIME_ZONE, Settings
from warre.handlers.dispatch import handler
from warre.result import Result
from warre.sql.statements.table_formats import (
    ExpireSnapshots,
    RemoveOrphanFiles,
    RollBack,
    SetPartitionSpec,
    ShowSnapshots,
)
from warre.state.catalog import SessionCatalog
from warre.storage.formats.schema.merging import fields_of_frame
from warre.storage.table_formats import ICEBERG, lake_kind


@handler
def show_snapshots(statement: ShowSnapshots, catalog: SessionCatalog, settings: Settings) -> Result:
    table = catalog.find_table(statement.table)
    if (kind := lake_kind(table.format)) is None:
        message = f"{table.name} has no snapshots, since it is not an Iceberg or Delta Lake table"
        raise SemanticError(message, statement.table.position)
    rows = catalog.lakes.metadata_rows(table, "snapshots" if kind is ICEBERG else "history")
    if kind is ICEBERG:
        counts = {
            f"{key}_rows": pl.col("summary").map.get(f"{key}-records").cast(pl.Int64, strict=False)
            for key in ("added", "deleted", "total")
        }
        rows = rows.select("snapshot_id", "committed_at", "operation", **counts)
    return Result(tuple(fields_of_frame(rows)), [rows], settings[TIME_ZONE])


@handler
def refuse_other_kinds(
    statement: ExpireSnapshots | RemoveOrphanFiles | RollBack | SetPartitionSpec,
    catalog: SessionCatalog,
) -> Result:
    table = catalog.find_table(statement.table)
    raise SemanticError(f"{table.name} is not an Iceberg table", statement.table.position)
