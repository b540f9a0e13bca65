"""Makes, renames and drops the databases and tables of a REST catalog. Each is one request."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pyiceberg.table import CreateTableTransaction
from pyiceberg.table.update import AssertCreate, TableRequirement, TableUpdate

from warre.attached.rest import Identifier, RestClient, RestTable
from warre.catalog.model import Table, TableName
from warre.core.errors import Conflict, StaleRead
from warre.storage.lake.iceberg.definitions import new_metadata
from warre.storage.lake.iceberg.opening import open_staged
from warre.storage.lake.iceberg.versions import HeldBy, version_of


@dataclass(frozen=True)
class RestChanges:
    client: RestClient

    def create_database(self, name: str, properties: Mapping[str, str]) -> None:
        self.client.change(lambda rest: rest.create_namespace((name,), dict(properties)))

    def drop_database(self, name: str) -> None:
        namespace = self._namespace(name)
        self.client.change(lambda rest: rest.drop_namespace(namespace))

    def create_table(self, table: Table) -> None:
        """One that has been opened is at its location already."""
        identifier = self._new_identifier(table.name)
        if table.version is None:
            definition = _definition(table)
            self.client.change(lambda rest: rest.create_table(identifier, **definition))
        else:
            self.client.change(lambda rest: rest.register_table(identifier, version_of(table).path))

    def stage_table(self, table: Table) -> tuple[Table, StagedTable]:
        """The table, ready to be written, which nobody sees until its first commit."""
        identifier, definition = self._new_identifier(table.name), _definition(table)
        creation = self.client.ask(lambda r: r.create_table_transaction(identifier, **definition))
        if creation is None:
            raise self.client.gone()
        staged = StagedTable(self.client, creation)
        return open_staged(table, creation.table_metadata, staged), staged

    def rename_table(self, table: Table, name: TableName) -> None:
        old, new = _identifier(table), self._new_identifier(name)
        self.client.change(lambda rest: rest.rename_table(old, new))

    def drop_table(self, table: Table, purge: bool) -> None:
        self.client.change(lambda rest: rest.drop_table(_identifier(table), purge))

    def _new_identifier(self, name: TableName) -> Identifier:
        return *self._namespace(name.own_database), name.table

    def _namespace(self, database: str) -> Identifier:
        return self.client.namespace(database) or (database,)


@dataclass(eq=False)
class StagedTable:
    """The `IcebergCatalog` of a table whose definition and first rows are committed together."""

    client: RestClient
    creation: CreateTableTransaction
    exists: bool = False

    def metadata_location(self) -> None:
        return None

    def commit(
        self, requirements: Sequence[TableRequirement], updates: Sequence[TableUpdate]
    ) -> None:
        # pyiceberg has no public way to add updates that were made elsewhere.
        table, first_updates = self.creation._table, self.creation._updates
        try:
            self.client.change(
                lambda rest: rest.commit_table(table, (AssertCreate(),), (*first_updates, *updates))
            )
        except StaleRead:
            raise Conflict(f"table {table.name()[-1]} was made while this statement ran") from None
        self.exists = True


def _identifier(table: Table) -> Identifier:
    assert isinstance(table.version, HeldBy)
    assert isinstance(table.version.catalog, RestTable)
    return table.version.catalog.identifier


def _definition(table: Table) -> dict[str, Any]:
    metadata = new_metadata(table)
    return {
        "schema": metadata.schema(),
        "location": table.location or None,
        "partition_spec": metadata.spec(),
        "properties": {**metadata.properties, "format-version": str(metadata.format_version)},
    }
