"""Coordinates the sessions of any machine through advisory locks, which end with a connection.

A session is alive while it holds the lock of its name. A pin is a shared lock whose key holds its
time, by the database's clock.
"""

from __future__ import annotations

import os
import shutil
import threading
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress

from warre.catalog.coordinator import Coordinator
from warre.catalog.postgres.backend import NOW_MICROSECONDS, PostgresBackend
from warre.catalog.postgres.lock_keys import VALUE_BITS, LockKind
from warre.core.context import Cancellation
from warre.core.errors import StorageError

_LOCATION_LOCKS = 256  # names share them, since the server has room for only so many
_TURN_POLL_SECONDS = 0.05
_EVERYTHING = LockKind.EVERYTHING.key()
_HELD_KEYS = (
    "SELECT classid::bigint << 32 | objid::bigint AS key FROM pg_locks"
    " WHERE locktype = 'advisory' AND objsubid = 1"
    " AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"
)
_PIN = (
    f"WITH pin AS MATERIALIZED (SELECT {LockKind.PIN.key()} + {NOW_MICROSECONDS} AS key)"
    " SELECT key, pg_advisory_lock_shared(key) FROM pin"
)
_OLDEST_PIN = (
    f"SELECT least(min(key) - {LockKind.PIN.key()}, (extract(epoch FROM now()) * 1e6)::bigint)"
    f" FROM ({_HELD_KEYS}) AS held WHERE key >> {VALUE_BITS} = {LockKind.PIN.value}"
)
_UNLOCKED_SESSIONS = f"SELECT id, lock_key NOT IN ({_HELD_KEYS}) FROM live_sessions"


class PostgresCoordinator(Coordinator):
    """A folder in `work_folder` may outlast the record of its session, and is reaped as well."""

    can_lose_locks = True

    def __init__(self, backend: PostgresBackend, work_folder: str) -> None:
        super().__init__()
        self._backend = backend
        self._run, self._ask = backend.run, backend.ask
        self._work_folder = work_folder
        # The server does not tell a connection's threads apart, so they take turns here.
        self._locking, self._reaping, self._joining = (threading.RLock() for _ in range(3))
        self._turns: dict[int, threading.Lock] = {}
        self._pins: list[int] = []
        self._has_joined = False
        backend.on_reconnect = self._resume

    def lock(self, names: Iterable[str], exclusive: bool) -> AbstractContextManager[None]:
        keys = sorted({LockKind.LOCATION.key_of(name, _LOCATION_LOCKS) for name in names})
        return self._hold([(_EVERYTHING, False), *((key, exclusive) for key in keys)])

    def lock_everything(self, exclusive: bool) -> AbstractContextManager[None]:
        keys = map(LockKind.LOCATION.key, range(_LOCATION_LOCKS))
        return self._hold([(_EVERYTHING, True)] if exclusive else [(key, False) for key in keys])

    @contextmanager
    def _hold(self, locks: Sequence[tuple[int, bool]]) -> Iterator[None]:
        def each(function: str) -> str:
            return (
                f"SELECT CASE WHEN is_sole THEN {function}(key) ELSE {function}_shared(key) END"
                " FROM unnest(?::bigint[], ?::boolean[]) AS wanted (key, is_sole)"
            )

        arrays = list(map(list, zip(*locks, strict=True)))
        with self._locking:
            try:
                with self._backend.holding_after(each("pg_advisory_lock"), *arrays):
                    yield
            finally:  # a wait that is interrupted may have got some of them
                self._backend.release(each("pg_advisory_unlock"), *arrays)

    @contextmanager
    def turn(self, name: str, cancellation: Cancellation) -> Iterator[None]:
        key = LockKind.TURN.key_of(name)
        among_threads = self._turns.setdefault(key, threading.Lock())
        while not among_threads.acquire(timeout=_TURN_POLL_SECONDS):
            cancellation.check()
        try:
            while True:
                with self._trying(key) as is_ours:
                    if is_ours:
                        yield
                        return
                cancellation.sleep(_TURN_POLL_SECONDS)
        finally:
            among_threads.release()

    def term(self) -> int:
        return self._backend.connections_made

    def require_locks(self) -> None:
        self._ask("SELECT 1")

    def join(self) -> None:
        with self._joining:
            if not self._has_joined:
                key = LockKind.SESSION.key_of(self.session)
                with self._backend.holding_after("SELECT pg_advisory_lock(?)", key):
                    self._run(
                        "INSERT INTO live_sessions (id, lock_key) VALUES (?, ?)"
                        " ON CONFLICT (id) DO UPDATE SET is_dead = 0",
                        *(self.session, key),
                    )
                    self._has_joined = True

    def leave(self) -> None:
        with self._joining:
            while self._pins:
                self._backend.release("SELECT pg_advisory_unlock_shared(?)", self._pins.pop())
            if self._has_joined:
                self._has_joined = False
                key = LockKind.SESSION.key_of(self.session)
                self._backend.release("SELECT pg_advisory_unlock(?)", key)

    def is_known(self, session: str) -> bool:
        return bool(self._ask("SELECT 1 FROM live_sessions WHERE id = ?", session))

    def reap(self, clear_up: Callable[[str], bool]) -> None:
        with self._reaping:
            # Folders come first, since a session joins before it makes one.
            suspects = dict.fromkeys(os.listdir(self._work_folder), True)
            suspects.update(self._ask(_UNLOCKED_SESSIONS))
            for session in (session for session, is_free in suspects.items() if is_free):
                with suppress(OSError, StorageError):
                    self._reap(session, clear_up)

    def _reap(self, session: str, clear_up: Callable[[str], bool]) -> None:
        with self._trying(LockKind.SESSION.key_of(session)) as is_free:
            if is_free and not (self._has_joined and session == self.session):
                # It cannot come back from now on, even if we lose its lock while we clear up.
                self._run("UPDATE live_sessions SET is_dead = 1 WHERE id = ?", session)
                if clear_up(session):
                    with suppress(FileNotFoundError):
                        shutil.rmtree(os.path.join(self._work_folder, session))
                    self._run("DELETE FROM live_sessions WHERE id = ?", session)

    @contextmanager
    def pinned(self) -> Iterator[None]:
        ((key, _),) = self._ask(_PIN)
        self._pins.append(key)
        try:
            yield
        finally:
            with suppress(ValueError):  # the session has left
                self._pins.remove(key)
                self._backend.release("SELECT pg_advisory_unlock_shared(?)", key)

    def oldest_pin_ns(self) -> int:
        return int(self._ask(_OLDEST_PIN)[0][0]) * 1000

    @contextmanager
    def _trying(self, key: int) -> Iterator[bool]:
        with self._backend.holding_after("SELECT pg_try_advisory_lock(?)", key) as ((is_ours,),):
            try:
                yield is_ours
            finally:
                if is_ours:
                    self._backend.release("SELECT pg_advisory_unlock(?)", key)

    def _resume(self) -> None:
        """Go on after a new connection: as the same session, unless that was taken for dead."""
        for key in list(self._pins):
            self._ask("SELECT pg_advisory_lock_shared(?)", key)
        if not self._has_joined:
            return
        key = LockKind.SESSION.key_of(self.session)
        self._ask("SELECT pg_advisory_lock(?)", key)
        if not self._ask("SELECT 1 FROM live_sessions WHERE id = ? AND is_dead = 0", self.session):
            self._ask("SELECT pg_advisory_unlock(?)", key)
            self.session, self._has_joined = uuid.uuid4().hex, False
