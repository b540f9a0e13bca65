"""Decoded columns that stay in memory between statements, in room that no statement needs."""

from __future__ import annotations

import threading
from collections import OrderedDict
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import takewhile
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import polars as pl

ChunkKey = tuple[Hashable, int, int]
"""One version of a file, the number of a part of it, and the place of a column."""

_MOST_FILES_NOTED = 100_000


@dataclass(slots=True)
class _Chunk:
    values: pl.Series
    size: int
    statement: int  # the last to use it


class _Reads(NamedTuple):
    """The columns of a file that were read before some statement, and those up to its end."""

    before: frozenset[int]
    statement: int
    so_far: frozenset[int]


_UNREAD = _Reads(frozenset(), -1, frozenset())


class ColumnCache:
    """Gives up the least recently used chunks first. Any thread may use it."""

    def __init__(self) -> None:
        self.size = 0
        self._chunks: OrderedDict[ChunkKey, _Chunk] = OrderedDict()
        self._reads: dict[Hashable, _Reads] = {}
        self._lock = threading.Lock()

    def note_read(
        self, files: Iterable[Hashable], columns: frozenset[int], statement: int
    ) -> list[bool]:
        """Whether other statements have read all these columns of each file."""

        @cache  # so that files with the same past share one record
        def after(past: _Reads) -> _Reads:
            before = past.before if past.statement == statement else past.so_far
            return _Reads(before, statement, past.so_far | columns)

        repeats = []
        with self._lock:
            if len(self._reads) > _MOST_FILES_NOTED:
                self._reads.clear()
            for file in files:
                self._reads[file] = reads = after(self._reads.get(file, _UNREAD))
                repeats.append(columns <= reads.before)
        return repeats

    def find(self, keys: Iterable[ChunkKey], statement: int) -> dict[ChunkKey, pl.Series]:
        found = {}
        with self._lock:
            for key in keys:
                if chunk := self._chunks.get(key):
                    self._chunks.move_to_end(key)
                    found[key], chunk.statement = chunk.values, statement
        return found

    def keep(self, chunks: Mapping[ChunkKey, tuple[pl.Series, int]], statement: int) -> None:
        """Each comes with its size in bytes."""
        with self._lock:
            for key, (values, size) in chunks.items():
                if replaced := self._chunks.pop(key, None):
                    self.size -= replaced.size
                self._chunks[key] = _Chunk(values, size, statement)
                self.size += size

    def size_used_by(self, statement: int) -> int:
        with self._lock:
            latest = reversed(self._chunks.values())
            return sum(c.size for c in takewhile(lambda c: c.statement == statement, latest))

    def shrink_to(self, size: int) -> None:
        """A file that loses a chunk must be read twice again, so rivals do not swap endlessly."""
        with self._lock:
            while self.size > size and self._chunks:
                (file, _, _), chunk = self._chunks.popitem(last=False)
                self._reads.pop(file, None)
                self.size -= chunk.size


COLUMN_CACHE = ColumnCache()
"""Shared by all the sessions of a process, since its keys name the bytes that were decoded."""
