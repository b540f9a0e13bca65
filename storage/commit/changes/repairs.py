"""Accepts a managed table's files as they now are, after another program has changed them."""

from __future__ import annotations

from dataclasses import dataclass

from warre.catalog.checksums import FileRecord
from warre.catalog.model import Table
from warre.storage.commit.changes.base import TableChange
from warre.storage.commit.state import CommitState
from warre.storage.formats.checksums import checksum_in
from warre.storage.formats.opening import open_listed
from warre.storage.fs.files import DataFile
from warre.storage.tables.files import PartitionFiles, TableFiles
from warre.storage.tables.integrity import Expectation, expectations
from warre.storage.trash.bins import file_key


@dataclass(frozen=True)
class AcceptFiles(TableChange):
    """Stop expecting files that have gone, and record new checksums for those that were edited.

    A file with its old size and time was not edited, so a mismatch there is damage and stays an
    error. Files that Warre wrote with no checksum, or that were moved by hand, get one.
    """

    def apply(self, state: CommitState) -> None:
        table, metastore = self.table, state.metastore
        listing = state.context.listing(table)
        listed = tuple(PartitionFiles(p, listing.files(p)) for p in listing.partitions)
        written = {key[:2]: key for key in metastore.written_files.of_table(table.id)}
        present = set()
        for expected in expectations(metastore.checksums, TableFiles(table, listed, len(listed))):
            files = {file.path: file for file in expected.listed.files}
            for path in sorted(expected.records.keys() - files.keys()):
                metastore.checksums.forget(expected.real_path(path))
                state.warnings.append(f"table {table.name} goes on without the missing file {path}")
            for file in files.values():
                present.add(name_and_size := file_key(file.path, file)[:2])
                if file.path in expected.records or name_and_size in written:
                    _accept(state, table, file, expected)
        for name_and_size in written.keys() - present:
            metastore.written_files.remove(table.id, written[name_and_size])


def _accept(state: CommitState, table: Table, file: DataFile, expected: Expectation) -> None:
    old = expected.records.get(file.path)
    if old and (old.checksum.size, old.modified_ns) == (file.size, file.modified_ns):
        return
    with open_listed(file) as stream:
        new = FileRecord(checksum_in(stream), file.modified_ns)
    state.metastore.checksums.add(table.id, expected.real_path(file.path), new)
    if old and old.checksum != new.checksum:
        state.warnings.append(f"table {table.name} now takes the changed file {file.path} as it is")
