"""A statement's writes, gathered and then committed whole. See docs/internals/write.md."""

from __future__ import annotations

import os
import uuid
from collections.abc import Sequence
from contextlib import suppress

from warre.catalog.model import PartitionValues, Table
from warre.core.errors import Conflict, ConnectionLost, StorageError, WarreError
from warre.storage.commit.borrowing import spare_borrowed_folders
from warre.storage.commit.changes.base import Change
from warre.storage.commit.changes.files import (
    AddFiles,
    ReplaceDirectory,
    RetireFiles,
    RetireSources,
)
from warre.storage.commit.changes.preconditions import RequireEmpty, RequireOnlyResults
from warre.storage.commit.checksum_moves import ChecksumMoves
from warre.storage.commit.context import CommitContext
from warre.storage.commit.file_changes import Arrival
from warre.storage.commit.file_plan import FilePlan
from warre.storage.commit.local_tables import refuse_local_tables
from warre.storage.commit.outside import OutsideCommit
from warre.storage.commit.ownership import FolderOwners
from warre.storage.commit.scope import Scope
from warre.storage.commit.staging import Staging
from warre.storage.commit.state import CommitState
from warre.storage.commit.statement import RunningStatement
from warre.storage.commit.write_rules import require_folder
from warre.storage.fs import disk, filesystem
from warre.storage.fs.base import Moves
from warre.storage.fs.retired import leave_links, links_beside
from warre.storage.interface.sink import StagedFile
from warre.storage.tables.files import TableFiles


class Transaction:
    """A list of changes and their staged files. Nothing is visible until `commit`.

    Most changes are simply added. Those that bring files have a method, which stages them first.
    """

    def __init__(self, context: CommitContext, statement: RunningStatement) -> None:
        self.context = context
        self.scope = Scope(context)
        self.staging = Staging(context)
        self.warnings: list[str] = []
        self._id = uuid.uuid4().hex
        self._term = context.journal.term()
        self._may_have_committed = False
        self._statement = statement
        self._changes: list[Change] = []

    def add(self, *changes: Change) -> None:
        for change in changes:
            self.add(*change.prerequisites(self.context.metastore))
            change.prepare(self.scope)
            self._changes.append(change)

    def staging_folder(self, table: Table) -> str:
        require_folder(table)
        return self.staging.new_folder(table.location)

    def publish(
        self,
        table: Table,
        files: Sequence[StagedFile],
        static_values: PartitionValues,
        overwrite: bool,
    ) -> None:
        """Hive's INSERT. An overwrite replaces the partitions that are written or fully named."""
        arrivals = self.staging.written_files(table, files)
        if len(static_values) == len(table.partition_columns):
            arrivals.setdefault(static_values, [])
        if not overwrite and table.properties.get("immutable", "").lower() == "true":
            self.add(RequireEmpty(table, list(arrivals)))
        self.add(AddFiles(table, arrivals, overwrite))

    def replace_files(self, old: TableFiles, files: Sequence[StagedFile]) -> None:
        """Retire just these files of a table, and add others to any of its partitions."""
        arrivals = self.staging.written_files(old.table, files)
        self.add(RetireFiles(old), AddFiles(old.table, arrivals, overwrite=False))

    def check_directory(self, table: Table) -> None:
        """Refuse now, before the query runs, what `publish_directory` would refuse at commit."""
        RequireOnlyResults(table).check(self.context)

    def publish_directory(self, table: Table, files: Sequence[StagedFile]) -> None:
        """Replace the results in a folder that `table` stands for, with Hive's names in order."""
        arrivals = [
            Arrival(file.path, f"{number:06}_0{os.path.splitext(file.path)[1]}")
            for number, file in enumerate(files)
        ]
        self.add(RequireOnlyResults(table), ReplaceDirectory(table, arrivals))

    def load(
        self,
        table: Table,
        paths: Sequence[str],
        values: PartitionValues,
        overwrite: bool,
        move: bool,
    ) -> None:
        """Bring files into a table or a partition as they are, by copying or by moving them."""
        require_folder(table)
        with disk.os_errors(f"load into table {table.name}"):
            sources = list(dict.fromkeys(map(filesystem.in_real_folder, paths)))
            arrivals, copied = self.staging.loaded_files(table, values, sources, move)
        self.add(AddFiles(table, {values: arrivals}, overwrite))
        if move:
            self.add(RetireSources(table, sources, copied))

    def commit(self) -> None:
        """Make it all happen, and leave in `warnings` what the user should be told."""
        match self._changes:
            case [OutsideCommit() as change] if change.table.is_attached:
                with disk.os_errors("commit the statement"), self._statement.committing_elsewhere():
                    change.publish()
            case _:
                self._commit_in_metastore()

    def _commit_in_metastore(self) -> None:
        journal = self.context.journal
        with disk.os_errors("commit the statement"):
            locks = self.scope.locks(FolderOwners(self.context.metastore))
            moves = None
            try:
                with journal.locked(locks, exclusive=True):
                    if moves := self._decide(locks):
                        self.warnings += journal.finish(self._id, moves)
            except ConnectionLost:
                if not moves:
                    raise
                with journal.locked(locks, exclusive=True):  # this takes over, as anyone may
                    pass

    def blame_lost_connection(self) -> None:
        """After a failure, raise this cause if it is one: others then sweep up the staged files."""
        if not self._may_have_committed:
            self.context.journal.require_locks()  # it connects again if it may
            self._require_same_term()

    def _require_same_term(self) -> None:
        if self.context.journal.term() != self._term:
            raise ConnectionLost(
                f"the connection to the metastore {self.context.metastore.backend.name} was lost "
                "while the statement ran, and nothing was changed"
            )

    def _decide(self, locks: set[str]) -> Moves:
        """Commit in the metastore, and give the moves that must follow."""
        context = self.context
        journal, workspace, backend = context.journal, context.workspace, context.metastore.backend
        self._require_same_term()
        with backend.transaction(self._statement.end_commit):  # its end is the commit point
            plan = self._plan(locks)
            if moves := plan.moves:
                plan.prepare(workspace.folder(), self.staging.folders)
                workspace.sync()
                for draft, in_trash in moves.bins.items():
                    workspace.links.share(draft, in_trash)
                links = links_beside(context.trash.folder)
                leave_links(links, moves.folders.values(), backend.now_ns)
                journal.record(self._id, locks, moves)
            self.warnings = list(dict.fromkeys(plan.warnings))
            self._statement.begin_commit()
            self._may_have_committed = True
            self._publish_outside()
        return moves

    def _publish_outside(self) -> None:
        """A table format's commit cannot be undone, so nothing that may refuse comes after it."""
        for change in self._changes:
            if isinstance(change, OutsideCommit):
                try:
                    self.context.journal.require_locks()
                    change.publish()
                except WarreError:
                    self._statement.begin_next_step()
                    raise
                if change.table.version is not None:  # a new table is not yet in the metastore
                    self._statement.end_commit()

    def clean_up(self) -> None:
        """Remove what was staged, unless it is committed and has yet to be moved."""
        with suppress(OSError, StorageError):  # then a later sweep does
            for change in self._changes:
                if isinstance(change, OutsideCommit):
                    change.abandon()
            if self.staging.folders and not self.context.metastore.journal.has_commit(self._id):
                for folder in self.staging.folders:
                    self.context.workspace.links.remove_folder(folder)

    def _plan(self, locks: set[str]) -> FilePlan:
        """Apply the changes to the catalog, and work out the moves that they need."""
        context, state = self.context, CommitState(self.context)
        for change in self._changes:
            change.apply(state)
        spare_borrowed_folders(state)
        refuse_local_tables(state)
        context.metastore.identity.note_change()
        owners = FolderOwners(context.metastore)
        if not self.scope.locks(owners) <= locks:
            raise Conflict("another table was given a location in the same folder just now")
        for table_id, later_change in state.later_changes:
            context.metastore.trash.note_later_change(table_id, later_change)
        kind = self._statement.kind
        checksums = ChecksumMoves(context.metastore.checksums, owners.resolve)
        plan = FilePlan(
            self._id,
            owners,
            context.journal,
            context.trash,
            checksums,
            kind,
            warnings=state.warnings,
        )
        plan.prefetch(state.deliveries, state.removals)
        for relocation in state.relocations:
            plan.relocate(relocation)
        for delivery in state.deliveries:
            plan.deliver(delivery)
        for target, staged in state.staged_folders.items():
            plan.moves.folders[staged] = owners.resolve(target)
        plan.remove(state.removals)
        for folder in state.vacated:
            plan.remove_if_empty(folder)
        return plan
