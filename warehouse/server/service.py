"""The query service, which every protocol shares: connections, their queries, and the history."""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from warre.audit.actor import Actor
from warre.audit.log import AuditLog
from warre.core.context import MemoryBudget
from warre.core.errors import WarreError
from warre.core.settings import MEMORY, Settings
from warre.guards.confinement import Confinement
from warre.server.accounts import Accounts
from warre.server.addresses import first_of_the_greediest
from warre.server.admission import Admission
from warre.server.connection import ClientConnection, Commons
from warre.server.errors import Gone, Refused
from warre.server.history import History
from warre.server.limits import Limits
from warre.server.login_queue import LoginQueue
from warre.server.passwords import Passwords
from warre.server.query import Query
from warre.session import Session
from warre.storage.address import Address
from warre.storage.store import Store

_log = logging.getLogger(__name__)

CONSOLE = "console"

_MOST_SECONDS_BETWEEN_SWEEPS = 2


class QueryService:
    """Safe to use from any thread. A user finds only their own queries."""

    def __init__(
        self,
        warehouse: Address | Path,
        settings: Mapping[str, str] | None = None,
        limits: Limits | None = None,
        confinement: Confinement | None = None,
        passwords: Passwords | None = None,
    ) -> None:
        """Every connection starts with `settings`. The default confinement is the strictest.

        `passwords` say whose account a name is, and whether grants apply.
        """
        self.warehouse = warehouse
        self.limits = limits = limits or Limits()
        self._settings = {**Settings(settings).texts, MEMORY.key: str(limits.least_share)}
        self._store = Store(warehouse, Settings(self._settings))  # a bad one fails the start
        self._accounts = Accounts(self._store.metastore, confinement or Confinement(), passwords)
        self._history = History(self._store.metastore, limits.history)
        self.admission = Admission(limits)
        self.audit = AuditLog.of(self._store, limits.audit_size)
        self.logins = LoginQueue(self.audit)
        self._commons = Commons(
            limits,
            self.admission,
            MemoryBudget(limits.result_memory),
            self._open_session,
            self._history.add,
            self.audit,
        )
        self._connections: dict[str, ClientConnection] = {}
        self._lock = threading.Lock()
        self._opening = threading.Lock()
        self._closed = threading.Event()
        self._sweeper = threading.Thread(target=self._sweep, name="warre-sweeper", daemon=True)
        self._sweeper.start()

    def connect(self, user: str, client: str, address: str | None = None) -> ClientConnection:
        """Open a connection for an authenticated user. `client` names the interface used."""
        actor = Actor(user, client, address)
        with self._opening:
            if self._closed.is_set():
                raise Gone("the server is stopping")
            if (
                len(self.connections()) >= (most := self.limits.connections)
                and not self._close_a_tab()
            ):
                refusal = Refused(
                    f"the server has its limit of {most} connections; try again later"
                )
                self.audit.login(actor, refusal)
                raise refusal
            connection = ClientConnection(actor, self._accounts.admit(user), self._commons)
            with self._lock:
                self._connections[connection.id] = connection
        return connection

    def connections(self) -> list[ClientConnection]:
        """The open connections of all users."""
        with self._lock:
            self._connections = {c.id: c for c in self._connections.values() if not c.is_closed}
            return list(self._connections.values())

    def query(self, query_id: str, user: str) -> Query:
        query = self._history.find(query_id, user)
        if query is None:
            raise Gone("the server no longer has this query")
        return query

    def queries(self, user: str) -> list[Query]:
        """A user's queued, running and recently ended queries, newest first."""
        return self._history.of(user)

    def cancel_all(self) -> None:
        for query in self._history.all():
            query.cancel()

    def close(self) -> None:
        with self._opening:
            self._closed.set()
        self._sweeper.join()
        self.logins.close()
        self.cancel_all()
        for connection in self.connections():
            connection.close()
        self._store_history()
        self.audit.close()
        self._store.close()

    def _close_a_tab(self) -> bool:
        """Make room. A closed tab never says so, and an open one calls though nobody is there."""
        tabs = [each for each in self.connections() if each.actor.client == CONSOLE]
        tabs.sort(key=lambda tab: tab.last_queried)
        while tabs:
            tabs.remove(tab := first_of_the_greediest({each: each.user for each in tabs}))
            if tab.close_unless_busy():
                return True
        return False

    def _open_session(self, user: str, login: str | None, warn: Callable[[str], None]) -> Session:
        return Session(
            self.warehouse,
            Settings(self._settings),
            warn,
            self._accounts.confinement_of(user),
            user,
            login,
        )

    def _store_history(self) -> None:
        with suppress(WarreError):  # a read-only or full warehouse is served all the same
            self._history.store()

    def _sweep(self) -> None:
        shortest = min(self.limits.idle_connection_seconds, self.limits.idle_result_seconds)
        while not self._closed.wait(min(shortest / 2, _MOST_SECONDS_BETWEEN_SWEEPS)):
            self._store_history()
            for connection in self.connections():
                connection.free_idle_results()
                try:
                    if connection.is_idle:
                        connection.close()
                except Exception:  # the others must still be freed
                    _log.exception("could not close an idle connection of %r", connection.user)
