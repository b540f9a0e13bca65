"""What the client knows of a stage's output: a record for each run, and totals for each partition.

It knows nothing of single blocks but the few that are very large. Only the files' own indexes say
where blocks are, so this grows with the maps plus the reducers, and not with their product.
"""

from __future__ import annotations

import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from warre.core.errors import ShuffleLost
from warre.exec.cluster.fetching import Listing, Loss, Page, SentShare, blocks_in, runs_with
from warre.exec.cluster.scratch import Scratch
from warre.exec.cluster.shuffle_files import RUN, FileSummary, Runs
from warre.exec.shuffle.shares import Share, runs_within

_RUNS_IN_A_PAGE = 16_384
_MOST_RUNS_SENT = 32  # a task that reads more finds their records in pages
_MOST_RUNS_IN_A_PART = 4096  # each costs a read, however small it is
_CONTENTS = ["first", "stop", "rows", "digest"]


class ShuffleIndex:
    """`restore` makes a lost file again, when the client itself reads rows."""

    _ids = count()

    def __init__(
        self,
        partitions: int,
        files: Iterable[FileSummary],
        folder: Scratch,
        restore: Callable[[Loss], object],
    ) -> None:
        self.id = next(self._ids)
        self.partition_count = partitions
        self._folder = folder
        self._restore = restore
        self._rows, self._sizes = np.zeros((2, partitions), np.int64)
        # The runs that have a partition's rows are among those from its first to its stop.
        self._first_runs = np.full(partitions, np.iinfo(np.int64).max)
        self._stop_runs = np.zeros(partitions, np.int64)
        self._large_blocks: dict[int, list[tuple[int, int]]] = defaultdict(list)
        self._pages: dict[int, str] = {}
        self._lock = threading.Lock()
        records = bytearray()
        for file in files:
            self.schema = file.schema
            self._add(file, len(records) // RUN.itemsize)
            records += file.runs.tobytes()
        self._runs: Runs = np.frombuffer(records, RUN)
        self._usual_sizes = self._usual_block_sizes()

    def partitions(self) -> list[StoredShare]:
        totals = enumerate(zip(self._rows.tolist(), self._sizes.tolist(), strict=True))
        return [
            StoredShare(self.schema, (Span(self, at, at + 1, rows, size),))
            for at, (rows, size) in totals
        ]

    def runs_of(self, span: Span) -> range:
        if span.runs is not None:
            return span.runs
        wanted = slice(span.first, span.stop)
        stop = int(self._stop_runs[wanted].max())
        return range(min(int(self._first_runs[wanted].min()), stop), stop)

    def cut(self, span: Span, limit: int) -> Iterator[Span]:
        """Cut between partitions, and then between the runs of what is still too large."""
        if span.runs is not None:
            yield from self._cut_between_runs(span, limit)
            return
        rows = self._rows[span.first : span.stop].tolist()
        sizes = self._sizes[span.first : span.stop].tolist()
        for part in runs_within(sizes, limit):
            first, stop = span.first + part.start, span.first + part.stop
            piece = Span(self, first, stop, sum(rows[part]), sum(sizes[part]))
            yield from self._cut_between_runs(piece, limit)

    def listing(self, span: Span) -> Listing:
        """What a worker needs to find the rows. The pages that it names are written if need be."""
        runs, partitions = self.runs_of(span), range(span.first, span.stop)
        with self._lock:
            if len(runs) <= _MOST_RUNS_SENT:
                return Listing(self.id, partitions, self._runs[runs.start : runs.stop].tobytes())
            numbers = range(runs.start // _RUNS_IN_A_PAGE, -(-runs.stop // _RUNS_IN_A_PAGE))
            return Listing(self.id, partitions, pages=[self._page(at, runs) for at in numbers])

    def frames(self, span: Span) -> Iterator[pl.DataFrame]:
        partitions = range(span.first, span.stop)
        for at in self.runs_of(span):
            while len(run := runs_with(partitions, self._runs[at : at + 1])):
                try:
                    blocks = blocks_in(self._folder, run, partitions, lambda _: True)
                except ShuffleLost:
                    self._restore(Loss(self.id, int(run["task"][0]), int(run["file"][0])))
                else:
                    yield from (block.load() for block in blocks)
                    break

    def file_of(self, task: int) -> int:
        return int(self._runs["file"][self._runs_of_task(task).start])

    def replace_file(self, task: int, again: FileSummary) -> bool:
        """Use the file of the task's rerun. False if its blocks have other rows."""
        own = self._runs_of_task(task)
        if self._runs[own][_CONTENTS].tolist() != again.runs[_CONTENTS].tolist():
            return False
        with self._lock:
            self._runs[own] = again.runs
            for at in range(own.start, own.stop):
                self._pages.pop(at // _RUNS_IN_A_PAGE, None)
        return True

    def forget_page(self, url: str) -> int | None:
        """Its number, or None if it is no longer in use."""
        with self._lock:
            for number, its_url in self._pages.items():
                if its_url == url:
                    del self._pages[number]
                    return number
        return None

    def _add(self, file: FileSummary, first_run: int) -> None:
        own, has_rows = slice(file.first, file.first + len(file.rows)), file.rows > 0
        self._rows[own] += file.rows
        self._sizes[own] += file.sizes
        np.minimum(self._first_runs[own], first_run, out=self._first_runs[own], where=has_rows)
        np.copyto(self._stop_runs[own], first_run + len(file.runs), where=has_rows)
        for run, partition, size in file.large_blocks:
            self._large_blocks[partition].append((first_run + run, size))

    def _usual_block_sizes(self) -> NDArray[np.float64]:
        """For each run, the mean of its blocks that are not large."""
        sizes: NDArray[np.float64] = self._runs["size"].astype(float)
        blocks = self._runs["stop"].astype(float) - self._runs["first"]
        for large in self._large_blocks.values():
            runs, large_sizes = np.array(large).T
            sizes[runs] -= large_sizes
            blocks[runs] -= 1
        sizes /= blocks
        return sizes

    def _cut_between_runs(self, span: Span, limit: int) -> Iterator[Span]:
        """The parts' rows and sizes are estimates, which add up to the span's."""
        runs = self.runs_of(span)
        if len(runs) <= 1 or (span.size <= limit and len(runs) <= _MOST_RUNS_IN_A_PART):
            yield span
            return
        ends = self._estimated_sizes(span, runs).cumsum()
        ends /= ends[-1]
        start, before = 0, 0.0
        while start < len(runs):
            fitting = int(ends.searchsorted(before + limit / max(span.size, 1), "right"))
            stop = min(max(fitting, start + 1), start + _MOST_RUNS_IN_A_PART)
            after = float(ends[stop - 1])
            rows, size = (round(n * after) - round(n * before) for n in (span.rows, span.size))
            yield Span(self, span.first, span.stop, rows, size, runs[start:stop])
            start, before = stop, after

    def _estimated_sizes(self, span: Span, runs: range) -> NDArray[np.float64]:
        """What each run has of the span, up to a factor. None is 0, so that their sum is not."""
        usual = self._usual_sizes[runs.start : runs.stop]
        sizes: NDArray[np.float64] = usual * (span.stop - span.first) + 1
        for partition in range(span.first, span.stop):
            for run, size in self._large_blocks.get(partition, ()):
                if run in runs:
                    sizes[run - runs.start] += size - usual[run - runs.start]
        return sizes

    def _runs_of_task(self, task: int) -> slice:
        return slice(*self._runs["task"].searchsorted([task, task + 1]).tolist())

    def _page(self, number: int, runs: range) -> Page:
        first, stop = number * _RUNS_IN_A_PAGE, (number + 1) * _RUNS_IN_A_PAGE
        if number not in self._pages:
            self._pages[number] = self._folder.keep("runs", self._runs[first:stop].tobytes())
        return Page(self._pages[number], max(runs.start - first, 0), min(runs.stop, stop) - first)


class Span(NamedTuple):
    """The rows of the partitions from `first` to `stop`, or those of them that are in `runs`."""

    shuffle: ShuffleIndex
    first: int
    stop: int
    rows: int
    size: int
    runs: range | None = None

    def merged_with(self, other: Span) -> Span | None:
        are_whole = self.runs is None and other.runs is None
        if are_whole and self.shuffle is other.shuffle and self.stop == other.first:
            rows, size = self.rows + other.rows, self.size + other.size
            return Span(self.shuffle, self.first, other.stop, rows, size)
        return None


@dataclass(frozen=True, eq=False, slots=True)
class StoredShare(Share):
    """Rows in shuffle files."""

    schema: pl.Schema
    spans: Sequence[Span]

    @property
    def rows(self) -> int:
        return sum(span.rows for span in self.spans)

    @property
    def size(self) -> int:
        return sum(span.size for span in self.spans)

    @property
    def block_count(self) -> int:
        return sum(len(span.shuffle.runs_of(span)) for span in self.spans)

    def frames(self) -> Iterator[pl.DataFrame]:
        return (frame for span in self.spans for frame in span.shuffle.frames(span))

    def cut(self, size: int) -> list[StoredShare]:
        cuts = [list(span.shuffle.cut(span, size)) for span in self.spans]
        if any(len(parts) > 1 for parts in cuts):
            return [StoredShare(self.schema, (part,)) for parts in cuts for part in parts]
        groups = runs_within([span.size for span in self.spans], size)
        return [StoredShare(self.schema, self.spans[group]) for group in groups]

    def followed_by(self, others: Sequence[StoredShare]) -> StoredShare:
        spans = list(self.spans)
        for span in (span for other in others for span in other.spans):
            if both := spans[-1].merged_with(span):
                spans[-1] = both
            else:
                spans.append(span)
        return StoredShare(self.schema, spans)

    def for_worker(self) -> SentShare:
        return SentShare(self.schema, self.size, [s.shuffle.listing(s) for s in self.spans])
