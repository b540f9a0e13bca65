"""The views of `information_schema`, whose rows are made from the catalog for each query."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from typing import TYPE_CHECKING, Any

from warre.catalog.definitions import Definitions
from warre.catalog.metastore import Metastore
from warre.catalog.model import (
    INFORMATION_SCHEMA,
    NO_FORMAT,
    Constraint,
    ConstraintKind,
    Table,
    TableColumn,
    TableKind,
    TableName,
    ViewDefinition,
)
from warre.catalog.names import split_database
from warre.catalog.privileges import ON_TABLES
from warre.core.dialects import Dialect
from warre.core.types import data_types
from warre.core.types.data_types import CharType, DataType, DecimalType, VarcharType
from warre.core.types.trino_types import trino_name
from warre.state.audit_views import AUDIT_COLUMNS, AUDIT_QUERY, AUDIT_VIEW

if TYPE_CHECKING:
    from warre.grants.account import Account

Row = tuple[Any, ...]

_CATALOG = "default"
_TABLE = "table_catalog table_schema table_name"
_CONSTRAINT = "constraint_catalog constraint_schema constraint_name"
_NUMBERS = (
    "ordinal_position",
    "character_maximum_length",
    "numeric_precision",
    "numeric_precision_radix",
    "numeric_scale",
)
_TIMES = ("next_execution", "last_start_time", "scheduled_time", "start_time", "end_time")
_TYPES: dict[str, DataType] = {
    **dict.fromkeys(_NUMBERS, data_types.INT),
    **dict.fromkeys(_TIMES, data_types.INSTANT),
    "enabled": data_types.BOOLEAN,
    "elapsed": data_types.DOUBLE,
}
_DIGITS: dict[DataType, int] = dict(zip(data_types.INTEGERS, (3, 5, 10, 19), strict=True))
_BITS: dict[DataType, int] = {data_types.FLOAT: 24, data_types.DOUBLE: 53}
_SCHEDULE_VIEWS = ("scheduled_queries", "scheduled_executions")
_PRIVILEGE_VIEWS = {
    "table_privileges": f"grantor grantee {_TABLE} privilege_type is_grantable with_hierarchy",
    "column_privileges": f"grantor grantee {_TABLE} column_name privilege_type is_grantable",
}
_NEVER_NULL = (ConstraintKind.NOT_NULL, ConstraintKind.PRIMARY_KEY)
_KEYS = (ConstraintKind.PRIMARY_KEY, ConstraintKind.UNIQUE, ConstraintKind.FOREIGN_KEY)


def schema_view_names() -> list[str]:
    return sorted([*_VIEWS, *_PRIVILEGE_VIEWS, *_SCHEDULE_VIEWS, AUDIT_VIEW])


def schema_view(name: str, database: str = INFORMATION_SCHEMA) -> Table:
    is_audit_log = name == AUDIT_VIEW
    columns = (
        AUDIT_COLUMNS
        if is_audit_log
        else tuple(
            TableColumn(number, column, _TYPES.get(column, data_types.STRING))
            for number, column in enumerate(_column_names(name), start=1)
        )
    )
    return Table(
        id=name,
        name=TableName(database, name),
        kind=TableKind.VIEW,
        columns=columns,
        partition_columns=(),
        location="",
        format=NO_FORMAT,
        view=ViewDefinition(AUDIT_QUERY if is_audit_log else "", INFORMATION_SCHEMA, {}),
    )


def schema_rows(
    definitions: Definitions,
    metastore: Metastore,
    for_listing: Callable[[Table], Table],
    client: str | None,
    account: Account | None,
    name: str,
    dialect: Dialect,
) -> Sequence[Row]:
    """A server's `client` is shown no scheduled queries but their own."""
    if name == "columns":
        type_name = trino_name if dialect.trino_grammar else str
        return list(_columns(definitions, type_name, for_listing))
    if name in _PRIVILEGE_VIEWS:
        return list(_privileges(definitions, metastore, account, name == "column_privileges"))
    if name in _VIEWS:
        own = _TRINO_ROWS.get(name) if dialect.trino_grammar else None
        return list((own or _VIEWS[name].rows)(definitions))
    columns, rows = _schedule_view(name)
    return [tuple(map(_cell, columns, row)) for row in rows(metastore.schedules, client)]


def _column_names(name: str) -> Sequence[str]:
    if name in _PRIVILEGE_VIEWS:
        return _PRIVILEGE_VIEWS[name].split()
    return _VIEWS[name].columns.split() if name in _VIEWS else _schedule_view(name)[0]


def _schedule_view(name: str) -> tuple[Sequence[str], Callable[..., Iterator[Row]]]:
    from warre.state import schedule_views as views  # a query starts sooner without it

    if name == "scheduled_queries":
        return views.ScheduleRow._fields, views.schedule_rows
    return views.RunRow._fields, views.run_rows


def _cell(column: str, value: Any) -> object:
    is_time = column in _TIMES and value is not None
    return datetime.fromtimestamp(value, UTC) if is_time else value


def _schemata(definitions: Definitions) -> Iterator[Row]:
    for database in definitions.databases():
        owner = database.owner.name if database.owner else None
        yield *_place(database.name), owner, database.location or None, database.comment


def _tables(definitions: Definitions, space: str = "_") -> Iterator[Row]:
    for table in _all_tables(definitions):
        kind = {"table": "base table", "temporary table": "local temporary"}.get(table.noun)
        yield (
            *_name(table),
            (kind or table.noun).upper().replace(" ", space),
            _yes(not (table.view or table.is_attached)),
            _yes(table.kind is TableKind.EXTERNAL),
            table.location or None,
            table.comment,
        )


def _columns(
    definitions: Definitions,
    type_name: Callable[[DataType], str] = str,
    current: Callable[[Table], Table] = lambda table: table,
) -> Iterator[Row]:
    for table in map(current, _all_tables(definitions)):
        for position, column in enumerate(table.all_columns, start=1):
            own = [c for c in table.constraints if column.name in c.columns]
            default = next((c.expression for c in own if c.kind is ConstraintKind.DEFAULT), None)
            yield (
                *_name(table),
                column.name,
                position,
                default,
                _yes(not any(c.kind in _NEVER_NULL and c.enabled for c in own)),
                type_name(column.type),
                column.type.length if isinstance(column.type, CharType | VarcharType) else None,
                *_precision(column.type),
                _yes(position > len(table.columns)),
                column.comment,
            )


def _views(definitions: Definitions) -> Iterator[Row]:
    for table in _all_tables(definitions):
        if table.view:
            yield *_name(table), table.view.text, "NO", "NO", _yes(table.is_materialized_view)


def _view_table_usage(definitions: Definitions) -> Iterator[Row]:
    for table in _all_tables(definitions):
        for source in table.view.sources if table.view else ():
            if source.database:  # and not a path
                yield *_name(table), *_place(source.database), source.table


def _table_constraints(definitions: Definitions) -> Iterator[Row]:
    for name, table, constraint in _all_constraints(definitions):
        yield *name, *_name(table), constraint.kind.value, _yes(constraint.enabled)


def _key_column_usage(definitions: Definitions) -> Iterator[Row]:
    for name, table, constraint in _all_constraints(definitions):
        if constraint.kind in _KEYS:
            for position, column in enumerate(constraint.columns, start=1):
                yield *name, *_name(table), column, position


def _check_constraints(definitions: Definitions) -> Iterator[Row]:
    for name, _, constraint in _all_constraints(definitions):
        if constraint.kind is ConstraintKind.CHECK:
            yield *name, constraint.expression


def _privileges(
    definitions: Definitions, metastore: Metastore, account: Account | None, of_columns: bool
) -> Iterator[Row]:
    """A grant on a database or on the warehouse has a row for each table that it covers."""
    records, rights = metastore.grants, account and account.rights()
    for table in _all_tables(definitions):
        for grant in () if table.temporary else records.reaching(table.name.database, table):
            if grant.privilege not in ON_TABLES or (rights and not rights.sees_grant(grant, table)):
                continue
            who = grant.grantor, grant.grantee.name, *_name(table)
            what = grant.privilege.value, _yes(grant.may_grant)
            if of_columns and grant.target.column:
                yield *who, grant.target.column, *what
            elif not (of_columns or grant.target.column):
                yield *who, *what, "NO"


def _all_tables(definitions: Definitions) -> Iterator[Table]:
    for database in definitions.databases():
        yield from definitions.tables(database.name)


def _all_constraints(definitions: Definitions) -> Iterator[tuple[Row, Table, Constraint]]:
    for table in _all_tables(definitions):
        for constraint in table.constraints:
            yield (_CATALOG, table.name.database, constraint.name), table, constraint


def _name(table: Table) -> Row:
    return *_place(table.name.database), table.name.table


def _place(database: str) -> Row:
    catalog, name = split_database(database)
    return catalog or _CATALOG, name


def _precision(data_type: DataType) -> Row:
    """A numeric type's precision, the radix that it is counted in, and its scale."""
    if isinstance(data_type, DecimalType):
        return data_type.precision, 10, data_type.scale
    if data_type in _DIGITS:
        return _DIGITS[data_type], 10, 0
    return (_BITS[data_type], 2, None) if data_type in _BITS else (None, None, None)


def _yes(truth: bool) -> str:
    return "YES" if truth else "NO"


_TRINO_ROWS: dict[str, Callable[[Definitions], Iterator[Row]]] = {
    "tables": partial(_tables, space=" "),
}


@dataclass(frozen=True)
class _View:
    rows: Callable[[Definitions], Iterator[Row]]
    columns: str


_VIEWS = {
    "schemata": _View(_schemata, "catalog_name schema_name schema_owner location comment"),
    "tables": _View(
        _tables, f"{_TABLE} table_type is_insertable_into is_external location comment"
    ),
    "columns": _View(
        _columns,
        f"{_TABLE} column_name ordinal_position column_default is_nullable data_type"
        " character_maximum_length numeric_precision numeric_precision_radix numeric_scale"
        " is_partition_column comment",
    ),
    "views": _View(
        _views, f"{_TABLE} view_definition is_updatable is_insertable_into is_materialized"
    ),
    "view_table_usage": _View(_view_table_usage, f"view_catalog view_schema view_name {_TABLE}"),
    "table_constraints": _View(
        _table_constraints, f"{_CONSTRAINT} {_TABLE} constraint_type enforced"
    ),
    "key_column_usage": _View(
        _key_column_usage, f"{_CONSTRAINT} {_TABLE} column_name ordinal_position"
    ),
    "check_constraints": _View(_check_constraints, f"{_CONSTRAINT} check_clause"),
}
