"""The counters that users' mappers and reducers keep."""

from __future__ import annotations

import operator
from collections import Counter

_totals: Counter[str] = Counter()


def increment_counter(name: str, amount: int = 1) -> None:
    """Add to a counter of the running job, from a mapper, combiner, partitioner or reducer."""
    if not isinstance(name, str):
        raise TypeError(f"a counter's name is a str, not {name!r}")
    _totals[name] += operator.index(amount)


def take_counts() -> dict[str, int]:
    """What this process has counted since the last call."""
    counts = dict(_totals)
    _totals.clear()
    return counts
