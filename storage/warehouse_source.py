"""The source of every kind of table: folders of files, table formats, and attached tables."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from warre.catalog.model import Table
from warre.storage.file_source import FileSource
from warre.storage.interface.source import Snapshot, SnapshotRequest
from warre.storage.lake.tables import LakeTables
from warre.storage.table_formats import lake_kind
from warre.storage.tables.files import TableFiles


@dataclass
class WarehouseSource(FileSource):
    """A table format fixed its version when its table was opened, so it needs no lock here."""

    lakes: LakeTables = field(kw_only=True)
    attached_files: Callable[[SnapshotRequest], TableFiles] = field(kw_only=True)

    def snapshots(self, requests: Sequence[SnapshotRequest]) -> Sequence[Snapshot]:
        own = [request for request in requests if _is_own_folder(request.table)]
        listed = iter(self.file_snapshots(own) if own else ())
        return [next(listed) if _is_own_folder(r.table) else self._unlocked(r) for r in requests]

    def _unlocked(self, request: SnapshotRequest) -> Snapshot:
        if lake_kind(request.table.format):
            return self.lakes.snapshot(request)
        return self._snapshots_of([self._readable(self.attached_files(request))])[0]


def _is_own_folder(table: Table) -> bool:
    return not (table.is_attached or lake_kind(table.format))
