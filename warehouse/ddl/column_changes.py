"""What ADD, REPLACE and CHANGE COLUMNS make of a list of columns. An id stays with its data."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from warre.catalog.model import TableColumn
from warre.core.errors import unknown_name
from warre.sql.statements.alterations import AddColumns, ChangeColumn, ColumnChange, ReplaceColumns
from warre.sql.statements.nodes import ColumnDefinition, Name
from warre.storage.tables.schema_evolution import also_known_as

Columns = tuple[TableColumn, ...]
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
