"""In a warehouse in a bucket, a table on one machine's disk may only be read."""

from __future__ import annotations

from warre.catalog.trash_entries import Reason
from warre.core.errors import SemanticError
from warre.storage.commit.state import CommitState
from warre.storage.fs.filesystem import is_local


def refuse_local_tables(state: CommitState) -> None:
    """No other machine could finish the commit's moves, or restore what it retires."""
    if is_local(home := state.context.home):
        return
    changes = [(each.table, each.folder) for each in state.deliveries if each.arrivals]
    removals = (each for each in state.removals if each.reason is not Reason.LOAD)  # its sources
    changes += ((each.table, folder) for each in removals for folder in each.folders)
    changes += ((each.table, each.folder) for each in state.relocations)
    for table, folder in changes:
        is_shared = table and not table.temporary and state.metastore.table_with_id(table.id)
        if table and is_shared and is_local(folder):
            raise SemanticError(
                f"the warehouse {home} is in a bucket, so table {table.name} cannot be changed "
                f"in {folder}, on one machine's disk; give it a LOCATION in a bucket"
            )
