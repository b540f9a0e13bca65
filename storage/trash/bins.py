"""Where replaced and dropped files go, and which of them Warre may delete."""

from __future__ import annotations

import json
import os
import sys
import time
import uuid
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cache

from warre.catalog.connection import Connection
from warre.catalog.documents import Document
from warre.catalog.metastore import Metastore
from warre.catalog.snapshots import Snapshot, read_snapshot, snapshot_document
from warre.core.errors import StorageError
from warre.core.settings import TRASH_AGE, TRASH_SIZE, Settings
from warre.storage.fs import filesystem
from warre.storage.fs.base import FileStatus
from warre.storage.tables.discovery import PartitionListing
from warre.storage.tables.files import DataFile
from warre.storage.trash.entries import Bin, Disposal, Effects, Reason, Sequel, TrashEntry

MIN_AGE_NS = 3600 * 10**9
ADDITIONS_KEPT = 100  # for each table

_DUE_BINS = """
    SELECT folder, disposal, id FROM (
        SELECT *, sum(size * (disposal = 'expire')) OVER (ORDER BY retired_ns DESC) AS with_newer
        FROM trash_bins CROSS JOIN trash ON id = trash_id WHERE disposal != 'keep'
    )
    WHERE retired_ns < ? AND commit_id NOT IN (SELECT id FROM journal) AND (
        disposal = 'purge'
        OR disposal = 'expire' AND (expires_ns < ? OR retired_ns < ? AND with_newer > size_limit)
    )
"""
_HAS_NO_BINS = "NOT EXISTS (SELECT 1 FROM trash_bins WHERE trash_id = id)"
_SPENT_ENTRIES = (
    f"SELECT id FROM trash WHERE (expires_ns < ? OR table_id IS NULL) AND {_HAS_NO_BINS}"
)
_OLD_ADDITIONS = f"""
    SELECT id FROM trash WHERE table_id = ? AND reason NOT LIKE 'drop %' AND {_HAS_NO_BINS}
    ORDER BY rowid DESC LIMIT -1 OFFSET ?
"""

FileKey = tuple[bytes, int, int]
"""A file's name, size and modification time. One that anyone has changed is no longer ours.

The time is negative for an object that has yet to arrive.
"""


class Trash:
    """An entry keeps the limits that were set when it was made, whoever opens the warehouse."""

    def __init__(self, metastore: Metastore, folder: str, settings: Settings) -> None:
        self.folder = folder
        self._metastore = metastore
        self._settings = settings
        self._connection = metastore.connection
        self._run = metastore.connection.run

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
        entry_id, stored, now = uuid.uuid4().hex[:12], self._connection.stored_path, time.time_ns()
        self._run(
            "INSERT INTO trash"
            " (id, table_id, commit_id, retired_ns, expires_ns, size_limit, reason, snapshot,"
            " effects) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            entry_id,
            snapshot and snapshot.table.id,
            commit_id,
            now,
            now + self._settings[TRASH_AGE] * 10**9,
            min(self._settings[TRASH_SIZE], sys.maxsize),
            reason.value,
            snapshot and json.dumps(snapshot_document(snapshot, stored)),
            json.dumps(self._effects_document(effects)),
        )
        for filled in bins:
            self._run(
                "INSERT INTO trash_bins (folder, trash_id, origin, disposal, size)"
                " VALUES (?, ?, ?, ?, ?)",
                stored(filled.folder),
                entry_id,
                stored(filled.origin),
                filled.disposal.value,
                filled.size,
            )
        if snapshot:
            self._forget(self._run(_OLD_ADDITIONS, snapshot.table.id, ADDITIONS_KEPT))

    def note_sequel(self, table_id: str, sequel: Sequel) -> None:
        """Tell the table's entries of a change that gets none."""
        self._run(
            "UPDATE trash SET followed_by = followed_by | ? WHERE table_id = ?", sequel, table_id
        )

    def steps_after(self, entry: TrashEntry) -> int:
        """How many later statements of its table have an entry, and have not been undone."""
        rows = self._run(
            "SELECT reason FROM trash"
            " WHERE table_id = ? AND rowid > (SELECT rowid FROM trash WHERE id = ?)",
            entry.snapshot and entry.snapshot.table.id,
            entry.id,
        )
        return sum(Reason(reason).is_a_step for (reason,) in rows)

    def has_unrecorded_sequel(self, entry: TrashEntry) -> bool:
        """Whether a later statement changed the table's rows, and cannot be undone."""
        if Sequel.UNKNOWN not in entry.followed_by or entry.snapshot is None:
            return Sequel.FORGOTTEN in entry.followed_by
        own = {os.fsencode(os.path.basename(path)) for path in entry.effects.added}
        newer = self._run(
            "SELECT name FROM written_files WHERE table_id = ? AND modified_ns > ?",
            *(entry.snapshot.table.id, entry.retired_ns),
        )
        return Sequel.FORGOTTEN in entry.followed_by or any(name not in own for (name,) in newer)

    def entries(self) -> list[TrashEntry]:
        """Those that still have something to undo, the latest first."""
        full, bins = self._connection.full_path, defaultdict(list)
        rows = self._run(
            "SELECT id, reason, retired_ns, expires_ns, snapshot, effects, followed_by FROM trash"
            " WHERE commit_id NOT IN (SELECT id FROM journal) ORDER BY rowid DESC"
        )
        for entry_id, folder, origin, disposal, size in self._run(
            "SELECT trash_id, folder, origin, disposal, size FROM trash_bins"
            " WHERE disposal != 'purge' ORDER BY folder"
        ):
            bins[entry_id].append(Bin(full(folder), full(origin), Disposal(disposal), size))
        entries, live = [], cache(self._metastore.table_with_id)
        for entry_id, reason, retired_ns, expires_ns, snapshot_text, effects_text, sequel in rows:
            with self._metastore.decoding():
                snapshot = read_snapshot(json.loads(snapshot_text), full) if snapshot_text else None
                effects = self._read_effects(json.loads(effects_text))
            table = snapshot and live(snapshot.table.id)
            if Reason(reason).only_adds and not table:
                continue
            name = (table or snapshot.table).name if snapshot else None
            if bins[entry_id] or (snapshot and not effects.file_count):
                head = entry_id, Reason(reason), retired_ns, expires_ns
                entries.append(
                    TrashEntry(*head, name, snapshot, effects, bins[entry_id], Sequel(sequel))
                )
        return entries

    def purge(self, entry: TrashEntry) -> None:
        self._note_forgotten(entry.id)
        self.use_up(entry)

    def use_up(self, entry: TrashEntry) -> bool:
        """Forget it, and leave its files to `expire`. False if that has been done already."""
        self._run("UPDATE trash_bins SET disposal = 'purge' WHERE trash_id = ?", entry.id)
        self._run(
            "UPDATE trash SET snapshot = NULL, table_id = NULL WHERE id = ? AND snapshot NOT NULL",
            entry.id,
        )
        return bool(self._run("SELECT changes()")[0][0])

    def bin_folders(self) -> set[str]:
        rows = self._run("SELECT folder FROM trash_bins")
        return {self._connection.full_path(folder) for (folder,) in rows}

    def expire(self, unread_before_ns: int) -> None:
        """Delete what is due, among the files that were retired before the given time."""
        now = time.time_ns()
        removed = []
        for folder, disposal, entry_id in self._run(
            _DUE_BINS, unread_before_ns, now, now - MIN_AGE_NS
        ):
            path = self._connection.full_path(folder)
            if disposal == Disposal.PURGE.value or filesystem.is_at_hand(path):
                with suppress(OSError, StorageError):  # its record stays, so it is tried again
                    filesystem.remove_private_folder(path)
                    removed.append((folder, entry_id))
        if removed or self._run(f"{_SPENT_ENTRIES} LIMIT 1", now):
            with self._connection.transaction():
                for folder, entry_id in removed:
                    self._note_forgotten(entry_id)
                    self._run("DELETE FROM trash_bins WHERE folder = ?", folder)
                self._forget(self._run(_SPENT_ENTRIES, now))

    def _forget(self, entry_ids: Iterable[tuple[str]]) -> None:
        for (entry_id,) in entry_ids:
            self._note_forgotten(entry_id)
            self._run("DELETE FROM trash WHERE id = ?", entry_id)

    def _note_forgotten(self, entry_id: str) -> None:
        """Else a RESTORE that is meant for its statement would undo the one before."""
        query = "SELECT rowid, table_id, reason FROM trash WHERE id = ?"
        for position, table_id, reason in self._run(query, entry_id):
            if Reason(reason).is_a_step:
                self._run(
                    "UPDATE trash SET followed_by = followed_by | ?"
                    " WHERE table_id = ? AND rowid < ? AND NOT followed_by & ?",
                    *(Sequel.FORGOTTEN, table_id, position, Sequel.FORGOTTEN),
                )

    def note_written(self, table_id: str, key: FileKey) -> None:
        self._run("INSERT OR IGNORE INTO written_files VALUES (?, ?, ?, ?)", table_id, *key)

    def was_written(self, table_id: str, key: FileKey) -> bool:
        match = "(table_id, name, size, modified_ns) = (?, ?, ?, ?)"
        return bool(self._run(f"SELECT 1 FROM written_files WHERE {match}", table_id, *key))

    def forget_written(self, table_id: str, key: FileKey) -> bool:
        """Whether Warre wrote this file of the table, which is now leaving it."""
        self._run(
            "DELETE FROM written_files WHERE (table_id, name, size, modified_ns) = (?, ?, ?, ?)",
            table_id,
            *key,
        )
        return bool(self._run("SELECT changes()")[0][0])

    def forget_table(self, table_id: str) -> None:
        self._run("DELETE FROM written_files WHERE table_id = ?", table_id)

    def strayed(self, listing: PartitionListing) -> list[FileKey]:
        """The files that Warre wrote and that a table lacks. Times are ignored: copies differ."""
        present = {
            (os.fsencode(os.path.basename(file.path)), file.size)
            for partition in listing.partitions
            for file in listing.files(partition)
        }
        rows = self._run(
            "SELECT name, size, modified_ns FROM written_files WHERE table_id = ?", listing.table.id
        )
        return [key for key in rows if key[:2] not in present]

    def _effects_document(self, effects: Effects) -> Document:
        stored = self._connection.stored_path
        return {
            "file_count": effects.file_count,
            "added": {stored(path): size for path, size in effects.added.items()},
            "new_partitions": effects.new_partitions,
            "folder_modes": {stored(path): mode for path, mode in effects.folder_modes.items()},
            "partly_kept": effects.partly_kept,
            "statement": effects.statement,
            "rows": effects.rows,
        }

    def _read_effects(self, document: Document) -> Effects:
        full = self._connection.full_path
        return Effects(
            document["file_count"],
            {full(path): size for path, size in document["added"].items()},
            list(map(tuple, document["new_partitions"])),
            {full(path): mode for path, mode in document["folder_modes"].items()},
            list(map(tuple, document.get("partly_kept", ()))),
            document.get("statement"),
            document.get("rows"),
        )


def file_key(path: str, status: FileStatus) -> FileKey:
    return os.fsencode(os.path.basename(path)), status.size, status.modified_ns


def note_arrival_times(connection: Connection, arrived: Iterable[FileStatus]) -> None:
    """A store gives an object its time as it arrives. Until this is done, it counts as others'."""
    times = defaultdict(list)
    for key in arrived:
        times[os.fsencode(os.path.basename(key.path)), key.size].append(key.modified_ns)
    with connection.transaction():
        query = "SELECT * FROM written_files WHERE modified_ns < 0"
        for table_id, name, size, placeholder in connection.run(query):
            if times[name, size]:
                connection.run(
                    "UPDATE OR REPLACE written_files SET modified_ns = ?"
                    " WHERE (table_id, name, size, modified_ns) = (?, ?, ?, ?)",
                    *(times[name, size].pop(), table_id, name, size, placeholder),
                )


def find_retired(retired_folder: str | None, file: DataFile) -> str | None:
    """Where a listed file lies now, if a statement has moved it to the trash since."""
    if retired_folder is None or not os.path.isdir(retired_folder):
        return None
    parts = file.path.split("/")
    endings = ["/".join(parts[start:]) for start in range(len(parts) - 1, 0, -1)]
    for newest in sorted(os.listdir(retired_folder), reverse=True):
        for ending in endings:
            path = os.path.join(retired_folder, newest, ending)
            with suppress(OSError):
                if os.stat(path).st_ino == file.inode:
                    return path
    return None
