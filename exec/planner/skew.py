"""Shares out the rows of a join's oversized partitions among several tasks."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from statistics import median_low

from warre.exec.shuffle.blocks import Blocks

Shares = tuple[Blocks, Blocks]
"""What one task gets of each side."""

_SMALLEST_SKEW = 32 << 20
_TIMES_THE_USUAL = 3


def split_skewed(
    tasks: Sequence[Shares], may_replicate: tuple[bool, bool], limit: int
) -> Iterator[Shares]:
    """Where one side is far larger than usual, it is cut, and each piece gets the other whole."""
    usual = median_low(first.size + second.size for first, second in tasks)
    largest = min(max(usual * _TIMES_THE_USUAL, _SMALLEST_SKEW), 2 * limit)
    for first, second in tasks:
        if first.size > max(largest, 2 * second.size) and may_replicate[1]:
            yield from ((piece, second) for piece in first.cut(max(largest, second.size)))
        elif second.size > max(largest, 2 * first.size) and may_replicate[0]:
            yield from ((first, piece) for piece in second.cut(max(largest, first.size)))
        else:
            yield first, second
