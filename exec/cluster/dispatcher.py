"""Keeps one task on each thread that the cluster has now, from one thread of the client."""

from __future__ import annotations

import asyncio
import threading
import time
from collections import deque
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

from warre.core.context import Cancellation, Counters, TaskContext
from warre.core.errors import WarreError
from warre.exec.cluster.connection import Attempt, ClusterConnection
from warre.exec.cluster.stragglers import TaskTimes

T = TypeVar("T")

_SECONDS_BETWEEN_CHECKUPS = 0.5
_BLOCKING_CALLS_AT_ONCE = 16


@dataclass(eq=False)
class _Race:
    """The attempts at one task. The first to end wins."""

    request: bytes
    context: TaskContext | None
    times: TaskTimes
    notes: Counters
    began: float = field(default_factory=time.monotonic)
    attempts: list[Attempt] = field(default_factory=list)
    changed: asyncio.Event = field(default_factory=asyncio.Event)


class Dispatcher:
    """Runs coroutines on an event loop of its own. `threads` follows the cluster's workers."""

    def __init__(
        self, connection: ClusterConnection, threads: int, patience: int, speculates: bool
    ) -> None:
        self.threads = threads
        self._connection = connection
        self._patience = patience
        self._speculates = speculates
        self._busy = 0
        self._queue: deque[asyncio.Future[None]] = deque()
        self._races: set[_Race] = set()
        self._failure: WarreError | None = None

    @contextmanager
    def running(self) -> Iterator[None]:
        """At the end, the coroutines that are left are cancelled and awaited."""
        self._loop, closed, stop = asyncio.new_event_loop(), asyncio.Event(), Cancellation()
        helpers = ThreadPoolExecutor(_BLOCKING_CALLS_AT_ONCE, thread_name_prefix="warre-cluster")
        self._loop.set_default_executor(helpers)
        self._failure = None

        def run() -> None:
            with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
                runner.run(closed.wait())

        thread = threading.Thread(target=run, name="warre-dispatcher", daemon=True)
        thread.start()
        try:
            self.submit(self._keep_watch(stop))
            yield
        finally:
            stop.cancel()
            self._loop.call_soon_threadsafe(closed.set)
            thread.join()

    def submit(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        """Any thread may call this. Cancelling the future stops the work, even once it runs."""
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    @asynccontextmanager
    async def free_thread(self) -> AsyncIterator[None]:
        """Wait in line for one of the cluster's threads."""
        self._queue.append(turn := self._loop.create_future())
        self._admit()
        try:
            await turn
            yield
        finally:
            self._busy -= not turn.cancelled()
            self._admit()

    async def race(
        self,
        request: bytes,
        context: TaskContext | None,
        times: TaskTimes,
        notes: Counters,
        preferred_worker: str | None,
    ) -> bytes:
        """A worker's answer to the request. If it straggles, a second worker is asked too."""
        race = _Race(request, context, times, notes)
        self._races.add(race)
        try:
            self._start(race, preferred_worker)
            while not self._failure:
                race.changed.clear()
                for attempt in [each for each in race.attempts if each.future.done()]:
                    if answer := await asyncio.to_thread(self._connection.answer, attempt):
                        return answer
                await race.changed.wait()
            raise self._failure
        finally:
            self._races.remove(race)
            for attempt in race.attempts:
                self._connection.drop(attempt)

    def _admit(self) -> None:
        while self._queue and self._busy < self.threads:
            if not (turn := self._queue.popleft()).cancelled():
                self._busy += 1
                turn.set_result(None)

    def _start(self, race: _Race, worker: str | None) -> None:
        ended = self._on_loop(race.changed.set)
        race.attempts.append(self._connection.start(race.request, race.context, ended, worker))

    def _on_loop(self, call: Callable[[], None]) -> Callable[[], None]:
        loop = self._loop

        def schedule() -> None:
            with suppress(RuntimeError):  # the job has ended, and its loop is closed
                loop.call_soon_threadsafe(call)

        return schedule

    async def _keep_watch(self, stop: Cancellation) -> None:
        while not self._failure:
            await asyncio.sleep(_SECONDS_BETWEEN_CHECKUPS)
            if not self._races:
                continue
            try:
                count = self._connection.threads
                self.threads = await asyncio.to_thread(count, self._patience, stop)
                self._admit()
                await self._help_stragglers()
            except WarreError as failure:
                self._failure = failure
            for race in self._races:
                # If a worker died with an answer, Dask runs the task again and calls nobody back.
                if self._failure or any(attempt.future.done() for attempt in race.attempts):
                    race.changed.set()

    async def _help_stragglers(self) -> None:
        if not self._speculates:
            return
        now = time.monotonic()
        alone = (race for race in self._races if len(race.attempts) == 1)
        if late := [race for race in alone if race.times.is_straggling(now - race.began)]:
            idle = await asyncio.to_thread(self._connection.idle_workers)
            for race, worker in zip(filter(self._races.__contains__, late), idle, strict=False):
                self._start(race, worker)
                race.notes.add("second attempts")
