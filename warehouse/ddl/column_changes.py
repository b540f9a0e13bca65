"""What ADD, REPLACE and CHANGE COLUMNS make of a list of columns. An id stays with its data."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from warre.catalog.model import Table, TableColumn
from warre.core.errors import SemanticError, unknown_name
from warre.sql.statements.alterations import (
    AddColumns,
    ChangeColumn,
    ColumnChange,
    DropColumns,
    RenameColumn,
    ReplaceColumns,
)
from warre.sql.statements.names import Name
from warre.sql.statements.nodes import ColumnDefinition
from warre.storage.tables.schema_evolution import also_known_as

Columns = tuple[TableColumn, ...]
Edit = AddColumns | RenameColumn | DropColumns
NewId = Callable[[str], int]
"""Gives the id for a column of this name that is new to the list."""


def changed_columns(old: Columns, change: ColumnChange, new_id: NewId, by_name: bool) -> Columns:
    """`by_name` is for formats in which Hive finds a column by its name alone."""
    match change:
        case AddColumns(definitions):
            return (*old, *(_added(definition, new_id) for definition in definitions))
        case ReplaceColumns(definitions):
            return _replaced(old, definitions, new_id, by_name)
        case ChangeColumn():
            return _changed(old, change)


def without_known(table: Table, change: Edit) -> Edit:
    """Leaves out the columns that ADD COLUMN IF NOT EXISTS would add a second time."""
    if not (isinstance(change, AddColumns) and change.if_not_exists):
        return change
    known = {column.name for column in table.all_columns}
    return AddColumns(tuple(c for c in change.columns if c.name.text not in known))


def edited_columns(table: Table, change: Edit, new_id: NewId) -> Columns:
    """What ADD, RENAME or DROP COLUMN makes of a table's columns."""
    if isinstance(change, AddColumns):
        return changed_columns(table.columns, change, new_id, by_name=True)
    if isinstance(change, RenameColumn):
        _refuse_partition_column(table, change.old_name)
        types = {column.name: column.type for column in table.columns}
        if change.old_name.text not in types:
            raise unknown_name("column", change.old_name.text, types).at(change.old_name.position)
        renamed = ColumnDefinition(change.new_name, types[change.old_name.text])
        same = ChangeColumn(change.old_name, renamed)
        return changed_columns(table.columns, same, new_id, by_name=True)
    known = [column.name for column in table.columns]
    for name in change.names:
        _refuse_partition_column(table, name)
        if name.text not in known and not change.if_exists:
            raise unknown_name("column", name.text, known).at(name.position)
    if not (kept := tuple(c for c in table.columns if Name(c.name) not in change.names)):
        raise SemanticError("a table needs at least one column that is not a partition's")
    return kept


def _refuse_partition_column(table: Table, name: Name) -> None:
    if any(column.name == name.text for column in table.partition_columns):
        raise SemanticError(
            f"{name.text!r} is a partition column, which names the table's folders; "
            "use CREATE OR REPLACE TABLE ... AS SELECT",
            name.position,
        )


def _replaced(
    old: Columns, definitions: Sequence[ColumnDefinition], new_id: NewId, by_name: bool
) -> Columns:
    """The columns after REPLACE COLUMNS.

    A name that the table already has keeps its data. A new name renames the dropped column at its
    position, if there is one and the format is not read by name. Otherwise it adds a column.
    """
    names = {definition.name.text for definition in definitions}
    staying = {column.name: column for column in old}
    leaving = {} if by_name else {n: c for n, c in enumerate(old) if c.name not in names}
    return tuple(
        _redefined(earlier, definition)
        if (earlier := staying.get(definition.name.text) or leaving.get(place))
        else _added(definition, new_id)
        for place, definition in enumerate(definitions)
    )


def _changed(old: Columns, change: ChangeColumn) -> Columns:
    others = list(old)
    place = _place(others, change.old_name)
    earlier = others.pop(place)
    column = _redefined(earlier, change.column)
    if column.comment is None:
        column = replace(column, comment=earlier.comment)
    if change.first:
        place = 0
    elif change.after:
        place = _place(others, change.after) + 1
    return (*others[:place], column, *others[place:])


def _added(definition: ColumnDefinition, new_id: NewId) -> TableColumn:
    name = definition.name.text
    return TableColumn(new_id(name), name, definition.type, definition.comment, is_added=True)


def _redefined(earlier: TableColumn, definition: ColumnDefinition) -> TableColumn:
    column = replace(_added(definition, lambda _: earlier.id), is_added=earlier.is_added)
    return also_known_as(column, earlier)


def _place(columns: Sequence[TableColumn], name: Name) -> int:
    names = [column.name for column in columns]
    if name.text not in names:
        raise unknown_name("column", name.text, names).at(name.position)
    return names.index(name.text)
