"""CREATE, ALTER and DROP DATABASE, and USE."""

from __future__ import annotations

from dataclasses import replace

from warre.catalog.model import Database
from warre.ddl.table_definition import check_name
from warre.handlers.dispatch import handler
from warre.result import Result
from warre.sql.statements.alterations import AlterDatabase
from warre.sql.statements.nodes import CreateDatabase, DropDatabase, Use
from warre.state.catalog import SessionCatalog, refuse_information_schema
from warre.storage.commit.changes import databases as database_changes
from warre.user_paths import location_path


@handler
def create_database(statement: CreateDatabase, catalog: SessionCatalog) -> Result:
    name = statement.name.text
    refuse_information_schema(statement.name)
    check_name("database", name, statement.name.position)
    if statement.location is None:
        location = catalog.store.database_location(name)
    else:
        location = location_path(statement.location)
    database = Database(name, location, statement.comment, statement.properties)
    catalog.commit(database_changes.CreateDatabase(database, statement.if_not_exists))
    return Result()


@handler
def alter_database(statement: AlterDatabase, catalog: SessionCatalog) -> Result:
    """A new location is for the tables made from now on."""
    old = catalog.find_database(statement.name)
    new = replace(
        old,
        properties={**old.properties, **statement.properties},
        owner=statement.owner or old.owner,
        location=old.location if statement.location is None else location_path(statement.location),
    )
    catalog.commit(database_changes.AlterDatabase(old, new))
    return Result()


@handler
def drop_database(statement: DropDatabase, catalog: SessionCatalog) -> Result:
    if statement.if_exists and not catalog.metastore.database(statement.name.text):
        return Result()
    database = catalog.find_database(statement.name)
    catalog.commit(database_changes.DropDatabase(database.name, statement.cascade))
    return Result()


@handler
def use(statement: Use, catalog: SessionCatalog) -> Result:
    catalog.database = catalog.database_to_read(statement.database)
    return Result()
