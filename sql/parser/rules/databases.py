"""CREATE DATABASE, DROP DATABASE and USE."""

from __future__ import annotations

from warre.sql.parser.clauses import (
    parse_comment,
    parse_database_name,
    parse_location,
    parse_options,
    parse_properties,
)
from warre.sql.parser.cursor import Cursor, Rule
from warre.sql.statements.catalogs import UseCatalog
from warre.sql.statements.nodes import CreateDatabase, DropDatabase, Use

_OPTIONS = {
    "COMMENT": parse_comment,
    "LOCATION": parse_location,
    "WITH DBPROPERTIES": parse_properties,
}


def _create_database(cursor: Cursor) -> CreateDatabase:
    """[IF NOT EXISTS] name [COMMENT 'text'] [LOCATION 'path'] [WITH DBPROPERTIES (...)]"""
    if_not_exists = bool(cursor.take("IF NOT EXISTS"))
    name = parse_database_name(cursor)
    options = parse_options(cursor, _OPTIONS)
    return CreateDatabase(
        name,
        if_not_exists,
        comment=options.get("COMMENT"),
        location=options.get("LOCATION"),
        properties=options.get("WITH DBPROPERTIES", {}),
    )


def _drop_database(cursor: Cursor) -> DropDatabase:
    """[IF EXISTS] name [RESTRICT | CASCADE]"""
    if_exists = bool(cursor.take("IF EXISTS"))
    name = parse_database_name(cursor)
    return DropDatabase(name, if_exists, cascade=cursor.take("RESTRICT", "CASCADE") == "CASCADE")


def _use(cursor: Cursor) -> Use | UseCatalog:
    """[catalog.]database | [CATALOG] catalog"""
    if cursor.take_before_name("CATALOG"):
        return UseCatalog(cursor.name("a catalog's name"))
    return Use(parse_database_name(cursor))


RULES: dict[str, Rule] = {
    "CREATE DATABASE": _create_database,
    "CREATE SCHEMA": _create_database,
    "DROP DATABASE": _drop_database,
    "DROP SCHEMA": _drop_database,
    "USE": _use,
}
