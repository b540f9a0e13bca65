"""Changes to roles, privileges and owners, which touch no file."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from warre.storage.commit.changes.base import Change
from warre.storage.commit.state import CommitState


@dataclass(frozen=True)
class EditGrants(Change):
    """No right changes between what `edit` checks and what it writes."""

    edit: Callable[[], None]

    def apply(self, state: CommitState) -> None:
        self.edit()
