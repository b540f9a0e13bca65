"""What follows for a table and its partitions when its columns change."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from warre.catalog.model import ConstraintKind, Partition, Table, TableColumn
from warre.core.errors import SemanticError
from warre.ddl.column_changes import Columns
from warre.ddl.constraints import check_expression, find_columns, with_constraints
from warre.ddl.table_definition import check_table, numbered_columns
from warre.query.engine import Engine
from warre.sql.statements.names import Name
from warre.sql.statements.nodes import ColumnDefinition
from warre.storage.formats.registry import schema_columns


def refuse_dictated_columns(table: Table) -> None:
    if schema_columns(table.format, table.properties):
        raise SemanticError(
            f"the columns of {table.name} come from its Avro schema; change avro.schema.literal "
            "or avro.schema.url instead"
        )


def with_columns(table: Table, columns: Columns) -> Table:
    """Buckets and constraints follow a rename, and a dropped column takes its constraints along."""
    by_id = {column.id: column for column in columns + table.partition_columns}
    names = {old.name: by_id[old.id].name for old in table.all_columns if old.id in by_id}
    for old in find_columns(table.columns, table.skew.columns if table.skew else ()):
        if names.get(old.name) != old.name or by_id[old.id].type != old.type:
            raise SemanticError(f"the table is skewed by {old.name!r}; make it NOT SKEWED first")
    constraints = tuple(
        replace(constraint, columns=tuple(names[name] for name in constraint.columns))
        for constraint in table.constraints
        if names.keys() >= set(constraint.columns)
    )
    if bucketing := table.bucketing:
        if lost := {*bucketing.columns, *(c.name for c in bucketing.sorted_by)} - names.keys():
            raise SemanticError(f"the buckets need {min(lost)!r}; make the table NOT CLUSTERED")
        bucketing = replace(
            bucketing,
            columns=tuple(names[name] for name in bucketing.columns),
            sorted_by=tuple(replace(c, name=names[c.name]) for c in bucketing.sorted_by),
        )
    return replace(table, columns=columns, constraints=constraints, bucketing=bucketing)


def linked(partition: Partition, old: Table, new: Table) -> Partition:
    """A column that only the partition had becomes the table's new column of that name."""
    old_ids = {column.id for column in old.columns}
    added = {column.name: column.id for column in new.columns if column.id not in old_ids}
    columns = tuple(
        c if c.id in old_ids else replace(c, id=added.get(c.name, c.id)) for c in partition.columns
    )
    return replace(partition, columns=columns)


def check_names_and_types(table: Table, columns: Columns) -> None:
    def definition(column: TableColumn) -> ColumnDefinition:
        return ColumnDefinition(Name(column.name), column.type)

    numbered_columns([*map(definition, columns)], [*map(definition, table.partition_columns)], None)


def checked(table: Table, definitions: Sequence[ColumnDefinition], engine: Engine) -> Table:
    """The altered table, with the constraints of the columns that were just defined."""
    check_table(table)
    for constraint in table.constraints:
        if constraint.kind is ConstraintKind.CHECK:
            check_expression(table, constraint, engine)
    return with_constraints(table, [c for d in definitions for c in d.constraints], engine)
