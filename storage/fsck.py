"""Compares the catalog with the files, and changes neither."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass

from warre.catalog.model import LocationKind, Table, TableKind
from warre.core.errors import FileChanged, Unsupported, WarreError
from warre.core.settings import Settings
from warre.storage.commit.context import CommitContext
from warre.storage.formats.registry import file_format
from warre.storage.fs import filesystem
from warre.storage.fs.disk import os_errors
from warre.storage.fs.files import repair_advice
from warre.storage.fs.filesystem import filesystem_of
from warre.storage.interface.source import SnapshotRequest
from warre.storage.lake.base import LakeAccess
from warre.storage.lake.tables import LakeTables
from warre.storage.table_formats import lake_kind
from warre.storage.tables.discovery import PartitionListing
from warre.storage.tables.files import PartitionFiles, TableFiles
from warre.storage.tables.integrity import verify_file, with_checksums
from warre.storage.trash.contents import is_whole

_REPLACE = "replace the file with a sound copy, or move it away"
_MEND_LAKE = "put the file back from a backup, roll the table back, or drop it"


@dataclass(frozen=True)
class Problem:
    subject: str
    fault: str
    remedy: str


class ConsistencyCheck:
    """Checks that the catalog and the files agree.

    Each table is checked under its own lock, so writers may run meanwhile. A `deep` check then
    reads each file, with no lock.
    """

    def __init__(self, context: CommitContext, deep: bool = False) -> None:
        self._deep = deep
        self._context = context
        self._metastore = context.metastore

    def problems(self) -> Iterator[Problem]:
        if damage := list(self._of_metastore()):
            yield from damage
            return
        for database in self._metastore.databases():
            for table in self._metastore.tables(database.name):
                if table.kind is not TableKind.VIEW:
                    yield from self._of_table(table)
        with os_errors("check the trash"):
            yield from self._of_trash()

    def _of_metastore(self) -> Iterator[Problem]:
        backend = self._metastore.backend
        for fault in backend.integrity_faults():
            yield Problem("metastore", fault, "run warre recover, or go back to a backup")

    def _of_table(self, table: Table) -> Iterator[Problem]:
        subject = f"{table.noun} {table.name}"
        if lake_kind(table.format):
            return (Problem(subject, fault, _MEND_LAKE) for fault in _faults_of_lake(table))
        try:
            with self._context.journal.locked([filesystem.real_path(table.location)], False):
                listing = self._context.listing(table)
                files = self._files(listing)
                faults = list(self._faults(listing, files))
            if self._deep:
                faults += _faults_of_contents(files)
        except WarreError as error:
            is_same = self._metastore.table_with_id(table.id) == table
            faults = [(error.message, "put that right, and check again")] if is_same else []
        return (Problem(subject, fault, remedy) for fault, remedy in faults)

    def _files(self, listing: PartitionListing) -> TableFiles:
        trash = self._context.trash.folder
        listed = tuple(
            PartitionFiles(
                partition, tuple(f.followed_into(trash) for f in listing.files(partition))
            )
            for partition in listing.partitions
        )
        files = TableFiles(listing.table, listed, len(listed))
        return with_checksums(self._metastore.checksums, files, thorough=True)

    def _faults(self, listing: PartitionListing, files: TableFiles) -> Iterator[tuple[str, str]]:
        table = listing.table
        repair = f"MSCK REPAIR TABLE {table.name}"
        if table.location_kind is not LocationKind.GLOB and not filesystem.exists(table.location):
            yield f"{table.location} is missing", "put it back, SET LOCATION, or drop the table"
            return
        for note in listing.notes:
            yield note, "put its files back, or create the table again where they are now"
        for listed in files.partitions:
            partition = listed.partition
            if partition.location != table.location and not filesystem.exists(partition.location):
                fault = f"the partition folder {partition.location} is missing"
                yield fault, f"put it back, or forget it with {repair} DROP PARTITIONS"
            for file in listed.files:
                if not filesystem_of(file.path).is_readable(file.path):
                    yield f"{file.path} may not be read", "change its permissions"
        for path in listing.strays:
            yield f"{path} is in no partition, and is not read", "move it into one, or elsewhere"
        if table.kind is TableKind.MANAGED:
            for partition in listing.unregistered:
                yield f"{partition.location} is not a partition yet", f"add it with {repair}"
            advice = repair_advice(str(table.name))
            yield from ((f"{lost.path} {lost.fault}", advice) for lost in files.lost)
            named = {os.fsencode(os.path.basename(lost.path)) for lost in files.lost}
            for name, size, _ in self._context.trash.missing_files(listing):
                if name not in named:  # it has no checksum, so only its name and size are known
                    fault = f"the file {os.fsdecode(name)} of {size:,} bytes has gone or changed"
                    yield fault, advice

    def _of_trash(self) -> Iterator[Problem]:
        trash = self._context.trash
        short = {e.id for e in trash.records.entries() if not is_whole(e)}
        for entry in trash.records.entries():  # again, since one may have expired as it was counted
            if entry.id in short:
                yield Problem(
                    f"trash entry {entry.id}",
                    f"files of the {entry.reason.value} of {entry.table_name} have been deleted",
                    f"RESTORE what is left under another name, or PURGE TRASH '{entry.id}'",
                )
        names = os.listdir(trash.folder)
        found = {os.path.join(trash.folder, name) for name in names} - trash.records.bin_folders()
        for path in filter(os.path.lexists, sorted(found)):
            yield Problem("trash", f"{path} is in no entry", "take what you need, and delete it")


def _faults_of_lake(table: Table) -> Iterator[str]:
    """Its metadata must be readable, and the data files of its current version must exist."""
    lakes = LakeTables(LakeAccess(Settings(), warn=lambda _: None))
    try:
        paths = lakes.snapshot(SnapshotRequest(lakes.opened(table))).paths
        yield from (f"{path} is missing" for path in filesystem.missing(sorted(paths)))
    except Unsupported:  # it does not say that the table is damaged
        return
    except WarreError as error:
        yield error.message


def _faults_of_contents(files: TableFiles) -> Iterator[tuple[str, str]]:
    """A file with no checksum is decoded, which finds the damage that its format can tell."""
    lost = {file.path for file in files.lost}
    for listed in files.partitions:
        for file in (file for file in listed.files if file.size and file.path not in lost):
            try:
                if file.checksum:
                    verify_file(file)
                else:
                    file_format(files.table, listed.partition).find_damage(file)
            except (FileChanged, Unsupported):  # neither says that the file is damaged
                continue
            except WarreError as error:
                advice = repair_advice(file.table_name) if file.checksum else _REPLACE
                yield error.message.removesuffix(f"; {advice}"), advice
