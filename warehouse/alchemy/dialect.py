"""The SQLAlchemy dialect: `warre:///path?database=name&warre.memory=2GB`."""

from __future__ import annotations

import sys
import traceback
import warnings
from collections.abc import Iterator
from typing import Any, cast
from weakref import WeakSet

import sqlalchemy as sa
from sqlalchemy.engine import interfaces as reflected
from sqlalchemy.engine.default import DefaultDialect
from sqlalchemy.sql.compiler import IdentifierPreparer

import warre
from warre.alchemy.compilers import Definitions, Names, Statements, Types
from warre.alchemy.sql_types import reflected_type
from warre.catalog.model import Constraint, ConstraintKind, Table, TableName
from warre.ddl.constraints import referenced
from warre.session import Session
from warre.sql.quoting import quoted_name

_NEVER_NULL = (ConstraintKind.NOT_NULL, ConstraintKind.PRIMARY_KEY)


class WarreDialect(DefaultDialect):
    name = "warre"
    driver = "warre"
    preparer: type[IdentifierPreparer] = Names
    statement_compiler = Statements
    ddl_compiler = Definitions
    type_compiler_cls = Types

    supports_statement_cache = True
    supports_native_boolean = True
    supports_native_decimal = True
    supports_multivalues_insert = True
    supports_comments = inline_comments = True
    supports_sane_rowcount = supports_sane_multi_rowcount = False
    supports_empty_insert = False
    postfetch_lastrowid = False
    max_identifier_length = 128

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._autocommitting: WeakSet[warre.Connection] = WeakSet()

    @classmethod
    def import_dbapi(cls) -> Any:
        return warre

    def create_connect_args(self, url: sa.URL) -> tuple[list[Any], dict[str, Any]]:
        if url.host or url.username:
            raise sa.exc.ArgumentError("expected warre:///relative/path or warre:////absolute/path")
        settings = dict(url.query)
        return [url.database or None], {
            "database": settings.pop("database", None),
            "metastore": settings.pop("metastore", None),
            "settings": settings,
        }

    def connect(self, *arguments: Any, database: str | None = None, **options: Any) -> Any:
        connection = warre.connect(*arguments, **options)
        try:
            if database:
                connection.sql(f"USE {quoted_name(database)}")
        except warre.Error:
            connection.close()
            raise
        return connection

    def do_rollback(self, dbapi_connection: Any) -> None:
        """SQLAlchemy also asks for one as it closes a connection, which must not fail."""
        connection = dbapi_connection.driver_connection
        try:
            connection.rollback()
        except warre.NotSupportedError as error:
            if connection in self._autocommitting:
                return
            if _is_rolling_back():
                raise
            advice = 'to keep writes, call commit() or use isolation_level="AUTOCOMMIT"'
            warnings.warn(f"closed with no commit, but {error}; {advice}", warre.Warning, 2)

    def get_isolation_level(self, dbapi_connection: Any) -> reflected.IsolationLevel:
        return "AUTOCOMMIT"

    def get_isolation_level_values(self, dbapi_conn: Any) -> list[reflected.IsolationLevel]:
        return ["AUTOCOMMIT"]

    def set_isolation_level(self, dbapi_connection: Any, level: reflected.IsolationLevel) -> None:
        """The only level is AUTOCOMMIT. On a connection that asks for it, rollback does nothing."""
        self._autocommitting.add(dbapi_connection)

    def reset_isolation_level(self, dbapi_conn: Any) -> None:
        if not self._on_connect_isolation_level:
            self._autocommitting.discard(dbapi_conn)

    def _get_default_schema_name(self, connection: sa.Connection) -> str:
        return _session(connection).catalog.database

    def get_schema_names(self, connection: sa.Connection, **kw: Any) -> list[str]:
        return [database.name for database in _session(connection).catalog.metastore.databases()]

    def has_table(
        self, connection: sa.Connection, table_name: str, schema: str | None = None, **kw: Any
    ) -> bool:
        return _find(connection, table_name, schema) is not None

    def get_table_names(
        self, connection: sa.Connection, schema: str | None = None, **kw: Any
    ) -> list[str]:
        return _names(connection, schema, "table")

    def get_temp_table_names(
        self, connection: sa.Connection, schema: str | None = None, **kw: Any
    ) -> list[str]:
        return _names(connection, schema, "temporary table")

    def get_view_names(
        self, connection: sa.Connection, schema: str | None = None, **kw: Any
    ) -> list[str]:
        return _names(connection, schema, "view")

    def get_materialized_view_names(
        self, connection: sa.Connection, schema: str | None = None, **kw: Any
    ) -> list[str]:
        return _names(connection, schema, "materialized view")

    def get_view_definition(
        self, connection: sa.Connection, view_name: str, schema: str | None = None, **kw: Any
    ) -> str:
        if (view := _table(connection, view_name, schema).view) is None:
            raise sa.exc.NoSuchTableError(view_name)
        return view.text

    def get_table_comment(
        self, connection: sa.Connection, table_name: str, schema: str | None = None, **kw: Any
    ) -> reflected.ReflectedTableComment:
        return {"text": _table(connection, table_name, schema).comment}

    def get_columns(
        self, connection: sa.Connection, table_name: str, schema: str | None = None, **kw: Any
    ) -> list[reflected.ReflectedColumn]:
        table = _table(connection, table_name, schema)
        required = {name for c in _constraints(table, *_NEVER_NULL) for name in c.columns}
        defaults = {c.columns[0]: c.expression for c in _constraints(table, ConstraintKind.DEFAULT)}
        return [
            {
                "name": column.name,
                "type": reflected_type(column.type),
                "nullable": column.name not in required,
                "default": defaults.get(column.name),
                "autoincrement": False,
                "comment": column.comment,
            }
            for column in table.all_columns
        ]

    def get_pk_constraint(
        self, connection: sa.Connection, table_name: str, schema: str | None = None, **kw: Any
    ) -> reflected.ReflectedPrimaryKeyConstraint:
        for key in _constraints(_table(connection, table_name, schema), ConstraintKind.PRIMARY_KEY):
            return {"name": key.name, "constrained_columns": list(key.columns)}
        return {"name": None, "constrained_columns": []}

    def get_foreign_keys(
        self, connection: sa.Connection, table_name: str, schema: str | None = None, **kw: Any
    ) -> list[reflected.ReflectedForeignKeyConstraint]:
        table, metastore = (
            _table(connection, table_name, schema),
            _session(connection).catalog.metastore,
        )
        unsaid = None if schema else table.name.database
        return [
            {
                "name": key.name,
                "constrained_columns": list(key.columns),
                "referred_schema": None if parent[0].database == unsaid else parent[0].database,
                "referred_table": parent[0].table,
                "referred_columns": list(parent[1]),
            }
            for key in _constraints(table, ConstraintKind.FOREIGN_KEY)
            if (parent := referenced(key, metastore))
        ]

    def get_unique_constraints(
        self, connection: sa.Connection, table_name: str, schema: str | None = None, **kw: Any
    ) -> list[reflected.ReflectedUniqueConstraint]:
        keys = _constraints(_table(connection, table_name, schema), ConstraintKind.UNIQUE)
        return [{"name": key.name, "column_names": list(key.columns)} for key in keys]

    def get_check_constraints(
        self, connection: sa.Connection, table_name: str, schema: str | None = None, **kw: Any
    ) -> list[reflected.ReflectedCheckConstraint]:
        checks = _constraints(_table(connection, table_name, schema), ConstraintKind.CHECK)
        return [{"name": check.name, "sqltext": check.expression or ""} for check in checks]

    def get_indexes(
        self, connection: sa.Connection, table_name: str, schema: str | None = None, **kw: Any
    ) -> list[reflected.ReflectedIndex]:
        return []


def _is_rolling_back() -> bool:
    """Whether the user called `rollback`, which only the call stack tells from a close."""
    rollback = sa.Transaction.rollback.__code__
    return any(frame.f_code is rollback for frame, _ in traceback.walk_stack(sys._getframe()))


def _session(connection: sa.Connection) -> Session:
    return cast("warre.Connection", connection.connection.driver_connection).session


def _names(connection: sa.Connection, schema: str | None, noun: str) -> list[str]:
    session = _session(connection)
    tables = session.catalog.tables(str.lower(schema or session.catalog.database))
    return sorted(table.name.table for table in tables if table.noun == noun)


def _find(connection: sa.Connection, name: str, schema: str | None) -> Table | None:
    session = _session(connection)
    database = str.lower(schema or session.catalog.database)
    table = session.catalog.definitions(database).table(TableName(database, str.lower(name)))
    return table and session.catalog.lakes.opened(table)


def _table(connection: sa.Connection, name: str, schema: str | None) -> Table:
    if (table := _find(connection, name, schema)) is None:
        raise sa.exc.NoSuchTableError(name)
    return table


def _constraints(table: Table, *kinds: ConstraintKind) -> Iterator[Constraint]:
    return (constraint for constraint in table.constraints if constraint.kind in kinds)
