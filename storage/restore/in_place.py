"""Undoes a statement in its own table, unless that would lose or double rows."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace

from warre.catalog.model import Partition, PartitionValues, Table
from warre.catalog.trash_entries import LaterChange, Reason
from warre.core.errors import Conflict
from warre.storage.fs.filesystem import in_real_folder
from warre.storage.fs.paths import is_within, lineage
from warre.storage.interface.partition_names import partition_name
from warre.storage.restore.planning import USE_ANOTHER_NAME, PathMap, Planner, Restoration
from warre.storage.tables.discovery import PartitionListing
from warre.storage.trash.contents import RetiredFile, retired_files


class InPlacePlanner(Planner):
    def plan(self, is_named: bool) -> Restoration:
        files = retired_files(self._entry)
        if len(files) < self._entry.effects.file_count:
            raise self._refusal(f"some of its files have been deleted; {USE_ANOTHER_NAME}")
        if self._entry.reason is Reason.DROP_TABLE:
            return self._recreate(self._old.table, files)
        table = self._metastore.table_with_id(self._old.table.id)
        if table is None:
            raise self._refusal(f"the table was dropped; restore that first, or {USE_ANOTHER_NAME}")
        if not is_named:
            self._require_last()
        return self.undo(table, files, may_mix=is_named)

    def _require_last(self) -> None:
        """Refuse unless it is the table's last change, or the wrong statement could be undone."""
        entry = self._entry
        if (
            self._metastore.trash.count_later_statements(entry)
            and LaterChange.FORGOTTEN not in entry.followed_by
        ):
            raise Conflict(f"table {entry.table_name} changed during the restore")
        if LaterChange.FORGOTTEN in entry.followed_by or self._has_unrecorded_insert():
            raise self._refusal(
                "a later statement changed the table's rows, and the trash cannot undo that one; "
                f"add FROM {entry.id!r} to undo this earlier one all the same"
            )

    def _has_unrecorded_insert(self) -> bool:
        """Whether a newer file shows a later INSERT INTO, for which format 1 made no entry."""
        entry = self._entry
        if LaterChange.UNKNOWN not in entry.followed_by:
            return False
        own = {os.fsencode(os.path.basename(path)) for path in entry.effects.added}
        written = self._metastore.written_files.of_table(self._old.table.id)
        return any(time > entry.retired_ns and name not in own for name, _, time in written)

    def undo(self, table: Table, files: Sequence[RetiredFile], may_mix: bool) -> Restoration:
        """Plan the undo.

        With `may_mix`, files also return to a partition that has been filled again.
        """
        old, listing = self._old.table, self._list_partitions(table)
        if _partition_keys(table) != _partition_keys(old):
            raise self._refusal(f"the partition columns have changed; {USE_ANOTHER_NAME}")
        locations = {old.location: table.location}
        locations |= {p.location: self._location_now(p, listing) for p in self._partitions}
        live = {
            (in_real_folder(file.path), file.size): (file.path, partition.values)
            for partition in listing.partitions
            for file in listing.files(partition)
        }
        retired, written, moved = [], set(), PathMap(locations)
        for path, size in self._entry.effects.added.items():
            if (found := live.pop((in_real_folder(moved(path) or path), size), None)) is None:
                raise self._refusal(
                    "the files that it wrote have changed since; restore the later entries of "
                    "SHOW TRASH first" + f", or {USE_ANOTHER_NAME}" * bool(files)
                )
            retired.append(found[0])
            written.add(found[1])
        filled = {values for _, values in live.values()}
        dropped = self._partitions_to_drop(listing, filled)
        if self._entry.reason.only_adds:  # no file returns, so any layout will do
            staying = written.difference([()], (partition.values for partition in dropped))
            partitions = [p for p in listing.partitions if p.values in staying]
            return Restoration(table, partitions, {}, {}, retired=retired, dropped=dropped)
        whole = [Partition((), old.location, old.format, old.columns)]
        partitions = [
            self._with_layout(
                replace(partition, location=locations[partition.location]), listing, filled
            )
            for partition in (self._partitions if old.partition_columns else whole)
        ]
        restoration = self._restoration(
            table, [p for p in partitions if p.values], files, locations
        )
        if not may_mix:
            refilled = filled.difference(written, self._entry.effects.partly_kept)
            self._refuse_mixing([p for p in partitions if p.values in refilled], restoration.files)
        return replace(restoration, retired=retired, dropped=dropped)

    def _partitions_to_drop(
        self, listing: PartitionListing, filled: set[PartitionValues]
    ) -> list[Partition]:
        """The partitions that the statement created, except those that later statements filled."""
        entry = self._entry
        added = list(filter(None, map(listing.by_values.get, entry.effects.new_partitions)))
        is_last = not (
            self._metastore.trash.count_later_statements(entry)
            or LaterChange.FORGOTTEN in entry.followed_by
        )
        if entry.reason is Reason.ADD_PARTITIONS and is_last:  # their files were there before
            return added
        return [partition for partition in added if partition.values not in filled]

    def _refuse_mixing(self, refilled: Sequence[Partition], targets: Iterable[str]) -> None:
        """Refuse to return files to a refilled partition, which often holds the same rows again."""
        receiving = {above for target in targets for above in lineage(target)}
        if partition := next((p for p in refilled if p.location in receiving), None):
            raise self._refusal(
                f"{partition.location} has been filled again, so rows could be doubled; add "
                f"FROM {self._entry.id!r} to have both the old and the new, or {USE_ANOTHER_NAME}"
            )

    def _location_now(self, partition: Partition, listing: PartitionListing) -> str:
        old, table = self._old.table, listing.table
        if present := listing.by_values.get(partition.values):
            entry = self._entry
            left_files = entry.reason is Reason.DROP_PARTITIONS and not entry.effects.file_count
            if left_files and present.location != partition.location:
                name = partition_name(table.partition_columns, partition.values)
                raise self._refusal(f"the partition {name} is now at {present.location}")
            return present.location
        if is_within(partition.location, old.location):
            return table.location + partition.location.removeprefix(old.location)
        return partition.location

    def _with_layout(
        self, partition: Partition, listing: PartitionListing, filled: set[PartitionValues]
    ) -> Partition:
        """The partition, with a layout that can read both its old and its present files."""
        present = listing.by_values.get(partition.values)
        if present and _can_read(present, partition):
            return present
        if partition.values and partition.values not in filled:
            return partition
        raise self._refusal(
            f"the format or the columns of {partition.location} have changed; {USE_ANOTHER_NAME}"
        )


def _partition_keys(table: Table) -> list[object]:
    return [(column.name, column.type) for column in table.partition_columns]


def _can_read(present: Partition, old: Partition) -> bool:
    """Whether old files are readable: columns were at most added, renamed or retyped."""
    ids = [column.id for column in present.columns[: len(old.columns)]]
    return present.format == old.format and ids == [column.id for column in old.columns]
