"""Streams the rows of a user's table function from the worker processes.

A piece of the input goes to one worker, which answers with a batch of rows at a time and keeps the
generator suspended between. It is free for other work meanwhile, so calls can nest with one worker.
"""

from __future__ import annotations

import threading
import time
import uuid
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

import polars as pl

from warre.core.context import TaskContext
from warre.core.errors import WarreError
from warre.exec.python.pool import PythonWorkers, WorkerAffinity
from warre.exec.python.worker import from_arrow_bytes, to_arrow_bytes
from warre.udfs.python.callee import Callee
from warre.udfs.python.kinds import UserTable
from warre.udfs.worker.table_functions import SECONDS_FOR_BATCH, Run

_MOST_ROWS_IN_BATCH = 32_768
_MOST_BYTES_IN_BATCH = 8 << 20
_GROWTH = 8
_MOST_BATCHES_AHEAD = 4
_SECONDS_TO_CLOSE = 2.0  # a batch that takes longer is ended with its stage

_suspended: dict[uuid.UUID, Run] = {}  # in a worker


@dataclass(frozen=True)
class _Request:
    """Asks a generator for rows. The first has its `arguments`; asking for none closes it."""

    run: uuid.UUID
    rows: int
    arguments: bytes | None = None
    outer: bool = False


@dataclass
class _Piece:
    """Some input rows, and their output that has not yet been passed on."""

    kept: pl.DataFrame
    arguments: pl.DataFrame | None
    run: uuid.UUID = field(default_factory=uuid.uuid4)
    affinity: WorkerAffinity = field(default_factory=WorkerAffinity)
    batches: deque[pl.DataFrame] = field(default_factory=deque)
    rows_made: int = 0
    is_done: bool = False


class TableStream:
    """Batches start at one row, and grow while they stay small and quick."""

    def __init__(
        self, function: UserTable, outer: bool, workers: PythonWorkers, context: TaskContext
    ) -> None:
        self._function = function
        self._outer = outer
        self._workers = workers
        self._context = context
        self._batch_rows = 1
        self._fan_out = 1.0
        self._active = deque[_Piece]()
        self._asking = threading.Lock()
        self._is_closed = False

    def rows(
        self, inputs: Iterator[tuple[pl.DataFrame, pl.DataFrame]]
    ) -> Generator[tuple[pl.DataFrame, pl.DataFrame]]:
        """Map (kept columns, arguments) to (kept columns, generated columns), in input order."""
        waiting, active = self._pieces(inputs), self._active
        try:
            while True:
                while len(active) < self._workers.count and (piece := next(waiting, None)):
                    active.append(piece)
                with self._asking:
                    if self._is_closed or not active:
                        return
                    self._advance(active)
                yield from self._ready(active)
        finally:
            self.close()

    def close(self) -> None:
        """End the generators that are left. Any thread may call it."""
        self._is_closed = True
        if self._asking.acquire(timeout=_SECONDS_TO_CLOSE):
            try:
                for piece in list(self._active):
                    if not piece.is_done and piece.affinity.worker:
                        self._abandon(piece)
            finally:
                self._asking.release()

    def _pieces(self, inputs: Iterator[tuple[pl.DataFrame, pl.DataFrame]]) -> Iterator[_Piece]:
        """Each should give about one batch, so that none waits long for those before it."""
        for kept, arguments in inputs:
            start, share = 0, -(-kept.height // self._workers.count)
            while start < kept.height:
                size = min(max(int(self._batch_rows / self._fan_out / 2), 1), share)
                yield _Piece(kept.slice(start, size), arguments.slice(start, size))
                start += size

    def _advance(self, active: deque[_Piece]) -> None:
        due = [p for p in active if not p.is_done and len(p.batches) < _MOST_BATCHES_AHEAD]
        started, fitting = time.monotonic(), _MOST_ROWS_IN_BATCH
        answers = self._ask(due, self._batch_rows)
        for piece, (data, is_done) in zip(due, answers, strict=True):
            batch = from_arrow_bytes(data)
            piece.batches.append(batch)
            piece.rows_made += batch.height
            piece.is_done = is_done
            if is_done:
                self._fan_out = max(piece.rows_made / piece.kept.height, 1)
            width = len(data) / (batch.height + 1) + piece.kept.estimated_size() / len(piece.kept)
            if batch.height >= self._batch_rows / _GROWTH or len(data) > _MOST_BYTES_IN_BATCH:
                fitting = min(fitting, int(_MOST_BYTES_IN_BATCH / width))
        growth = min(SECONDS_FOR_BATCH / (time.monotonic() - started), _GROWTH)
        self._batch_rows = max(min(int(self._batch_rows * growth), fitting), 1)

    def _ready(self, active: deque[_Piece]) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
        while active:
            piece = active[0]
            while piece.batches:
                batch = piece.batches.popleft()
                yield piece.kept[batch["source"]], batch.drop("source")
            if not piece.is_done:
                return
            active.popleft()

    def _abandon(self, piece: _Piece) -> None:
        """Let its `finally` block run or, after a cancel, end what it has started."""
        piece.is_done = True
        with suppress(WarreError):
            self._ask([piece], 0)
        if self._context.cancellation.is_cancelled:
            self._workers.retire(piece.affinity)

    def _ask(self, pieces: list[_Piece], rows: int) -> list[tuple[bytes, bool]]:
        requests = []
        for piece in pieces:
            arguments, piece.arguments = piece.arguments, None
            data = None if arguments is None else to_arrow_bytes(arguments)
            requests.append(_Request(piece.run, rows, data, self._outer))
        return self._workers.run(
            self._function.name,
            self._function.code,
            _next_batch,
            requests,
            self._context,
            is_large=self._batch_rows == _MOST_ROWS_IN_BATCH,
            affinities=[piece.affinity for piece in pieces],
        )


def _next_batch(name: str, callee: Callee, request: _Request) -> tuple[bytes, bool]:
    if request.arguments is not None:
        _suspended[request.run] = Run(
            name, callee, from_arrow_bytes(request.arguments), outer=request.outer
        )
    if not request.rows:
        if left := _suspended.pop(request.run, None):
            left.close()
        return b"", True
    run = _suspended[request.run]
    batch = run.take(request.rows)
    if run.is_done:
        del _suspended[request.run]
    return to_arrow_bytes(batch), run.is_done
