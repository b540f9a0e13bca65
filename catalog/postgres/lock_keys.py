"""The keys of advisory locks. Every release that may open a warehouse must agree on them."""

from __future__ import annotations

from enum import IntEnum

from xxhash import xxh3_64_intdigest

VALUE_BITS = 56


class LockKind(IntEnum):
    """A key's top byte. Locks of the kinds up to WRITER are taken in this order."""

    PAIRING = 0x50
    TURN = 0x51
    EVERYTHING = 0x52
    LOCATION = 0x53
    WRITER = 0x54
    SESSION = 0x55
    PIN = 0x56

    def key(self, value: int = 0) -> int:
        return self << VALUE_BITS | value

    def key_of(self, name: str, among: int = 1 << VALUE_BITS) -> int:
        return self.key(xxh3_64_intdigest(name.encode(errors="surrogateescape")) % among)
