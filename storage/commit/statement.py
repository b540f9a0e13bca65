"""What a session and the commit of its running statement tell each other."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from warre.core.context import Cancellation
from warre.core.errors import Cancelled, WarreError

TOO_LATE = "The statement had already taken effect, so it was not cancelled."
REST_NOT_RUN = "interrupted after a statement that took effect; what follows it was not run"


@dataclass
class RunningStatement:
    """A statement's progress towards its commit. `kind`, such as UPDATE, is for SHOW TRASH."""

    warn: Callable[[str], None]
    cancellation: Cancellation = field(default_factory=Cancellation)
    within_commit: Callable[[], None] = lambda: None  # its writes to the metastore commit too
    kind: str | None = None
    is_committing: bool = False  # it has made its last check for a cancel
    has_taken_effect: bool = False
    was_interrupted: bool = False  # by a KeyboardInterrupt that came too late

    @property
    def was_stopped_too_late(self) -> bool:
        return self.was_interrupted or (self.has_taken_effect and self.cancellation.is_cancelled)

    def begin_commit(self) -> None:
        """The last step inside the transaction, with the last check for a cancellation."""
        self.within_commit()
        self._check_for_last_time()

    @contextmanager
    def committing_elsewhere(self) -> Iterator[None]:
        """Surround a commit in another system's catalog, during which the metastore stays free."""
        self._check_for_last_time()
        try:
            yield
        except WarreError:
            self.begin_next_step()
            raise
        self.end_commit()
        self.within_commit()

    def _check_for_last_time(self) -> None:
        self.is_committing = True  # first, so that no signal falls between the two
        if self.cancellation.is_cancelled:
            self.is_committing = False
            self.cancellation.check()

    def end_commit(self) -> None:
        self.has_taken_effect = True

    def begin_next_step(self) -> None:
        """After a commit that is safe to repeat, so that a later failure is still a failure."""
        self.is_committing = self.has_taken_effect = False

    @contextmanager
    def succeeding_once_committed(self) -> Iterator[None]:
        """Turn a failure after the commit point into a warning, since a rerun would write twice."""
        try:
            yield
        except KeyboardInterrupt:
            if not self.has_taken_effect:
                raise
            self.was_interrupted = True
        except Exception as error:
            if not self.has_taken_effect:
                raise
            self.warn(f"the statement took effect, so do not run it again, but then: {error}")

    def stop_script_if_asked(self) -> None:
        """A cancel that came too late for this statement still stops those that follow."""
        if self.was_interrupted:
            raise KeyboardInterrupt(REST_NOT_RUN)
        if self.was_stopped_too_late:
            raise Cancelled(REST_NOT_RUN)
