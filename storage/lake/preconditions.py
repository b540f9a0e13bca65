"""What a commit may require of a table that has a table format."""

from __future__ import annotations

from dataclasses import dataclass

from warre.catalog.model import Table
from warre.core.errors import StaleRead
from warre.storage.commit.changes.base import TableChange
from warre.storage.commit.state import CommitState
from warre.storage.lake.base import LakeAccess
from warre.storage.lake.tables import format_of


@dataclass(frozen=True)
class RequireVersion(TableChange):
    """The stored `table` is still at the version at which it was `opened`."""

    opened: Table
    access: LakeAccess

    def apply(self, state: CommitState) -> None:
        table = self.table
        if format_of(table).open(table, self.access).version != self.opened.version:
            raise StaleRead(f"table {table.name} changed while this statement ran", table.id)
