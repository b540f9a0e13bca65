"""Copies a query's rows to another database, in batches inside one of its transactions."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from typing import Any

import polars as pl
import sqlalchemy as sa
from sqlalchemy.types import NullType

from warre.core.errors import DataError, SemanticError, unknown_name
from warre.core.types.data_types import INSTANT, ArrayType, Field, polars_type
from warre.core.values.instants import polars_zone
from warre.dbapi.transfer.export_types import (
    FRACTION_DIGITS,
    MYSQL_TABLE_OPTIONS,
    export_type,
    fraction_digits,
)
from warre.dbapi.transfer.remote import (
    BATCH_ROWS,
    Database,
    remote_columns,
    remote_transaction,
    split_name,
)
from warre.display.cells import cell_texts
from warre.query.planning import analyze_query
from warre.query.selections import result_of
from warre.result import Result
from warre.session import Session
from warre.sql.analyzer.analyze import Selection
from warre.sql.parser.statement_parser import parse_statement
from warre.sql.statements.base import Query
from warre.storage.formats.schema.conforming import find_name


def export_rows(query: str, database: Database, name: str, mode: str, session: Session) -> int:
    with (
        session.new_statement(),
        session.one_commit(),
        closing(_selected(query, session)) as result,
        remote_transaction(database) as connection,
    ):
        schema, table_name = split_name(name)
        exists = sa.inspect(connection).has_table(table_name, schema)
        if exists and mode == "create":
            message = f"the other database already has {name}; append to it or overwrite it"
            raise SemanticError(message)
        known = remote_columns(connection, name) if exists else None
        columns = (_column(field, known, connection.dialect) for field in result.fields)
        table = sa.Table(table_name, sa.MetaData(), *columns, schema=schema, **MYSQL_TABLE_OPTIONS)
        if not exists:
            table.create(connection)
        elif mode == "overwrite":
            connection.execute(table.delete())
        try:
            for batch in _batches(result, table):
                session.activity.cancellation.check()
                connection.execute(table.insert(), batch)
            session.activity.statement.begin_commit()
        except BaseException:
            if not exists:
                _undo_create(table, connection)
            raise
        connection.commit()
        session.activity.statement.end_commit()
    return result.rows_given


def _selected(query: str, session: Session) -> Result:
    statement = parse_statement(
        session.variables.substitute(query), dialect=session.settings.dialect
    )
    found = (
        analyze_query(statement.syntax, session.engine) if isinstance(statement, Query) else None
    )
    if not isinstance(found, Selection):
        raise SemanticError("what is exported is a table's name or a SELECT")
    if repeated := [name for name, count in Counter(found.names).items() if count > 1]:
        raise SemanticError(f"two columns are named {repeated[0]!r}; rename one with AS")
    return result_of(found, session.engine)


def _column(
    field: Field, known: Mapping[str, object] | None, dialect: sa.Dialect
) -> sa.Column[Any]:
    """The column of the other database that a field is written to.

    `known` holds the columns of the table there, if it exists already. The result's `info` says
    whether the values are sent as text.
    """
    remote_type = export_type(field.type, dialect)
    as_text = isinstance(remote_type, sa.Text)
    if known is None:
        return sa.Column(field.name, remote_type, info={"as_text": as_text})
    if (place := find_name(list(known), field.name)) is None:
        raise unknown_name("column of the other database", field.name, known)
    name, declared = list(known.items())[place]
    if isinstance(declared, sa.ARRAY) and isinstance(field.type, ArrayType):
        return sa.Column(name, declared, info={"as_text": False})
    # Text goes with no type, so that the database may take it for JSON, a UUID or an enum.
    info = {"as_text": as_text, "fraction_digits": fraction_digits(declared)}
    return sa.Column(name, NullType() if as_text else remote_type, info=info)


def _batches(result: Result, table: sa.Table) -> Iterator[list[dict[str, Any]]]:
    as_text = [column.info["as_text"] for column in table.columns]
    zone = polars_zone(result.zone)
    for frame in result.frames():
        for rows in frame.iter_slices(BATCH_ROWS):
            _refuse_rounded_times(rows, table)
            texts = cell_texts(rows, result) if any(as_text) else rows
            # A database with no type for instants keeps the clock that it is given.
            rows = rows.with_columns(pl.col(polars_type(INSTANT)).dt.convert_time_zone(zone))
            columns = ((texts if text else rows).to_series(i) for i, text in enumerate(as_text))
            yield pl.DataFrame(dict(zip(table.columns.keys(), columns, strict=True))).to_dicts()


def _refuse_rounded_times(rows: pl.DataFrame, table: sa.Table) -> None:
    """A column that keeps fewer digits of a second would round them without a word."""
    for values, column in zip(rows, table.columns, strict=True):
        digits = column.info.get("fraction_digits", FRACTION_DIGITS)
        if digits < FRACTION_DIGITS and values.dtype == pl.Datetime:
            finer = values.filter(values.dt.microsecond() % 10 ** (FRACTION_DIGITS - digits) != 0)
            if len(finer):
                raise DataError(
                    f"column {column.name!r} of the other database keeps {digits} digits of a "
                    f"second, and would round {finer[0]}; give it {FRACTION_DIGITS}, as in "
                    "DATETIME(6), or export floor_second() of the value"
                )


def _undo_create(table: sa.Table, connection: sa.Connection) -> None:
    """Drop the table that we made, since a rollback does not in SQLite and MySQL."""
    with suppress(sa.exc.SQLAlchemyError), connection.engine.begin() as other:
        connection.rollback()
        table.drop(other, checkfirst=True)
