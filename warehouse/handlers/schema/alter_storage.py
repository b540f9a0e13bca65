"""ALTER TABLE RENAME, EXCHANGE PARTITION, and SET LOCATION, FILEFORMAT or SERDE."""

from __future__ import annotations

from dataclasses import replace

from warre.catalog.model import Format, LocationKind, Partition, Table, TableKind
from warre.core.errors import SemanticError
from warre.ddl.file_formats import format_at, is_orc, refuse_for_orc
from warre.ddl.partition_specs import (
    chosen_partitions,
    find_partition,
    new_partition_values,
    spec_values,
)
from warre.ddl.python_serdes import with_parser_located
from warre.ddl.refreshing import check_awaiting_refresh, readable_columns
from warre.ddl.table_definition import check_name, check_table, following_schema
from warre.handlers.dispatch import handler
from warre.query.engine import Engine
from warre.query.planning import run_write
from warre.result import Result
from warre.sql.expr.nodes import Column
from warre.sql.plan.nodes import Scan, Write
from warre.sql.statements import alterations
from warre.sql.statements.alterations import AlterFormat, PartitionChoice
from warre.sql.statements.names import Name
from warre.state.activity import Activity
from warre.state.catalog import SessionCatalog
from warre.state.user_code import UserCode
from warre.storage.commit.changes.databases import CreateView
from warre.storage.commit.changes.partitions import MovePartition, SetPartitionLocation
from warre.storage.commit.changes.preconditions import RequireUnchanged
from warre.storage.commit.changes.tables import AlterTable, DropTable, MoveTable
from warre.storage.commit.transaction import Transaction
from warre.storage.formats.registry import TEXT, check_format, is_of_format
from warre.storage.formats.serdes.python import HOME
from warre.storage.fs import filesystem
from warre.storage.fs.filesystem import filesystem_of
from warre.storage.read.snapshot import FileSnapshot
from warre.storage.tables.files import TableFiles
from warre.storage.write.writer import FileWriter
from warre.user_paths import location_path, table_location


@handler
def rename_table(statement: alterations.RenameTable, catalog: SessionCatalog) -> Result:
    """A managed table's folder follows its name, unless it was given one or is in a bucket."""
    is_view = catalog.find_relation(statement.table).kind is TableKind.VIEW  # as dbt renames one
    table = (catalog.find_view if is_view else catalog.find_table)(statement.table)
    name = catalog.table_name(statement.new_name)
    check_name("table", name.table, statement.new_name.position)
    catalog.find_database(Name(name.database, statement.new_name.position))
    store, renamed = catalog.store, replace(table, name=name)
    if is_view:
        catalog.commit(DropTable(table), CreateView(renamed))
        return Result()
    with catalog.transaction() as transaction:
        home, new_home = store.table_location(table.name), store.table_location(name)
        can_rename = all(filesystem_of(folder).can_rename for folder in (home, new_home))
        if table.kind is TableKind.MANAGED and can_rename and table.location == home != new_home:
            transaction.add(MoveTable(table, replace(renamed, location=new_home)))
        else:
            transaction.add(AlterTable(table, renamed))
    return Result()


@handler
def rename_partition(statement: alterations.RenamePartition, catalog: SessionCatalog) -> Result:
    table = catalog.find_table(statement.table)
    old = find_partition(table, catalog.partitions(table), statement.partition)
    values = new_partition_values(table, statement.new_partition)
    catalog.commit(MovePartition(table, old.values, table, values))
    return Result()


@handler
def exchange_partitions(
    statement: alterations.ExchangePartitions, catalog: SessionCatalog
) -> Result:
    table, source = catalog.find_table(statement.table), catalog.find_table(statement.source)
    if _shape(table) != _shape(source):
        raise SemanticError(f"tables {table.name} and {source.name} must have the same columns")
    given = spec_values(table, statement.spec)
    if max(given) >= len(given):
        raise SemanticError("EXCHANGE PARTITION needs values for the first partition columns")
    for existing in catalog.partitions(table):
        if all(existing.values[place] == value for place, value in given.items()):
            raise SemanticError(f"table {table.name} already has such a partition")
    partitions = catalog.partitions(source)
    with catalog.transaction() as transaction:
        for partition in chosen_partitions(source, partitions, PartitionChoice(statement.spec)):
            transaction.add(MovePartition(source, partition.values, table, partition.values))
    return Result()


def _shape(table: Table) -> tuple[object, ...]:
    return len(table.columns), [(column.name, column.type) for column in table.all_columns]


@handler
def set_location(
    statement: alterations.SetLocation, catalog: SessionCatalog, activity: Activity
) -> Result:
    """No file moves, and a table's partitions stay where they are."""
    table = catalog.find_table(statement.table)
    location, kind = table_location(statement.location)
    if filesystem.is_local(location) and not statement.location.startswith(("/", "~", "file:/")):
        raise SemanticError(f"SET LOCATION takes an absolute path, not {statement.location!r}")
    with catalog.transaction() as transaction:
        if statement.partition:
            partitions = catalog.partitions(table)
            old = find_partition(table, partitions, statement.partition)
            format = format_at(location_path(statement.location), replace(table, format=old.format))
            transaction.add(
                SetPartitionLocation(table, replace(old, location=location, format=format))
            )
        else:
            format = format_at(location, table)
            moved = replace(table, location=location, location_kind=kind, format=format)
            check_table(moved)
            transaction.add(AlterTable(table, moved))
    if kind is LocationKind.FOLDER and not filesystem.exists(location):
        activity.warn(f"the new location does not exist yet: {location}")
    return Result()


@handler
def alter_format(statement: AlterFormat, engine: Engine, catalog: SessionCatalog) -> Result:
    """As in Hive, a table's registered partitions keep their own format unless they are named."""
    table = catalog.find_table(statement.table)
    format = _format(table.format, statement, engine.user_code)
    new = table if statement.partitions else replace(table, format=format)
    new = following_schema(new, catalog)
    check_awaiting_refresh(new, engine.activity)
    if not is_orc(format):
        refuse_for_orc(table, "change the format", engine.settings)
    changed = {}
    with catalog.transaction() as transaction:
        if statement.partitions or not table.partition_columns:
            partitions = catalog.partitions(table)
            for old in chosen_partitions(table, partitions, statement.partitions):
                changed[old.values] = _reformatted(table, old, statement, transaction, engine)
        transaction.add(AlterTable(table, new, lambda p: changed.get(p.values, p)))
    return Result()


def _format(old: Format, statement: AlterFormat, user_code: UserCode) -> Format:
    """The format after the ALTER. A table that named none starts from text, as it would in Hive."""
    old = TEXT if old.implicit else old
    files = statement.files or old
    properties = {**old.properties, **statement.properties}
    serde = statement.serde or files.serde
    if serde != old.serde and HOME not in statement.properties:
        properties.pop(HOME, None)
    return with_parser_located(replace(files, serde=serde, properties=properties), user_code)


def _reformatted(
    table: Table, old: Partition, statement: AlterFormat, transaction: Transaction, engine: Engine
) -> Partition:
    """Give a partition its new format.

    A managed table's files are rewritten if only the old format can read them.
    """
    new = replace(old, format=_format(old.format, statement, engine.user_code))
    check_format(
        new.format,
        readable_columns(replace(table, format=new.format, columns=new.columns)),
        table.properties,
    )
    files = engine.catalog.files(table, lambda _: [old])
    if _can_read(new.format, files):
        return new
    if table.kind is TableKind.EXTERNAL or not _can_read(old.format, files):
        engine.activity.warn(f"the files in {old.location} are not in the new format")
        return new
    target = replace(table, format=new.format, bucketing=None)
    writer = FileWriter(target, transaction.staging_folder(table), old.values)
    rows = Scan(
        table, {Column(c.name, c.type): c for c in table.columns}, snapshot=FileSnapshot(files)
    )
    job = run_write(Write(rows, writer), engine)
    transaction.add(RequireUnchanged(files))
    transaction.publish(table, [file for _, file in job.staged], old.values, overwrite=True)
    engine.activity.warn(f"the rows in {old.location} were rewritten in the new format")
    return replace(new, columns=table.columns)


def _can_read(format: Format, files: TableFiles) -> bool:
    return all(is_of_format(file, format) for file in files.partitions[0].files if file.size)
