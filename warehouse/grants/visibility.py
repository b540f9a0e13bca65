"""A catalog as one user sees it, for every listing, completion and hint."""

from __future__ import annotations

from dataclasses import replace

from warre.catalog.definitions import Definitions
from warre.catalog.model import DEFAULT_DATABASE, Database, Table, TableName
from warre.catalog.privileges import Privilege
from warre.grants.rights import Rights


class VisibleDefinitions:
    """Only the databases, tables and columns on which the user has some right."""

    def __init__(self, every: Definitions, rights: Rights) -> None:
        self._every = every
        self._rights = rights

    def databases(self) -> list[Database]:
        return [each for each in self._every.databases() if self._shows(each.name)]

    def database(self, name: str) -> Database | None:
        return self._every.database(name) if self._shows(name) else None

    def table_names(self, database: str) -> list[str]:
        if self._rights.holds_in(Privilege.SELECT, database):
            return self._every.table_names(database)
        return list(dict.fromkeys(table.name.table for table in self.tables(database)))

    def tables(self, database: str) -> list[Table]:
        return list(filter(None, map(self.part_of, self._every.tables(database))))

    def table(self, name: TableName) -> Table | None:
        table = self._every.table(name)
        return table and self.part_of(table)

    def part_of(self, table: Table) -> Table | None:
        """The table less the columns that the user has no right on, or None if that is all."""
        names = self._rights.columns(None, table)
        if names == frozenset():
            return None
        if table.view and not may_read_query(table, self._every, self._rights):
            table = replace(table, view=replace(table.view, text="", sources={}))
        if names is None:
            return table
        return replace(
            table,
            columns=tuple(column for column in table.columns if column.name in names),
            partition_columns=tuple(c for c in table.partition_columns if c.name in names),
            constraints=tuple(
                each
                for each in table.constraints
                if not each.expression and names >= {*each.columns}
            ),
        )

    def _shows(self, database: str) -> bool:
        """Every client starts in the default database."""
        return database == DEFAULT_DATABASE or self._rights.uses(database)


def may_read_query(view: Table, every: Definitions, rights: Rights) -> bool:
    """A view's query names the tables and columns that it hides, and often some of their values."""
    return rights.controls(view) or may_read_sources(view, every, rights)


def may_read_sources(view: Table, every: Definitions, rights: Rights) -> bool:
    names = view.view.sources if view.view else ()
    sources = (every.table(name) for name in names if name.database)
    return all(source and rights.holds(Privilege.SELECT, source) for source in sources)
