"""CREATE TABLE and DROP TABLE."""

from __future__ import annotations

from warre.catalog.model import Table, TableKind
from warre.core.errors import SemanticError
from warre.core.settings import Settings
from warre.ddl.missing_objects import report_missing
from warre.ddl.table_definition import define_table, warn_of_idle_properties
from warre.handlers.dispatch import handler
from warre.query.engine import Engine
from warre.query.planning import analyze_selection
from warre.query.writes import create_empty, create_filled
from warre.result import Result
from warre.sql.plan.traversal import keep_only
from warre.sql.statements.names import Name
from warre.sql.statements.nodes import CreateTable, DropTable
from warre.state.catalog import SessionCatalog
from warre.storage.commit.changes import tables as table_changes
from warre.storage.fs.filesystem import list_files
from warre.user_paths import location_path


@handler
def create_table(statement: CreateTable, engine: Engine, catalog: SessionCatalog) -> Result:
    name = catalog.table_name(statement.name)
    catalog.find_database(Name(name.database, statement.name.position))
    if old := catalog.metastore.table(name, statement.temporary):
        if statement.if_not_exists:
            return Result()
        if old.view or not statement.or_replace:
            raise SemanticError(f"{old.noun} {name} already exists", statement.name.position)
        engine.activity.statement.kind = "CREATE OR REPLACE"
    warn_of_idle_properties(statement.properties, engine.activity)
    if statement.query:
        _check_as_select(statement, old)
        return _create_table_as(statement, old, engine)
    if names := statement.partition_names:
        message = "a partition column needs a type, unless the table is made AS SELECT"
        raise SemanticError(message, names[0].position)
    table = define_table(statement, engine)
    create_empty(table, engine, old, statement.if_not_exists)
    return Result()


def _check_as_select(statement: CreateTable, old: Table | None) -> None:
    if declared := statement.columns + statement.partition_columns:
        raise SemanticError(
            "CREATE TABLE AS SELECT takes its columns from the query; "
            "list none, and give PARTITIONED BY only names",
            declared[0].name.position,
        )
    if not statement.location:
        return
    location = location_path(statement.location)
    is_emptied = old and old.kind is TableKind.MANAGED and old.location == location
    if not is_emptied and list_files(location):
        raise SemanticError(f"CREATE TABLE AS SELECT needs an empty folder, and {location} is not")


def _create_table_as(statement: CreateTable, old: Table | None, engine: Engine) -> Result:
    assert statement.query is not None
    selection = analyze_selection(statement.query, engine, "CREATE TABLE AS")
    table, rows = define_table(statement, engine, selection.fields), selection.plan
    if statement.partition_names:
        by_name = dict(zip(map(str.lower, selection.names), rows.columns, strict=True))
        keys = [by_name.pop(column.name) for column in table.partition_columns]
        rows = keep_only(rows, (*by_name.values(), *keys))
    create_filled(table, rows, engine, old)
    return Result()


@handler
def drop_table(statement: DropTable, catalog: SessionCatalog, settings: Settings) -> Result:
    """As in Hive, IF EXISTS also passes over a view."""
    catalog.refuse_attached(statement.name)
    found = catalog.metastore.table(catalog.table_name(statement.name))
    if statement.if_exists and (found is None or found.view):
        return Result()
    try:
        table = catalog.find_table(statement.name)
    except SemanticError as error:
        if found:
            raise
        report_missing(error, settings, catalog.warn)
        return Result()
    catalog.commit(table_changes.DropTable(table, statement.purge))
    return Result()
