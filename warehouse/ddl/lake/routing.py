"""Decides what a statement does when the table that it names has a table format.

A statement that is not named here is refused, so that none can treat such a table as plain files.
"""

from __future__ import annotations

from functools import singledispatch

from warre.catalog.model import Table
from warre.core.errors import Unsupported, WarreError
from warre.query.engine import Engine
from warre.result import Result
from warre.sql.statements import alterations as alter
from warre.sql.statements import nodes as sql
from warre.storage.commit.changes.tables import DropTable
from warre.storage.table_formats import lake_kind

_REFUSED = {
    sql.LoadData: "LOAD DATA",
    sql.ExportTable: "EXPORT",
    sql.ImportTable: "IMPORT",
    sql.AddPartitions: "ADD PARTITION",
    sql.DropPartitions: "DROP PARTITION",
    sql.RepairTable: "MSCK",
    sql.ShowPartitions: "SHOW PARTITIONS",
    alter.RenameTable: "RENAME",
    alter.AlterColumns: "changing columns",
    alter.EditColumns: "changing columns",
    alter.RefreshColumns: "REFRESH COLUMNS",
    alter.AlterPartitionColumn: "PARTITION COLUMN",
    alter.AlterFormat: "changing the format",
    alter.SetLocation: "SET LOCATION",
    alter.RenamePartition: "renaming a partition",
    alter.ExchangePartitions: "EXCHANGE PARTITION",
    alter.TruncateTable: "TRUNCATE",
    alter.CompactTable: "COMPACT",
    alter.AlterDefinition: "this kind of ALTER TABLE",
    alter.AnalyzeTable: "ANALYZE",
    alter.UpdateStatistics: "UPDATE STATISTICS",
}
_HANDLED = (sql.DropTable,)


def run_on_lake_table(statement: sql.Statement, engine: Engine) -> Result | None:
    """None if the statement's usual handler is the right one."""
    if type(statement) not in (*_REFUSED, *_HANDLED):
        return None
    for name in (getattr(statement, part, None) for part in ("table", "name", "source")):
        if isinstance(name, sql.QualifiedName) and (table := _lake_table(name, engine)):
            if not isinstance(statement, sql.ShowPartitions):
                engine.catalog.refuse_attached(name)
            return _run(statement, table, engine)
    return None


def _lake_table(name: sql.QualifiedName, engine: Engine) -> Table | None:
    try:
        table = engine.catalog.find_definition(name)
    except WarreError:  # the usual handler reports it
        return None
    return table if lake_kind(table.format) else None


@singledispatch
def _run(statement: sql.Statement, table: Table, engine: Engine) -> Result | None:
    kind = lake_kind(table.format)
    assert kind is not None
    raise Unsupported(
        f"{_REFUSED[type(statement)]} is not supported for the {kind.title} table {table.name}"
    )


@_run.register
def _drop(statement: sql.DropTable, table: Table, engine: Engine) -> Result:
    """Its metadata is not read, so a table can be dropped even if that is lost."""
    engine.catalog.commit(DropTable(table, statement.purge))
    return Result()
