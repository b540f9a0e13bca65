"""The folders to which replaced and dropped files go, and their deletion once they are due."""

from __future__ import annotations

import os
import sys
import time
import uuid
from collections.abc import Iterable
from contextlib import suppress

from warre.catalog.metastore import Metastore
from warre.catalog.snapshots import Snapshot
from warre.catalog.trash_entries import Bin, Disposal, Effects, Reason
from warre.catalog.written_files import FileKey
from warre.core.errors import StorageError
from warre.core.settings import TRASH_AGE, TRASH_SIZE, Settings
from warre.storage.fs import filesystem
from warre.storage.fs.base import FileStatus
from warre.storage.fs.files import DataFile
from warre.storage.fs.links import Links
from warre.storage.tables.discovery import PartitionListing

MIN_AGE_NS = 3600 * 10**9  # the size limit spares what is younger


class Trash:
    """An entry keeps the limits that were set when it was made, whoever opens the warehouse."""

    def __init__(self, metastore: Metastore, folder: str, settings: Settings, links: Links) -> None:
        self.folder = folder
        self.records = metastore.trash
        self.written_files = metastore.written_files
        self.left_behind = metastore.journal.left_behind
        self._settings = settings
        self._links = links

    def new_bin(self, origin: str, disposal: Disposal) -> Bin:
        name = f"{time.strftime('%Y%m%dT%H%M%SZ', time.gmtime())}-{uuid.uuid4().hex[:12]}"
        return Bin(os.path.join(self.folder, name), origin, disposal)

    def record(
        self,
        commit_id: str,
        reason: Reason,
        snapshot: Snapshot | None,
        effects: Effects,
        bins: Iterable[Bin],
    ) -> None:
        self.records.add(
            commit_id,
            reason,
            snapshot,
            effects,
            bins,
            age_limit_ns=self._settings[TRASH_AGE] * 10**9,
            size_limit=min(self._settings[TRASH_SIZE], sys.maxsize),
        )

    def expire(self, unread_before_ns: int) -> None:
        """Delete what is due, among the files that were retired before the given time."""
        now, deleted = time.time_ns(), []
        for due in self.records.due_bins(unread_before_ns, now, MIN_AGE_NS):
            if due.disposal is Disposal.PURGE or filesystem.is_at_hand(due.folder):
                with suppress(OSError, StorageError):  # its record stays, so it is tried again
                    self._links.remove_folder(due.folder)
                    deleted.append(due)
        self.records.forget(deleted, now)

    def missing_files(self, listing: PartitionListing) -> list[FileKey]:
        """The files that Warre wrote and that a table lacks. Times are ignored: copies differ."""
        present = {
            (os.fsencode(os.path.basename(file.path)), file.size)
            for partition in listing.partitions
            for file in listing.files(partition)
        }
        written = self.written_files.of_table(listing.table.id)
        return [key for key in written if key[:2] not in present]


def file_key(path: str, status: FileStatus | DataFile) -> FileKey:
    return os.fsencode(os.path.basename(path)), status.size, status.modified_ns
