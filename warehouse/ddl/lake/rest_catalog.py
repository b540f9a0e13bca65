"""CREATE, DROP and RENAME in an attached REST catalog, whose tables are all Iceberg's."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import singledispatch

from warre.attached.rest import RestClient
from warre.attached.rest_changes import RestChanges
from warre.catalog.credentials import storable
from warre.catalog.grants import Target
from warre.catalog.model import DEFAULT_DATABASE, PartitionField, Table
from warre.catalog.names import split_database, with_catalog
from warre.core.errors import SemanticError, UnknownTable, Unsupported
from warre.core.types.data_types import Field
from warre.ddl.missing_objects import report_missing
from warre.ddl.table_definition import check_name, define_table
from warre.query.engine import Engine
from warre.query.planning import analyze_selection
from warre.query.writes import insert
from warre.sql.analyzer.analyze import InsertTarget
from warre.sql.statements import nodes as sql
from warre.sql.statements.alterations import RenameTable
from warre.sql.statements.base import Statement
from warre.sql.statements.names import Name, QualifiedName
from warre.state.catalog import refuse_information_schema
from warre.storage.commit.changes.grants import EditGrants
from warre.storage.formats.registry import PARQUET
from warre.storage.table_formats import ICEBERG
from warre.user_paths import location_path


@singledispatch
def run_in_rest_catalog(statement: Statement, engine: Engine) -> None:
    raise NotImplementedError


@run_in_rest_catalog.register
def _create_database(statement: sql.CreateDatabase, engine: Engine) -> None:
    name = engine.catalog.resolved(statement.name)
    own_name = split_database(name.text)[1]
    refuse_information_schema(name)
    check_name("database", own_name, name.position)
    if engine.catalog.definitions(name.text).database(name.text):
        if statement.if_not_exists:
            return
        raise SemanticError(f"database {name.text} already exists", name.position)
    location = statement.location and location_path(statement.location)
    stated = {"comment": statement.comment, "location": location}
    properties = storable(statement.properties) | {k: text for k, text in stated.items() if text}
    with _changing(name.text, engine) as changes:
        changes.create_database(own_name, properties)


@run_in_rest_catalog.register
def _drop_database(statement: sql.DropDatabase, engine: Engine) -> None:
    """CASCADE drops no table, since the catalog could not drop them all or none."""
    catalog = engine.catalog
    name = catalog.resolved(statement.name)
    if statement.if_exists and not catalog.definitions(name.text).database(name.text):
        return
    catalog.find_any_database(name)
    if tables := catalog.table_names(name.text):
        message = f"database {name.text} still has tables, such as {tables[0]}; drop them first"
        raise SemanticError(message, name.position)
    with _changing(name.text, engine) as changes:
        changes.drop_database(split_database(name.text)[1])
    catalog.commit(EditGrants(lambda: catalog.metastore.grants.forget_database(name.text)))


@run_in_rest_catalog.register
def _create_table(statement: sql.CreateTable, engine: Engine) -> None:
    name, position = engine.catalog.table_name(statement.name), statement.name.position
    if _is_taken(statement.name, engine):
        if statement.if_not_exists:
            return
        advice = "; drop it, or use INSERT OVERWRITE" * statement.or_replace
        raise SemanticError(f"table {name} already exists{advice}", position)
    statement = _as_iceberg(statement)
    storable(statement.properties)
    if statement.query is None:
        table = _defined(statement, engine)
        with _changing(name.database, engine) as changes:
            changes.create_table(table)
        return
    if statement.columns or statement.partition_columns:
        raise SemanticError("CREATE TABLE AS SELECT takes its columns from the query", position)
    selection = analyze_selection(statement.query, engine, "CREATE TABLE AS")
    table = _defined(statement, engine, selection.fields)
    table, staged = _changes(name.database, engine).stage_table(table)
    engine.catalog.attached.named(name.catalog or "").places.check(table.location)
    rows = InsertTarget(table, (), overwrite=False, if_not_exists=False, plan=selection.plan)
    insert([rows], engine)
    if not staged.exists:  # as when there were no rows
        staged.commit((), ())


@run_in_rest_catalog.register
def _drop_table(statement: sql.DropTable, engine: Engine) -> None:
    try:
        table = _find_table(statement.name, engine)
    except UnknownTable as error:
        if not statement.if_exists:
            report_missing(error, engine.settings, engine.catalog.warn)
        return
    with _changing(table.name.database, engine) as changes:
        changes.drop_table(table, statement.purge)
    _move_grants(table, None, engine)


@run_in_rest_catalog.register
def _rename_table(statement: RenameTable, engine: Engine) -> None:
    table, position = _find_table(statement.table, engine), statement.new_name.position
    name = engine.catalog.table_name(statement.new_name)
    check_name("table", name.table, position)
    if name.catalog != table.name.catalog:
        raise SemanticError(f"{table.name} cannot move to {name}, in another catalog", position)
    if _is_taken(statement.new_name, engine):
        raise SemanticError(f"table {name} already exists", position)
    with _changing(name.database, engine) as changes:
        changes.rename_table(table, name)
    _move_grants(table, Target(name.database, name.table), engine)


def _move_grants(table: Table, new: Target | None, engine: Engine) -> None:
    """They go by its name, so the next table of that name would get them."""
    grants = engine.catalog.metastore.grants
    engine.catalog.commit(EditGrants(lambda: grants.move(Target.of(table), new)))


def _defined(
    statement: sql.CreateTable, engine: Engine, fields: Sequence[Field] | None = None
) -> Table:
    """It is checked as a local table is, but has no location unless the statement gives one."""
    local_name = replace(statement.name, database=with_catalog(DEFAULT_DATABASE))
    table = define_table(replace(statement, name=local_name), engine, fields)
    location = table.location if statement.location else ""
    return replace(table, name=engine.catalog.table_name(statement.name), location=location)


def _as_iceberg(statement: sql.CreateTable) -> sql.CreateTable:
    """A statement that names no format, or Parquet, makes an Iceberg table too."""
    if statement.file_format == ICEBERG.format:
        return statement
    if statement.file_format not in (None, PARQUET):
        raise Unsupported("a REST catalog holds only Iceberg tables", statement.name.position)
    keys = (*(column.name for column in statement.partition_columns), *statement.partition_names)
    partitioning = statement.partitioning or tuple(PartitionField(key.text) for key in keys)
    return replace(
        statement, file_format=ICEBERG.format, partitioning=partitioning, partition_names=()
    )


def _is_taken(name: QualifiedName, engine: Engine) -> bool:
    catalog = engine.catalog
    database = catalog.find_any_database(Name(catalog.table_name(name).database, name.position))
    return name.name in catalog.table_names(database.name)


def _find_table(name: QualifiedName, engine: Engine) -> Table:
    """It is not opened, so it can be dropped even if its metadata is lost."""
    if (table := engine.catalog.find_definition(name)).view:
        raise SemanticError(f"{table.name} is a view, not a table", name.position)
    return table


def _changes(database: str, engine: Engine) -> RestChanges:
    client = engine.catalog.attached.named(split_database(database)[0] or "").client
    assert isinstance(client, RestClient), "no other catalog can be written"
    return RestChanges(client)


@contextmanager
def _changing(database: str, engine: Engine) -> Iterator[RestChanges]:
    with engine.activity.statement.committing_elsewhere():
        yield _changes(database, engine)
