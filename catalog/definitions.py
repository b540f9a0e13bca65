"""What can be asked of any catalog: the `Metastore`, or one that is attached."""

from __future__ import annotations

from typing import Protocol

from warre.catalog.model import Database, Table, TableName


class Definitions(Protocol):
    """Databases go by their full names. Each list is in order of name."""

    def databases(self) -> list[Database]: ...

    def database(self, name: str) -> Database | None: ...

    def table_names(self, database: str) -> list[str]: ...

    def tables(self, database: str) -> list[Table]: ...

    def table(self, name: TableName) -> Table | None: ...
