"""The source of every kind of table: folders of files, and those that have a table format."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from warre.storage.file_source import FileSource
from warre.storage.interface.source import Snapshot, SnapshotRequest
from warre.storage.lake.tables import LakeTables
from warre.storage.table_formats import lake_kind


@dataclass
class WarehouseSource(FileSource):
    """A table format fixed its version when its table was opened, so it needs no lock here."""

    lakes: LakeTables = field(kw_only=True)

    def snapshots(self, requests: Sequence[SnapshotRequest]) -> Sequence[Snapshot]:
        plain = [request for request in requests if not lake_kind(request.table.format)]
        listed = iter(self.file_snapshots(plain) if plain else ())
        return [
            self.lakes.snapshot(request) if lake_kind(request.table.format) else next(listed)
            for request in requests
        ]
