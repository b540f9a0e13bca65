"""The console's socket, its limits and its thread."""

from __future__ import annotations

import asyncio
import ssl
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from typing import Any

from tornado.httpserver import HTTPServer
from tornado.iostream import IOStream
from tornado.netutil import bind_sockets

from warre.server.addresses import first_of_the_greediest, network_of
from warre.server.console.guards import LOOPBACK_NAMES
from warre.server.console.routes import application
from warre.server.network import Endpoint
from warre.server.passwords import Passwords
from warre.server.service import QueryService

_MOST_BODY_BYTES = 1 << 20  # page/api.js has the same limit
_MOST_HEADER_BYTES = 64 << 10
_MOST_SOCKETS = 500
_SECONDS_TO_SEND = 30


class Console:
    """Binds at once. Browsers may call it by `host`, by a loopback name or by one of `names`."""

    def __init__(
        self,
        service: QueryService,
        passwords: Passwords,
        host: str,
        port: int,
        tls: ssl.SSLContext | None = None,
        names: Sequence[str] = (),
    ) -> None:
        self._sockets = bind_sockets(port, host)
        self._application = application(service, passwords, [*LOOPBACK_NAMES, host, *names])
        self._tls = tls
        self._thread = threading.Thread(target=self._run, name="warre-console", daemon=True)
        self._stopped: Future[None] = Future()
        self.port: int = self._sockets[0].getsockname()[1]
        self.url = Endpoint(host, tls, tuple(names)).web_url(self.port)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        """The service keeps the connections of those who had signed in, until it closes."""
        self._stopped.set_result(None)
        if self._thread.is_alive():
            self._thread.join()
        for socket in self._sockets:
            socket.close()

    def _run(self) -> None:
        asyncio.run(self._serve())

    async def _serve(self) -> None:
        server = _BoundedServer(
            self._application,
            ssl_options=self._tls,
            max_header_size=_MOST_HEADER_BYTES,
            max_body_size=_MOST_BODY_BYTES,
            max_buffer_size=_MOST_BODY_BYTES + _MOST_HEADER_BYTES,
            idle_connection_timeout=_SECONDS_TO_SEND,
            body_timeout=_SECONDS_TO_SEND,
        )
        server.add_sockets(self._sockets)
        await asyncio.wrap_future(self._stopped)
        server.stop()
        await server.close_all_connections()


class _BoundedServer(HTTPServer):
    """Leaves file descriptors for the queries, and room for users, whatever strangers open."""

    def initialize(self, *arguments: Any, **options: Any) -> None:
        super().initialize(*arguments, **options)
        self._networks: dict[IOStream, str | None] = {}  # the oldest first

    def handle_stream(self, stream: IOStream, address: tuple[Any, ...]) -> None:
        self._networks = {each: at for each, at in self._networks.items() if not each.closed()}
        if len(self._networks) >= _MOST_SOCKETS:
            first_of_the_greediest(self._networks).close()
        self._networks[stream] = network_of(address[0])
        super().handle_stream(stream, address)
