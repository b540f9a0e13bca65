"""What a client's handles stand for: sessions, and queries with the reader's place in each."""

from __future__ import annotations

import secrets
import threading
from dataclasses import dataclass

from TCLIService.ttypes import THandleIdentifier, TOperationState

from warre.server.connection import ClientConnection
from warre.server.errors import Gone
from warre.server.hive.messages import Struct
from warre.server.query import Query, State

_MOST_OPERATIONS = 1000  # of one session, whose client may never close them


@dataclass(frozen=True, eq=False)
class HiveSession:
    connection: ClientConnection
    version: int  # of the protocol


class Operation:
    def __init__(self, session: HiveSession, query: Query, timeout: int | None = None) -> None:
        self.session = session
        self.query = query
        self.next_row = 0
        self.next_log_line = 0
        self._has_timed_out = False
        if timeout and timeout > 0:
            threading.Thread(target=self._time_out, args=[timeout], name="warre-timeout").start()

    def state(self) -> int:
        """FINISHED means that rows can be fetched, as it does for Hive's own fetch tasks."""
        state: int
        match self.query.state:
            case State.QUEUED:
                state = TOperationState.PENDING_STATE
            case State.FAILED:
                state = TOperationState.ERROR_STATE
            case State.CANCELLED if self._has_timed_out:
                state = TOperationState.TIMEDOUT_STATE
            case State.CANCELLED:
                state = TOperationState.CANCELED_STATE
            case State.RUNNING if not self.query.is_readable:
                state = TOperationState.RUNNING_STATE
            case _:
                state = TOperationState.FINISHED_STATE
        return state

    def new_log_lines(self, most: int | None = None) -> list[str]:
        lines = self.query.log[self.next_log_line :][:most]
        self.next_log_line += len(lines)
        return lines

    def close(self) -> None:
        self.query.close()

    def _time_out(self, seconds: int) -> None:
        """The thread ends with the query, since a client may never close the operation."""
        if not self.query.wait(min(seconds, threading.TIMEOUT_MAX)):
            self._has_timed_out = True
            self.query.cancel()


class Handles:
    """The open sessions and operations. Only the user who opened one can use it.

    All sockets share them, since a client may cancel a query over a second socket.
    """

    def __init__(self) -> None:
        self._sessions: dict[bytes, HiveSession] = {}
        self._operations: dict[bytes, Operation] = {}
        self._lock = threading.Lock()

    def add_session(self, session: HiveSession) -> Struct:
        identifier = _new_identifier()
        with self._lock:
            self._sessions[_key(identifier)] = session
        return identifier

    def add_operation(self, operation: Operation) -> Struct:
        identifier = _new_identifier()
        with self._lock:
            self._operations[_key(identifier)] = operation
            own = self._operations_of(operation.session)
            if len(own) > _MOST_OPERATIONS:
                oldest = next(key for key in own if not self._operations[key].query.is_open)
                self._operations.pop(oldest).close()
        return identifier

    def session(self, handle: Struct, user: str) -> HiveSession:
        session = self._sessions.get(_key(handle.sessionId))
        if session is None or session.connection.actor.user != user:
            raise Gone("Invalid SessionHandle: the session has been closed; connect again")
        session.connection.touch()
        return session

    def operation(self, handle: Struct, user: str) -> Operation:
        operation = self._operations.get(_key(handle.operationId))
        if operation is None or operation.session.connection.actor.user != user:
            raise Gone("Invalid OperationHandle: the operation has been closed")
        operation.session.connection.touch()
        return operation

    def close_operation(self, handle: Struct, user: str) -> None:
        self.operation(handle, user).close()
        with self._lock:
            self._operations.pop(_key(handle.operationId), None)

    def close_session(self, session: HiveSession) -> None:
        with self._lock:
            self._sessions = {k: each for k, each in self._sessions.items() if each is not session}
            for key in self._operations_of(session):
                self._operations.pop(key).close()
        session.connection.close()

    def _operations_of(self, session: HiveSession) -> list[bytes]:
        return [key for key, each in self._operations.items() if each.session is session]


def _new_identifier() -> Struct:
    return THandleIdentifier(secrets.token_bytes(16), secrets.token_bytes(16))


def _key(identifier: Struct) -> bytes:
    return bytes(identifier.guid + identifier.secret)
