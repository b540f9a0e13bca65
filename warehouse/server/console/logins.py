"""Who has signed in. Each login is a connection to the service, known by a secret token."""

from __future__ import annotations

import asyncio
import secrets
import time
from typing import NamedTuple

from warre.audit.actor import Actor
from warre.core.errors import Forbidden
from warre.server.connection import ClientConnection
from warre.server.passwords import Passwords
from warre.server.query import Query
from warre.server.service import CONSOLE, QueryService

_SECONDS_TO_USE_A_TICKET = 30


class Logins:
    """Who is signed in to the console. Only the event loop's thread may use it."""

    def __init__(self, service: QueryService, passwords: Passwords) -> None:
        self._service = service
        self._passwords = passwords
        self._connections: dict[str, ClientConnection] = {}

    async def sign_in(self, user: str, password: str, address: str | None) -> str | None:
        """A new token, if the password is right."""
        actor = Actor(user, CONSOLE, address)
        try:
            await asyncio.wrap_future(
                self._service.logins.attempt(actor, password, self._passwords)
            )
        except Forbidden:
            return None
        connection = await asyncio.to_thread(self._service.connect, user, CONSOLE, address)
        token = secrets.token_urlsafe()
        self._connections = {t: c for t, c in self._connections.items() if not c.is_closed}
        self._connections[token] = connection
        return token

    def connection(self, token: str) -> ClientConnection | None:
        connection = self._connections.get(token)
        return None if connection is None or connection.is_closed else connection


class _Ticket(NamedTuple):
    query: Query
    expiry: float


class Tickets:
    """Single-use secrets for download URLs, since a browser's download can send no token."""

    def __init__(self) -> None:
        self._tickets: dict[str, _Ticket] = {}

    def issue(self, query: Query) -> str:
        self._drop_expired()
        secret = secrets.token_urlsafe()
        self._tickets[secret] = _Ticket(query, time.monotonic() + _SECONDS_TO_USE_A_TICKET)
        return secret

    def redeem(self, secret: str) -> Query | None:
        self._drop_expired()
        ticket = self._tickets.pop(secret, None)
        return ticket.query if ticket else None

    def _drop_expired(self) -> None:
        now = time.monotonic()
        self._tickets = {key: each for key, each in self._tickets.items() if each.expiry > now}
