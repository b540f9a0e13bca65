"""IP addresses and networks. IPv4 is done by Polars, and IPv6 once for each distinct value."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

import polars as pl

from warre.core.frames.batch_kernels import map_distinct
from warre.core.types.data_types import BOOLEAN, STRING
from warre.udfs.binding import Invocation, Scalar
from warre.udfs.checks.declaring import checks_integer, checks_text
from warre.udfs.kernels.lists import in_batches
from warre.udfs.registry import Example, scalar
from warre.udfs.signatures import STRICT_TEXT, WHOLE, parameters

_OCTET = "(?:25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])"
_IPV4 = rf"\A{_OCTET}(?:\.{_OCTET}){{3}}\z"


def _ipv4_numbers(texts: pl.Series) -> pl.Series:
    octets = texts.set(~texts.str.contains(_IPV4), None).str.splitn(".", 4).struct.unnest()
    a, b, c, d = (pl.col(name).cast(pl.Int64) for name in octets.columns)
    return octets.select(((a * 256 + b) * 256 + c) * 256 + d).to_series()


def _address(text: str) -> IPv4Address | IPv6Address | None:
    try:
        address = ip_address(text.strip().removeprefix("[").removesuffix("]"))
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


@lru_cache(maxsize=4096)
def _network(text: str) -> IPv4Network | IPv6Network | None:
    try:
        return ip_network(text.strip(), strict=False)
    except ValueError:
        return None


def _with_the_rest(
    answers: pl.Series, answer: Callable[..., object], *arguments: pl.Series
) -> pl.Series:
    rows = (answers.is_null() & arguments[0].is_not_null()).arg_true()
    if rows.is_empty():
        return answers
    rest = map_distinct(answer, [each.gather(rows) for each in arguments], answers.dtype)
    return answers.scatter(rows, rest)


def _known_network(text: str) -> str | None:
    return None if _network(text) else "write a network as '10.0.0.0/8' or '2001:db8::/32'"


@scalar(
    "ip_in_network",
    "ip_in_network(address, network)",
    Example("ip_in_network('10.1.2.3', '10.0.0.0/8')", "true"),
)
@checks_text(1, _known_network)
def ip_in_network(call: Invocation) -> Scalar:
    """Whether an IPv4 or IPv6 address is in the network, or NULL if it is no address.

    An IPv4 address that is written as IPv6, such as `::ffff:10.1.2.3`, counts as IPv4.
    """

    def ipv4_bounds(text: str) -> dict[str, int] | None:
        network = _network(text)
        if isinstance(network, IPv4Network):
            return {"low": int(network[0]), "high": int(network[-1])}
        return None if network is None else {"low": 1, "high": 0}

    def holds(text: str, cidr: str) -> bool | None:
        address, network = _address(text), _network(cidr)
        return None if address is None or network is None else address in network

    def kernel(texts: pl.Series, networks: pl.Series) -> pl.Series:
        bounds = map_distinct(
            ipv4_bounds, [networks], pl.Struct({"low": pl.Int64, "high": pl.Int64})
        )
        numbers, (low, high) = _ipv4_numbers(texts), bounds.struct.unnest()
        return _with_the_rest((numbers >= low) & (numbers <= high), holds, texts, networks)

    return in_batches(parameters(call, STRICT_TEXT, STRICT_TEXT), BOOLEAN, kernel)


@scalar(
    "ip_network",
    "ip_network(address, bits[, ipv6_bits])",
    Example("ip_network('10.1.2.3', 24)", "10.1.2.0/24"),
)
@checks_integer(
    slice(1, 3), lambda bits: None if 0 <= bits <= 128 else "a prefix has 0 to 128 bits"
)
def network_of(call: Invocation) -> Scalar:
    """The network of the address's first so many bits, or NULL if it is no address.

    IPv4 has 32 bits, and keeps them all if more are asked for.
    """

    def cut(text: str, bits: int, ipv6_bits: int | None = None) -> str | None:
        address = _address(text)
        if isinstance(address, IPv6Address):
            bits = bits if ipv6_bits is None else ipv6_bits
            return str(IPv6Network((int(address), bits), False)) if 0 <= bits <= 128 else None
        return str(IPv4Network((address, min(bits, 32)), False)) if address and bits >= 0 else None

    def kernel(texts: pl.Series, *bits: pl.Series) -> pl.Series:
        kept, number = pl.when(pl.lit(bits[0]) >= 0).then(bits[0].clip(0, 32)), pl.col("number")
        rows = pl.select(number=_ipv4_numbers(texts), kept=kept)
        rows = rows.with_columns(number - number % pl.lit(2, pl.Int64).pow(32 - pl.col("kept")))
        octets = (number // 256**place % 256 for place in (3, 2, 1, 0))
        networks = rows.select(pl.format("{}.{}.{}.{}/{}", *octets, "kept")).to_series()
        return _with_the_rest(networks, cut, texts, *bits)

    return in_batches(parameters(call, STRICT_TEXT, WHOLE, optional=[WHOLE]), STRING, kernel)
