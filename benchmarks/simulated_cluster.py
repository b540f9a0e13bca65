"""Stands in for a cluster's workers: it makes up what tasks would report, and moves no row."""

from __future__ import annotations

import pickle
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import polars as pl

from warre.core.context import Counters
from warre.exec.cluster.connection import Attempt, Machine
from warre.exec.cluster.shuffle_files import FileSummary, SummaryBuilder
from warre.exec.cluster.shuffle_index import StoredShare
from warre.exec.cluster.worker import Success
from warre.exec.physical_nodes import ReadSplit
from warre.exec.stages import Stage

ROW_SIZE = 100
_RUN_SIZE = 64 << 20
_HOT_HASH = 0.3  # where the hot key lies among all hashes
_SCHEMA = pl.Schema({"made up": pl.Int64})


@dataclass(frozen=True)
class Data:
    """A scan gives `kept` of its bytes. One key has the share `hot` of the table `hot_table`."""

    kept: float = 1
    hot_table: str = ""
    hot: float = 0


class MadeUpOutputs:
    """The summaries of one job's shuffle files. A stage that scans nothing passes on its input."""

    def __init__(self, data: Data) -> None:
        self._data = data
        self._hot_shares: dict[int, float] = {}  # by stage

    def of(self, stage: Stage, number: int) -> FileSummary:
        ((node, source),) = stage.inputs[number].items()
        count, size, first, stop = stage.partition_count, source.size, 0, stage.partition_count
        if isinstance(node, ReadSplit):
            size *= self._data.kept
            hot = self._data.hot * (node.table.name.table == self._data.hot_table)
        else:
            hot = self._hot_shares[node.stage]
        self._hot_shares[stage.id] = hot
        if isinstance(source, StoredShare):
            (span,) = source.spans
            made = span.shuffle.partition_count
            first, stop = span.first * count // made, -(-span.stop * count // made)
        hot_place = int(_HOT_HASH * count) - first
        hot = hot / (hot + (1 - hot) * (stop - first) / count) * (0 <= hot_place < stop - first)
        like = _summary(float(f"{size:.3g}"), stop - first, hot, hot_place if hot else 0)
        runs = like.runs.copy()
        runs["task"], runs["first"], runs["stop"] = number, first, stop
        large = [block._replace(partition=block.partition + first) for block in like.large_blocks]
        return replace(like, runs=runs, first=first, large_blocks=large)


@lru_cache(256)
def _summary(size: float, width: int, hot: float, hot_place: int) -> FileSummary:
    builder = SummaryBuilder(0)
    for start in range(0, int(size), _RUN_SIZE):
        shares = np.full(width, (1 - hot) / width)
        shares[hot_place] += hot
        sizes = np.ceil(shares * min(_RUN_SIZE, size - start)).astype(np.int64)
        builder.add_run(0, np.column_stack([sizes, sizes // ROW_SIZE + 1, sizes]), digest=0)
    return builder.summary(_SCHEMA)


class SimulatedConnection:
    """Its tasks give no rows. They end once every thread has one, or when `tasks` have begun."""

    topic = "simulated"

    def __init__(self, workers: int, machine: Machine, tasks: int) -> None:
        self.swept: set[str] = set()
        self.most_in_flight = self.most_client_threads = 0
        self._workers = {str(at): machine for at in range(workers)}
        self._threads = workers * machine.threads
        self._left = tasks
        self._running: list[Future[bytes]] = []
        self._answer = pickle.dumps(Success(SummaryBuilder(0).summary(_SCHEMA), [], Counters()))

    def workers(self, *_: object) -> Mapping[str, Machine]:
        return self._workers

    def threads(self, *_: object) -> int:
        return self._threads

    def start(self, _: bytes, __: object, ended: Callable[[], None], *___: object) -> Attempt:
        self._running.append(future := Future())
        future.add_done_callback(lambda _: ended())
        self._left -= 1
        if len(self._running) == self._threads or not self._left:
            self.most_in_flight = max(self.most_in_flight, len(self._running))
            self.most_client_threads = max(self.most_client_threads, threading.active_count())
            while self._running:
                self._running.pop().set_result(self._answer)
        return Attempt("", future)

    def answer(self, attempt: Attempt) -> bytes:
        return attempt.future.result()

    def drop(self, attempt: Attempt) -> None:
        pass

    def await_abandoned(self) -> None:
        pass
