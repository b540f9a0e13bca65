"""Changes to scheduled queries, which touch no file."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from warre.catalog.schedules import ScheduleRecords
from warre.storage.commit.changes.base import Change
from warre.storage.commit.state import CommitState


@dataclass(frozen=True)
class EditSchedules(Change):
    """No scheduler takes or ends a run while `edit` reads and writes the records."""

    edit: Callable[[ScheduleRecords], None]

    def apply(self, state: CommitState) -> None:
        self.edit(state.metastore.schedules)
