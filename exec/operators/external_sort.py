"""Sorts more rows than fit in memory: sorted runs go to blocks, which are then merged."""

from __future__ import annotations

from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from itertools import chain, islice

import polars as pl

from warre.core.context import TaskContext
from warre.core.frames.sizes import SMALLEST_CHUNK, chunks_of, slices_of
from warre.exec.operators.memory_sort import sorted_rows
from warre.exec.shuffle.blocks import Block, BlockStore
from warre.sql.plan.nodes import SortKey

_BLOCKS_IN_RUN = 32
_RUNS_IN_MERGE = _BLOCKS_IN_RUN // 2  # a merge holds up to two blocks of each
_RUN = "run"

Run = deque[Block]


def sorted_frames(
    frames: Iterable[pl.DataFrame], keys: Sequence[SortKey], context: TaskContext
) -> Generator[pl.DataFrame]:
    """The rows in order, however they are spread over the keys."""
    run_size = max(context.operator_memory, SMALLEST_CHUNK)
    chunks = (sorted_rows(chunk, keys) for chunk in chunks_of(frames, run_size))
    firsts = list(islice(chunks, 2))
    if len(firsts) < 2:
        yield from firsts
        return
    store, block_size = BlockStore(context), run_size // _BLOCKS_IN_RUN

    def run_of(ordered: Iterable[pl.DataFrame]) -> Run:
        kept = (store.keep_together(list(slices_of(frame, block_size))) for frame in ordered)
        return deque(chain.from_iterable(kept))

    runs = [run_of([firsts.pop(0)]), run_of([firsts.pop()]), *(run_of([chunk]) for chunk in chunks)]
    while len(runs) > _RUNS_IN_MERGE:
        runs = [*runs[_RUNS_IN_MERGE:], run_of(_merged(runs[:_RUNS_IN_MERGE], keys, context))]
    yield from _merged(runs, keys, context)


def _merged(
    runs: Sequence[Run], keys: Sequence[SortKey], context: TaskContext
) -> Iterator[pl.DataFrame]:
    """Merge sorted runs, a block of each at a time.

    Loaded rows are final up to the first one that is the last loaded of an unfinished run, since
    that run's later rows cannot sort before it.
    """
    pending = pl.DataFrame()
    counts: dict[int, int] = {}
    while unfinished := [at for at, run in enumerate(runs) if run]:
        context.cancellation.check()
        short = [at for at in unfinished if counts.get(at, 0) <= runs[at][0].rows]
        loaded = [runs[at].popleft().load().with_columns(pl.lit(at).alias(_RUN)) for at in short]
        pending = sorted_rows(pl.concat([pending, *loaded] if pending.height else loaded), keys)
        is_limit = pl.col(_RUN).is_last_distinct() & pl.col(_RUN).is_in(unfinished)
        ready = pending.select(is_limit.arg_max()).item() + 1
        yield pending.head(ready).drop(_RUN)
        pending = pending.slice(ready)
        counts = dict(pending[_RUN].value_counts().rows())
    if pending.height:
        yield pending.drop(_RUN)
