"""A session's connection to a Dask scheduler, and the attempts that it has in flight."""

from __future__ import annotations

import asyncio
import logging
import os
import threading
import time
import uuid
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

from distributed import Client, Future, KilledWorker

from warre.core.context import Cancellation, TaskContext
from warre.core.errors import ClusterError
from warre.core.settings import CLUSTER, CLUSTER_WAIT, MEMORY

T = TypeVar("T")

_SECONDS_TO_CONNECT = 5
_SECONDS_TO_FETCH = 5
_SECONDS_TO_ASK_WORKERS = 5
_SECONDS_BETWEEN_LOOKS = 0.05
_SHARED_PACKAGES = ("warre", "polars")  # Polars' hash decides which reducer a key goes to


@dataclass(frozen=True)
class Machine:
    """A worker. Its `memory` is 0 if it has no limit."""

    threads: int
    memory: int


@dataclass(frozen=True)
class Attempt:
    key: str
    future: Future[Any]


class ClusterConnection:
    def __init__(self, address: str) -> None:
        self.address = address
        self.topic = f"warre-{uuid.uuid4().hex}"
        self.swept: set[str] = set()
        self._shares_cache: bool | None = None
        self._versions = {name: import_module(name).__version__ for name in _SHARED_PACKAGES}
        self._watched: dict[str, TaskContext | None] = {}
        self._watching = threading.Lock()
        self._abandoned: set[str] = set()
        self._entry = _entry_point()
        try:
            self._client = Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
        except (OSError, ValueError, TypeError) as error:
            raise ClusterError(
                f"cannot reach a Dask scheduler at {address} ({error}); start one there with "
                f"`dask scheduler`, or run on this machine with SET {CLUSTER.key}=none"
            ) from None
        self._client.subscribe_topic(self.topic, self._note_progress)

    @property
    def is_open(self) -> bool:
        return bool(self._client.status == "running")

    def close(self) -> None:
        # A client that is trying to reconnect logs a traceback when it is closed.
        log = logging.getLogger("distributed.client")
        was_disabled, log.disabled = log.disabled, log.disabled or not self.is_open
        try:
            self._client.close()
        finally:
            log.disabled = was_disabled

    def workers(self, patience: int, cancellation: Cancellation) -> Mapping[str, Machine]:
        """The cluster's workers by address, waiting up to `patience` seconds for the first."""
        found = self._once_there_are_workers(
            lambda: self._client.scheduler_info()["workers"], patience, cancellation
        )
        return {at: Machine(w["nthreads"], w["memory_limit"] or 0) for at, w in found.items()}

    def threads(self, patience: int, cancellation: Cancellation) -> int:
        """Those of all the workers. This is far cheaper to ask."""
        found = self._once_there_are_workers(self._client.nthreads, patience, cancellation)
        return sum(found.values())

    def idle_workers(self) -> list[str]:
        return [address for address, keys in self._ask(self._client.processing).items() if not keys]

    def shares_cache(self, cached_file: Path) -> bool:
        """Whether no worker lacks the client's cache. They are asked once."""
        if self._shares_cache is None:
            answers = self._run_everywhere(os.path.exists, str(cached_file))
            self._shares_cache = all(answers.values())
        return self._shares_cache

    def start(
        self,
        request: bytes,
        context: TaskContext | None,
        ended: Callable[[], None],
        worker: str | None,
    ) -> Attempt:
        key = f"warre-{uuid.uuid4().hex}"
        self._require_open()
        future = self._client.submit(
            self._entry,
            self._versions,
            request,
            key.encode(),
            key=key,
            workers=worker,
            allow_other_workers=worker is not None,
        )
        future.add_done_callback(lambda _: ended())
        self._watched[key] = context
        return Attempt(key, future)

    def answer(self, attempt: Attempt) -> bytes | None:
        """A task's result, or None if it is not ready.

        If the worker dies before the result is fetched, the task runs again.
        """
        if not attempt.future.done():
            return None
        try:
            answer: bytes | str = attempt.future.result(_SECONDS_TO_FETCH)
        except TimeoutError:
            return None
        except KilledWorker as error:
            raise ClusterError(
                f"{error.allowed_failures + 1} workers died while they ran the same task, the last "
                f"at {error.last_worker.address}; if memory ran out, lower {MEMORY.key}"
            ) from None
        except (CancelledError, OSError):
            raise self._lost() from None
        if isinstance(answer, str):
            raise ClusterError(answer)
        return answer

    def drop(self, attempt: Attempt) -> None:
        """Forget an attempt. If it is still running, its worker stops it."""
        with self._watching:
            del self._watched[attempt.key]
            if not attempt.future.done():
                self._abandoned.add(attempt.key)
        attempt.future.release()

    def await_abandoned(self) -> None:
        """Wait for dropped attempts, so that none writes a file after its statement has ended.

        A worker that hangs is not waited for.
        """
        with self._watching:
            keys, self._abandoned = self._abandoned, set()
        if keys and self.is_open:
            self._run_everywhere(_waiter(), keys)

    def _run_everywhere(self, function: Callable[..., Any], argument: object) -> dict[str, Any]:
        """Each worker's answer, or none if they take long. Dask's own `run` has no time limit."""
        running = partial(self._client._run, function, argument, on_error="ignore")
        with suppress(OSError):
            return dict(self._client.sync(running, callback_timeout=_SECONDS_TO_ASK_WORKERS))
        return {}

    def _once_there_are_workers(
        self, question: Callable[[], Mapping[str, T]], patience: int, cancellation: Cancellation
    ) -> Mapping[str, T]:
        deadline = time.monotonic() + patience
        while not (workers := self._ask(question)):
            if time.monotonic() > deadline:
                raise ClusterError(
                    f"the cluster at {self.address} has had no worker for {patience} s; start one "
                    f"with `dask worker {self.address}`, or raise {CLUSTER_WAIT.key}"
                )
            cancellation.sleep(_SECONDS_BETWEEN_LOOKS)
        return workers

    def _ask(self, question: Callable[[], T]) -> T:
        self._require_open()
        try:
            return question()
        except OSError:
            raise self._lost() from None

    def _require_open(self) -> None:
        if not self.is_open:
            raise self._lost()

    def _lost(self) -> ClusterError:
        return ClusterError(
            f"the Dask scheduler at {self.address} went away; run the statement again"
        )

    async def _note_progress(self, event: tuple[float, Any]) -> None:
        key, rows, size, totals, of_user = event[1]
        with self._watching:  # so that a late report cannot replace the final counts
            if context := self._watched.get(key):
                context.meter.rows, context.meter.size = rows, size
                context.counters.totals = Counter(totals)
                context.counters.of_user = Counter(of_user)


def _entry_point() -> Callable[[Mapping[str, str], bytes, bytes], bytes | str]:
    """The function that Dask runs for each task. It first checks package versions.

    It is local, so it is pickled by value and runs even where Warre is missing or differs.
    """

    def warre_task(versions: Mapping[str, str], request: bytes, key: bytes) -> bytes | str:
        from distributed import get_worker

        for package, wanted in versions.items():
            try:
                found = import_module(package).__version__
            except ImportError:
                found = "not installed"
            if found != wanted:
                return (
                    f"{package} is {found} on worker {get_worker().address} and {wanted} here; "
                    f"install {package} {wanted} on every worker"
                )
        answer: bytes = import_module("warre.exec.cluster.worker").run_request(
            request, key.decode()
        )
        return answer

    return warre_task


def _waiter() -> Callable[..., Any]:
    async def until_ended(keys: Collection[str], dask_worker: Any) -> None:
        while any(key in dask_worker.state.tasks for key in keys):
            await asyncio.sleep(0.01)

    return until_ended
