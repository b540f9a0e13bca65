"""The warehouse as one session sees it: names are resolved from its current database."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import TYPE_CHECKING

from warre.catalog.model import (
    DEFAULT_DATABASE,
    INFORMATION_SCHEMA,
    Database,
    Partition,
    Table,
    TableKind,
    TableName,
)
from warre.core.errors import SemanticError, unknown_name, unknown_table
from warre.sql.statements.nodes import Name, QualifiedName
from warre.state.information_schema import schema_view, schema_view_names
from warre.state.streams import Streams
from warre.storage.lake.tables import METADATA_MARK, LakeTables
from warre.storage.store import Store
from warre.storage.table_formats import lake_kind
from warre.storage.tables.files import TableFiles
from warre.storage.tables.integrity import refuse_lost_files

if TYPE_CHECKING:  # these load at the first write, so that a query starts sooner
    from warre.storage.commit.changes.base import Change
    from warre.storage.commit.transaction import Transaction

_FILE_NAME = re.compile(r"[.](csv|tsv|jsonl?|parquet|orc|avro|log|txt|gz)$")


class SessionCatalog:
    """Each `find_` method raises an error that points at the name and offers the nearest one."""

    def __init__(self, store: Store, warn: Callable[[str], None], lakes: LakeTables) -> None:
        self.lakes = lakes
        self.store = store
        self.metastore = store.metastore
        self.warn = warn
        self.database = DEFAULT_DATABASE
        self.streams = Streams(store.scratch_folder)

    def transaction(self) -> AbstractContextManager[Transaction]:
        return self.store.transaction(self.warn)

    def commit(self, *changes: Change) -> None:
        """A transaction of just these changes."""
        with self.transaction() as transaction:
            transaction.add(*changes)

    def files(
        self, table: Table, choose: Callable[[Sequence[Partition]], Sequence[Partition]] = list
    ) -> TableFiles:
        """The files of the chosen partitions, listed while no commit is changing them."""
        with self.store.reading([table]) as view:
            files = view.files(table, choose, self.warn)
        refuse_lost_files(files)
        return files

    def partitions(self, table: Table) -> Sequence[Partition]:
        return self.store.partitions(table, self.warn)

    def table_name(self, name: QualifiedName) -> TableName:
        return TableName(name.database or self.database, name.name)

    def find_relation(self, name: QualifiedName) -> Table:
        """A table, a view or a materialized view. One with a table format is opened."""
        owner, mark, part = name.name.rpartition(METADATA_MARK)
        if mark and lake_kind((table := self.find_definition(replace(name, name=owner))).format):
            return self.lakes.metadata_table(table, part)
        return self.lakes.opened(self.find_definition(name))

    def find_definition(self, name: QualifiedName) -> Table:
        """A relation as the catalog has it."""
        full_name = self.table_name(name)
        if full_name.database == INFORMATION_SCHEMA:
            if name.name not in schema_view_names():
                raise unknown_table(name.name, schema_view_names()).at(name.position)
            return schema_view(name.name)
        if table := self.metastore.table(full_name):
            return table
        if _FILE_NAME.search(str(name)) and not self.metastore.database(name.database or ""):
            message = f"unknown table {name}; to read a file, put its path in quotes: '{name}'"
            raise SemanticError(message, name.position)
        self.find_database(Name(full_name.database, name.position))
        tables = self.metastore.table_names(full_name.database)
        raise unknown_table(name.name, tables).at(name.position)

    def find_table(self, name: QualifiedName) -> Table:
        """A table, and not a view of either kind."""
        table = self.find_relation(name)
        if table.view:
            raise SemanticError(f"{table.name} is a {table.noun}, not a table", name.position)
        return table

    def find_view(self, name: QualifiedName, materialized: bool = False) -> Table:
        found = self.find_relation(name)
        refuse_information_schema(Name(found.name.database, name.position))
        if not is_view(found, materialized):
            wanted = "materialized view" if materialized else "view"
            raise SemanticError(f"{found.name} is a {found.noun}, not a {wanted}", name.position)
        return found

    def find_database(self, name: Name) -> Database:
        refuse_information_schema(name)
        if database := self.metastore.database(name.text):
            return database
        known = [database.name for database in self.metastore.databases()]
        raise unknown_name("database", name.text, known).at(name.position)

    def database_to_read(self, name: Name | None) -> str:
        """The named database, which may be `information_schema`, or else the current one."""
        name = name or Name(self.database)
        return name.text if name.text == INFORMATION_SCHEMA else self.find_database(name).name

    def is_name_taken(self, name: QualifiedName, if_not_exists: bool) -> bool:
        """A name that is taken is an error, unless the statement said IF NOT EXISTS."""
        full_name = self.table_name(name)
        self.find_database(Name(full_name.database, name.position))
        existing = self.metastore.table(full_name)
        if existing and not if_not_exists:
            raise SemanticError(f"{existing.noun} {full_name} already exists", name.position)
        return existing is not None


def refuse_information_schema(name: Name) -> None:
    if name.text == INFORMATION_SCHEMA:
        raise SemanticError(f"{name.text} is built in, and can only be queried", name.position)


def is_view(table: Table, materialized: bool) -> bool:
    return table.is_materialized_view if materialized else table.kind is TableKind.VIEW
