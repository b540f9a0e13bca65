"""What a session is running, what its last statements left behind, and how it tells its user."""

from __future__ import annotations

import logging
from collections.abc import Callable

from warre.core.context import Cancellation
from warre.exec.job import Job
from warre.sql.plan.nodes import Plan
from warre.state.faults import Faults
from warre.storage.commit.statement import RunningStatement


class Activity:
    def __init__(self, warn: Callable[[str], None]) -> None:
        self.warn = warn
        # For notes on what a statement did. Unlike a warning, a note can never become an error.
        self.inform: Callable[[str], None] = logging.getLogger("warre").warning
        self.prints_rows = False  # results go to a person or to stdout, and never to a program
        self.statement = RunningStatement(warn)  # between statements, the one that ran last
        self.within_commit: Callable[[], None] = lambda: None  # for each statement that commits
        self.job: Job | None = None  # that statement's latest job
        self.plan: Plan | None = None  # what that job runs
        self.is_confidential = False  # it scans rows or columns that the user may not see
        self.counters: dict[str, int] = {}  # for SHOW COUNTERS, from the last job that had any
        self.faults: Faults | None = None  # for SHOW REJECTS, from the last query that had any

    @property
    def cancellation(self) -> Cancellation:
        return self.statement.cancellation
