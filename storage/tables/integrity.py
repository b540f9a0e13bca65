"""Compares a managed table's files, as they were listed, with those that its commits left."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from warre.catalog.checksums import ChecksumRecords, FileRecord
from warre.catalog.model import Table, TableKind
from warre.core.errors import StorageError
from warre.storage.formats.opening import open_listed
from warre.storage.fs import filesystem
from warre.storage.fs.files import DataFile, repair_advice
from warre.storage.fs.objects.streams import ObjectFile
from warre.storage.fs.paths import is_within
from warre.storage.tables.files import LostFile, PartitionFiles, TableFiles


@dataclass(frozen=True)
class Expectation:
    """What a partition's folder should hold. `real_folder` has its links resolved."""

    listed: PartitionFiles
    real_folder: str
    records: dict[str, FileRecord]  # by the path under which the file is listed

    def lost(self) -> Iterator[LostFile]:
        """The files that have gone, or have another size."""
        sizes = {file.path: file.size for file in self.listed.files}
        for path, record in self.records.items():
            written = record.checksum.size
            if (size := sizes.get(path)) is None:
                yield LostFile(path, "is missing")
            elif size != written:
                yield LostFile(path, f"is damaged: it has {size:,} bytes, and had {written:,}")

    def real_path(self, path: str) -> str:
        return self.real_folder + path.removeprefix(self.listed.partition.location)


def expectations(records: ChecksumRecords, files: TableFiles) -> list[Expectation]:
    """The files that each partition should have. External tables expect none."""
    table = files.table
    folders = [listed.partition.location for listed in files.partitions]
    if table.kind is not TableKind.MANAGED:
        return [Expectation(*pair, {}) for pair in zip(files.partitions, folders, strict=True)]
    real_folders = _resolved(table, folders)
    found = records.in_folders(table.id, real_folders)
    return [
        Expectation(listed, real, {f"{at}/{name}": r for name, r in found.get(real, {}).items()})
        for listed, at, real in zip(files.partitions, folders, real_folders, strict=True)
    ]


def with_checksums(records: ChecksumRecords, files: TableFiles, thorough: bool) -> TableFiles:
    """Give each file the checksum that readers verify, and note those that are plainly lost.

    A store guards its objects' bytes itself, and to verify one is to fetch it twice. So unless
    `thorough`, an object gets its checksum only if it has been replaced since it arrived.
    """
    if files.table.kind is not TableKind.MANAGED:
        return files
    name = str(files.table.name)

    def checked(file: DataFile, record: FileRecord | None) -> DataFile:
        if record is None:
            return file
        if isinstance(file, ObjectFile) and file.modified_ns == record.modified_ns and not thorough:
            return file.guarded_as(record.checksum)
        return file.checked_by(record.checksum, name)

    expected = expectations(records, files)
    partitions = tuple(
        PartitionFiles(
            each.listed.partition,
            tuple([checked(file, each.records.get(file.path)) for file in each.listed.files]),
        )
        for each in expected
    )
    lost = tuple(file for each in expected for file in each.lost())
    return replace(files, partitions=partitions, lost=lost)


def refuse_lost_files(files: TableFiles) -> None:
    if files.lost:
        first, more = files.lost[0], len(files.lost) - 1
        others = f", and warre check lists {more} more" if more else ""
        advice = repair_advice(str(files.table.name))
        raise StorageError(f"{first.path} {first.fault}{others}; {advice}")


def verify_file(file: DataFile) -> None:
    """Read all of a file that has a checksum, and raise StorageError if it is damaged."""
    if file.checksum:
        with open_listed(file):
            pass


def _resolved(table: Table, folders: Sequence[str]) -> list[str]:
    """Warre writes through no link inside a table's folder, so only those above it count."""
    home = filesystem.real_path(table.location)
    return [
        home + folder.removeprefix(table.location)
        if is_within(folder, table.location)
        else filesystem.real_path(folder)
        for folder in folders
    ]
