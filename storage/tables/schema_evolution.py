"""How a partition's files keep their meaning when they meet a table's present columns."""

from __future__ import annotations

from dataclasses import replace

from warre.catalog.model import Partition, Table, TableColumn
from warre.core.errors import SemanticError
from warre.storage.formats.registry import is_positional


def ready_for_append(partition: Partition, table: Table) -> Partition:
    """The partition, in columns that describe both its files and those the table writes now."""
    if partition.format != table.format:
        raise SemanticError(
            f"cannot add files to {partition.location}, which is in another format than "
            f"table {table.name} now has; overwrite the partition"
        )
    places = zip(partition.columns, table.columns, strict=False)
    if is_positional(table.format) and any(old.id != new.id for old, new in places):
        raise SemanticError(
            f"cannot add files to {partition.location}, whose columns are in another order than "
            f"those of table {table.name} now are; overwrite the partition"
        )
    return with_columns_of(table, partition)


def with_columns_of(table: Table, partition: Partition) -> Partition:
    """The table's columns, which also remember the names that the partition had for them."""
    if partition.columns == table.columns:
        return partition
    known = {column.id: column for column in partition.columns}
    columns = tuple(also_known_as(c, known.get(c.id, c)) for c in table.columns)
    return replace(partition, columns=columns)


def handed_over(partition: Partition, source: Table, receiver: Table) -> Partition:
    """The partition in the column ids of a table that has the same columns as its own."""
    ids = {old.id: new.id for old, new in zip(source.columns, receiver.columns, strict=True)}
    columns = (replace(c, id=ids.get(c.id, -abs(c.id))) for c in partition.columns)
    return replace(partition, columns=tuple(columns))


def also_known_as(column: TableColumn, earlier: TableColumn) -> TableColumn:
    names = dict.fromkeys((*column.former_names, earlier.name, *earlier.former_names))
    return replace(column, former_names=tuple(name for name in names if name != column.name))
