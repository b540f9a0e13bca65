"""A pool of worker processes for users' Python, which start when needed and then stay warm.

They are fresh interpreters that never import the program's `__main__`, so a script needs no
guard. Each has its own process group, so one statement's workers can be killed on their own.
"""

from __future__ import annotations

import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from multiprocessing.connection import Connection, wait
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

import polars as pl

from warre.core.context import Cancellation, TaskContext
from warre.core.errors import UserCodeError, WarreError, WorkerLost
from warre.core.forks import close_in_children
from warre.core.settings import TIME_ZONE
from warre.core.types.data_types import polars_type
from warre.exec.processes import POLL_SECONDS, ProcessGroup, describe_exit
from warre.exec.python.crash_reports import CrashReport
from warre.exec.python.memoization import ResultCache
from warre.exec.python.worker import (
    CallParser,
    Load,
    LoadParser,
    ParserAnswer,
    ParserFacts,
    Read,
    Request,
    Run,
    Work,
    call_scalar,
    from_arrow_bytes,
    to_arrow_bytes,
)
from warre.udfs.python.functions import Code, UserFunction
from warre.udfs.python.loading import as_callee

Piece = TypeVar("Piece")

_PIECES_PER_WORKER = 4  # so that none idles for long while another ends a slow piece
_MOST_ROWS_IN_PIECE = 32_768  # bounds the Python objects that a worker holds
_SECONDS_WORTH_A_PIECE = 0.02  # sending one and waking its worker takes a fiftieth of that
_ROWS_WORTH_A_NEW_WORKER = 10_000
_SECONDS_TO_EXIT = 1.0
_SOCKET_BYTES = 4 << 20  # a whole piece, so that sending it need not wait for its worker
_STDERR = 2
_KILLED_FROM_OUTSIDE = (-signal.SIGKILL, -signal.SIGTERM, -signal.SIGHUP)  # unlike a crash
_PROGRAM = (
    "import sys; sys.path[:] = sys.argv[3:]; "
    "from warre.exec.python.worker import serve; serve(*map(int, sys.argv[1:3]))"
)


class _History:
    """What a statement has learned from its calls of one function."""

    def __init__(self) -> None:
        self.result_cache = ResultCache()
        self.rows_worth_a_piece = 1


class WorkerAffinity:
    """Work that is sent with one affinity goes to one worker, which may keep state for it."""

    worker: _Worker | None = None


class PythonWorkers:
    """A thread-safe pool of up to `count` Python worker processes."""

    def __init__(self, count: int) -> None:
        self.count = count
        self._idle: list[_Worker] = []
        self._busy: set[_Worker] = set()
        self._released = threading.Condition()
        self._statements: WeakKeyDictionary[Cancellation, dict[UserFunction, _History]]
        self._statements = WeakKeyDictionary()

    def load(self, name: str, code: Code, cancellation: Cancellation) -> UserFunction:
        """Import the code in a worker, where it can do us no harm, and learn its types."""
        [function] = self._map(lambda _, code: Load(name, code), [code], cancellation)
        return cast(UserFunction, function)

    def run(
        self,
        name: str,
        code: Code,
        work: Work,
        pieces: Sequence[Any],
        context: TaskContext,
        is_large: bool = False,
        read: Read = as_callee,
        affinities: Sequence[WorkerAffinity] = (),
    ) -> list[Any]:
        """The answer of `work` for each piece. It and `read` are sent by their names."""
        zone = context.file_settings.get(TIME_ZONE.key, "UTC")

        def request(worker: _Worker, piece: Any) -> Request:
            needed = None if worker.loaded.get(name) == code else code
            return Run(name, needed, read, work, piece, zone)

        return self._map(request, pieces, context.cancellation, is_large, affinities)

    @contextmanager
    def pinned_worker(self) -> Iterator[WorkerAffinity]:
        """An affinity for a whole task. It shares a worker only if no more may start."""
        affinity = WorkerAffinity()
        with self._released:
            living = [worker for worker in (*self._idle, *self._busy) if worker.is_alive]
            if len(living) < self.count and all(worker.pinned_tasks for worker in living):
                living.append(_Worker())
                self._idle.append(living[-1])
            affinity.worker = worker = min(living, key=lambda worker: worker.pinned_tasks)
            worker.pinned_tasks += 1
        try:
            yield affinity
        finally:
            with self._released:
                worker.pinned_tasks -= 1

    def retire(self, affinity: WorkerAffinity) -> None:
        """Kill the affinity's worker and its children, unless it is busy with other work."""
        with self._released:
            if affinity.worker and affinity.worker in self._idle:
                self._idle.remove(affinity.worker)
                affinity.worker.kill()

    def call(
        self, function: UserFunction, arguments: pl.DataFrame, context: TaskContext
    ) -> pl.Series:
        """The function's result for each row of `arguments`, in order."""
        if arguments.is_empty():
            return pl.Series(dtype=polars_type(function.result))
        histories = self._statements.setdefault(context.cancellation, {})
        history = histories.setdefault(function, _History())
        call = partial(self._call_each, function, history, context)
        return history.result_cache.of(arguments, call) if function.pure else call(arguments)

    def _call_each(
        self,
        function: UserFunction,
        history: _History,
        context: TaskContext,
        arguments: pl.DataFrame,
    ) -> pl.Series:
        share = -(-arguments.height // self.count)
        slices = self.pieces_of(
            arguments, history.rows_worth_a_piece, max(share, _MOST_ROWS_IN_PIECE)
        )
        pieces = [(function.parameters, to_arrow_bytes(rows)) for rows in slices]
        is_large = arguments.height >= _ROWS_WORTH_A_NEW_WORKER
        answers = self.run(function.name, function.code, call_scalar, pieces, context, is_large)
        seconds = sum(seconds for _, seconds in answers)
        history.rows_worth_a_piece = int(arguments.height * _SECONDS_WORTH_A_PIECE / seconds)
        return pl.concat([from_arrow_bytes(column).to_series() for column, _ in answers])

    def load_parser(self, code: Code, cancellation: Cancellation) -> ParserFacts:
        [facts] = self._map(
            lambda _, name: LoadParser(name, code), [str(code.target)], cancellation
        )
        return cast(ParserFacts, facts)

    def call_parser(
        self,
        code: Code,
        method: str,
        calls: Sequence[tuple[Any, ...]],
        cancellation: Cancellation,
        zone: str,
    ) -> list[ParserAnswer]:
        name = str(code.target)

        def request(worker: _Worker, arguments: tuple[Any, ...]) -> Request:
            needed = None if worker.loaded.get(name) == code else code
            return CallParser(name, needed, method, arguments, zone)

        return self._map(request, calls, cancellation)

    def pieces_of(
        self, rows: pl.DataFrame, least_rows: int = 1, most_rows: int = _MOST_ROWS_IN_PIECE
    ) -> list[pl.DataFrame]:
        pieces = 1 if self.count == 1 else self.count * _PIECES_PER_WORKER
        size = max(-(-rows.height // pieces), least_rows)
        return list(rows.iter_slices(min(size, most_rows)))

    def resident_size(self) -> int:
        """The bytes of memory that the workers hold now."""
        with self._released:
            workers = [*self._idle, *self._busy]
        return sum(worker.group.resident_size() for worker in workers)

    def close(self) -> None:
        """End the idle workers, which get a moment to flush their files."""
        with self._released:
            workers, self._idle = self._idle, []
        for worker in workers:
            worker.connection.close()
        deadline = time.monotonic() + _SECONDS_TO_EXIT
        for worker in workers:
            worker.group.wait(max(deadline - time.monotonic(), 0))
            worker.kill()

    def _map(
        self,
        request: Callable[[_Worker, Piece], Request],
        pieces: Sequence[Piece],
        cancellation: Cancellation,
        is_large: bool = False,
        affinities: Sequence[WorkerAffinity] = (),
    ) -> list[Any]:
        """Deal the pieces out to workers as they come free, and give their answers in order.

        A small job does not start a second worker until it has proved slow.
        """
        waiting = deque(enumerate(pieces))
        running: dict[_Worker, int] = {}
        answers: list[Any] = [None] * len(pieces)
        slow_after = time.monotonic() + (0 if is_large else POLL_SECONDS)
        try:
            while waiting or running:
                cancellation.check()
                may_start = not running or time.monotonic() >= slow_after
                affinity = affinities[waiting[0][0]] if affinities and waiting else WorkerAffinity()
                if waiting and (worker := self._take(affinity, may_start, may_wait=not running)):
                    affinity.worker = worker
                    running[worker], piece = waiting.popleft()
                    worker.send(request(worker, piece))
                    continue
                for worker in _finished(list(running)):
                    answer = worker.receive()
                    answers[running.pop(worker)] = answer
                    self._release(worker)
                    if isinstance(answer, WarreError):
                        raise answer
        finally:
            for worker in running:  # nothing else stops a function that never returns
                worker.kill()
                self._release(worker)
        return answers

    def _take(self, affinity: WorkerAffinity, may_start: bool, may_wait: bool) -> _Worker | None:
        if affinity.worker:
            return self._take_again(affinity.worker, may_wait)
        with self._released:
            if may_wait and len(self._busy) >= self.count:
                self._released.wait(POLL_SECONDS)
            while self._idle and not self._idle[-1].is_alive:
                self._idle.pop().kill()
            if len(self._busy) >= self.count or not (self._idle or may_start):
                return None
            worker = self._idle.pop() if self._idle else _Worker()
            self._busy.add(worker)
            return worker

    def _take_again(self, worker: _Worker, may_wait: bool) -> _Worker | None:
        with self._released:
            if may_wait and worker in self._busy:
                self._released.wait(POLL_SECONDS)
            if worker in self._busy:
                return None
            if worker not in self._idle:
                raise WorkerLost("a worker process ended while it held a paused function")
            self._idle.remove(worker)
            self._busy.add(worker)
            return worker

    def _release(self, worker: _Worker) -> None:
        with self._released:
            self._busy.remove(worker)
            if worker.is_alive:
                self._idle.append(worker)
            self._released.notify_all()


class _Worker:
    """Our end of one worker process. `loaded` is the code that it holds under each name."""

    _request: Request

    def __init__(self) -> None:
        self.loaded: dict[str, Code] = {}
        self.pinned_tasks = 0
        ours, theirs = socket.socketpair()
        for end in (ours, theirs):
            end.setblocking(True)  # whatever default timeout the program has set
            end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SOCKET_BYTES)
        self.connection = Connection(ours.detach())
        close_in_children(self.connection)
        self._crash_report = CrashReport()
        with theirs:
            descriptors = [theirs.fileno(), self._crash_report.descriptor]
            self.group = ProcessGroup(
                [sys.executable, "-u", "-c", _PROGRAM, *map(str, descriptors), *sys.path],
                pass_fds=descriptors,
                stdin=subprocess.DEVNULL,
                stdout=_STDERR,  # a print must not land among the results
                env=os.environ | {"POLARS_MAX_THREADS": "1"},
            )

    @property
    def is_alive(self) -> bool:
        return self.group.process.poll() is None

    def send(self, request: Request) -> None:
        self._request = request
        with suppress(ConnectionError):  # it has died, which `receive` reports
            self.connection.send(request)

    def receive(self) -> Any:
        name, code = self._request.name, self._request.code
        try:
            answer = self.connection.recv() if self.connection.poll() else self._death(name)
        except (EOFError, OSError):
            answer = self._death(name)
        if code is not None:
            self.loaded.pop(name, None)
            if not isinstance(answer, WarreError):
                self.loaded[name] = code
        return answer

    def kill(self) -> None:
        self.connection.close()
        self.group.kill()

    def _death(self, name: str) -> UserCodeError:
        status = self.group.wait(_SECONDS_TO_EXIT)
        self.kill()
        how = "closed its connection" if status is None else describe_exit(status)
        kind = WorkerLost if status in _KILLED_FROM_OUTSIDE else UserCodeError
        message = f"the worker process that was running function {name} {how}"
        return kind("\n".join([message, *self._crash_report.users_frames()]))


def _finished(workers: Sequence[_Worker]) -> list[_Worker]:
    """The workers that answer or die within one poll.

    Liveness is checked too, since a forked child may hold a dead worker's pipe open.
    """
    if not workers:
        return []
    ready = wait([worker.connection for worker in workers], POLL_SECONDS)
    return [worker for worker in workers if worker.connection in ready or not worker.is_alive]
