"""The query service, which every protocol shares: connections, their queries, and the history."""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable, Mapping
from pathlib import Path

from warre.core.context import MemoryBudget
from warre.core.settings import MEMORY, Settings
from warre.guards.confinement import Confinement
from warre.server.admission import Admission
from warre.server.connection import ClientConnection, Commons
from warre.server.errors import Gone, Refused
from warre.server.limits import Limits
from warre.server.query import Query
from warre.session import Session

_log = logging.getLogger(__name__)

_MOST_SECONDS_BETWEEN_SWEEPS = 10


class QueryService:
    """Safe to use from any thread. A user finds only their own queries."""

    def __init__(
        self,
        warehouse: Path,
        settings: Mapping[str, str] | None = None,
        limits: Limits | None = None,
        confinement: Confinement | None = None,
    ) -> None:
        """Every connection starts with `settings`. The default confinement is the strictest."""
        self.warehouse = warehouse
        self.limits = limits = limits or Limits()
        self._settings = {**Settings(settings).texts, MEMORY.key: str(limits.least_share)}
        self._confinement = confinement or Confinement()
        self.admission = Admission(limits)
        self._commons = Commons(
            limits,
            self.admission,
            MemoryBudget(limits.result_memory),
            self._open_session,
            self._record,
        )
        self._open_session("", lambda _: None).close()  # a bad warehouse fails the start
        self._connections: dict[str, ClientConnection] = {}
        self._history: dict[str, Query] = {}
        self._lock = threading.Lock()
        self._opening = threading.Lock()
        self._closed = threading.Event()
        self._sweeper = threading.Thread(target=self._sweep, name="warre-sweeper", daemon=True)
        self._sweeper.start()

    def connect(self, user: str, client: str) -> ClientConnection:
        """Open a connection for an authenticated user. `client` names the interface used."""
        with self._opening:
            if self._closed.is_set():
                raise Gone("the server is stopping")
            if len(self.connections()) >= self.limits.connections:
                most = self.limits.connections
                raise Refused(f"the server has its limit of {most} connections; try again later")
            connection = ClientConnection(user, client, self._commons)
            with self._lock:
                self._connections[connection.id] = connection
        return connection

    def connections(self) -> list[ClientConnection]:
        """The open connections of all users."""
        with self._lock:
            self._connections = {c.id: c for c in self._connections.values() if not c.is_closed}
            return list(self._connections.values())

    def query(self, query_id: str, user: str) -> Query:
        query = self._history.get(query_id)
        if query is None or query.user != user:
            raise Gone("the server no longer has this query")
        return query

    def queries(self, user: str) -> list[Query]:
        """A user's queued, running and recently ended queries, newest first."""
        with self._lock:
            return [query for query in reversed(self._history.values()) if query.user == user]

    def cancel_all(self) -> None:
        with self._lock:
            queries = list(self._history.values())
        for query in queries:
            query.cancel()

    def close(self) -> None:
        with self._opening:
            self._closed.set()
        self._sweeper.join()
        self.cancel_all()
        for connection in self.connections():
            connection.close()

    def _open_session(self, user: str, warn: Callable[[str], None]) -> Session:
        return Session(self.warehouse, Settings(self._settings), warn, self._confinement, user)

    def _record(self, query: Query) -> None:
        with self._lock:
            self._history[query.id] = query
            past = [each for each in self._history.values() if not each.is_open]
            for each in past[: max(0, len(past) - self.limits.history)]:
                del self._history[each.id]

    def _sweep(self) -> None:
        shortest = min(self.limits.idle_connection_seconds, self.limits.idle_result_seconds)
        while not self._closed.wait(min(shortest / 2, _MOST_SECONDS_BETWEEN_SWEEPS)):
            for connection in self.connections():
                connection.free_idle_results()
                try:
                    if connection.is_idle:
                        connection.close()
                except Exception:  # the others must still be freed
                    _log.exception("could not close an idle connection of %r", connection.user)
