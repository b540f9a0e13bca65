"""SHOW DATABASES, TABLES, COLUMNS, PARTITIONS and TBLPROPERTIES."""

from __future__ import annotations

from collections.abc import Iterable

from warre.catalog.names import split_database
from warre.core.settings import DECODE_PARTITION_NAMES, Settings
from warre.ddl.name_patterns import names_like
from warre.ddl.partition_specs import matching_partitions, require_partitioned
from warre.ddl.table_definition import all_properties
from warre.handlers.dispatch import handler
from warre.result import Result
from warre.sql.statements import nodes as statements
from warre.state.catalog import SessionCatalog
from warre.storage.interface.partition_names import partition_name, unescape_name


@handler
def show_databases(statement: statements.ShowDatabases, catalog: SessionCatalog) -> Result:
    named = statement.catalog
    databases = catalog.definitions_in(
        catalog.catalog_name(named.text if named else None)
    ).databases()
    names = sorted(split_database(database.name)[1] for database in databases)
    return _one_column("database_name", names_like(names, statement.pattern))


@handler
def show_tables(statement: statements.ShowTables, catalog: SessionCatalog) -> Result:
    names = catalog.table_names(catalog.database_to_read(statement.database))
    return _one_column("tab_name", names_like(names, statement.pattern))


@handler
def show_columns(statement: statements.ShowColumns, catalog: SessionCatalog) -> Result:
    """As in Hive, the columns keep their order unless a pattern picks them."""
    table = catalog.visible_part(catalog.find_relation(statement.table))
    names = [column.name for column in table.all_columns]
    if statement.pattern is not None:
        names = sorted(names_like(names, statement.pattern))
    return _one_column("field", names)


@handler
def show_partitions(
    statement: statements.ShowPartitions, catalog: SessionCatalog, settings: Settings
) -> Result:
    table = catalog.find_relation(statement.table)
    require_partitioned(table)
    shown = matching_partitions(table, catalog.partitions(table), statement.spec)
    names = [partition_name(table.partition_columns, p.values) for p in shown]
    is_decoded = settings[DECODE_PARTITION_NAMES]
    return _one_column("partition", map(unescape_name, names) if is_decoded else names)


@handler
def show_table_properties(
    statement: statements.ShowTableProperties, catalog: SessionCatalog
) -> Result:
    table = catalog.find_relation(statement.table)
    properties = all_properties(table)
    if statement.key is None:
        return Result.of_text(["prpt_name", "prpt_value"], sorted(properties.items()))
    absent = f"Table {table.name} does not have property: {statement.key}"
    return _one_column("prpt_value", [properties.get(statement.key, absent)])


def _one_column(name: str, values: Iterable[str]) -> Result:
    return Result.of_text([name], [[value] for value in values])
