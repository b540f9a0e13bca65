"""The sinks of the tables that are folders of files, and of INSERT OVERWRITE DIRECTORY."""

from __future__ import annotations

from collections.abc import Sequence

from warre.catalog.model import PartitionValues, Table
from warre.storage.commit.changes.preconditions import RequireUnchanged
from warre.storage.commit.transaction import Transaction
from warre.storage.interface.sink import StagedFile, TableSink
from warre.storage.interface.source import Snapshot
from warre.storage.read.snapshot import FileSnapshot
from warre.storage.write.writer import FileWriter


class FileSink(TableSink):
    """`static_values` are those that the statement gives to the first partition columns."""

    def __init__(
        self,
        transaction: Transaction,
        table: Table,
        static_values: PartitionValues = (),
        overwrite: bool = False,
    ) -> None:
        self.writer = FileWriter(table, transaction.staging_folder(table), static_values)
        self._transaction = transaction
        self._static_values = static_values
        self._overwrite = overwrite

    def commit(self, files: Sequence[StagedFile]) -> None:
        self._transaction.publish(self.writer.table, files, self._static_values, self._overwrite)

    def commit_rewrite(self, old: Snapshot, files: Sequence[StagedFile]) -> None:
        assert isinstance(old, FileSnapshot)
        self._transaction.replace_files(old.files, files)

    def require_unchanged(self, read: Snapshot, may_grow: bool = False) -> None:
        assert isinstance(read, FileSnapshot)
        self._transaction.add(RequireUnchanged(read.files, may_grow))


class DirectorySink(FileSink):
    """`table` stands for the directory, and says in which format it is written."""

    def __init__(self, transaction: Transaction, table: Table) -> None:
        transaction.check_directory(table)  # as the commit will, but a refusal should come early
        super().__init__(transaction, table)

    def commit(self, files: Sequence[StagedFile]) -> None:
        self._transaction.publish_directory(self.writer.table, files)
