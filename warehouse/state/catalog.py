"""The warehouse as one session sees it: names are resolved from its current database."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

from warre.catalog.definitions import Definitions
from warre.catalog.model import (
    DEFAULT_DATABASE,
    INFORMATION_SCHEMA,
    METADATA_MARK,
    Database,
    Partition,
    Table,
    TableKind,
    TableName,
)
from warre.catalog.names import (
    ATHENA_CATALOG,
    HIVE_CATALOGS,
    LOCAL_CATALOG,
    RESERVED_CATALOGS,
    split_database,
)
from warre.catalog.privileges import Privilege
from warre.core.errors import (
    Position,
    SemanticError,
    UnknownTable,
    Unsupported,
    unknown_name,
    unknown_table,
)
from warre.sql.statements.base import Statement
from warre.sql.statements.names import Name, QualifiedName
from warre.state.attachments import Attachments
from warre.state.information_schema import schema_view, schema_view_names
from warre.state.streams import Streams
from warre.storage.lake.tables import LakeTables
from warre.storage.store import Store
from warre.storage.table_formats import lake_kind
from warre.storage.tables.files import TableFiles
from warre.storage.tables.integrity import refuse_lost_files

if TYPE_CHECKING:  # these load at the first write, so that a query starts sooner
    from warre.grants.account import Account
    from warre.storage.commit.changes.base import Change
    from warre.storage.commit.transaction import Transaction

_FILE_NAME = re.compile(r"[.](csv|tsv|jsonl?|parquet|orc|avro|log|txt|gz)$")


class SessionCatalog:
    """Each `find_` method raises an error that points at the name and offers the nearest one."""

    def __init__(
        self,
        store: Store,
        warn: Callable[[str], None],
        lakes: LakeTables,
        account: Account | None = None,
    ) -> None:
        """With an `account`, the listings hold only what that user has a right on."""
        self.account = account
        self.owner = account.user if account else None  # of what the session creates
        self.lakes = lakes
        self.store = store
        self.metastore = store.metastore
        self.warn = warn
        self.database = DEFAULT_DATABASE  # a full name, such as `sales` or `lake.sales`
        self.attached = Attachments(store.metastore, lakes.access)
        self.streams = Streams(store.scratch_folder)

    @contextmanager
    def transaction(self) -> Iterator[Transaction]:
        with self.store.transaction(self.warn) as transaction:
            yield transaction
            if locations := transaction.scope.chosen_locations:
                from warre.grants.exposure import RequireUnexposed

                transaction.add(RequireUnexposed(locations))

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
        if table.name.catalog:
            return self.attached.named(table.name.catalog).partitions(table)
        return self.store.partitions(table, self.warn)

    def definitions(self, database: str, position: Position | None = None) -> Definitions:
        """The catalog that holds the database with this full name."""
        return self.definitions_in(split_database(database)[0], position)

    def definitions_in(self, catalog: str | None, position: Position | None = None) -> Definitions:
        every = self._every_definition(catalog, position)
        return self.account.visible(every) if self.account else every

    def _every_definition(self, catalog: str | None, position: Position | None) -> Definitions:
        return self.attached.named(catalog, position) if catalog else self.metastore

    def visible_part(self, table: Table) -> Table:
        """The table less the columns that the user has no right on."""
        if self.account is None:
            return table
        visible = self.account.visible(self._every_definition(table.name.catalog, None))
        return visible.part_of(table) or replace(table, columns=(), partition_columns=())

    def for_listing(self, table: Table) -> Table:
        """A listed table with its visible columns of today, which a table format keeps itself."""
        return (
            self.visible_part(self.lakes.for_listing(table)) if lake_kind(table.format) else table
        )

    def may_read(self, table: Table) -> bool:
        """Whether the user may read the whole of it."""
        return self.account is None or self.account.rights().holds(Privilege.SELECT, table)

    def check_rights(self, statement: Statement) -> None:
        if self.account:
            from warre.grants.needs import check_rights

            check_rights(statement, self.account, self)

    def definitions_at_hand(self, catalog: str | None) -> Definitions:
        """The same without a long wait, so an attached catalog's may be old or missing."""
        every = self.attached.named(catalog).recent if catalog else self.metastore
        return self.account.visible(every) if self.account else every

    def catalog_name(self, written: str | None) -> str | None:
        """The catalog that a name means, or else the current one. None is the warehouse's own."""
        if written is None:
            return split_database(self.database)[0]
        is_trino = self.lakes.access.settings.dialect.trino_grammar
        is_alias = written in (HIVE_CATALOGS if is_trino else (ATHENA_CATALOG,))
        is_own = written in RESERVED_CATALOGS or (is_alias and written not in self.attached.names())
        return None if is_own else written

    def use_catalog(self, name: Name) -> None:
        """Its database `default` becomes the current one, whether or not it exists."""
        self.definitions_in(self.catalog_name(name.text), name.position)
        self.database = self.database_name(f"{name.text}.{DEFAULT_DATABASE}")

    def database_name(self, written: str | None) -> str:
        """The full name of the database that a statement names, or else of the current one."""
        if written is None:
            return self.database
        named_catalog, database = split_database(written)
        catalog = self.catalog_name(named_catalog)
        return f"{catalog}.{database}" if catalog else database

    def resolved(self, database: Name | None) -> Name:
        text, position = (database.text, database.position) if database else (None, None)
        return Name(self.database_name(text), position)

    def table_name(self, name: QualifiedName) -> TableName:
        return TableName(self.database_name(name.database), name.name)

    def find_relation(self, name: QualifiedName) -> Table:
        """A table, a view or a materialized view. One with a table format is opened."""
        owner, mark, part = (name := self._with_metadata_mark(name)).name.rpartition(METADATA_MARK)
        if not (mark and owner):
            return self.lakes.opened(self.find_definition(name))
        if lake_kind((table := self.find_definition(replace(name, name=owner))).format):
            return self.lakes.metadata_table(table, part)
        hint = "; use SHOW PARTITIONS" if part == "partitions" else ""
        message = f"only Iceberg and Delta Lake have tables such as {name.name}{hint}"
        raise Unsupported(message, name.position)

    def _with_metadata_mark(self, name: QualifiedName) -> QualifiedName:
        """Hive and Spark write `database.table.snapshots` for `database.table$snapshots`."""
        database, owner = split_database(name.database or "")
        if database is None or database in self.attached.names():
            return name
        table = self.metastore.table(TableName(database, owner))
        if not (table and lake_kind(table.format)) or self.metastore.database(owner):
            return name
        return QualifiedName(database, owner + METADATA_MARK + name.name, name.position)

    def find_definition(self, name: QualifiedName) -> Table:
        """A relation as the catalog has it, whether or not the user has a right on it."""
        full_name = self.table_name(name)
        every = self._every_definition(full_name.catalog, name.position)
        if full_name.own_database == INFORMATION_SCHEMA:
            if name.name not in schema_view_names():
                raise unknown_table(name.name, schema_view_names()).at(name.position)
            return schema_view(name.name, full_name.database)
        if table := every.table(full_name):
            return table
        local_name = TableName(full_name.own_database, name.name)
        if full_name.catalog and self.definitions_in(None).table(local_name):
            message = f"unknown table {full_name}; did you mean {LOCAL_CATALOG}.{local_name}?"
            raise UnknownTable(message, name.position)
        if _FILE_NAME.search(str(name)) and not self.metastore.database(name.database or ""):
            message = f"unknown table {name}; to read a file, put its path in quotes: '{name}'"
            raise SemanticError(message, name.position)
        self.find_any_database(Name(full_name.database, name.position))
        tables = self.definitions(full_name.database).table_names(full_name.database)
        raise unknown_table(name.name, tables).at(name.position)

    def find_table(self, name: QualifiedName) -> Table:
        """A table of the warehouse's own, and not a view of either kind."""
        self.refuse_attached(name)
        return self.find_any_table(name)

    def find_any_table(self, name: QualifiedName) -> Table:
        """The same, but it may be attached, so it is only to be read."""
        table = self.find_relation(name)
        if table.view:
            raise SemanticError(f"{table.name} is a {table.noun}, not a table", name.position)
        return table

    def find_view(self, name: QualifiedName, materialized: bool = False) -> Table:
        self.refuse_attached(name)
        found = self.find_relation(name)
        refuse_information_schema(Name(found.name.database, name.position))
        if not is_view(found, materialized):
            wanted = "materialized view" if materialized else "view"
            raise SemanticError(f"{found.name} is a {found.noun}, not a {wanted}", name.position)
        return found

    def find_database(self, name: Name) -> Database:
        """A database of the warehouse's own, by its full name."""
        self.attached.refuse(name.text, name.position)
        return self.find_any_database(name)

    def find_any_database(self, name: Name) -> Database:
        refuse_information_schema(name)
        definitions = self.definitions(name.text, name.position)
        if database := definitions.database(name.text):
            return database
        if (own_name := split_database(name.text)[1]) in self.attached.names():
            message = f"{own_name} is a catalog; name one of its databases, as {own_name}.default"
            raise SemanticError(message, name.position)
        known = [database.name for database in definitions.databases()]
        raise unknown_name("database", name.text, known).at(name.position)

    def database_to_read(self, name: Name | None) -> str:
        """The named database, which may be `information_schema`, or else the current one."""
        name = self.resolved(name)
        is_built_in = split_database(name.text)[1] == INFORMATION_SCHEMA
        return name.text if is_built_in else self.find_any_database(name).name

    def table_names(self, database: str) -> list[str]:
        definitions = self.definitions(database)
        is_built_in = split_database(database)[1] == INFORMATION_SCHEMA
        return schema_view_names() if is_built_in else definitions.table_names(database)

    def tables(self, database: str) -> list[Table]:
        definitions = self.definitions(database)
        if split_database(database)[1] == INFORMATION_SCHEMA:
            return [schema_view(name, database) for name in schema_view_names()]
        return definitions.tables(database)

    def refuse_attached(self, name: QualifiedName) -> None:
        self.attached.refuse(self.database_name(name.database), name.position)

    def is_name_taken(self, name: QualifiedName, if_not_exists: bool) -> bool:
        """A name that is taken is an error, unless the statement said IF NOT EXISTS."""
        full_name = self.table_name(name)
        self.find_database(Name(full_name.database, name.position))
        existing = self.metastore.table(full_name)
        if existing and not if_not_exists:
            raise SemanticError(f"{existing.noun} {full_name} already exists", name.position)
        return existing is not None


def refuse_information_schema(name: Name) -> None:
    if split_database(name.text)[1] == INFORMATION_SCHEMA:
        raise SemanticError(f"{name.text} is built in, and can only be queried", name.position)


def is_view(table: Table, materialized: bool) -> bool:
    return table.is_materialized_view if materialized else table.kind is TableKind.VIEW
