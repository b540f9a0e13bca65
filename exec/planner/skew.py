"""Shares out the rows of a join's oversized partitions among several tasks."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from statistics import median_low

from warre.exec.shuffle.shares import Share

Shares = tuple[Share, Share]
"""What one task gets of each side."""

_SMALLEST_SKEW = 32 << 20
_TIMES_THE_MEDIAN = 3


def split_skewed(
    tasks: Sequence[Shares], may_replicate: tuple[bool, bool], limit: int
) -> Iterator[Shares]:
    """Cut a partition that is far larger than the median into pieces, one for each task.

    Each piece meets the other side's whole partition, so that side must allow replication.
    """
    median = median_low(first.size + second.size for first, second in tasks)
    largest = min(max(median * _TIMES_THE_MEDIAN, _SMALLEST_SKEW), 2 * limit)
    for first, second in tasks:
        if first.size > max(largest, 2 * second.size) and may_replicate[1]:
            yield from ((piece, second) for piece in first.cut(max(largest, second.size)))
        elif second.size > max(largest, 2 * first.size) and may_replicate[0]:
            yield from ((first, piece) for piece in second.cut(max(largest, first.size)))
        else:
            yield first, second
