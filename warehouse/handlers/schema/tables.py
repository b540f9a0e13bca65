"""CREATE TABLE and DROP TABLE."""

from __future__ import annotations

from warre.core.errors import SemanticError
from warre.core.settings import DROP_IGNORES_MISSING
from warre.ddl.table_definition import define_table, warn_of_idle_properties
from warre.handlers.data.writes import create_table_as
from warre.handlers.dispatch import handle
from warre.handlers.schema.databases import find_database
from warre.result import Result
from warre.session import Session
from warre.sql.statements.nodes import CreateTable, DropTable, Name
from warre.storage.fs.filesystem import list_files
from warre.user_paths import location_path


@handle.register
def create_table(statement: CreateTable, session: Session) -> Result:
    name = session.table_name(statement.name)
    find_database(Name(name.database, statement.name.position), session)
    if existing := session.store.metastore.table(name, statement.temporary):
        if statement.if_not_exists:
            return Result()
        raise SemanticError(f"{existing.noun} {name} already exists", statement.name.position)
    warn_of_idle_properties(statement.properties, session)
    if statement.query:
        _check_as_select(statement)
        return create_table_as(statement, session)
    table = define_table(statement, session)
    with session.store.transaction(session.warn) as transaction:
        transaction.create_table(table, statement.if_not_exists)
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


@handle.register
def drop_table(statement: DropTable, session: Session) -> Result:
    """As in Hive, IF EXISTS also passes over a view."""
    found = session.store.metastore.table(session.table_name(statement.name))
    if found is None and (statement.if_exists or session.settings[DROP_IGNORES_MISSING]):
        return Result()
    if found and found.view and statement.if_exists:
        return Result()
    table = session.find_table(statement.name)
    with session.store.transaction(session.warn) as transaction:
        transaction.drop_table(table, statement.purge)
    return Result()
