"""CREATE, ALTER and DROP DATABASE, and USE."""

from __future__ import annotations

from dataclasses import replace

from warre.catalog.model import INFORMATION_SCHEMA, Database
from warre.core.errors import SemanticError, unknown_name
from warre.ddl.table_definition import check_name
from warre.handlers.dispatch import handle
from warre.result import Result
from warre.session import Session
from warre.sql.statements.alterations import AlterDatabase
from warre.sql.statements.nodes import CreateDatabase, DropDatabase, Name, Use
from warre.user_paths import location_path


def refuse_information_schema(name: Name) -> None:
    if name.text == INFORMATION_SCHEMA:
        raise SemanticError(f"{name.text} is built in, and can only be queried", name.position)


def database_to_read(name: Name | None, session: Session) -> str:
    """By default the current one. It may be `information_schema`."""
    name = name or Name(session.database)
    return name.text if name.text == INFORMATION_SCHEMA else find_database(name, session).name


def find_database(name: Name, session: Session) -> Database:
    refuse_information_schema(name)
    metastore = session.store.metastore
    if database := metastore.database(name.text):
        return database
    known = [database.name for database in metastore.databases()]
    raise unknown_name("database", name.text, known).at(name.position)


@handle.register
def create_database(statement: CreateDatabase, session: Session) -> Result:
    name = statement.name.text
    refuse_information_schema(statement.name)
    check_name("database", name, statement.name.position)
    if statement.location is None:
        location = session.store.database_location(name)
    else:
        location = location_path(statement.location)
    database = Database(name, location, statement.comment, statement.properties)
    with session.store.transaction(session.warn) as transaction:
        transaction.create_database(database, statement.if_not_exists)
    return Result()


@handle.register
def alter_database(statement: AlterDatabase, session: Session) -> Result:
    """A new location is for the tables made from now on."""
    old = find_database(statement.name, session)
    new = replace(
        old,
        properties={**old.properties, **statement.properties},
        owner=statement.owner or old.owner,
        location=old.location if statement.location is None else location_path(statement.location),
    )
    with session.store.transaction(session.warn) as transaction:
        transaction.alter_database(old, new)
    return Result()


@handle.register
def drop_database(statement: DropDatabase, session: Session) -> Result:
    if statement.if_exists and not session.store.metastore.database(statement.name.text):
        return Result()
    database = find_database(statement.name, session)
    with session.store.transaction(session.warn) as transaction:
        transaction.drop_database(database.name, statement.cascade)
    return Result()


@handle.register
def use(statement: Use, session: Session) -> Result:
    session.database = database_to_read(statement.database, session)
    return Result()
