"""How a task finds and fetches its share of earlier stages' rows."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from warre.core.context import TaskContext
from warre.exec.cluster.scratch import Scratch, is_present
from warre.exec.cluster.shuffle_files import RUN, Runs, find_block, opened, url_of
from warre.exec.shuffle.blocks import Block, Blocks, MemoryBlock

_FETCHES_AT_ONCE = 16


class Page(NamedTuple):
    """Some of the records in a file of runs' records, which the client wrote."""

    url: str
    first: int
    stop: int

    @property
    def end(self) -> int:
        return self.stop * RUN.itemsize

    def read(self) -> bytes:
        with opened(self.url, self.end) as file:
            offset = self.first * RUN.itemsize
            return bytes(file.read_at(self.end - offset, offset))


class Loss(NamedTuple):
    """A shuffle file that is missing or cut short."""

    shuffle: int
    task: int
    file: int


class LostPage(NamedTuple):
    shuffle: int
    url: str


@dataclass(frozen=True)
class Listing:
    """The runs that may have rows of some partitions: their `records`, or `pages` with those."""

    shuffle: int
    partitions: range
    records: bytes = b""
    pages: Sequence[Page] = ()

    def by_file(self) -> list[Runs]:
        records = b"".join([self.records, *(page.read() for page in self.pages)])
        runs = runs_with(self.partitions, np.frombuffer(records, RUN))
        return np.split(runs, np.flatnonzero(np.diff(runs["task"])) + 1) if len(runs) else []


@dataclass(frozen=True)
class SentShare:
    """A share as a worker gets it. Its `size` may be an estimate."""

    schema: pl.Schema
    size: int
    listings: Sequence[Listing]

    def fetched(self, folder: Scratch, context: TaskContext) -> Blocks:
        """If they fit in memory, its blocks are fetched side by side, or else as they are used."""
        fits = self.size <= context.memory.spare

        def fetch(runs: Runs, partitions: range) -> list[Block]:
            context.cancellation.check()
            return blocks_in(folder, runs, partitions, lambda n: fits and reserve(n))

        reserve = context.memory.try_reserve
        files = [(runs, each.partitions) for each in self.listings for runs in each.by_file()]
        with ThreadPoolExecutor(_FETCHES_AT_ONCE) as pool:
            found = pool.map(lambda file: fetch(*file), files)
            return Blocks(self.schema, [block for blocks in found for block in blocks])

    def losses(self, folder: Scratch) -> Iterator[Loss | LostPage]:
        def has_file(run: np.void) -> bool:
            return is_present(url_of(folder, run["task"], run["file"]), run["end"])

        for listing in self.listings:
            if lost := [page for page in listing.pages if not is_present(page.url, page.end)]:
                yield from (LostPage(listing.shuffle, page.url) for page in lost)
                continue
            last_runs = [runs[-1] for runs in listing.by_file()]
            with ThreadPoolExecutor(_FETCHES_AT_ONCE) as pool:
                for run, is_there in zip(last_runs, pool.map(has_file, last_runs), strict=True):
                    if not is_there:
                        yield Loss(listing.shuffle, int(run["task"]), int(run["file"]))


def runs_with(partitions: range, runs: Runs) -> Runs:
    wanted: Runs = runs[(runs["first"] < partitions.stop) & (runs["stop"] > partitions.start)]
    return wanted


def blocks_in(
    folder: Scratch, runs: Runs, partitions: range, may_load: Callable[[int], bool]
) -> list[Block]:
    """The blocks in some runs of one file. `may_load` says by its size whether to read one now."""
    url = url_of(folder, runs[-1]["task"], runs[-1]["file"])
    with opened(url, runs[-1]["end"]) as file:
        return [
            MemoryBlock(each.read_from(file), each.rows, each.size) if may_load(each.size) else each
            for each in (find_block(url, file, run, partitions) for run in runs)
            if each.rows
        ]
