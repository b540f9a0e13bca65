"""An attached catalog as one session sees it. Each call asks its server, so nothing goes stale."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from warre.attached.addresses import client_for
from warre.attached.client import TableRecord
from warre.attached.partitions import PartitionFinder
from warre.attached.places import Places
from warre.attached.recent import RecentDefinitions
from warre.attached.tables import outline_of, table_of, unreadable
from warre.catalog.attachments import Attachment
from warre.catalog.model import INFORMATION_SCHEMA, Database, Partition, Table, TableName
from warre.catalog.names import split_database
from warre.core.errors import Cancelled, WarreError
from warre.storage.interface.source import SnapshotRequest
from warre.storage.lake.base import LakeAccess
from warre.storage.tables.files import TableFiles


class AttachedCatalog:
    """It lists what it holds as the `Metastore` does. A database's name is like `lake.sales`."""

    def __init__(self, attachment: Attachment, access: LakeAccess) -> None:
        self.attachment = attachment
        self.client = client_for(attachment)
        self.recent = RecentDefinitions(self)
        self._warn = access.warn
        self.places = Places(attachment, access)

    def databases(self) -> list[Database]:
        """With their names only, since the rest would take a request for each."""
        names = {name.lower() for name in self.client.database_names()} - {INFORMATION_SCHEMA}
        return [Database(f"{self.attachment.name}.{name}", "") for name in sorted(names)]

    def database(self, name: str) -> Database | None:
        found = self.client.database(split_database(name)[1])
        return found and replace(found, name=name)

    def table_names(self, database: str) -> list[str]:
        return sorted(map(str.lower, self.client.table_names(split_database(database)[1])))

    def tables(self, database: str) -> list[Table]:
        """One whose definition cannot be read is among them, with no columns."""
        records = self.client.tables(split_database(database)[1])
        tables = (self._listed(TableName(database, each.name.lower()), each) for each in records)
        return sorted(tables, key=lambda table: table.name.table)

    def table(self, name: TableName) -> Table | None:
        record = self.client.table(name.own_database, name.table)
        return table_of(name, record, self.places.check) if record else None

    def partitions(self, table: Table) -> Sequence[Partition]:
        with unreadable(table):
            finder = PartitionFinder(self.client, table, cache(self._warn), self.places)
            return finder.partitions()

    def files(self, request: SnapshotRequest) -> TableFiles:
        finder = PartitionFinder(
            self.client,
            request.table,
            cache(self._warn),
            self.places,
            request.partition_filter,
            request.conditions,
        )
        with unreadable(request.table):
            return finder.files()

    def _listed(self, name: TableName, record: TableRecord) -> Table:
        try:
            return table_of(name, record, self.places.check)
        except Cancelled:
            raise
        except WarreError:
            return outline_of(name, record)
