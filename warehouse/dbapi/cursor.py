"""The cursor of PEP 249."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from warre.core.types.data_types import DecimalType, Field
from warre.dbapi.exceptions import InterfaceError, ProgrammingError
from warre.dbapi.parameters import Parameters
from warre.dbapi.rows import Rows

if TYPE_CHECKING:
    from warre.dbapi.connection import Connection

Row = tuple[Any, ...]


class ColumnDescription(NamedTuple):
    """`type_code` is the type as DESCRIBE prints it."""

    name: str
    type_code: str
    display_size: None = None
    internal_size: None = None
    precision: int | None = None
    scale: int | None = None
    null_ok: bool = True


class Cursor:
    lastrowid = None

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.arraysize = 1
        self.rowcount = -1  # unknown for a query, whose rows stream
        self.description: list[ColumnDescription] | None = None
        self._rows: Rows | None = None
        self._unread: Iterator[Row] = iter(())
        self._closed = False

    def execute(self, operation: str, parameters: Parameters | None = None) -> Self:
        self._check_open()
        self._forget_rows()
        rows = self._rows = self.connection.sql(operation, parameters)
        self.description = [_describe(field) for field in rows.fields] or None
        self.rowcount = rows.rowcount
        self._unread = chain.from_iterable(frame.iter_rows() for frame in rows.frames())
        return self

    def executemany(self, operation: str, seq_of_parameters: Iterable[Parameters]) -> Self:
        """All the rows of an INSERT ... VALUES are one write, which happens whole or not at all."""
        self._check_open()
        self._forget_rows()
        self.rowcount = self.connection.run_many(operation, seq_of_parameters)
        return self

    def fetchone(self) -> Row | None:
        return next(iter(self), None)

    def fetchmany(self, size: int | None = None) -> list[Row]:
        return list(islice(self, self.arraysize if size is None else size))

    def fetchall(self) -> list[Row]:
        return list(self)

    def setinputsizes(self, sizes: object) -> None:
        """Does nothing, as PEP 249 allows."""

    def setoutputsize(self, size: int, column: int | None = None) -> None:
        """Does nothing, as PEP 249 allows."""

    def close(self) -> None:
        self._closed = True
        self._forget_rows()

    def __iter__(self) -> Iterator[Row]:
        self._check_open()
        if self.description is None:
            raise ProgrammingError("there is nothing to fetch: no query has been executed")
        return self._unread

    def __next__(self) -> Row:
        return next(iter(self))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _check_open(self) -> None:
        if self._closed or self.connection.closed:
            raise InterfaceError("the cursor is closed")

    def _forget_rows(self) -> None:
        if self._rows is not None:
            self._rows.close()
        self._rows = self.description = None
        self.rowcount = -1


def _describe(field: Field) -> ColumnDescription:
    column = ColumnDescription(field.name, str(field.type))
    if isinstance(field.type, DecimalType):
        return column._replace(precision=field.type.precision, scale=field.type.scale)
    return column
