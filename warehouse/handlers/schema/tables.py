"""CREATE TABLE and DROP TABLE."""

from __future__ import annotations

from warre.core.errors import SemanticError
from warre.core.settings import DROP_IGNORES_MISSING, Settings
from warre.ddl.table_definition import define_table, warn_of_idle_properties
from warre.handlers.dispatch import handler
from warre.query.engine import Engine
from warre.query.planning import analyze_query
from warre.query.writes import create_filled
from warre.result import Result
from warre.sql.analyzer.analyze import Selection
from warre.sql.statements.nodes import CreateTable, DropTable, Name
from warre.state.catalog import SessionCatalog
from warre.storage.commit.changes import tables as table_changes
from warre.storage.fs.filesystem import list_files
from warre.user_paths import location_path


@handler
def create_table(statement: CreateTable, engine: Engine, catalog: SessionCatalog) -> Result:
    name = catalog.table_name(statement.name)
    catalog.find_database(Name(name.database, statement.name.position))
    if existing := catalog.metastore.table(name, statement.temporary):
        if statement.if_not_exists:
            return Result()
        raise SemanticError(f"{existing.noun} {name} already exists", statement.name.position)
    warn_of_idle_properties(statement.properties, engine.activity)
    if statement.query:
        _check_as_select(statement)
        return _create_table_as(statement, engine)
    table = define_table(statement, engine)
    catalog.commit(table_changes.CreateTable(table, statement.if_not_exists))
    return Result()


def _check_as_select(statement: CreateTable) -> None:
    if declared := statement.columns + statement.partition_columns:
        raise SemanticError(
            "CREATE TABLE AS SELECT takes its columns from the query and has no partitions;"
            " to declare either, CREATE the table and then INSERT",
            declared[0].name.position,
        )
    if statement.location and list_files(location := location_path(statement.location)):
        raise SemanticError(f"CREATE TABLE AS SELECT needs an empty folder, and {location} is not")


@handler
def drop_table(statement: DropTable, catalog: SessionCatalog, settings: Settings) -> Result:
    """As in Hive, IF EXISTS also passes over a view."""
    found = catalog.metastore.table(catalog.table_name(statement.name))
    if found is None and (statement.if_exists or settings[DROP_IGNORES_MISSING]):
        return Result()
    if found and found.view and statement.if_exists:
        return Result()
    table = catalog.find_table(statement.name)
    catalog.commit(table_changes.DropTable(table, statement.purge))
    return Result()


def _create_table_as(statement: CreateTable, engine: Engine) -> Result:
    assert statement.query is not None
    selection = analyze_query(statement.query, engine)
    if not isinstance(selection, Selection):
        raise SemanticError("CREATE TABLE AS takes a query, not an INSERT")
    create_filled(define_table(statement, engine, selection.fields), selection.plan, engine)
    return Result()
