"""A commit whose one commit point is not the metastore's, but a table format's."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from warre.core.errors import Conflict
from warre.storage.commit.changes.base import TableChange
from warre.storage.commit.scope import Scope
from warre.storage.commit.state import CommitState


@dataclass(frozen=True)
class OutsideCommit(TableChange):
    """The transaction calls `publish` last of all, so a statement can have only one.

    If that is not reached, or fails, `abandon` removes what was written for it.
    """

    publish: Callable[[], None]
    abandon: Callable[[], None]

    def prepare(self, scope: Scope) -> None:
        if not self.table.is_attached:
            scope.add_table(self.table)

    def apply(self, state: CommitState) -> None:
        table = self.table
        is_stored = table.version is not None and not table.is_attached
        if is_stored and state.metastore.table_with_id(table.id) is None:
            raise Conflict(f"table {table.name} was dropped while this statement ran")
