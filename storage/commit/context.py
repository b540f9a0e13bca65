"""The parts of an open warehouse that a commit works with."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass

from warre.catalog.metastore import Metastore
from warre.catalog.model import Table
from warre.storage.commit.journal import Journal
from warre.storage.commit.workspace import Workspace
from warre.storage.tables.discovery import PartitionListing
from warre.storage.trash.bins import Trash


@dataclass(frozen=True)
class CommitContext:
    """`listing` lists a table's partitions, or raises Conflict if its definition has changed.

    `home` is where the databases go, and `root` the local folder that has the state folder.
    """

    root: str
    home: str
    metastore: Metastore
    journal: Journal
    trash: Trash
    workspace: Workspace
    listing: Callable[[Table], PartitionListing]

    def is_in_workspace(self, table: Table) -> bool:
        """Whether it is a temporary table whose files go with the session's own folder.

        This makes that folder, if need be: a sweep drops the temporary tables of a session
        that has none.
        """
        return table.temporary and os.path.dirname(table.location) == self.workspace.folder()
