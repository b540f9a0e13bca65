"""Lets a task that runs again draw the same random numbers, and so make the same rows."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from random import Random

_SEEDS: ContextVar[Random | None] = ContextVar("seeds", default=None)


@contextmanager
def seeded_with(seed: str) -> Iterator[None]:
    """Seed the random functions in the expressions that this thread lowers within the block."""
    token = _SEEDS.set(Random(seed))
    try:
        yield
    finally:
        _SEEDS.reset(token)


def next_seed() -> int | None:
    """The next seed for a random function, or None outside `seeded_with`."""
    seeds = _SEEDS.get()
    return seeds.getrandbits(128) if seeds else None
