"""A stage's rows as the planner sees them, wherever they are kept."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Protocol, Self, TypeVar

import polars as pl


class Rows(Protocol):
    """`size` is what they take in memory."""

    @property
    def rows(self) -> int: ...

    @property
    def size(self) -> int: ...

    def frames(self) -> Iterator[pl.DataFrame]: ...


class Share(Rows, ABC):
    """Some of a stage's output, such as a partition. The schema is known even with no rows."""

    schema: pl.Schema

    @property
    @abstractmethod
    def block_count(self) -> int:
        """At most so many reads fetch it."""

    @property
    def is_in_memory(self) -> bool:
        return False

    @abstractmethod
    def cut(self, size: int) -> Sequence[Self]:
        """The same rows in parts of about that size at most, or of one block."""

    @abstractmethod
    def followed_by(self, others: Sequence[Self]) -> Self: ...

    def column(self, name: str) -> pl.Series:
        parts = [frame[name] for frame in self.frames()]
        return pl.concat(parts) if parts else pl.Series(dtype=self.schema[name])


_Share = TypeVar("_Share", bound=Share)


def joined(parts: Sequence[_Share]) -> _Share:
    return parts[0].followed_by(parts[1:]) if len(parts) > 1 else parts[0]


def runs_within(sizes: Sequence[int], limit: int) -> Iterator[slice]:
    """Cut the items into runs of at most `limit` in all, or of one item. There is always a run."""
    start = total = 0
    for at, size in enumerate(sizes):
        if total and total + size > limit:
            yield slice(start, at)
            start, total = at, 0
        total += size
    yield slice(start, len(sizes))
