"""A result's rows, kept so that a slow reader holds up no other query."""

from __future__ import annotations

from bisect import bisect_right
from pathlib import Path

import polars as pl

from warre.core.context import MemoryBudget, TaskContext
from warre.core.frames.ipc import detached
from warre.core.frames.sizes import slices_of
from warre.exec.shuffle.blocks import Block, BlockStore
from warre.server.errors import Refused
from warre.storage.fs.disk import os_errors

_BLOCK_SIZE = 2 << 20


class Spool:
    """A result's rows, in memory up to a limit and then on disk. One thread appends, many read."""

    def __init__(self, memory: MemoryBudget, scratch: Path, most_bytes: int) -> None:
        self.rows = 0
        self._store = BlockStore(TaskContext(memory, _BLOCK_SIZE, scratch))
        self._most_bytes = most_bytes
        self._size = 0
        self._blocks: list[Block] = []
        self._first_rows: list[int] = []

    def append(self, frame: pl.DataFrame) -> None:
        for piece in slices_of(frame, _BLOCK_SIZE):
            with os_errors("keep the result's rows"):
                block = self._store.keep(detached(piece))
            self._blocks.append(block)
            self._first_rows.append(self.rows)
            self.rows += block.rows
            self._size += block.size
        if self._size > self._most_bytes:
            raise Refused(
                f"the result is larger than the server's limit of {self._most_bytes:,} bytes; "
                "add a LIMIT, or write the rows to a table"
            )

    def page(self, offset: int, count: int, most_bytes: int) -> list[pl.DataFrame]:
        """Up to `count` rows. It takes from no further block once it has `most_bytes`."""
        frames, size, end = [], 0, min(offset + count, self.rows)
        while offset < end and size < most_bytes:
            at = bisect_right(self._first_rows, offset) - 1
            block = self._blocks[at]
            frames.append(block.load().slice(offset - self._first_rows[at], end - offset))
            offset += frames[-1].height
            size += block.size * frames[-1].height // block.rows
        return frames
