"""Converts rows between frames and a user's mapper or reducer."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import fields, is_dataclass
from typing import Any

import polars as pl

from warre.core.errors import DataError, UserCodeError
from warre.core.types.data_types import is_complex
from warre.udfs.python.python_types import PythonType, TypeMismatch
from warre.udfs.worker.row_calls import brief, column_of


def python_columns(frame: pl.DataFrame, types: Sequence[PythonType]) -> list[list[Any]]:
    columns = []
    for series, python_type in zip(frame, types, strict=True):
        try:
            cells = series.to_list()
        except (OverflowError, ValueError, pl.exceptions.PanicException) as error:
            raise DataError(f"Python cannot hold a {python_type.sql} value: {error}") from None
        read = python_type.from_cell
        columns.append([None if cell is None else read(cell) for cell in cells] if read else cells)
    return columns


def rows_in(result: Any) -> Iterable[Any]:
    """The rows in a function's result, which may be several rows, one, or None."""
    if result is None:
        return ()
    is_one = isinstance(result, tuple | str | bytes | Mapping) or not isinstance(result, Iterable)
    return (result,) if is_one else result


class RowMaker:
    """Checks the rows that a step gives against its columns, and builds frames of them."""

    def __init__(self, maker: str, columns: Mapping[str, PythonType]) -> None:
        self._maker = maker
        self._columns = columns
        self._is_nested = any(is_complex(column.sql) for column in columns.values())
        self.plain_width = None if self._is_nested else len(columns)
        """A tuple of this length needs no call of `row`."""

    def row(self, given: Any) -> Sequence[Any]:
        """One row's values.

        Nested ones are copied now, since the function may change them later.
        """
        values = self._values(given)
        if not self._is_nested:
            return values
        return [self._cell(*pair) for pair in zip(self._columns, values, strict=True)]

    def frame(self, rows: Sequence[Sequence[Any]]) -> pl.DataFrame:
        columns = ([row[at] for row in rows] for at in range(len(self._columns)))
        pairs = zip(self._columns, columns, strict=True)
        try:
            return pl.DataFrame({name: self._column(name, values) for name, values in pairs})
        except UnicodeEncodeError as error:
            text = brief(error.object)
            raise UserCodeError(f"{self._maker} gave {text}, which is not valid Unicode") from None

    def _values(self, given: Any) -> tuple[Any, ...]:
        names = self._columns.keys()
        if len(names) == 1 and (self._is_nested or not isinstance(given, tuple)):
            return (given,)
        if isinstance(given, tuple | list) and len(given) == len(names):
            return tuple(given)
        if is_dataclass(given) and len(members := fields(given)) == len(names):
            return tuple(getattr(given, member.name) for member in members)
        if isinstance(given, Mapping):
            named = {str(key).lower(): value for key, value in given.items()}
            if named.keys() <= names:
                return tuple(map(named.get, names))
        raise UserCodeError(
            f"{self._maker} gave {brief(given)}, which is not a row of ({', '.join(names)}); "
            "yield a tuple with a value for each column"
        )

    def _column(self, name: str, values: list[Any]) -> pl.Series:
        column = self._columns[name]
        if self._is_nested:
            return column_of(values, column)
        if type(next((value for value in values if value is not None), None)) is column.native:
            # The slow path reports the bad value.
            with suppress(TypeError, ValueError, OverflowError):
                return column_of(values, column)
        return column_of([self._cell(name, value) for value in values], column)

    def _cell(self, name: str, value: Any) -> Any:
        column = self._columns[name]
        try:
            return None if value is None else column.to_cell(value)
        except TypeMismatch as mismatch:
            subject = "which" if mismatch.value is value else f"where {brief(mismatch.value)}"
            raise UserCodeError(
                f"{self._maker} gave {brief(value)}, {subject} {mismatch.reason}, but its column "
                f"{name} is declared as {column.python_class.__name__} (SQL {column.sql})"
            ) from None
