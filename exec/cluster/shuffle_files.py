"""One file in the scratch folder for all that a task writes, with its own index.

Each buffer that the task flushes is a run: a block for each partition, in order, and then an index
with an entry for each partition from the run's first to its last. So the blocks of neighbouring
partitions are found with one read, and fetched with one more.
"""

from __future__ import annotations

import io
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from warre.core.context import Counters
from warre.core.errors import ShuffleLost
from warre.core.frames.ipc import stream_of
from warre.core.frames.sizes import size_of
from warre.core.scratch_budget import ScratchBudget
from warre.exec.cluster import scratch
from warre.exec.cluster.scratch import Scratch
from warre.exec.shuffle.blocks import Block
from warre.storage.fs.objects.errors import store_errors

RUN = np.dtype(
    [
        ("task", "<u4"),
        ("file", "<u8"),  # tells the files of a task's attempts apart
        ("start", "<i8"),  # the offsets of its blocks, of its index and of what follows
        ("index", "<i8"),
        ("end", "<i8"),
        ("first", "<u4"),  # the range of its partitions
        ("stop", "<u4"),
        ("rows", "<i8"),
        ("size", "<i8"),
        ("digest", "<i8"),  # stands for the rows of each block, in any order
    ]
)
Runs = NDArray[np.void]
Counts = NDArray[np.int64]

_ENTRY_SIZE = 3 * 8  # the offset, rows and size of all the run's blocks before this one
_TIMES_THE_MEAN = 4
_MOST_LARGE_BLOCKS = 8


class LargeBlock(NamedTuple):
    """A block that is far larger than the mean of its run."""

    run: int
    partition: int
    size: int


@dataclass(frozen=True)
class FileSummary:
    """What the client is told of a file. `rows` and `sizes` are by partition, from `first` on."""

    schema: pl.Schema
    runs: Runs
    first: int
    rows: Counts
    sizes: Counts
    large_blocks: list[LargeBlock]


class SummaryBuilder:
    def __init__(self, task: int) -> None:
        self.task, self.file = task, secrets.randbits(64)
        self.length = 0
        self._runs: list[tuple[int, ...]] = []
        self._blocks: list[tuple[int, Counts]] = []
        self._large: list[LargeBlock] = []

    def add_run(self, first: int, blocks: Counts, digest: int) -> bytes:
        """`blocks` has the length, rows and size for each partition. Gives the run's index."""
        entries = np.zeros((len(blocks) + 1, 3), "<i8")
        np.cumsum(blocks, axis=0, out=entries[1:])
        length, rows, size = entries[-1].tolist()
        index = entries.tobytes() if len(blocks) > 1 else b""
        sizes = blocks[:, 2]
        if len(large := np.flatnonzero(sizes > _TIMES_THE_MEAN * size / len(blocks))):
            for at in large[np.argsort(sizes[large])[-_MOST_LARGE_BLOCKS:]].tolist():
                self._large.append(LargeBlock(len(self._runs), first + at, int(sizes[at])))
        start, self.length = self.length, self.length + length + len(index)
        place = start, start + length, self.length, first, first + len(blocks)
        self._runs.append((self.task, self.file, *place, rows, size, digest))
        self._blocks.append((first, blocks))
        return index

    def summary(self, schema: pl.Schema) -> FileSummary:
        first = min((at for at, _ in self._blocks), default=0)
        stop = max((at + len(blocks) for at, blocks in self._blocks), default=0)
        totals = np.zeros((stop - first, 3), np.int64)
        for at, blocks in self._blocks:
            totals[at - first : at - first + len(blocks)] += blocks
        rows, sizes = totals[:, 1].copy(), totals[:, 2].copy()
        return FileSummary(schema, np.array(self._runs, RUN), first, rows, sizes, self._large)


@dataclass(frozen=True, slots=True)
class StoredBlock:
    """One or more neighbouring blocks of a run."""

    url: str
    offset: int
    length: int
    rows: int
    size: int

    def load(self) -> pl.DataFrame:
        with opened(self.url, self.offset + self.length) as file:
            return self.read_from(file)

    def read_from(self, file: Any) -> pl.DataFrame:
        data = bytes(file.read_at(self.length, self.offset))
        streams, frames = io.BytesIO(data), []
        while streams.tell() < len(data):
            length = int.from_bytes(streams.read(8), "little")
            frames.append(pl.read_ipc_stream(streams.read(length)))
        return pl.concat(frames, rechunk=False)


class ShuffleFile:
    """It is created on first write and readable once closed."""

    def __init__(self, folder: Scratch, task: int, counters: Counters, disk: ScratchBudget) -> None:
        self._builder = SummaryBuilder(task)
        self._url = url_of(folder, task, self._builder.file)
        self._counters = counters
        self._disk = disk
        self._stream: Any = None
        self.summary = self._builder.summary

    def keep_partitions(self, pieces: Mapping[int, pl.DataFrame]) -> Mapping[int, Block]:
        first, offset = min(pieces), self._builder.length
        blocks = np.zeros((max(pieces) + 1 - first, 3), np.int64)
        stored, digests = {}, []
        for at, frame in sorted(pieces.items()):
            data = stream_of(frame)
            self._write(len(data).to_bytes(8, "little") + data)
            blocks[at - first] = facts = 8 + len(data), frame.height, size_of(frame)
            stored[at] = StoredBlock(self._url, offset, *facts)
            offset += facts[0]
            digests.append((at, frame.height, int(frame.hash_rows().sum())))
        self._write(self._builder.add_run(first, blocks, hash(tuple(digests))))
        return stored

    def close(self) -> None:
        if self._stream is not None:
            with store_errors(f"write the shuffle file {self._url}"):
                self._stream.close()

    def _write(self, data: bytes) -> None:
        self._disk.reserve_elsewhere(len(data))
        with store_errors(f"write the shuffle file {self._url}"):
            if self._stream is None:
                self._stream = scratch.create(self._url)
                self._counters.add("shuffle files")
            self._stream.write(data)
        self._counters.add("bytes shuffled", len(data))


def url_of(folder: Scratch, task: int, file: int) -> str:
    return f"{folder.folder}/shuffle-{file:016x}-{task}"


@contextmanager
def opened(url: str, least_size: int) -> Iterator[Any]:
    """Raises ShuffleLost if the file is gone or cut short."""
    with store_errors(f"read the shuffle file {url}"):
        try:
            with scratch.open_file(url) as file:
                if least_size <= file.size():
                    yield file
                    return
        except FileNotFoundError:
            pass
    raise ShuffleLost(f"the shuffle file {url} was lost")


def find_block(url: str, file: Any, run: np.void, partitions: range) -> StoredBlock:
    """The run's rows of those partitions. The index is read only if it has others too."""
    _, _, start, index, _, first, stop, rows, size, _ = run.item()
    low, high = max(partitions.start - first, 0), min(partitions.stop, stop) - first
    if high - low == stop - first:
        return StoredBlock(url, start, index - start, rows, size)
    data = file.read_at((high - low + 1) * _ENTRY_SIZE, index + low * _ENTRY_SIZE)
    entries = np.frombuffer(data, "<i8").reshape(-1, 3)
    return StoredBlock(url, start + int(entries[0, 0]), *(entries[-1] - entries[0]).tolist())
