"""What every change has in common."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass

from warre.catalog.metastore import Metastore
from warre.catalog.model import Table
from warre.storage.commit.scope import Scope
from warre.storage.commit.state import CommitState


class Change(ABC):
    """One pending write, or a condition that the commit depends on."""

    def prerequisites(self, metastore: Metastore) -> Iterable[Change]:
        """Changes that the transaction makes just before this one."""
        return ()

    def prepare(self, scope: Scope) -> None:  # noqa: B027 - many changes touch no folder
        """Refuse what cannot work, and add what it touches to `scope`. No lock is held yet."""

    @abstractmethod
    def apply(self, state: CommitState) -> None:
        """Change the catalog, and ask for work on files.

        This runs under the locks and inside the metastore's transaction, so what it checks is
        still true at the commit point.
        """


@dataclass(frozen=True)
class TableChange(Change):
    """A change to one table. `table` is the definition that the statement saw."""

    table: Table

    def prepare(self, scope: Scope) -> None:
        scope.add_table(self.table)
