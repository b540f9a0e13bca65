"""CREATE, ALTER and DROP DATABASE, and USE."""

from __future__ import annotations

from dataclasses import replace

from warre.catalog.model import Database
from warre.catalog.names import LOCAL_CATALOG
from warre.core.errors import SemanticError, StorageError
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
    name = catalog.database_name(statement.name.text)
    catalog.attached.refuse(name, statement.name.position)
    refuse_information_schema(statement.name)
    check_name("database", name, statement.name.position)
    if statement.location is None:
        location = catalog.store.database_location(name)
    else:
        location = location_path(statement.location)
    database = Database(name, location, statement.comment, statement.properties, catalog.owner)
    catalog.commit(database_changes.CreateDatabase(database, statement.if_not_exists))
    return Result()


@handler
def alter_database(statement: AlterDatabase, catalog: SessionCatalog) -> Result:
    """A new location is for the tables made from now on."""
    old = catalog.find_database(catalog.resolved(statement.name))
    new = replace(
        old,
        properties={**old.properties, **statement.properties},
        location=old.location if statement.location is None else location_path(statement.location),
    )
    catalog.commit(database_changes.AlterDatabase(old, new))
    return Result()


@handler
def drop_database(statement: DropDatabase, catalog: SessionCatalog) -> Result:
    name = catalog.resolved(statement.name)
    catalog.attached.refuse(name.text, name.position)
    if statement.if_exists and not catalog.metastore.database(name.text):
        return Result()
    database = catalog.find_database(name)
    catalog.commit(database_changes.DropDatabase(database.name, statement.cascade))
    return Result()


@handler
def use(statement: Use, catalog: SessionCatalog) -> Result:
    """A name that is both a database's and a catalog's means the database."""
    name = statement.database
    try:
        catalog.database = catalog.database_to_read(name)
    except (SemanticError, StorageError):
        if name.text not in (LOCAL_CATALOG, *catalog.attached.names()):
            raise
        catalog.use_catalog(name)
    return Result()
