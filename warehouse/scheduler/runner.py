"""Carries out one run, in a session of its own that has the rights of the schedule's owner."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from warre.audit.actor import Actor
from warre.audit.log import AuditLog
from warre.catalog.schedules import Run, RunState
from warre.core.context import Cancellation
from warre.core.errors import Cancelled, Forbidden, Internal, WarreError
from warre.core.masking import masked, masked_message
from warre.core.settings import DIALECT, MEMORY, TIME_ZONE, Settings
from warre.guards.confinement import Confinement
from warre.scheduler.claims import Claim, Claims, Clock
from warre.session import Session
from warre.sql.quoting import quoted_name
from warre.state.run_variables import with_run_variables
from warre.storage.address import Address

Turn = Callable[[Cancellation], AbstractContextManager[int]]
"""Waits until a statement may run, and gives the bytes of memory that it may take."""

_CHARACTERS_KEPT = 4000


@dataclass(frozen=True)
class Runner:
    """`confinement` and `is_user` apply to the schedules of a server's clients."""

    warehouse: Address | Path
    settings: Mapping[str, str]
    turn: Turn
    confinement: Confinement = Confinement()  # noqa: RUF009 - it is frozen
    is_user: Callable[[str], bool] = lambda _: True
    clock: Clock = time.time
    audit: AuditLog | None = None

    def carry_out(self, claim: Claim, cancellation: Cancellation) -> Run:
        """The run as it ended. One that was cancelled before its commit waits again."""
        run, warnings = claim.run, list[str]()
        failure: WarreError | None = None
        try:
            with self.turn(cancellation) as memory:
                self._execute(claim, memory, cancellation, warnings.append)
        except Cancelled:
            return replace(run, state=RunState.WAITING, started_at=None, attempts=run.attempts - 1)
        except WarreError as error:
            failure = error
        except Exception as error:  # or the run would count as executing for ever
            failure = Internal(f"{type(error).__name__}: {error}")
        return replace(
            run,
            state=RunState.FAILED if failure else RunState.FINISHED,
            ended_at=self.clock(),
            error=_kept(f"{failure.kind}: {failure}") if failure else None,
            warnings=_kept("\n".join(warnings)) or None,
        )

    def _execute(
        self, claim: Claim, memory: int, cancellation: Cancellation, warn: Callable[[str], None]
    ) -> None:
        schedule, run = claim
        owner, timetable = schedule.owner, schedule.timetable
        actor = Actor(owner, "scheduler", application=schedule.name)
        text = with_run_variables(schedule.text, timetable, run.scheduled_at)
        meaning = {DIALECT.key: DIALECT.default_text(), TIME_ZONE.key: timetable.zone}
        settings = Settings({**self.settings, **meaning, **schedule.settings})
        settings.set(MEMORY.key, str(memory))
        confinement = None if owner is None else self.confinement
        with closing(Session(self.warehouse, settings, warn, confinement, owner)) as session:
            audit = self.audit or AuditLog.of(session.store, 0)
            session.activity.inform = lambda _: None
            try:
                if owner is not None and not self.is_user(owner):
                    raise Forbidden(f"its owner, {owner}, is no longer a user of the server")
                session.execute(f"USE {quoted_name(schedule.database)}")
            except WarreError as error:
                audit.not_run(actor, run.id, masked(text), error)
                raise
            if schedule.rebuilds is None:  # a rebuild may commit in steps, and is safe to repeat
                # Noted in the statement's own commit, so that no kill leaves it in doubt.
                claims = Claims(session.store, self.clock)
                session.activity.within_commit = partial(claims.note_commit, run)
            with (
                audit.statement(actor, run.id, text, session) as effect,
                closing(session.execute(text, cancellation=cancellation)) as result,
            ):
                deque(result.frames(), maxlen=0)
                effect.rows = result.rows_affected


def _kept(text: str) -> str:
    """A message may quote bytes that are no text, which a database would refuse."""
    return (
        masked_message(text)[:_CHARACTERS_KEPT].encode(errors="replace").decode().replace("\0", "?")
    )
