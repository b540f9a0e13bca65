"""SHOW CREATE TABLE, SHOW CREATE DATABASE and SHOW TABLE EXTENDED."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from warre.catalog.model import Table, TableColumn
from warre.catalog.names import with_catalog
from warre.core.errors import unknown_name
from warre.core.settings import Settings
from warre.ddl.definition_text import database_text, table_text
from warre.ddl.name_patterns import names_like
from warre.ddl.partition_specs import find_partition
from warre.ddl.table_details import totals
from warre.handlers.dispatch import handler
from warre.result import Result
from warre.sql.quoting import quoted_name
from warre.sql.statements import nodes as statements
from warre.sql.statements.names import PartitionSpec, QualifiedName
from warre.state.catalog import SessionCatalog


@handler
def show_create_table(
    statement: statements.ShowCreateTable, catalog: SessionCatalog, settings: Settings
) -> Result:
    table = catalog.find_relation(statement.table)
    parts = *(statement.table.database or "").split("."), table.name.table
    name = ".".join(map(quoted_name, filter(None, parts)))
    return _lines("createtab_stmt", table_text(table, name, catalog, settings).split("\n"))


@handler
def show_create_database(
    statement: statements.ShowCreateDatabase, catalog: SessionCatalog
) -> Result:
    text = database_text(catalog.find_any_database(catalog.resolved(statement.name)), catalog)
    return _lines("createdb_stmt", text.split("\n"))


@handler
def show_table_extended(statement: statements.ShowTableExtended, catalog: SessionCatalog) -> Result:
    database = catalog.find_any_database(catalog.resolved(statement.database)).name
    known = catalog.table_names(database)
    names = names_like(known, statement.pattern)
    if statement.partition and not names:
        raise unknown_name("table", statement.pattern, known)
    found = (catalog.find_relation(QualifiedName(with_catalog(database), name)) for name in names)
    tables = filter(catalog.may_read, found)
    return _lines(
        "tab_name", (line for t in tables for line in _status(t, statement.partition, catalog))
    )


def _status(table: Table, spec: PartitionSpec, catalog: SessionCatalog) -> Iterator[str]:
    """The lines of SHOW TABLE EXTENDED, worded as in Hive since scripts parse them."""
    partition = None
    if spec:
        partition = find_partition(table, catalog.partitions(table), spec)
    stored, figures = partition or table, totals(table, partition, catalog)
    keys = table.partition_columns
    yield f"tableName:{table.name.table}"
    yield f"owner:{table.owner.name if table.owner else ''}"
    yield f"location:{stored.location}"
    yield f"inputformat:{stored.format.input_format}"
    yield f"outputformat:{stored.format.output_format}"
    yield f"columns:{_struct('columns', table.columns)}"
    yield f"partitioned:{str(bool(keys)).lower()}"
    yield f"partitionColumns:{_struct('partition_columns', keys) if keys else ''}"
    unsaid = "unknown" if table.is_attached else 0
    yield f"totalNumberFiles:{figures.get('numFiles', unsaid)}"
    yield f"totalFileSize:{figures.get('totalSize', unsaid)}"
    yield ""


def _struct(name: str, columns: Iterable[TableColumn]) -> str:
    return f"struct {name} {{ {', '.join(f'{c.type} {c.name}' for c in columns)}}}"


def _lines(column: str, lines: Iterable[str]) -> Result:
    return Result.of_text([column], [[line] for line in lines])
