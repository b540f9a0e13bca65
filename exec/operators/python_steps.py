"""Streams a task's rows through a Python mapper or reducer in a worker process.

A reducer pulls its key's rows, which may outnumber any batch. So the step runs on a thread of its
own there, which pauses whenever it needs input or has output. The worker is free meanwhile, so
steps and functions can nest with one worker.
"""

from __future__ import annotations

import threading
import uuid
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from itertools import chain
from queue import SimpleQueue
from typing import Any

import polars as pl

from warre.core.context import TaskContext
from warre.core.errors import WarreError
from warre.core.frames.sizes import slices_of
from warre.core.types.data_types import DataType
from warre.exec.operators.external_sort import sorted_frames
from warre.exec.python.pool import PythonWorkers, WorkerAffinity
from warre.exec.python.worker import from_arrow_bytes, to_arrow_bytes
from warre.sql.plan.nodes import PythonStep
from warre.udfs.python.counters import take_counts
from warre.udfs.python.steps import Role
from warre.udfs.worker.step_calls import StepCalls
from warre.udfs.worker.step_types import TypedStep, typed_by_query

_INPUT_BYTES = 1 << 20
_MOST_INPUT_ROWS = 32_768


class _Signal(Enum):
    """What passes between a task and its step, other than rows."""

    MORE = auto()
    END = auto()
    STOP = auto()


_Message = bytes | _Signal


@dataclass(frozen=True)
class _Start:
    role: Role
    reads: Sequence[DataType]
    writes: Mapping[str, DataType]
    key_count: int
    reducers: int | None


def run_step(
    node: PythonStep, frames: Iterator[pl.DataFrame], context: TaskContext, workers: PythonWorkers
) -> Generator[pl.DataFrame]:
    """`frames` have the input's columns. No rows call nothing."""
    pieces = _pieces(node, frames, context)
    if (first := next(pieces, None)) is None:
        return
    pieces, step, run = chain([first], pieces), node.step, uuid.uuid4()
    names = [field.key for field in node.fields]

    def send(affinity: WorkerAffinity, message: _Message | _Start) -> _Message:
        [(answer, counts)] = workers.run(
            step.name, step.code, _resume, [(run, message)], context,
            read=_as_defined, affinities=[affinity],
        )  # fmt: skip
        context.counters.add_for_user(counts)
        return answer  # type: ignore[no-any-return]

    with workers.pinned_worker() as affinity:
        answer: _Message = _Signal.MORE
        try:
            answer = send(affinity, _start_of(node))
            while answer is not _Signal.END:
                if isinstance(answer, bytes):
                    rows = from_arrow_bytes(answer)
                    yield rows.rename(dict(zip(rows.columns, names, strict=True)))
                    answer = send(affinity, _Signal.MORE)
                else:
                    answer = send(affinity, next(pieces, _Signal.END))
        finally:
            if answer is not _Signal.END:
                with suppress(WarreError):
                    send(affinity, _Signal.STOP)
                if context.cancellation.is_cancelled:  # with all that the step has started
                    workers.retire(affinity)


def _start_of(node: PythonStep) -> _Start:
    reads = [column.type for column in node.arguments]
    writes = {field.name: field.type for field in node.fields}
    return _Start(node.step.role, reads, writes, node.key_count, node.step.reducers)


def _pieces(
    node: PythonStep, frames: Iterator[pl.DataFrame], context: TaskContext
) -> Iterator[bytes]:
    arguments = [pl.col(column.key).alias(str(at)) for at, column in enumerate(node.arguments)]
    for frame in sorted_frames(frames, node.order, context) if node.order else frames:
        for piece in slices_of(frame.select(arguments), _INPUT_BYTES):
            yield from map(to_arrow_bytes, piece.iter_slices(_MOST_INPUT_ROWS))


class _Run:
    """A step in a worker. Its thread runs only during a call of `resume`."""

    def __init__(self, calls: StepCalls) -> None:
        self._requests: SimpleQueue[_Message] = SimpleQueue()
        self._answers: SimpleQueue[_Message | BaseException] = SimpleQueue()
        self._is_stopped = False
        threading.Thread(target=self._work, args=[calls], daemon=True).start()

    def resume(self, message: _Message) -> _Message:
        self._requests.put(message)
        if isinstance(answer := self._answers.get(), BaseException):
            raise answer
        return answer

    def _work(self, calls: StepCalls) -> None:
        self._requests.get()
        try:
            for frame in calls.output(self._input()):
                self._pause(to_arrow_bytes(frame))
        except BaseException as error:
            self._answers.put(_Signal.END if self._is_stopped else error)
        else:
            self._answers.put(_Signal.END)

    def _input(self) -> Iterator[pl.DataFrame]:
        while isinstance(data := self._pause(_Signal.MORE), bytes):
            yield from_arrow_bytes(data)

    def _pause(self, answer: _Message) -> _Message:
        if not self._is_stopped:
            self._answers.put(answer)
            if (message := self._requests.get()) is not _Signal.STOP:
                return message
            self._is_stopped = True
        raise GeneratorExit


_paused: dict[uuid.UUID, _Run] = {}  # in a worker


def _as_defined(name: str, loaded: Any) -> Any:
    return loaded


def _resume(
    name: str, loaded: Any, request: tuple[uuid.UUID, _Message | _Start]
) -> tuple[_Message, dict[str, int]]:
    """The step's next answer, and what it counted on the way."""
    key, message = request
    take_counts()  # those of a step that failed, or of other code
    if isinstance(message, _Start):
        _paused[key], message = _Run(_calls_of(name, loaded, message)), _Signal.MORE
    run = _paused.pop(key, None)  # it is gone if it has failed
    answer = run.resume(message) if run else _Signal.END
    if run and answer is not _Signal.END:
        _paused[key] = run
    return answer, take_counts()


def _calls_of(name: str, loaded: Any, start: _Start) -> StepCalls:
    if not isinstance(loaded, TypedStep):
        loaded = typed_by_query(name, start.role, loaded, start.reads, start.writes)
    return StepCalls(start.role, name, loaded, start.key_count, start.reducers)
