"""Accepts HiveServer2's clients, and gives each a thread."""

from __future__ import annotations

import logging
import socket
import socketserver
import ssl
import threading
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from warre.audit.actor import Actor
from warre.server.addresses import first_of_the_greediest, network_of
from warre.server.hive.conversation import HIVE, Conversation
from warre.server.hive.operations import Handles
from warre.server.hive.wire import LOGIN_SECONDS, BadMessage, Wire
from warre.server.passwords import Passwords
from warre.server.service import QueryService

_log = logging.getLogger(__name__)

_SPARE_SOCKETS = 100  # beyond the limit on connections: for logins, and to cancel by
_SECONDS_TO_NOTICE_A_STOP = 0.1


@dataclass(eq=False)
class _Client:
    socket: socket.socket
    address: str
    is_logged_in: bool = False
    login: Future[None] | None = None
    is_hung_up: bool = False

    def hang_up(self) -> None:
        """Wake the client's thread by shutting the plain socket. That thread closes TLS."""
        self.is_hung_up = True
        if self.login:
            self.login.cancel()
        with suppress(OSError):
            socket.socket.shutdown(self.socket, socket.SHUT_RDWR)


class HiveServer(socketserver.TCPServer):
    """`host` is an IP address. It listens at once, and answers from `start` to `stop`."""

    allow_reuse_address = True
    request_queue_size = 128

    def __init__(
        self,
        service: QueryService,
        passwords: Passwords,
        host: str,
        port: int,
        tls: ssl.SSLContext | None = None,
    ) -> None:
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        super().__init__((host, port), socketserver.BaseRequestHandler)
        self.port: int = self.server_address[1]
        self._service = service
        self._passwords = passwords
        self._tls = tls
        self._handles = Handles()
        self._clients: dict[_Client, threading.Thread] = {}  # the oldest first

    def start(self) -> None:
        pause = _SECONDS_TO_NOTICE_A_STOP
        threading.Thread(target=self.serve_forever, args=[pause], name="warre-hive").start()

    def stop(self) -> None:
        self.shutdown()
        self.server_close()
        clients = self._clients.copy()
        for client in clients:
            client.hang_up()
        for thread in clients.values():
            thread.join()

    def verify_request(self, request: Any, client_address: Any) -> bool:
        """At the limit, drop an old socket that has not logged in, to let others in."""
        clients = list(self._clients)
        if len(clients) < self._service.limits.connections + _SPARE_SOCKETS:
            return True
        if strangers := {c: network_of(c.address) for c in clients if not c.is_logged_in}:
            self._clients.pop(stranger := first_of_the_greediest(strangers), None)
            stranger.hang_up()
        return bool(strangers)

    def process_request(self, request: Any, client_address: Any) -> None:
        request.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        request.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, True)
        request.settimeout(LOGIN_SECONDS)
        if self._tls:
            request = self._tls.wrap_socket(request, True, do_handshake_on_connect=False)
        client = _Client(request, client_address[0])
        thread = threading.Thread(target=self._serve, args=[client])
        self._clients[client] = thread
        thread.start()

    def handle_error(self, request: Any, client_address: Any) -> None:
        _log.warning("could not accept a connection from %s", client_address[0])

    def _check(self, client: _Client, user: str, password: str) -> None:
        actor = Actor(user, HIVE, client.address)
        client.login = self._service.logins.attempt(actor, password, self._passwords)
        if client.is_hung_up:
            client.login.cancel()
        client.login.result()

    def _serve(self, client: _Client) -> None:
        """The first read makes the TLS handshake, so that counts as time to log in."""
        try:
            wire = Wire(client.socket)
            user = wire.log_in(partial(self._check, client))
            client.is_logged_in = True
            Conversation(wire, user, client.address, self._service, self._handles).run()
        except BadMessage as reason:
            _log.warning("closed a connection from %s: %s", client.address, reason)
        except (OSError, EOFError, CancelledError):
            pass  # the client has gone
        finally:
            client.socket.close()
            self._clients.pop(client, None)
