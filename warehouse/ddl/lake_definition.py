"""What CREATE TABLE means for a table format: to adopt the table at a location, or make one."""

from __future__ import annotations

from dataclasses import replace
from uuid import uuid4

from warre.catalog.model import ConstraintKind, Table, TableColumn, TableKind
from warre.core.errors import SemanticError, Unsupported
from warre.sql.statements.nodes import CreateTable
from warre.state.catalog import SessionCatalog
from warre.storage.fs import filesystem
from warre.storage.fs.paths import is_within
from warre.storage.lake.tables import format_of
from warre.storage.table_formats import LakeKind


def refuse_foreign_clauses(statement: CreateTable, kind: LakeKind) -> None:
    keys = (*statement.columns, *statement.partition_columns)
    constraints = (*statement.constraints, *(each for key in keys for each in key.constraints))
    clauses = {
        "TEMPORARY": statement.temporary,
        "ROW FORMAT": statement.row_format,
        "CLUSTERED BY (use PARTITIONED BY (bucket(n, column)))": statement.bucketing,
        "SKEWED BY": statement.skew,
        **{each.kind.value: each.kind is not ConstraintKind.NOT_NULL for each in constraints},
    }
    for clause, is_used in clauses.items():
        if is_used:
            message = f"{clause} is not supported for {kind.title} tables"
            raise Unsupported(message, statement.name.position)


def existing_table(blank: Table, statement: CreateTable, catalog: SessionCatalog) -> Table | None:
    """The table that is at the location already, opened. It is external, since it is not ours."""
    old = catalog.metastore.table(blank.name)
    if old and old.kind is TableKind.MANAGED and is_within(blank.location, old.location):
        raise SemanticError(f"{old.name} takes its folder to the trash; leave out LOCATION")
    if (statement.query or statement.columns) and not format_of(blank).exists(blank):
        if filesystem.list_files(blank.location):
            raise SemanticError(
                f"{blank.location} holds files, but no table in that format; to convert them, "
                "use CREATE TABLE ... AS SELECT with another LOCATION"
            )
        return None
    if statement.query:
        raise SemanticError(f"CREATE TABLE AS SELECT needs an empty folder, not {blank.location}")
    table = catalog.lakes.opened(replace(blank, kind=TableKind.EXTERNAL))
    listed = [(c.name.text, c.type) for c in (*statement.columns, *statement.partition_columns)]
    if listed and dict(listed) != {column.name: column.type for column in table.all_columns}:
        raise SemanticError(
            f"the table at {table.location} has the columns ({_listed(table.all_columns)}); "
            "leave out the list, since they come from its metadata"
        )
    return table


def unused_location(location: str) -> str:
    """A table format's files record where they are, so a renamed table keeps its folder."""
    return f"{location}-{uuid4().hex[:8]}" if filesystem.entries(location) else location


def _listed(columns: tuple[TableColumn, ...]) -> str:
    return ", ".join(f"{column.name} {column.type}" for column in columns)
