"""Makes the records of files' checksums follow a commit's moves, in the same transaction."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from warre.catalog.checksums import NO_TABLE, ChecksumRecords, FileRecord
from warre.catalog.model import Table, TableKind
from warre.catalog.trash_entries import Reason
from warre.storage.commit.file_changes import Arrival, Removal
from warre.storage.fs import filesystem


@dataclass(frozen=True)
class ChecksumMoves:
    """Updates checksum records as a commit moves files.

    Records are keyed by path, so one follows its file even when another table's commit moves it.
    """

    records: ChecksumRecords
    resolve: Callable[[str], str]

    def arrive(self, table: Table | None, arrival: Arrival, target: str, modified_ns: int) -> None:
        self.records.forget(arrival.source)
        if table and table.kind is TableKind.MANAGED and arrival.checksum:
            self.records.add(table.id, target, FileRecord(arrival.checksum, modified_ns))
        else:
            self.records.forget(target)

    def retire(self, path: str, target: str) -> None:
        self.records.move(path, target, NO_TABLE)

    def relocate(self, source: str, target: str, receiver: Table) -> None:
        owner = receiver.id if receiver.kind is TableKind.MANAGED else NO_TABLE
        for path in self.records.paths_within(source):
            self.records.move(path, target + path.removeprefix(source), owner)

    def forget_lost(self, removal: Removal, is_arriving: Callable[[str], bool]) -> None:
        """Forget the records of missing files in folders that are emptied.

        Call it after `retire`.
        """
        if removal.reason is Reason.DROP_TABLE:
            self.records.forget_table(removal.table.id)
        elif removal.is_drop or removal.keeps_folders:
            for folder in removal.folders:
                for path in self.records.paths_within(self.resolve(folder)):
                    if not (is_arriving(path) or filesystem.exists(path)):
                        self.records.forget(path)
