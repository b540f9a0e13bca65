"""Checks constraints as they are declared, and makes the records of them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import count

from warre.catalog.metastore import Metastore
from warre.catalog.model import Constraint, ConstraintKind, Table, TableColumn, TableKind, TableName
from warre.core.dialects import Dialect
from warre.core.errors import Forbidden, SemanticError, WarreError, unknown_name
from warre.core.types import data_types
from warre.core.types.coercion import TIMES
from warre.core.types.data_types import DataType
from warre.query.engine import Engine
from warre.query.planning import environment_of
from warre.sql.analyzer.analyze import Selection, analyze
from warre.sql.parser.syntax import parse_query
from warre.sql.quoting import quoted_name
from warre.sql.statements.nodes import ConstraintDefinition
from warre.state.catalog import SessionCatalog

_MAX_LENGTH = 255
_UNIQUE_KINDS = (ConstraintKind.PRIMARY_KEY, ConstraintKind.UNIQUE)
KEY_KINDS = (*_UNIQUE_KINDS, ConstraintKind.FOREIGN_KEY)


def with_constraints(
    table: Table, definitions: Iterable[ConstraintDefinition], engine: Engine
) -> Table:
    """Foreign keys are added last, since one may refer to a key of its own table."""
    for definition in sorted(definitions, key=lambda d: d.kind is ConstraintKind.FOREIGN_KEY):
        try:
            constraint = _constraint(table, definition, engine)
        except WarreError as error:
            raise error.at(definition.position) from None
        table = replace(table, constraints=(*table.constraints, constraint))
    return table


def check_expression(table: Table, constraint: Constraint, engine: Engine) -> None:
    """Raise unless a DEFAULT or a CHECK has a meaning, of the right type, in this table."""
    if constraint.expression is None:
        return
    text, label = f"({constraint.expression})", f"{constraint.kind.value} {constraint.expression}"
    if constraint.kind is ConstraintKind.CHECK:
        # WHERE refuses aggregates, and the alias refuses the table's name, which may change.
        query = f"SELECT {text} FROM {quoted_name(str(table.name))} `_` WHERE {text}"
        wanted: DataType = data_types.BOOLEAN
    else:
        query = f"SELECT {text}"
        wanted = find_columns(table.columns, constraint.columns)[0].type
    found = _type_of(query, constraint.dialect, label, table, engine)
    if not _suits(found, wanted):
        raise SemanticError(f"{label} has the type {found}, and must have the type {wanted}")


def referenced(constraint: Constraint, metastore: Metastore) -> tuple[TableName, list[str]] | None:
    """The table and columns that a foreign key refers to, unless they have been dropped."""
    parent = metastore.table_with_id(constraint.parent_id or "")
    names = {column.id: column.name for column in parent.all_columns} if parent else {}
    if parent is None or not names.keys() >= set(constraint.parent_column_ids):
        return None
    return parent.name, [names[number] for number in constraint.parent_column_ids]


def has_given_name(table: Table, constraint: Constraint) -> bool:
    return not constraint.name.startswith(_stem(table, constraint.kind))


def _stem(table: Table, kind: ConstraintKind) -> str:
    return f"{kind.name.lower()}_{table.id[:8]}"


def find_columns(columns: Sequence[TableColumn], names: Sequence[str]) -> list[TableColumn]:
    by_name = {column.name: column for column in columns}
    for place, name in enumerate(names):
        if name not in by_name:
            raise unknown_name("column", name, by_name)
        if name in names[:place]:
            raise SemanticError(f"column {name!r} is listed twice")
    return [by_name[name] for name in names]


def _constraint(table: Table, definition: ConstraintDefinition, engine: Engine) -> Constraint:
    columns = find_columns(table.all_columns, definition.columns)
    _check_allowed(table, definition, columns)
    constraint = Constraint(
        name=_name(table, definition, engine.catalog),
        kind=definition.kind,
        columns=definition.columns,
        enabled=definition.enabled,
        rely=definition.rely,
        expression=definition.expression,
        dialect=definition.dialect,
    )
    check_expression(table, constraint, engine)
    if definition.parent is None:
        return constraint
    is_own = engine.catalog.table_name(definition.parent) == table.name
    parent = table if is_own else engine.catalog.find_table(definition.parent)
    if not (is_own or engine.catalog.may_read(parent)):
        raise Forbidden(f"a foreign key takes the SELECT privilege on table {parent.name}")
    if is_own and definition.columns == definition.parent_columns:
        raise SemanticError("a foreign key cannot refer to its own columns")
    keys = find_columns(parent.all_columns, definition.parent_columns)
    _check_reference(columns, parent, keys)
    return replace(constraint, parent_id=parent.id, parent_column_ids=tuple(c.id for c in keys))


def _check_allowed(
    table: Table, definition: ConstraintDefinition, columns: Sequence[TableColumn]
) -> None:
    kind = definition.kind
    if max(len(definition.name or ""), len(definition.expression or "")) > _MAX_LENGTH:
        raise SemanticError(f"a constraint's name or expression has at most {_MAX_LENGTH} letters")
    others = [other for other in table.constraints if other.kind is kind]
    if kind is ConstraintKind.PRIMARY_KEY and others:
        raise SemanticError(f"table {table.name} already has the primary key {others[0].name}")
    if kind is ConstraintKind.DEFAULT and any(o.columns == definition.columns for o in others):
        raise SemanticError(f"column {columns[0].name!r} already has a DEFAULT")
    if kind is ConstraintKind.DEFAULT and data_types.is_complex(columns[0].type):
        raise SemanticError(f"a column of the type {columns[0].type} cannot have a DEFAULT")
    if kind in KEY_KINDS:
        if definition.enabled:
            raise SemanticError(f"{kind.value} is recorded but never enforced; add DISABLE to it")
    elif any(column in table.partition_columns for column in columns):
        raise SemanticError(f"a partition column cannot have a {kind.value} constraint")
    elif table.kind is TableKind.EXTERNAL and (definition.enabled or definition.expression):
        raise SemanticError(f"an external table cannot enforce {kind.value}: others write to it")


def _check_reference(
    columns: Sequence[TableColumn], parent: Table, keys: Sequence[TableColumn]
) -> None:
    if [column.type for column in columns] != [key.type for key in keys]:
        raise SemanticError("a foreign key needs as many columns as it refers to, of their types")
    names = tuple(key.name for key in keys)
    if not any(c.kind in _UNIQUE_KINDS and c.columns == names for c in parent.constraints):
        raise SemanticError(f"({', '.join(names)}) is no PRIMARY KEY or UNIQUE of {parent.name}")


def _name(table: Table, definition: ConstraintDefinition, catalog: SessionCatalog) -> str:
    """The constraint's name. As in Hive, one that the user gives must be unique in its database."""
    own = {constraint.name for constraint in table.constraints}
    if definition.name is None:
        stem = _stem(table, definition.kind)
        return next(name for number in count(1) if (name := f"{stem}_{number}") not in own)
    if definition.name in own or definition.name in _names_beside(table, catalog):
        raise SemanticError(f"a constraint named {definition.name!r} already exists")
    return definition.name


def _names_beside(table: Table, catalog: SessionCatalog) -> Iterator[str]:
    for other in catalog.metastore.tables(table.name.database):
        if other.id != table.id:
            yield from (constraint.name for constraint in other.constraints)


def _type_of(query: str, dialect: Dialect, label: str, table: Table, engine: Engine) -> DataType:
    """Users' functions are left out, since other sessions that write the table lack them."""
    environment = replace(environment_of(engine), find_table=lambda _: table, user_functions={})
    try:
        selection = analyze(parse_query(query, dialect=dialect), environment)
    except WarreError as error:
        raise type(error)(f"in {label}: {error.message}") from None
    assert isinstance(selection, Selection)
    return selection.fields[0].type


def _suits(found: DataType, wanted: DataType) -> bool:
    if data_types.is_numeric(found) and data_types.is_numeric(wanted):
        return found in data_types.INTEGERS or wanted not in data_types.INTEGERS
    if found in TIMES and wanted in TIMES:
        return True
    return found in (wanted, data_types.VOID) or (
        data_types.is_text(found) and data_types.is_text(wanted)
    )
