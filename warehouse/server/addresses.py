"""Tells clients apart by where they connect from, so that one cannot crowd out the others."""

from __future__ import annotations

import ipaddress
from collections import Counter
from collections.abc import Mapping
from typing import TypeVar

T = TypeVar("T")

_IPV6_NETWORK_BITS = 64  # one host may have all the addresses of such a network


def network_of(address: str | None) -> str | None:
    if address is None or ":" not in address:
        return address
    host = ipaddress.IPv6Address(address.partition("%")[0])
    return str(host.ipv4_mapped or ipaddress.ip_network((host, _IPV6_NETWORK_BITS), strict=False))


def first_of_the_greediest(owners: Mapping[T, str | None]) -> T:
    """The first thing of the owner who has the most: the fairest one to take away."""
    counts = Counter(owners.values())
    return max(owners, key=lambda thing: counts[owners[thing]])
