"""Keeps a copy of a warehouse from changing the original's files.

`cp -r` copies no table that lies outside the warehouse's folder, so both then name its files.
"""

from __future__ import annotations

import os
from dataclasses import replace

from warre.catalog.model import Table, TableKind
from warre.core.errors import StorageError
from warre.storage.commit.state import CommitState
from warre.storage.fs.filesystem import real_path
from warre.storage.fs.paths import METASTORE, is_within, lineage


def spare_borrowed_folders(state: CommitState) -> None:
    """Keep a copied warehouse from changing folders that its original owns.

    A drop leaves their files. Any other change is refused while the original exists.
    """
    root = state.context.root
    recorded = state.metastore.identity.borrowed_folders()
    if not (originals := {at: owner for at, owner in recorded.items() if owner != root}):
        return

    def original_of(path: str) -> str | None:
        real = real_path(path)
        found = (originals[above] for above in lineage(real) if above in originals)
        return None if is_within(real, root) else next(found, None)

    def refuse(table: Table | None, path: str) -> None:
        if not (table and table.kind is TableKind.MANAGED and (original := original_of(path))):
            return
        if os.path.exists(os.path.join(original, METASTORE)):
            raise StorageError(
                f"cannot change table {table.name}: this warehouse is a copy of {original}, which "
                f"owns {path}; warre backup makes a copy that has files of its own"
            )

    for number, removal in enumerate(state.removals):
        if removal.is_drop:
            own = [folder for folder in removal.folders if not original_of(folder)]
            state.removals[number] = replace(removal, folders=own)
            state.warnings += (
                f"files in {folder} stay there, since this warehouse is a copy of {original}"
                for folder in removal.folders
                if (original := original_of(folder))
            )
        else:
            for folder in removal.folders:
                refuse(removal.table, folder)
    for delivery in state.deliveries:
        if delivery.arrivals:
            refuse(delivery.table, delivery.folder)
    for move in state.relocations:
        refuse(move.table, move.folder)
        refuse(move.receiver, move.target)
    state.vacated[:] = [folder for folder in state.vacated if not original_of(folder)]
