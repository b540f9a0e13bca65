"""Runs a user's table function over some rows, in a worker process, a batch at a time."""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping
from itertools import islice, repeat
from typing import Any

import polars as pl

from warre.core.errors import UserCodeError
from warre.core.types.data_types import StructType
from warre.udfs.python.callee import Callee
from warre.udfs.python.python_types import TypeMismatch, python_type
from warre.udfs.worker.row_calls import Calls, Results, brief, column_of, raised

SECONDS_FOR_BATCH = 0.25
_ROWS_BETWEEN_CLOCKS = 256


class Run:
    """The calls for one frame of arguments.

    `_0` only gives the row count; `_1`... are the values.
    """

    def __init__(self, name: str, callee: Callee, arguments: pl.DataFrame, *, outer: bool) -> None:
        self.is_done = False
        self._name = name
        self._callee = callee
        self._outer = outer
        every_row, *columns = arguments.get_columns()
        self._calls = Calls(name, callee, columns, arguments.height)
        self._waiting = enumerate(self._calls.admitted_rows(every_row))
        self._row = 0
        self._items: Iterator[Any] | None = None
        self._sources: list[int] = []
        self._results = Results(callee.result, self._describe_source, verb="yield")
        sql = callee.result.sql
        fields = sql.fields if isinstance(sql, StructType) else ()
        self._members = [python_type(field.type) for field in fields]
        self._is_flat = all(member.native for member in self._members or [callee.result])

    def take(self, most: int) -> pl.DataFrame:
        """The next output rows, each with the number of its input row as `source`.

        It stops short of `most` after a time limit, since rows that come slowly are often large.
        """
        values: list[Any] = []
        sources: list[int] = []
        self._sources, deadline = sources, time.monotonic() + SECONDS_FOR_BATCH
        while len(values) < most and time.monotonic() < deadline:
            is_new = self._items is None
            if (items := self._start() if self._items is None else self._items) is None:
                self.is_done = True
                break
            wanted = min(most, len(values) + _ROWS_BETWEEN_CLOCKS)
            self._extend(values, islice(items, wanted - len(values)))
            self._items = items if len(values) == wanted else None
            if self._outer and is_new and len(values) == len(sources):
                values.append(None)
            sources.extend(repeat(self._row, len(values) - len(sources)))
        columns = {f"_{at}": column for at, column in enumerate(self._columns(values))}
        return pl.DataFrame({"source": pl.Series(sources, dtype=pl.UInt32), **columns})

    def close(self) -> None:
        self._items = None  # CPython closes a generator as it is let go

    def _start(self) -> Iterator[Any] | None:
        self._row, arguments = next(self._waiting, (-1, None))
        if arguments is None:
            return None if self._row < 0 else iter(())
        function = self._callee.ready
        try:
            items = function(*arguments)
            if not isinstance(items, str | bytes | Mapping):
                return iter(() if items is None else items)
        except BaseException as error:  # sys.exit() is a failure like any other
            raise raised(self._calls.describe_call(self._row), error) from None
        raise UserCodeError(
            f"{self._calls.describe_call(self._row)} returned {brief(items)}, which is of type "
            f"{type(items).__name__}, but a table function must yield its rows"
        )

    def _extend(self, values: list[Any], items: Iterator[Any]) -> None:
        """A value that could be changed and yielded again is converted as soon as it comes."""
        to_cell, width, item = self._callee.result.to_cell, len(self._members), None
        try:
            if self._is_flat and not width:
                values.extend(items)
                return
            plain = (tuple, self._callee.result.python_class) if self._is_flat else ()
            for item in items:
                is_plain = type(item) in plain and isinstance(item, tuple) and len(item) == width
                values.append(item if is_plain or item is None else to_cell(item))
        except TypeMismatch as mismatch:
            raise self._results.wrong(len(values), item, mismatch) from None
        except BaseException as error:
            raise raised(self._calls.describe_call(self._row), error) from None

    def _columns(self, values: list[Any]) -> list[pl.Series]:
        if not self._members:
            single = self._callee.result
            return [self._results.column(values) if self._is_flat else column_of(values, single)]
        nulls = (None,) * len(self._members)
        rows = [nulls if value is None else value for value in values]
        columns = ([row[at] for row in rows] for at in range(len(nulls)))
        if not self._is_flat:
            return list(map(column_of, columns, self._members))
        return [
            Results(member, self._describe_source, verb="yield").column(cells)
            for cells, member in zip(columns, self._members, strict=True)
        ]

    def _describe_source(self, made: int) -> str:
        row = self._sources[made] if made < len(self._sources) else self._row
        return self._calls.describe_call(row)
