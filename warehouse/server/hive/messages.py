"""Thrift calls and replies as bytes, by way of PyHive's bindings."""

from __future__ import annotations

from collections.abc import Container
from dataclasses import dataclass
from functools import cache
from typing import Any

from thrift.protocol import fastbinary
from thrift.protocol.TBinaryProtocol import TBinaryProtocol
from thrift.Thrift import TApplicationException, TMessageType
from thrift.transport.TTransport import TMemoryBuffer

from warre.server.hive.newer_calls import struct_named
from warre.server.hive.wire import MOST_MESSAGE_BYTES, BadMessage

Struct = Any
"""A request, a response or a part of one. The bindings have no annotations."""

_MOST_ITEMS = 10_000


@dataclass(frozen=True)
class Call:
    """One call from a client. `request` is None for a method that the server does not have."""

    method: str
    number: int
    request: Struct | None


def read_call(message: bytes, methods: Container[str]) -> Call:
    """Decoded in pure Python, which is safer than C for untrusted bytes and fast enough here."""
    protocol = TBinaryProtocol(
        TMemoryBuffer(message),
        string_length_limit=MOST_MESSAGE_BYTES,
        container_length_limit=_MOST_ITEMS,
    )
    try:
        method, _, number = protocol.readMessageBegin()
        if method not in methods:
            return Call(method, number, None)
        arguments = struct_named(f"{method}_args")()
        arguments.read(protocol)
        _validate(arguments.req)
    except Exception as error:  # the bindings fail in many ways
        raise BadMessage(f"a malformed message ({type(error).__name__})") from None
    return Call(method, number, arguments.req)


def reply(call: Call, response: Struct) -> bytes:
    result = struct_named(f"{call.method}_result")
    body: bytes = fastbinary.encode_binary(result(response), _layout(result))
    return _heading(call, TMessageType.REPLY) + body


def unknown_method(call: Call) -> bytes:
    """Clients try newer methods first, and fall back on this answer."""
    error = TApplicationException(TApplicationException.UNKNOWN_METHOD, "Invalid method name")
    body = TMemoryBuffer()
    error.write(TBinaryProtocol(body))
    return _heading(call, TMessageType.EXCEPTION) + bytes(body.getvalue())


def _validate(struct: Struct) -> None:
    struct.validate()
    for member in vars(struct).values():
        if hasattr(member, "validate"):
            _validate(member)


def _heading(call: Call, kind: int) -> bytes:
    heading = TMemoryBuffer()
    TBinaryProtocol(heading).writeMessageBegin(call.method, kind, call.number)
    return bytes(heading.getvalue())


@cache
def _layout(struct: Struct) -> list[object]:
    """The encoder wants `[class, fields]` at each depth, where these bindings have a tuple."""

    def converted(part: object) -> object:
        if not isinstance(part, tuple):
            return part
        return _layout(part[0]) if isinstance(part[0], type) else tuple(map(converted, part))

    return [struct, converted(struct.thrift_spec)]
