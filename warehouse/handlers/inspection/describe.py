"""DESCRIBE of a database, a query, a table, a partition or a column."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence

from warre.catalog.model import TableColumn
from warre.catalog.names import split_database
from warre.core.errors import unknown_name
from warre.core.settings import PARTITION_COLUMNS_APART, Settings
from warre.core.types.data_types import ArrayType, DataType, MapType, StructType
from warre.ddl.partition_specs import find_partition
from warre.ddl.table_details import (
    COLUMN_FIGURES,
    column_figures,
    details,
    formatted_rows,
    one_line,
)
from warre.handlers.dispatch import handler
from warre.query.engine import Engine
from warre.query.named_files import find_source
from warre.query.planning import analyze_selection
from warre.result import Result
from warre.sql.statements.names import Name
from warre.sql.statements.nodes import DescribeDatabase, DescribeQuery, DescribeTable
from warre.state.catalog import SessionCatalog

Row = tuple[str, str, str]

_HEADER = ("col_name", "data_type", "comment")
_COLUMN_HEADING = ("# col_name", "data_type", "comment")
_PARTITION_HEADING = (("", "", ""), ("# Partition Information", "", ""), _COLUMN_HEADING)
_DATABASE_HEADER = ("db_name", "comment", "location", "owner_name", "owner_type", "parameters")


@handler
def describe_database(statement: DescribeDatabase, catalog: SessionCatalog) -> Result:
    database = catalog.find_any_database(catalog.resolved(statement.name))
    pairs = ", ".join(f"{key}={value}" for key, value in sorted(database.properties.items()))
    parameters = f"{{{pairs}}}" if pairs and statement.extended else ""
    owner = (database.owner.name, database.owner.kind) if database.owner else ("", "")
    name = split_database(database.name)[1]
    row = (name, database.comment or "", database.location, *owner, parameters)
    return Result.of_text(_DATABASE_HEADER, [row])


@handler
def describe_query(statement: DescribeQuery, engine: Engine) -> Result:
    fields = analyze_selection(statement.query, engine, "DESCRIBE").fields
    return Result.of_text(_HEADER, [(field.name, str(field.type), "") for field in fields])


@handler
def describe_table(
    statement: DescribeTable, engine: Engine, catalog: SessionCatalog, settings: Settings
) -> Result:
    table, partition = catalog.visible_part(find_source(statement.table, engine)), None
    if statement.partition:
        partitions = catalog.partitions(table)
        partition = find_partition(table, partitions, statement.partition)
    data_columns = (partition or table).columns
    columns = data_columns + table.partition_columns
    if statement.column:
        rows = _path_rows(columns, statement.column)
        if statement.formatted and len(statement.column) == 1:
            column = next(c for c in columns if c.name == statement.column[0].text)
            rows = _figure_rows(column, column_figures(table, partition, column, catalog))
        return Result.of_text(_HEADER, rows)
    is_apart = settings[PARTITION_COLUMNS_APART]
    if statement.formatted:
        rows = [_COLUMN_HEADING, *_column_rows(data_columns if is_apart else columns)]
    else:
        rows = list(_column_rows(columns))
    if is_apart and table.partition_columns:
        rows += [*_PARTITION_HEADING, *_column_rows(table.partition_columns)]
    if statement.formatted:
        rows += formatted_rows(details(table, partition, catalog, settings))
    elif statement.extended:
        sections = details(table, partition, catalog, settings)
        rows += [("", "", ""), (next(iter(sections)), one_line(sections), "")]
    return Result.of_text(_HEADER, rows)


def _figure_rows(column: TableColumn, figures: Mapping[str, str]) -> list[Row]:
    cells = {"col_name": column.name, "data_type": str(column.type)}
    cells |= {label: figures.get(name, "") for label, name in COLUMN_FIGURES.items()}
    cells["comment"] = column.comment or ""
    return [(label, cell, "") for label, cell in cells.items()]


def _column_rows(columns: Iterable[TableColumn]) -> Iterator[Row]:
    """Each further line of a comment is a row of its own."""
    for column in columns:
        first, *further = (column.comment or "").split("\n")
        yield column.name, str(column.type), first
        yield from (("", "", line) for line in further)


def _path_rows(columns: Sequence[TableColumn], path: Sequence[Name]) -> list[Row]:
    """The column or member at the end of the path, or its fields if it is a struct."""
    members = {column.name: column.type for column in columns}
    for depth, step in enumerate(path):
        if step.text not in members:
            raise unknown_name("field" if depth else "column", step.text, members).at(step.position)
        data_type = members[step.text]
        members = _members(data_type)
    if isinstance(data_type, StructType):
        return [(field.name, str(field.type), "") for field in data_type.fields]
    if len(path) > 1:
        return [(path[-1].text, str(data_type), "")]
    return list(_column_rows(column for column in columns if column.name == path[0].text))


def _members(data_type: DataType) -> dict[str, DataType]:
    match data_type:
        case ArrayType(element):
            return {"$elem$": element}
        case MapType(key, value):
            return {"$key$": key, "$value$": value}
        case StructType(fields):
            return {field.name: field.type for field in fields}
    return {}
