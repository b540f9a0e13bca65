"""The shared backend. A session's statements and locks all go through its one connection.

So a session that has lost its locks cannot commit. It connects again only once every part of it
that relied on them has failed.
"""

from __future__ import annotations

import threading
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from warre.catalog.backend import BUSY_SECONDS, Backend
from warre.catalog.postgres.connection import SCHEMA, Answer, Connection, Request
from warre.catalog.postgres.dialect import only_changes_rows
from warre.catalog.postgres.lock_keys import LockKind
from warre.catalog.postgres.recent_reads import RecentReads
from warre.catalog.postgres.url import DatabaseUrl
from warre.catalog.sqlite import SqliteBackend
from warre.core.errors import (
    CommitInDoubt,
    ConnectionLost,
    DamagedMetastore,
    StorageError,
    WarreError,
)

PATIENCE_SECONDS = 30.0  # for a server that is restarting
NOW_MICROSECONDS = "(extract(epoch FROM clock_timestamp()) * 1e6)::bigint"

_SECONDS_BETWEEN_ATTEMPTS = 0.1
_LARGEST_BATCH = 2000
_BEGIN_WRITING = (
    Request("BEGIN"),
    Request(f"SET LOCAL lock_timeout = '{BUSY_SECONDS}s'"),
    Request(f"SELECT pg_advisory_xact_lock({LockKind.WRITER.key()})"),
)
_STATE = Request("SELECT format, token, commits FROM pairing")
_COUNT_COMMIT = Request("UPDATE pairing SET commits = commits + 1")
# Each transaction leaves a receipt, which tells whether it committed if the answer is lost.
_SAVE_RECEIPT = (
    "INSERT INTO receipts VALUES (?, ?, now())"
    " ON CONFLICT (client) DO UPDATE SET number = excluded.number, saved_at = excluded.saved_at"
)
_FORGET_RECEIPTS = "DELETE FROM receipts WHERE client = ? OR saved_at < now() - interval '1 year'"
_DISABLED_INDEXES = (
    "SELECT indexrelid::regclass::text FROM pg_index JOIN pg_class ON pg_class.oid = indrelid"
    f" WHERE relnamespace = '{SCHEMA}'::regnamespace AND NOT indisvalid"
)


class PostgresBackend(Backend):
    """Threads take turns on it. `connections_made` grows whenever it has to connect again."""

    def __init__(self, url: DatabaseUrl, warehouse: Path, shown_warehouse: str) -> None:
        super().__init__(url.public, str(warehouse), shown_warehouse)
        self.connections_made = 1
        self.on_reconnect: Callable[[], None] = lambda: None
        self.check_warehouse: Callable[[], None] = lambda: None
        self._url = url
        self._client = uuid.uuid4().hex
        self._lock = threading.RLock()
        self._connection = Connection(url, self._client)
        self._identity: list[Any] = []
        self._unsent: list[Request] | None = None  # None outside a transaction
        self._has_changes = False
        self._recent = RecentReads()
        self._holders = 0
        self._commits = 0
        self._down_since: float | None = None
        self._is_closed = False

    def bind(self, version: int, token: str) -> None:
        """From now on, refuse a database that no longer has this format and this pairing."""
        self._identity = [(version, token)]

    def close(self) -> None:
        with self._lock:
            if self._commits:
                self.release(_FORGET_RECEIPTS, self._client)
            self._is_closed = True
            self._connection.close()

    def require_in_place(self) -> None:
        self.check_warehouse()

    def recent_reads(self) -> AbstractContextManager[None]:
        return self._recent.allowed()

    def now_ns(self) -> int:
        return int(self.ask(f"SELECT {NOW_MICROSECONDS}")[0][0]) * 1000

    def run(self, statement: str, *parameters: object) -> list[Any]:
        request = Request(statement, parameters)
        with self._lock:
            if not only_changes_rows(statement):
                return self._read(request)
            if self._unsent is None:
                with self.transaction():
                    return self.run(statement, *parameters)
            self._has_changes = True
            self._unsent.append(request)  # it goes with the next one whose answer is needed
            if len(self._unsent) >= _LARGEST_BATCH:
                self.send([])
            return []

    def update(self, statement: str, *parameters: object) -> int:
        with self._lock:
            if self._unsent is None:
                with self.transaction():
                    return self.update(statement, *parameters)
            self._has_changes = True
            return self.send([Request(statement, parameters)])[-1].changed

    def ask(self, statement: str, *parameters: object) -> list[Any]:
        """Run a query whose answer may change with no commit, such as one about locks."""
        return self.send([Request(statement, parameters)])[0].rows

    def send(self, requests: Sequence[Request]) -> list[Answer]:
        """Run statements in one round trip, on a new connection if an idle one has broken."""
        with self._lock:
            if unsent := self._unsent:
                self._unsent = []
            try:
                return self._send([*(unsent or ()), *requests])[len(unsent or ()) :]
            except ConnectionLost:
                if self._holders or self._is_closed or not self._identity:
                    raise
            self._reconnect()
            return self._send(requests)

    @contextmanager
    def holding_after(self, statement: str, *parameters: object) -> Iterator[list[Any]]:
        """Take locks for the work inside, which fails if this connection breaks."""
        with ExitStack() as held:
            held.enter_context(self._recent.allowed())
            with self._lock:  # so that no other thread connects again in between
                answer, state = self.send([Request(statement, parameters), _STATE])
                self._check(state)
                held.enter_context(self._holding())
            yield answer.rows

    def release(self, statement: str, *parameters: object) -> None:
        """Run a statement that gives something up. The end of the connection does so as well."""
        with self._lock, suppress(WarreError):
            self._connection.send([Request(statement, parameters)])

    @contextmanager
    def transaction(self, on_commit: Callable[[], None] = lambda: None) -> Iterator[None]:
        self.require_in_place()
        with self._lock, self._begun([*_BEGIN_WRITING, _STATE]) as answers:
            self._check(answers[-1])
            self._unsent = []
            yield
            self._commit(on_commit)

    @contextmanager
    def changing_schema(self) -> Iterator[None]:
        """A transaction for a database that may have none of our tables."""
        with self._lock, self._begun(_BEGIN_WRITING):
            self._unsent = []
            yield
            self.send([Request("COMMIT")])

    def integrity_faults(self) -> list[str]:
        """PostgreSQL enforces the constraints itself, and reports damage as it reads."""
        return [f"the index {name} is invalid" for (name,) in self.ask(_DISABLED_INDEXES)]

    def copy_to(self, path: Path) -> None:
        with closing(SqliteBackend(path, Path(self._warehouse))) as copy:
            reads = [Request(table.select) for table in copy.stored_tables()]
            snapshot = Request("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
            with self._lock, self._begun([snapshot, _STATE, *reads]) as answers:
                self._require_same(answers[1])
                self.send([Request("COMMIT")])
            copy.replace_rows([answer.rows for answer in answers[2:]])
            if copy.has_unreadable_definition():
                raise self.damaged("a definition cannot be read")

    def _read(self, request: Request) -> list[Any]:
        recent = self._recent
        if self._has_changes or not recent.is_allowed:
            return self.send([request])[0].rows
        if (rows := recent.find(request)) is not None:
            return rows
        *states, answer = self.send([request] if recent.is_checked else [_STATE, request])
        for state in states:
            self._check(state)
        recent.keep(request, answer.rows)
        return answer.rows

    @contextmanager
    def _holding(self) -> Iterator[None]:
        with self._lock:
            self._holders += 1
        try:
            yield
        finally:
            with self._lock:
                self._holders -= 1

    @contextmanager
    def _begun(self, requests: Sequence[Request]) -> Iterator[list[Answer]]:
        try:
            answers = self.send(requests)
            with self._holding():
                yield answers
        finally:
            self._unsent, self._has_changes = None, False
            self._recent.is_checked = False
            with suppress(ConnectionLost):
                self._connection.roll_back()

    def _commit(self, on_commit: Callable[[], None]) -> None:
        self._commits += 1
        try:
            receipt = Request(_SAVE_RECEIPT, [self._client, self._commits])
            self.send([receipt, _COUNT_COMMIT, Request("COMMIT")])
            on_commit()
        except KeyboardInterrupt:
            if self._has_committed():
                on_commit()
            raise
        except ConnectionLost as loss:
            if not self._has_committed():
                raise ConnectionLost(f"{loss.message}, and nothing was changed") from None
            on_commit()

    def _has_committed(self) -> bool:
        """Read the receipt, once the transaction in doubt can no longer be running."""
        query = Request("SELECT number FROM receipts WHERE client = ?", [self._client])
        with suppress(ConnectionLost):
            self._connection.roll_back()
            return self._connection.send([query])[0].rows == [(self._commits,)]
        try:
            with closing(self._new_connection()) as other:
                *_, state, receipt = other.send([*_BEGIN_WRITING, _STATE, query])
            self._require_same(state)
        except WarreError as error:
            raise CommitInDoubt(
                "the connection to the metastore was lost during a commit, so it is not known "
                "whether the statement took effect; it did so either wholly or not at all, so "
                f"look before you run it again ({error.message})"
            ) from None
        return receipt.rows == [(self._commits,)]

    def _send(self, requests: Sequence[Request]) -> list[Answer]:
        try:
            return self._connection.send(requests)
        except DamagedMetastore as error:
            raise self.damaged(error.message) from None

    def _reconnect(self) -> None:
        self._connection = self._new_connection()
        self.connections_made += 1
        try:
            with self._holding():
                self._require_same(self._send([_STATE])[0])
                self.on_reconnect()
        except BaseException:
            self._connection.close()  # so that the next statement starts over
            raise

    def _new_connection(self) -> Connection:
        """Wait for a restart. Once that has taken too long, each call makes a single attempt."""
        self._down_since = self._down_since or time.monotonic()
        while True:
            try:
                connection = Connection(self._url, self._client, replaces_another=True)
            except ConnectionLost:
                if time.monotonic() > self._down_since + PATIENCE_SECONDS:
                    raise
                time.sleep(_SECONDS_BETWEEN_ATTEMPTS)
            else:
                self._down_since = None
                return connection

    def _check(self, state: Answer) -> None:
        self._require_same(state)
        self._recent.check((self.connections_made, *state.rows))

    def _require_same(self, state: Answer) -> None:
        if [row[:2] for row in state.rows] != self._identity:
            raise StorageError(
                f"the metastore {self.name} was upgraded, recovered or replaced while it was "
                "open; connect again"
            )
