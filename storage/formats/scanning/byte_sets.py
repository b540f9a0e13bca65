"""Turns sets of bytes, held as integer bitmaps, into the tables that the regex kernel reads."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby

from warre.core.scanning.kernels import codes


@lru_cache(maxsize=1024)
def set_table(inside: int, unsure: int) -> bytes:
    verdicts = bytes(
        codes.UNSURE if unsure >> symbol & 1 else inside >> symbol & 1
        for symbol in range(codes.END_OF_RECORD + 1)
    )
    stops = [byte for byte in range(256) if verdicts[byte] != codes.INSIDE] or [0xFF]
    return verdicts + _ranges_around(stops, 4) + _ranges_around(stops, 2)


def kinds_table(sets: Sequence[int]) -> bytes:
    """For each byte, the run of adjacent bytes that are in exactly the same sets.

    Each entry is two bytes: the first of the run, and its length minus one.
    """
    distinct, table = set(sets), b""
    for _, group in groupby(range(256), lambda byte: [each >> byte & 1 for each in distinct]):
        kind = list(group)
        table += bytes([kind[0], len(kind) - 1]) * len(kind)
    return table


def _ranges_around(members: list[int], count: int) -> bytes:
    """`count` byte ranges that cover the members as tightly as possible. They may wrap past 255."""
    pairs = zip(members, members[1:] + members[:1], strict=True)
    gaps = sorted(pairs, key=lambda pair: (pair[1] - pair[0] - 1) % 256, reverse=True)
    cuts = sorted(gaps[:count])
    ranges = [
        bytes([low, (high - low) % 256])
        for (_, low), (high, _) in zip(cuts, cuts[1:] + cuts[:1], strict=True)
    ]
    return b"".join((ranges * count)[:count])
