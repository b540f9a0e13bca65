"""Copies rows from another database: into a spool, a temporary table, and then one commit."""

from __future__ import annotations

import pickle
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from tempfile import TemporaryFile
from typing import IO, Any
from uuid import uuid4

import polars as pl
import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import INTERVAL

from warre.catalog.model import Table
from warre.core.errors import SemanticError
from warre.core.types.data_types import STRING, VOID, DataType, Field
from warre.dbapi.frames import store_frames
from warre.dbapi.names import quoted_table
from warre.dbapi.transfer.remote import (
    BATCH_ROWS,
    Database,
    remote_columns,
    remote_transaction,
    split_name,
)
from warre.dbapi.transfer.remote_values import (
    as_declared,
    declared_type,
    series_of,
    settled,
    widened,
)
from warre.session import Session
from warre.sql.quoting import quoted_name
from warre.sql.statements.names import QualifiedName
from warre.storage.fs.disk import os_errors

_QUERY = re.compile(r"[\s(]*(?:(?:select|with|values)[\s(*]|--|/\*)", re.IGNORECASE)
_READ_AS_TEXT = sa.JSON, INTERVAL  # drivers round JSON's numbers, and take a month for 30 days


class _Spool:
    """Batches wait in a file, since the last one may still change a column's type."""

    def __init__(self, file: IO[bytes], names: Sequence[str], declared: Sequence[DataType]) -> None:
        self.names, self.declared, self.rows = names, declared, 0
        self._types, self._file, self._batches = list(declared), file, 0

    def add(self, rows: Sequence[Sequence[Any]]) -> None:
        columns = list(map(as_declared, zip(*rows, strict=True), self.declared))
        self._types = list(map(widened, self._types, columns))
        with os_errors("keep the imported rows"):
            pickle.dump(columns, self._file)
        self._batches += 1
        self.rows += len(rows)

    def fields(self, target: Table | None) -> list[Field]:
        """A column of only NULLs takes its type from the target table, or else is a STRING."""
        wanted = {column.name: column.type for column in target.all_columns} if target else {}
        found = zip(map(str.lower, self.names), self._types, strict=True)
        return [Field(n, wanted.get(n, STRING) if t is VOID else settled(t)) for n, t in found]

    def frames(self, fields: Sequence[Field]) -> Iterator[pl.DataFrame]:
        self._file.seek(0)
        for _ in range(self._batches):
            columns = zip(fields, pickle.load(self._file), strict=True)
            yield pl.DataFrame([series_of(f.name, values, f.type) for f, values in columns])


def import_rows(
    database: Database, source: str, name: QualifiedName, mode: str, session: Session
) -> int:
    """`source` is a table's name, or a query in the other database's SQL."""
    with session.new_statement():
        exists = session.catalog.metastore.table(session.catalog.table_name(name)) is not None
        if exists and mode == "create":
            raise SemanticError(f"table {name} already exists; append to it or overwrite it")
        target = session.catalog.find_table(name) if exists else None
    with _fetched(database, source, target, session) as (staged, fields, count):
        if target is None:
            statement = f"CREATE TABLE {quoted_table(name)} STORED AS PARQUET AS"
        else:
            verb = "OVERWRITE" if mode == "overwrite" else "INTO"
            columns = ", ".join(quoted_name(field.name) for field in fields)
            statement = f"INSERT {verb} TABLE {quoted_table(name)} ({columns})"
        session.execute(f"{statement} SELECT * FROM {staged}")
    return count


@contextmanager
def _fetched(
    database: Database, source: str, target: Table | None, session: Session
) -> Iterator[tuple[str, list[Field], int]]:
    """Copy the source to a temporary table, and give that table's name, fields and row count."""
    name = QualifiedName(session.catalog.database, f"import_{uuid4().hex}")
    with session.new_statement(), TemporaryFile(dir=session.store.scratch_folder()) as file:
        with remote_transaction(database, must_exist=True) as connection:
            rows, declared = _selected(connection, source)
            names = list(rows.keys())
            spool = _Spool(file, names, declared or [VOID] * len(names))
            for batch in rows.partitions(BATCH_ROWS):
                session.activity.cancellation.check()
                spool.add(batch)
        fields = spool.fields(target)
        store_frames(name, fields, spool.frames(fields), session)
    try:
        for field, expected in zip(fields, spool.declared, strict=True):
            if field.type is STRING and expected is not VOID:
                session.activity.warn(
                    f"column {field.name!r} is read as STRING, since a value does not fit its type"
                )
        yield quoted_table(name), fields, spool.rows
    finally:
        with session.activity.statement.succeeding_once_committed():  # the one that wrote the rows
            session.execute(f"DROP TABLE {quoted_table(name)}")


def _selected(
    connection: sa.Connection, source: str
) -> tuple[sa.Result[*tuple[Any, ...]], list[DataType]]:
    """The driver's own values, as SQLAlchemy's conversions may round or refuse some."""
    streamed = {"stream_results": True, "max_row_buffer": BATCH_ROWS, "no_parameters": True}
    if _QUERY.match(source):
        return connection.exec_driver_sql(source, execution_options=streamed), []
    columns, (schema, table) = remote_columns(connection, source), split_name(source)
    items = (
        sa.cast(sa.column(n), sa.Text).label(n) if isinstance(t, _READ_AS_TEXT) else sa.column(n)
        for n, t in columns.items()
    )
    query = sa.select(*items).select_from(sa.table(table, schema=schema))
    rows = connection.execute(query, execution_options={**streamed, "no_parameters": False})
    return rows, [declared_type(declared) for declared in columns.values()]
