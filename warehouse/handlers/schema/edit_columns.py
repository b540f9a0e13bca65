"""ALTER TABLE ADD, RENAME and DROP COLUMN.

Only the definition changes where the files would still be read rightly. Else they are rewritten.
"""

from __future__ import annotations

from dataclasses import replace
from itertools import count
from uuid import uuid4

from warre.catalog.model import ConstraintKind, Partition, Table, TableKind
from warre.core.errors import SemanticError
from warre.ddl import altered_tables
from warre.ddl.column_changes import edited_columns, without_known
from warre.handlers.dispatch import handler
from warre.query.engine import Engine
from warre.query.planning import environment_of
from warre.query.writes import create_filled
from warre.result import Result
from warre.sql.analyzer.writes.store_assignment import default_of
from warre.sql.expr.nodes import Column
from warre.sql.plan.nodes import Project, Scan
from warre.sql.statements.alterations import (
    AddColumns,
    DropColumns,
    EditColumns,
    RenameColumn,
)
from warre.state.catalog import SessionCatalog
from warre.storage.commit.changes.tables import AlterTable
from warre.storage.tables import stored_names
from warre.storage.tables.files import TableFiles
from warre.storage.tables.schema_evolution import with_columns_of


@handler
def edit_columns(statement: EditColumns, engine: Engine, catalog: SessionCatalog) -> Result:
    old, change = catalog.find_table(statement.table), statement.change
    altered_tables.refuse_dictated_columns(old)
    change, ids = without_known(old, change), count(catalog.metastore.next_column_id(old))
    columns = edited_columns(old, change, lambda _: next(ids))
    if columns == old.columns:
        return Result()
    altered_tables.check_names_and_types(old, columns)
    added = change.columns if isinstance(change, AddColumns) else ()
    new = altered_tables.checked(altered_tables.with_columns(old, columns), added, engine)

    def follow(partition: Partition) -> Partition:
        return with_columns_of(new, altered_tables.linked(partition, old, new))

    files = catalog.files(old)
    obstacle = _obstacle(files, new, change, engine) if files.size else None
    if obstacle is None:
        catalog.commit(AlterTable(old, new, follow))
    elif old.kind is TableKind.MANAGED:
        _rewrite(files, new, engine)
    else:
        raise SemanticError(
            f"the files of the external table {old.name} {obstacle}, and are not Warre's to "
            "rewrite; make a view, or a copy with CREATE TABLE AS"
        )
    return Result()


def _obstacle(
    files: TableFiles, new: Table, change: AddColumns | RenameColumn | DropColumns, engine: Engine
) -> str | None:
    """Why the files do not fit the new table as they are. It reads on from "the files"."""
    files = replace(files, settings=engine.settings.for_files())
    former = {name: column for column in files.table.columns for name in column.former_names}
    match change:
        case AddColumns(added):
            if any(c.kind is ConstraintKind.DEFAULT for d in added for c in d.constraints):
                return "have no place for a DEFAULT"
            taken = [column.name.text for column in added if column.name.text in former]
        case RenameColumn(old_name, new_name):
            name, owner = new_name.text, former.get(new_name.text)
            is_taken = owner.name != old_name.text if owner else stored_names.holds(files, name)
            taken = [name] if is_taken else []
        case DropColumns():
            if files.table.kind is TableKind.MANAGED:
                return "hold the dropped values"
            return "are read by position" if stored_names.go_by_position(files) else None
    if taken and stored_names.may_go_by_name(files):
        return f"have other values under the name {taken[0]!r}"
    return None


def _rewrite(files: TableFiles, new: Table, engine: Engine) -> None:
    """A new table takes the old one's place, so that RESTORE TABLE brings back both parts."""
    old, environment = files.table, environment_of(engine)
    fields = {Column(column.name, column.type): column for column in old.all_columns}
    stored = {column.id: value for value, column in fields.items()}
    values = {
        Column(c.name, c.type): stored.get(c.id) or default_of(new, c, environment)
        for c in new.all_columns
    }
    columns = tuple(replace(c, former_names=(), is_added=False) for c in new.columns)
    new = replace(new, id=uuid4().hex, columns=columns)
    engine.activity.statement.kind = "ALTER TABLE"
    create_filled(new, Project(Scan(old, fields), values), engine, old, is_copy=True)
