"""The source of the tables that are folders of files."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from warre.catalog.model import Partition
from warre.core.context import Cancellation
from warre.core.settings import BAD_FILES, WORKERS, Settings
from warre.storage.cache.space import CacheSpace
from warre.storage.interface.source import Snapshot, SnapshotRequest, TableSource
from warre.storage.read.analyzed import AnalyzedSample
from warre.storage.read.rejects import without_bad_files
from warre.storage.read.snapshot import FileSnapshot
from warre.storage.store import ReadView, Store, Warn
from warre.storage.tables.files import TableFiles
from warre.storage.tables.hive_transactions import refuse_hive_transactions
from warre.storage.tables.integrity import refuse_lost_files
from warre.storage.tables.lake_folders import refuse_lake_folder


@dataclass
class FileSource(TableSource):
    """Serves one statement. Its snapshots stay readable for as long as the store is pinned."""

    store: Store
    settings: Settings
    cancellation: Cancellation
    warn: Warn
    cache: CacheSpace | None = None
    may_skip: bool = True  # whether the setting that skips bad files applies
    listed: list[TableFiles] = field(default_factory=list)  # so far, for reporting rejects

    def snapshots(self, requests: Sequence[SnapshotRequest]) -> Sequence[Snapshot]:
        return self.file_snapshots(requests)

    def file_snapshots(self, requests: Sequence[SnapshotRequest]) -> Sequence[FileSnapshot]:
        with self.store.reading([request.table for request in requests]) as view:
            listed = [self._readable(self._list(view, request)) for request in requests]
        return self._snapshots_of(listed)

    def _snapshots_of(self, listed: Sequence[TableFiles]) -> Sequence[FileSnapshot]:
        self.listed += listed
        return [
            FileSnapshot(files, AnalyzedSample.of(files, self.store.metastore)) for files in listed
        ]

    def _list(self, view: ReadView, request: SnapshotRequest) -> TableFiles:
        wanted = request.partition_filter

        def choose(partitions: Sequence[Partition]) -> Sequence[Partition]:
            if wanted is None:
                return partitions
            kept = set(wanted([partition.values for partition in partitions]))
            return [partition for partition in partitions if partition.values in kept]

        # A commit looks for partitions that were added meanwhile, so it must know of them all.
        return view.files(request.table, choose, self.warn, None if request.is_written else wanted)

    def _readable(self, files: TableFiles) -> TableFiles:
        refuse_hive_transactions(files)
        refuse_lake_folder(files)
        is_stream = files.table.temporary and not files.table.is_declared
        cache = None if is_stream else self.cache
        files = replace(files, settings=self.settings.for_files(), cache=cache)
        if self.may_skip and self.settings[BAD_FILES] == "skip":
            return without_bad_files(files, self.settings[WORKERS], self.cancellation)
        refuse_lost_files(files)
        return files
