"""The trash's rows. `rowid` numbers the entries in the order in which they were made."""

from __future__ import annotations

import json
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import NamedTuple

from warre.catalog.backend import Backend
from warre.catalog.checksums import ChecksumRecords
from warre.catalog.documents import Document
from warre.catalog.model import Table
from warre.catalog.snapshots import Snapshot, read_snapshot, snapshot_document
from warre.catalog.trash_entries import Bin, Disposal, Effects, LaterChange, Reason, TrashEntry

ADDITIONS_KEPT = 100  # of a table's entries that hold no files, such as those of INSERT INTO

_IS_FINISHED = "commit_id NOT IN (SELECT id FROM journal)"
_HAS_NO_BINS = "NOT EXISTS (SELECT 1 FROM trash_bins WHERE trash_id = id)"
# A bin is due once it is purged, too old, or does not fit the size limit with all newer bins.
_DUE_BINS = f"""
    SELECT folder, disposal, id FROM (
        SELECT *, sum(CASE disposal WHEN 'expire' THEN size ELSE 0 END)
            OVER (ORDER BY retired_ns DESC) AS with_newer
        FROM trash_bins CROSS JOIN trash WHERE id = trash_id AND disposal != 'keep'
    ) AS bins
    WHERE retired_ns < ? AND {_IS_FINISHED} AND (
        disposal = 'purge'
        OR disposal = 'expire' AND (expires_ns < ? OR retired_ns < ? AND with_newer > size_limit)
    )
"""
_SPENT_ENTRIES = (
    f"SELECT id FROM trash WHERE (expires_ns < ? OR table_id IS NULL) AND {_HAS_NO_BINS}"
)
_ADDITIONS = f"""
    SELECT id FROM trash
    WHERE table_id = ? AND reason NOT IN ('drop table', 'drop partitions') AND {_HAS_NO_BINS}
    ORDER BY rowid DESC
"""


class DueBin(NamedTuple):
    folder: str
    disposal: Disposal
    entry_id: str


class TrashRecords:
    def __init__(self, backend: Backend, table_with_id: Callable[[str], Table | None]) -> None:
        self._backend = backend
        self._table_with_id = table_with_id
        self._run = backend.run
        self._stored = backend.stored_path
        self._full = backend.full_path

    def add(
        self,
        commit_id: str,
        reason: Reason,
        snapshot: Snapshot | None,
        effects: Effects,
        bins: Iterable[Bin],
        *,
        age_limit_ns: int,
        size_limit: int,
    ) -> None:
        entry_id, now = uuid.uuid4().hex[:12], self._backend.now_ns()
        self._run(
            "INSERT INTO trash"
            " (id, table_id, commit_id, retired_ns, expires_ns, size_limit, reason, snapshot,"
            " effects) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            entry_id,
            snapshot and snapshot.table.id,
            commit_id,
            now,
            now + age_limit_ns,
            size_limit,
            reason.value,
            snapshot and json.dumps(snapshot_document(snapshot, self._stored)),
            json.dumps(self._effects_document(effects)),
        )
        for filled in bins:
            self._run(
                "INSERT INTO trash_bins (folder, trash_id, origin, disposal, size)"
                " VALUES (?, ?, ?, ?, ?)",
                self._stored(filled.folder),
                entry_id,
                self._stored(filled.origin),
                filled.disposal.value,
                filled.size,
            )
        if snapshot:
            self._remove(self._run(_ADDITIONS, snapshot.table.id)[ADDITIONS_KEPT:])

    def entries(self) -> list[TrashEntry]:
        """The entries that still have something to undo, newest first."""
        full, bins = self._full, defaultdict(list)
        rows = self._run(
            "SELECT id, reason, retired_ns, expires_ns, snapshot, effects, followed_by FROM trash"
            f" WHERE {_IS_FINISHED} ORDER BY rowid DESC"
        )
        for entry_id, folder, origin, disposal, size in self._run(
            "SELECT trash_id, folder, origin, disposal, size FROM trash_bins"
            " WHERE disposal != 'purge' ORDER BY folder"
        ):
            bins[entry_id].append(Bin(full(folder), full(origin), Disposal(disposal), size))
        entries, live = [], cache(self._table_with_id)
        for entry_id, reason, retired_ns, expires_ns, snapshot_text, effects_text, later in rows:
            with self._backend.decoding():
                snapshot = read_snapshot(json.loads(snapshot_text), full) if snapshot_text else None
                effects = self._read_effects(json.loads(effects_text))
            table = snapshot and live(snapshot.table.id)
            if Reason(reason).only_adds and not table:
                continue
            name = (table or snapshot.table).name if snapshot else None
            if bins[entry_id] or (snapshot and not effects.file_count):
                head = entry_id, Reason(reason), retired_ns, expires_ns
                entries.append(
                    TrashEntry(*head, name, snapshot, effects, bins[entry_id], LaterChange(later))
                )
        return entries

    def count_later_statements(self, entry: TrashEntry) -> int:
        """How many later statements of its table have an entry, and have not been undone."""
        rows = self._run(
            "SELECT reason FROM trash"
            " WHERE table_id = ? AND rowid > (SELECT rowid FROM trash WHERE id = ?)",
            entry.snapshot and entry.snapshot.table.id,
            entry.id,
        )
        return sum(Reason(reason).is_in_history for (reason,) in rows)

    def note_later_change(self, table_id: str, change: LaterChange) -> None:
        """Mark a table's entries as followed by a change that gets no entry of its own."""
        self._run(
            "UPDATE trash SET followed_by = followed_by | ? WHERE table_id = ?", change, table_id
        )

    def purge(self, entry: TrashEntry) -> None:
        self._mark_earlier_entries(entry.id)
        self.discard(entry)

    def discard(self, entry: TrashEntry) -> bool:
        """Hide an entry, and make its bins due. False if that has been done already."""
        self._run("UPDATE trash_bins SET disposal = 'purge' WHERE trash_id = ?", entry.id)
        hidden = self._backend.update(
            "UPDATE trash SET snapshot = NULL, table_id = NULL"
            " WHERE id = ? AND snapshot IS NOT NULL",
            entry.id,
        )
        return bool(hidden)

    def bin_folders(self) -> set[str]:
        return {self._full(folder) for (folder,) in self._run("SELECT folder FROM trash_bins")}

    def due_bins(self, unread_before_ns: int, now: int, min_age_ns: int) -> list[DueBin]:
        """The size limit takes no bin that is younger than `min_age_ns`."""
        rows = self._run(_DUE_BINS, unread_before_ns, now, now - min_age_ns)
        return [DueBin(self._full(at), Disposal(disposal), entry) for at, disposal, entry in rows]

    def forget(self, deleted: Sequence[DueBin], now: int) -> None:
        """Remove the rows of deleted bins, and then of the entries that are of no more use."""
        if deleted or self._run(f"{_SPENT_ENTRIES} LIMIT 1", now):
            with self._backend.transaction():
                for folder, _, entry_id in deleted:
                    self._mark_earlier_entries(entry_id)
                    self._run("DELETE FROM trash_bins WHERE folder = ?", self._stored(folder))
                    ChecksumRecords(self._backend).forget_within(folder)
                self._remove(self._run(_SPENT_ENTRIES, now))

    def _remove(self, entry_ids: Iterable[tuple[str]]) -> None:
        for (entry_id,) in entry_ids:
            self._mark_earlier_entries(entry_id)
            self._run("DELETE FROM trash WHERE id = ?", entry_id)

    def _mark_earlier_entries(self, lost_id: str) -> None:
        """Flag a table's earlier entries as followed by one that is lost.

        Otherwise a RESTORE meant for the lost entry would undo the statement before it.
        """
        query = "SELECT rowid, table_id, reason FROM trash WHERE id = ?"
        for position, table_id, reason in self._run(query, lost_id):
            if Reason(reason).is_in_history:
                self._run(
                    "UPDATE trash SET followed_by = followed_by | ?"
                    " WHERE table_id = ? AND rowid < ? AND (followed_by & ?) = 0",
                    *(LaterChange.FORGOTTEN, table_id, position, LaterChange.FORGOTTEN),
                )

    def _effects_document(self, effects: Effects) -> Document:
        stored = self._stored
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
        return Effects(
            document["file_count"],
            {self._full(path): size for path, size in document["added"].items()},
            list(map(tuple, document["new_partitions"])),
            {self._full(path): mode for path, mode in document["folder_modes"].items()},
            list(map(tuple, document.get("partly_kept", ()))),
            document.get("statement"),
            document.get("rows"),
        )
