"""What a MapReduce job gives back."""

from __future__ import annotations

from collections.abc import Callable, Generator, Mapping
from contextlib import AbstractContextManager, closing

import polars as pl

from warre.core.types.data_types import Field
from warre.dbapi.names import quoted_table, table_name
from warre.dbapi.rows import Rows
from warre.result import Result
from warre.session import Session
from warre.sql.statements.names import QualifiedName


class JobResult(Rows):
    """A finished job's rows and `counters`. SQL finds the rows in the temporary table `table`."""

    def __init__(
        self,
        table: QualifiedName,
        session: Session,
        guard: Callable[[], AbstractContextManager[None]],
    ) -> None:
        self.table = quoted_table(table)
        self.counters: Mapping[str, int] = dict(session.activity.counters)
        self._session = session
        fields = [
            Field(column.name, column.type) for column in session.catalog.find_table(table).columns
        ]
        super().__init__(Result(fields, self._stored_rows()), guard)

    def save(self, name: str) -> None:
        """Copy the rows to a new table, stored as Parquet."""
        table = quoted_table(table_name(name))
        with self._guard():
            self._session.execute(
                f"CREATE TABLE {table} STORED AS PARQUET AS SELECT * FROM {self.table}"
            )

    def _stored_rows(self) -> Generator[pl.DataFrame]:
        with closing(self._session.execute(f"SELECT * FROM {self.table}")) as result:
            yield from result.frames()
