"""How the sessions that share a warehouse exclude each other, and learn that one has died."""

from __future__ import annotations

import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager

from warre.core.context import Cancellation


class Coordinator(ABC):
    """One session's locks, pins and liveness. Its locks are freed if the session dies."""

    can_lose_locks = False
    """Whether they can also be freed while it runs. If it is then reaped, it gets a new name."""

    def __init__(self) -> None:
        self.session = uuid.uuid4().hex

    def term(self) -> int:
        """A number that changes when the session goes on after it has lost its locks."""
        return 0

    def require_locks(self) -> None:  # noqa: B027
        """Raise unless the session still holds each lock that it has taken."""

    @abstractmethod
    def lock(self, names: Iterable[str], exclusive: bool) -> AbstractContextManager[None]:
        """Hold all of these locks, against other threads too. No two callers can deadlock."""

    @abstractmethod
    def turn(self, name: str, cancellation: Cancellation) -> AbstractContextManager[None]:
        """Hold a named mutex that is independent of `lock`. Take it before any lock."""

    @abstractmethod
    def lock_everything(self, exclusive: bool) -> AbstractContextManager[None]:
        """Hold the lock of every name, even of one that is first used meanwhile."""

    @abstractmethod
    def join(self) -> None:
        """Count as alive from now on. Call it, any number of times, before leaving any state."""

    @abstractmethod
    def leave(self) -> None:
        """Count as dead, so that the next `reap` clears up."""

    @abstractmethod
    def is_known(self, session: str) -> bool:
        """Whether a session has joined, and has not been reaped."""

    @abstractmethod
    def reap(self, clear_up: Callable[[str], bool]) -> None:
        """Call `clear_up` with each dead session, and forget those for which it returns True.

        No two callers get one session at once. A session that fails is offered again next time.
        """

    @abstractmethod
    def pinned(self) -> AbstractContextManager[None]:
        """Tell all sessions that a query which starts now is running."""

    @abstractmethod
    def oldest_pin_ns(self) -> int:
        """The time of the oldest pin. No running query needs a file retired before it."""
