"""The changes to what has no data files: databases, functions and views."""

from __future__ import annotations

from collections.abc import Mapping

from warre.catalog.functions import StoredFunction
from warre.catalog.metastore import Metastore
from warre.catalog.model import DEFAULT_DATABASE, Database, Table
from warre.core.errors import Conflict, SemanticError, unknown_name
from warre.storage.commit.file_changes import Delivery


class CatalogChanges:
    def __init__(self, metastore: Metastore) -> None:
        self.deliveries: list[Delivery] = []
        self.vacated: list[str] = []
        self._metastore = metastore

    def create_database(self, database: Database, if_not_exists: bool) -> None:
        if self._metastore.database(database.name) is None:
            self._metastore.add_database(database)
            self.deliveries.append(Delivery(None, database.location))
        elif not if_not_exists:
            raise SemanticError(f"database {database.name} already exists")

    def alter_database(self, old: Database, new: Database) -> None:
        if self._database(old.name) != old:
            raise Conflict(f"database {old.name} was changed while this statement ran")
        self._metastore.replace_database(new)

    def drop_database(self, name: str, cascade: bool) -> None:
        database = self._database(name)
        if name == DEFAULT_DATABASE:
            raise SemanticError("the default database cannot be dropped")
        if tables := self._metastore.table_names(name):
            raise SemanticError(
                f"database {name} still has tables, such as {tables[0]}; drop them, or add CASCADE"
            )
        if not cascade and (functions := self._metastore.functions.names_in(name)):
            raise SemanticError(
                f"database {name} still has functions, such as {functions[0]}; "
                "drop them, or add CASCADE"
            )
        self._metastore.remove_database(name)
        self.vacated.append(database.location)

    def create_function(
        self, function: StoredFunction, files: Mapping[str, bytes], or_replace: bool
    ) -> None:
        self._database(function.database)
        if or_replace:
            self.drop_function(function)
        elif self._metastore.functions.find(function.database, function.name):
            raise Conflict(f"function {function.full_name} was created while this statement ran")
        self._metastore.functions.add(function, files)

    def drop_function(self, function: StoredFunction) -> None:
        self._metastore.functions.remove(function.database, function.name)

    def create_view(self, view: Table, if_not_exists: bool) -> None:
        if not self._is_taken(view, if_not_exists):
            self._metastore.add_table(view)

    def drop_view(self, view: Table) -> None:
        self._metastore.revision(view)  # Conflict, if it is no longer this view
        self._metastore.remove_table(view)

    def _is_taken(self, table: Table, if_not_exists: bool) -> bool:
        self._database(table.name.database)
        existing = self._metastore.table(table.name, table.temporary)
        if existing and not if_not_exists:
            raise SemanticError(f"{existing.noun} {table.name} already exists")
        return existing is not None

    def _database(self, name: str) -> Database:
        if database := self._metastore.database(name):
            return database
        raise unknown_name("database", name, (known.name for known in self._metastore.databases()))
