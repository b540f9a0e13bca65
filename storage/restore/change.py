"""A restore as a change. It is planned once to stage the files, and again under the locks."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

from warre.catalog.model import Partition, Table, TableKind
from warre.catalog.trash_entries import Reason, TrashEntry
from warre.core.errors import Conflict, SemanticError
from warre.storage.commit.changes.base import TableChange
from warre.storage.commit.changes.tables import DropTable
from warre.storage.commit.context import CommitContext
from warre.storage.commit.file_changes import Delivery, Removal
from warre.storage.commit.state import CommitState
from warre.storage.commit.transaction import Transaction
from warre.storage.fs.disk import os_errors
from warre.storage.fs.filesystem import real_path
from warre.storage.fs.paths import is_within, lineage
from warre.storage.fs.spelling import Lookalikes, is_same_entry
from warre.storage.restore.in_place import InPlacePlanner
from warre.storage.restore.new_name import NewNamePlanner
from warre.storage.restore.planning import Alias, Restoration
from warre.storage.restore.staging import StagedRestoration, stage


def restore(
    transaction: Transaction, entry: TrashEntry, alias: Alias | None = None, is_named: bool = False
) -> Restoration:
    """Undo a trash entry's statement. With an alias, the entry stays in the trash.

    `is_named` means that the user gave the entry's id. It is then undone even if later statements
    followed it, or if its files return to a partition that has been filled again.
    """
    context, scope = transaction.context, transaction.scope
    live = entry.snapshot and context.metastore.table_with_id(entry.snapshot.table.id)
    with os_errors(f"restore table {entry.table_name}"):
        with context.journal.locked([real_path(live.location)] if live else [], exclusive=False):
            planned = _plan(context, entry, alias, is_named)
        locations = [planned.table.location, *(p.location for p in planned.partitions)]
        scope.paths += locations
        if planned.displaced:
            scope.add_table(planned.displaced)
        for location in locations if planned.created else ():
            scope.check_location(location, planned.table)
        staged = stage(planned, transaction.staging.new_folder, context.metastore.checksums)
    transaction.add(Restore(planned.table, entry, alias, is_named, planned, staged))
    return planned


def _plan(
    context: CommitContext, entry: TrashEntry, alias: Alias | None, is_named: bool
) -> Restoration:
    later_statements = context.metastore.trash.count_later_statements(entry)
    if alias:
        planned = NewNamePlanner(context, entry).plan(alias)
    else:
        planned = InPlacePlanner(context, entry).plan(is_named)
    reason = Reason.REDO if entry.reason is Reason.RESTORE else Reason.RESTORE
    return replace(planned, reason=reason, later_statements=later_statements)


@dataclass(frozen=True)
class Restore(TableChange):
    entry: TrashEntry
    alias: Alias | None
    is_named: bool
    planned: Restoration
    staged: StagedRestoration

    def apply(self, state: CommitState) -> None:
        table, entry, planned = self.table, self.entry, self.planned
        is_available = self.alias or state.metastore.trash.discard(entry)
        if not is_available or _plan(state.context, entry, self.alias, self.is_named) != planned:
            raise Conflict(f"table {entry.table_name} or its trash changed during the restore")
        if planned.displaced:
            with state.metastore.grants.handing_over(planned.displaced, table):
                DropTable(planned.displaced, successor=table.id).apply(state)
        if planned.created:
            state.is_name_free(table, if_not_exists=False)
            state.metastore.add_table_again(table, planned.created)
        listing = state.listing(table)
        if planned.retired or (planned.reason is Reason.REDO and not planned.created):
            touched = (p.values for p in (*planned.partitions, *planned.dropped))
            present = filter(None, map(listing.by_values.get, touched))
            snapshot = state.snapshot(table, present)
            state.removals.append(
                Removal(table, planned.reason, planned.retired, snapshot, listing.locations)
            )
        for partition in planned.dropped:
            state.unregister(table, partition)
            if is_within(partition.location, table.location):
                state.vacated.append(partition.location)
        homes = {table.location: ()} | {p.location: p.values for p in planned.partitions}
        _require_own_folders(state, table, planned.partitions)
        for partition in planned.partitions:
            state.register(table, partition)
        for home, values in homes.items() if table.kind is TableKind.MANAGED else ():
            # Otherwise a symlink is being restored there.
            if planned.files.keys().isdisjoint(lineage(home)):
                new = () if values in listing.by_values else values
                state.deliveries.append(Delivery(table, home, new_partition=new))
        state.deliveries += (
            Delivery(table, *arriving) for arriving in self.staged.arrivals.items()
        )
        state.staged_folders |= self.staged.folders


def _require_own_folders(state: CommitState, table: Table, returning: Iterable[Partition]) -> None:
    present = (*state.registered(table).values(), *state.discovered(table))
    lookalikes = Lookalikes(partition.location for partition in present)
    for partition in returning:
        for other in lookalikes.of(partition.location):
            if is_same_entry(other, partition.location):
                raise SemanticError(
                    f"cannot restore {partition.location}, which this disk takes for {other}, "
                    "another partition's folder; restore it AS a new table"
                )
