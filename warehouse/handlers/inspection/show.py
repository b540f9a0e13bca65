"""SHOW DATABASES, TABLES, COLUMNS, PARTITIONS and TBLPROPERTIES."""

from __future__ import annotations

from collections.abc import Iterable
from fnmatch import fnmatchcase

from warre.catalog.model import INFORMATION_SCHEMA
from warre.core.settings import DECODE_PARTITION_NAMES
from warre.ddl.partition_specs import matching_partitions, require_partitioned
from warre.ddl.table_definition import all_properties
from warre.handlers.dispatch import handle
from warre.handlers.schema.databases import database_to_read
from warre.query.information_schema import schema_view_names
from warre.result import Result
from warre.session import Session
from warre.sql.statements import nodes as statements
from warre.storage.tables.partition_names import partition_name, unescape_name

_WILDCARDS = str.maketrans({"%": "*", ".": "?"})


def names_like(names: Iterable[str], pattern: str | None) -> list[str]:
    """`*` or `%` is any text, `.` is any character, and `|` parts alternatives."""
    if pattern is None:
        return list(names)
    globs = pattern.lower().replace(".*", "*").translate(_WILDCARDS).split("|")
    return [name for name in names if any(fnmatchcase(name, glob.strip()) for glob in globs)]


@handle.register
def show_databases(statement: statements.ShowDatabases, session: Session) -> Result:
    names = sorted(database.name for database in session.store.metastore.databases())
    return _one_column("database_name", names_like(names, statement.pattern))


@handle.register
def show_tables(statement: statements.ShowTables, session: Session) -> Result:
    database = database_to_read(statement.database, session)
    is_built_in = database == INFORMATION_SCHEMA
    names = schema_view_names() if is_built_in else session.store.metastore.table_names(database)
    return _one_column("tab_name", names_like(names, statement.pattern))


@handle.register
def show_columns(statement: statements.ShowColumns, session: Session) -> Result:
    """As in Hive, the columns keep their order unless a pattern picks them."""
    names = [column.name for column in session.find_relation(statement.table).all_columns]
    if statement.pattern is not None:
        names = sorted(names_like(names, statement.pattern))
    return _one_column("field", names)


@handle.register
def show_partitions(statement: statements.ShowPartitions, session: Session) -> Result:
    table = session.find_relation(statement.table)
    require_partitioned(table)
    shown = matching_partitions(
        table, session.store.partitions(table, session.warn), statement.spec
    )
    names = [partition_name(table.partition_columns, p.values) for p in shown]
    is_decoded = session.settings[DECODE_PARTITION_NAMES]
    return _one_column("partition", map(unescape_name, names) if is_decoded else names)


@handle.register
def show_table_properties(statement: statements.ShowTableProperties, session: Session) -> Result:
    table = session.find_relation(statement.table)
    properties = all_properties(table)
    if statement.key is None:
        return Result.of_text(["prpt_name", "prpt_value"], sorted(properties.items()))
    absent = f"Table {table.name} does not have property: {statement.key}"
    return _one_column("prpt_value", [properties.get(statement.key, absent)])


def _one_column(name: str, values: Iterable[str]) -> Result:
    return Result.of_text([name], [[value] for value in values])
