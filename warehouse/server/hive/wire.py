"""The bytes on a client's socket: a SASL PLAIN login, and then frames that start with a length."""

from __future__ import annotations

import select
import socket
import struct
import time
from collections.abc import Callable
from contextlib import suppress

from warre.core.errors import WarreError

MOST_LOGIN_BYTES = 4096
MOST_MESSAGE_BYTES = 16 << 20
LOGIN_SECONDS = 10

_MESSAGE_SECONDS = 300  # to send or to take one whole message
_CHUNK = 1 << 18
_START, _OK, _BAD, _COMPLETE = 1, 2, 3, 5
_SASL_HEADER, _FRAME_HEADER = struct.Struct(">BI"), struct.Struct(">I")


class BadMessage(Exception):
    """The client broke the protocol or a limit, and loses its socket."""


class Wire:
    """A client's socket. Its methods raise OSError or EOFError once the client has gone."""

    def __init__(self, client: socket.socket) -> None:
        self._socket = client

    def log_in(self, check: Callable[[str, str], None]) -> str:
        """The client's user name, once `check` has passed it and its password."""
        try:
            user, password = self._credentials(time.monotonic() + LOGIN_SECONDS)
            check(user, password)
        except (BadMessage, WarreError) as refusal:
            with suppress(OSError):
                self._send_sasl(_BAD, str(refusal).encode())
            raise BadMessage(str(refusal)) from None
        self._send_sasl(_COMPLETE, b"")
        return user

    def receive(self, patience: float) -> bytes | None:
        """The next message, or None if none starts within so many seconds."""
        try:
            first = self._read(1, time.monotonic() + patience)
        except TimeoutError as error:
            if error.errno:  # the system's own: the client no longer answers
                raise
            return None
        deadline = time.monotonic() + _MESSAGE_SECONDS
        (size,) = _FRAME_HEADER.unpack(first + self._read(_FRAME_HEADER.size - 1, deadline))
        _check_size(size, MOST_MESSAGE_BYTES)
        return self._read(size, deadline)

    def send(self, message: bytes) -> None:
        self._socket.settimeout(_MESSAGE_SECONDS)
        self._socket.sendall(_FRAME_HEADER.pack(len(message)) + message)

    def has_stopped_waiting(self) -> bool:
        """A client that waits for an answer neither sends more nor hangs up."""
        poller = select.poll()
        poller.register(self._socket, select.POLLIN)
        return bool(poller.poll(0))

    def _credentials(self, deadline: float) -> tuple[str, str]:
        if self._sasl_message((_START,), deadline) != b"PLAIN":
            raise BadMessage("only SASL PLAIN is supported, with a user and a password")
        try:
            _, user, password = self._sasl_message((_OK, _COMPLETE), deadline).decode().split("\0")
        except ValueError:
            raise BadMessage("expected a user and a password in UTF-8") from None
        return user, password

    def _sasl_message(self, statuses: tuple[int, ...], deadline: float) -> bytes:
        status, size = _SASL_HEADER.unpack(self._read(_SASL_HEADER.size, deadline))
        if status not in statuses:
            raise BadMessage("expected a login by SASL PLAIN, with a user and a password")
        _check_size(size, MOST_LOGIN_BYTES)
        return self._read(size, deadline)

    def _send_sasl(self, status: int, payload: bytes) -> None:
        self._socket.sendall(_SASL_HEADER.pack(status, len(payload)) + payload)

    def _read(self, size: int, deadline: float) -> bytes:
        """Memory grows with what comes, and not with what was announced."""
        received = bytearray()
        while len(received) < size:
            if (seconds := deadline - time.monotonic()) <= 0:
                raise TimeoutError
            self._socket.settimeout(seconds)
            if not (chunk := self._socket.recv(min(size - len(received), _CHUNK))):
                raise EOFError
            received += chunk
        return bytes(received)


def _check_size(size: int, most: int) -> None:
    if size > most:
        raise BadMessage(f"a message of {size:,} bytes is past the limit of {most:,}")
