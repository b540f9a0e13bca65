"""IP addresses and UUIDs, to and from their text and their bytes."""

from __future__ import annotations

import ipaddress
import socket
from contextlib import suppress

import polars as pl

from warre.core.errors import SemanticError
from warre.core.frames.batch_kernels import over_values

_IPV4_PREFIX = bytes(10) + b"\xff\xff"
_UUID = r"^([0-9a-f]{8})-([0-9a-f]{4})-([0-9a-f]{4})-([0-9a-f]{4})-([0-9a-f]{12})$"


def read_address(text: pl.Expr) -> pl.Expr:
    return over_values(_packed, [text], pl.Binary())


def address_text(address: pl.Expr) -> pl.Expr:
    return over_values(lambda packed: str(unpacked(packed)), [address], pl.String())


def address_of_bytes(data: pl.Expr) -> pl.Expr:
    return over_values(_mapped, [data], pl.Binary())


def is_in_network(network: str, address: pl.Expr) -> pl.Expr:
    try:
        block = ipaddress.ip_network(network if "/" in network else "")
    except ValueError:
        raise SemanticError(f"{network!r} is no network; write one such as '10.0.0.0/8'") from None
    first, last = (pl.lit(_mapped(block[at].packed), pl.Binary) for at in (0, -1))
    return (address >= first) & (address <= last)


def unpacked(address: bytes) -> ipaddress.IPv4Address | ipaddress.IPv6Address:
    return ipaddress.ip_address(address.removeprefix(_IPV4_PREFIX))


def read_uuid(text: pl.Expr) -> pl.Expr:
    return text.str.to_lowercase().str.extract(_UUID, 0)


def uuid_bytes(uuid: pl.Expr) -> pl.Expr:
    return uuid.str.replace_all("-", "", literal=True).str.decode("hex")


def uuid_of_bytes(data: pl.Expr) -> pl.Expr:
    groups = _UUID.replace(")-(", ")(")
    return read_uuid(data.bin.encode("hex").str.replace(groups, "${1}-${2}-${3}-${4}-${5}"))


def _packed(text: str) -> bytes | None:
    with suppress(OSError, ValueError):
        return _mapped(socket.inet_pton(socket.AF_INET6 if ":" in text else socket.AF_INET, text))
    return None


def _mapped(data: bytes) -> bytes | None:
    return {4: _IPV4_PREFIX + data, 16: data}.get(len(data))
