"""One file in the scratch folder for all the blocks of a task. Its blocks are its index."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import polars as pl

from warre.core.context import Counters
from warre.core.errors import ShuffleLost
from warre.core.frames.ipc import stream_of
from warre.core.frames.sizes import size_of
from warre.exec.cluster import scratch
from warre.exec.shuffle.blocks import Block, Blocks, MemoryBlock
from warre.storage.fs.objects.errors import store_errors

_FETCHES_AT_ONCE = 8


class Extent(NamedTuple):
    url: str
    offset: int
    length: int

    @property
    def end(self) -> int:
        return self.offset + self.length

    def read(self) -> bytes | None:
        """None if the file is gone or cut short."""
        with (
            store_errors(f"read the shuffle file {self.url}"),
            suppress(FileNotFoundError),
            scratch.open_file(self.url) as file,
        ):
            if self.end <= file.size():
                return bytes(file.read_at(self.length, self.offset))
        return None


@dataclass(eq=False, slots=True)
class StoredBlock:
    """`digest` stands for its rows in any order.

    On the client it can `restore` its file, which gives it a new `extent`.
    """

    extent: Extent
    rows: int
    size: int
    digest: int
    restore: Callable[[str], object] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return StoredBlock, (self.extent, self.rows, self.size, self.digest)

    def load(self) -> pl.DataFrame:
        while (data := (extent := self.extent).read()) is None:
            if self.restore is None:
                raise ShuffleLost(f"the shuffle file {extent.url} was lost")
            self.restore(extent.url)
        return pl.read_ipc_stream(data)


class ShuffleFile:
    """A file of shuffle blocks. It is created on first write and readable once closed."""

    def __init__(self, url: str, counters: Counters) -> None:
        self._url = url
        self._counters = counters
        self._stream: Any = None
        self._length = 0

    def keep_together(self, frames: Sequence[pl.DataFrame]) -> list[Block]:
        with store_errors(f"write the shuffle file {self._url}"):
            return list(map(self._append, frames))

    def close(self) -> None:
        if self._stream is not None:
            with store_errors(f"write the shuffle file {self._url}"):
                self._stream.close()

    def _append(self, frame: pl.DataFrame) -> Block:
        if self._stream is None:
            self._stream = scratch.create(self._url)
            self._counters.add("shuffle files")
        data = stream_of(frame)
        self._stream.write(data)
        self._counters.add("bytes shuffled", len(data))
        extent = Extent(self._url, self._length, len(data))
        self._length = extent.end
        return StoredBlock(extent, frame.height, size_of(frame), int(frame.hash_rows().sum()))


def stored_in(shares: Iterable[object]) -> list[StoredBlock]:
    blocks = (block for share in shares if isinstance(share, Blocks) for block in share.blocks)
    return [block for block in blocks if isinstance(block, StoredBlock)]


def fetched(share: Blocks) -> Blocks:
    with ThreadPoolExecutor(_FETCHES_AT_ONCE) as pool:
        blocks = pool.map(lambda b: MemoryBlock(b.load(), b.rows, b.size), share.blocks)
        return Blocks(share.schema, list(blocks))


def lost_files(blocks: Iterable[StoredBlock]) -> list[str]:
    """The URLs of these blocks' files that are missing or truncated."""
    ends = {url: at + length for url, at, length in sorted(block.extent for block in blocks)}
    return [url for url, end in ends.items() if not scratch.is_present(url, end)]
