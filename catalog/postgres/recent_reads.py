"""Saves round trips, by keeping the answers to reads for as long as nobody commits a change."""

from __future__ import annotations

import threading
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from typing import Any

_MOST_ROWS = 20_000


class RecentReads(threading.local):
    """One thread's. The metastore counts its commits, and the answers go when that count moves."""

    def __init__(self) -> None:
        self.is_allowed = False
        self.is_checked = False
        self._version: Hashable = None
        self._answers: dict[Hashable, list[Any]] = {}
        self._rows = 0

    @contextmanager
    def allowed(self) -> Iterator[None]:
        """The answers may be used inside, once they have been checked again."""
        outer, self.is_allowed = self.is_allowed, True
        self.is_checked &= outer
        try:
            yield
        finally:
            self.is_allowed = outer

    def check(self, version: Hashable) -> None:
        if version != self._version:
            self._version, self._answers, self._rows = version, {}, 0
        self.is_checked = True

    def find(self, read: Hashable) -> list[Any] | None:
        rows = self._answers.get(read) if self.is_checked else None
        return None if rows is None else list(rows)

    def keep(self, read: Hashable, rows: list[Any]) -> None:
        if self._rows + len(rows) >= _MOST_ROWS:
            self._answers, self._rows = {}, 0
        if len(rows) < _MOST_ROWS:
            self._answers[read] = list(rows)
            self._rows += len(rows) + 1
