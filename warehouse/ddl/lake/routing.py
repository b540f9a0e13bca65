"""Decides what a statement does when the table that it names has a table format.

Each statement that would treat it as plain files is listed, and is refused unless it has a rule.
"""

from __future__ import annotations

from dataclasses import replace
from functools import singledispatch

from warre.catalog.model import Table
from warre.catalog.names import split_database
from warre.core.errors import Unsupported, WarreError
from warre.ddl.table_definition import check_name
from warre.query.engine import Engine
from warre.result import Result
from warre.sql.statements import alterations as alter
from warre.sql.statements import nodes as sql
from warre.sql.statements import table_formats as upkeep
from warre.sql.statements.base import Statement
from warre.sql.statements.names import Name, QualifiedName
from warre.state.catalog import SessionCatalog
from warre.storage.commit.changes.tables import AlterTable, DropTable
from warre.storage.table_formats import ICEBERG, lake_kind

_STATEMENTS = {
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
    sql.DropTable: "DROP TABLE",
    upkeep.SetPartitionSpec: "SET PARTITION SPEC",
    upkeep.ExpireSnapshots: "expiring snapshots",
    upkeep.RemoveOrphanFiles: "removing orphan files",
    upkeep.RollBack: "ROLLBACK",
}


def run_on_lake_table(statement: Statement, engine: Engine) -> Result | None:
    """None if the statement's usual handler is the right one."""
    if _changes_rest_catalog(statement, engine.catalog):
        from warre.ddl.lake.rest_catalog import run_in_rest_catalog

        run_in_rest_catalog(statement, engine)
        return Result()
    if type(statement) not in _STATEMENTS:
        return None
    for name in (getattr(statement, part, None) for part in ("table", "name", "source")):
        if isinstance(name, QualifiedName) and (table := _lake_table(name, engine)):
            if not isinstance(statement, sql.ShowPartitions):
                engine.catalog.attached.refuse_read_only(table.name.database, name.position)
            return _run(statement, table, engine)
    return None


def _changes_rest_catalog(statement: Statement, catalog: SessionCatalog) -> bool:
    """Raises if it would change a catalog that is read-only."""
    match statement:
        case sql.CreateDatabase(name=written) | sql.DropDatabase(name=written):
            database, position = catalog.database_name(written.text), written.position
        case sql.CreateTable(name=name) | sql.DropTable(name=name) | alter.RenameTable(table=name):
            database, position = catalog.database_name(name.database), name.position
        case _:
            return False
    catalog.attached.refuse_read_only(database, position)
    return split_database(database)[0] is not None


def _lake_table(name: QualifiedName, engine: Engine) -> Table | None:
    try:
        table = engine.catalog.find_definition(name)
    except WarreError:  # the usual handler reports it
        return None
    return table if lake_kind(table.format) else None


@singledispatch
def _run(statement: Statement, table: Table, engine: Engine) -> Result:
    kind = lake_kind(table.format)
    assert kind is not None
    if kind is ICEBERG:
        opened = engine.catalog.lakes.opened(table)  # first, since it says if a library is missing

        from warre.ddl.lake.iceberg import run_on_iceberg

        if (result := run_on_iceberg(statement, opened, engine)) is not None:
            return result
    what = _STATEMENTS[type(statement)]
    raise Unsupported(f"{what} is not supported for the {kind.title} table {table.name}")


@_run.register
def _drop(statement: sql.DropTable, table: Table, engine: Engine) -> Result:
    """Its metadata is not read, so a table can be dropped even if that is lost."""
    engine.catalog.commit(DropTable(table, statement.purge))
    return Result()


@_run.register
def _rename(statement: alter.RenameTable, table: Table, engine: Engine) -> Result:
    """It keeps its folder, since its metadata records where each file is."""
    catalog, position = engine.catalog, statement.new_name.position
    name = catalog.table_name(statement.new_name)
    check_name("table", name.table, position)
    catalog.find_database(Name(name.database, position))
    catalog.commit(AlterTable(table, replace(table, name=name)))
    return Result()


@_run.register
def _show_partitions(statement: sql.ShowPartitions, table: Table, engine: Engine) -> Result:
    if lake_kind(table.format) is not ICEBERG:
        return _run.dispatch(object)(statement, table, engine)
    if statement.spec:
        raise Unsupported(
            f"{table.name} is an Iceberg table, so SHOW PARTITIONS takes no PARTITION clause; "
            f"query `{table.name.table}$partitions` instead"
        )
    names = engine.catalog.lakes.metadata_rows(table, "partitions")["partition"]
    return Result.of_text(["partition"], ([name] for name in names.unique().sort() if name))
