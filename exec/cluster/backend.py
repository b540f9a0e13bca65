"""The cluster back end: a coroutine for each task sends it to a worker and waits for it."""

from __future__ import annotations

import asyncio
import pickle
import threading
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cache, partial
from weakref import WeakSet

import polars as pl

from warre.core.context import Cancellation, Counters, TaskContext
from warre.core.errors import ClusterError, ShuffleLost
from warre.core.scratch_budget import ScratchBudget
from warre.core.settings import CLUSTER_WAIT, MEMORY, SCRATCH, SPECULATION, Settings
from warre.exec.backends import NewContext, StageRunner
from warre.exec.cluster.added_files import AddedFiles
from warre.exec.cluster.connection import ClusterConnection
from warre.exec.cluster.dispatcher import Dispatcher
from warre.exec.cluster.fetching import Loss
from warre.exec.cluster.lineage import Lineage
from warre.exec.cluster.scratch import Scratch, delete, is_present, sweep
from warre.exec.cluster.serialization import StageTemplate, TaskRequest
from warre.exec.cluster.shuffle_files import FileSummary, url_of
from warre.exec.cluster.shuffle_index import ShuffleIndex, StoredShare
from warre.exec.cluster.stragglers import TaskTimes
from warre.exec.cluster.worker import Failure, Success
from warre.exec.outlet import Outlet
from warre.exec.processes import POLL_SECONDS
from warre.exec.python.pool import PythonWorkers
from warre.exec.python.serdes import PythonSerDes, parsers_of
from warre.exec.resources import Resources
from warre.exec.stages import Stage, Task
from warre.exec.task.runner import TaskOutput
from warre.storage.interface.source import Split

_ROUNDS_AHEAD = 8  # finished output waits in files, so it takes little memory
_MOST_TASKS_WAITING = 8192
_LEAST_SECONDS_BETWEEN_REPORTS = 0.25
_SIZE_WORTH_DELETING = 1 << 20
_REPORTS_A_SECOND = 200  # from all the running tasks together

_open_jobs: WeakSet[ExitStack] = WeakSet()


def _close_open_jobs() -> None:
    for job in list(_open_jobs):
        job.close()


# A program may exit with a result half read. Its tasks are stopped while threads still work, which
# they no longer do when `atexit` runs.
threading._register_atexit(_close_open_jobs)  # type: ignore[attr-defined]


@dataclass(frozen=True)
class _SentStage:
    stage: Stage
    template: StageTemplate
    packed: bytes | str
    homes: Sequence[str]  # the workers to which its tasks go in turn, if it matters
    times: TaskTimes = field(default_factory=TaskTimes)
    seed: str = field(default_factory=lambda: uuid.uuid4().hex)


@dataclass(frozen=True)
class _TaskFile:
    """What a task wrote. The client reads it only if the task is of the last stage."""

    summary: FileSummary
    read: Callable[[_TaskFile], Iterator[pl.DataFrame]]

    @property
    def rows(self) -> int:
        return int(self.summary.rows.sum())

    @property
    def size(self) -> int:
        return int(self.summary.sizes.sum())

    def frames(self) -> Iterator[pl.DataFrame]:
        return self.read(self)


class OnCluster:
    """Runs one job on a cluster. A task's memory is set by the workers that are connected now."""

    def __init__(
        self,
        connection: ClusterConnection,
        settings: Settings,
        scratch_root: str,
        cancellation: Cancellation,
        python_workers: PythonWorkers,
    ) -> None:
        self._connection = connection
        self._scratch_root = scratch_root
        self._load_parser = partial(PythonSerDes(python_workers).load, cancellation)
        self._workers = connection.workers(settings[CLUSTER_WAIT], cancellation)
        workers = self._workers.values()
        threads = sum(worker.threads for worker in workers)
        self._dispatcher = dispatcher = Dispatcher(
            connection, threads, settings[CLUSTER_WAIT], settings[SPECULATION]
        )
        is_set = MEMORY.key in settings.texts
        for_a_thread = min(
            (settings[MEMORY] if is_set or not each.memory else each.memory // 2) // each.threads
            for each in workers
        )
        self.resources = Resources.of(settings).on_cluster(lambda: dispatcher.threads, for_a_thread)

    @contextmanager
    def opened(self, cancellation: Cancellation) -> Iterator[None]:
        with ExitStack() as job:
            _open_jobs.add(job)
            self._scratch = job.enter_context(Scratch.made_in(self._scratch_root))
            if self._scratch_root not in self._connection.swept:
                self._connection.swept.add(self._scratch_root)
                sweep(self._scratch_root)
            self._cancellation = cancellation
            self._send_files = cache(partial(AddedFiles.sent, folder=self._scratch))
            self._lineage = Lineage(self._scratch)
            self._disk = ScratchBudget(self.resources.scratch_size)
            job.callback(self._connection.await_abandoned)
            job.callback(self._lineage.forget)
            job.enter_context(self._dispatcher.running())
            yield

    def tasks_ahead(self) -> int:
        threads = self._dispatcher.threads
        return min(_ROUNDS_AHEAD * threads, threads + _MOST_TASKS_WAITING)

    def runner(
        self, stage: Stage, new_context: NewContext, outlets: Sequence[Outlet]
    ) -> StageRunner:
        parsers = {name: self._load_parser(*name).facts.code for name in parsers_of(stage)}
        template = StageTemplate(stage.fragment, stage.partitioner, parsers)
        packed = template.packed(self._scratch, self._send_files)
        sent = _SentStage(stage, template, packed, self._homes(stage))

        def start(task: Task, cancellation: Cancellation) -> Future[TaskOutput[_TaskFile]]:
            context = partial(new_context, task, cancellation, None)
            return self._dispatcher.submit(self._run(sent, task, context))

        return StageRunner(start, partial(self._gather, sent))

    def _homes(self, stage: Stage) -> Sequence[str]:
        """Where workers have caches of their own, a task should go to the same one each time."""
        splits = (it for inputs in stage.inputs for it in inputs.values() if isinstance(it, Split))
        cached = next(filter(None, (split.cache_path for split in splits)), None)
        if cached is None or self._connection.shares_cache(cached):
            return ()
        return [at for at, worker in sorted(self._workers.items()) for _ in range(worker.threads)]

    def _gather(self, sent: _SentStage, files: Iterable[_TaskFile]) -> Sequence[StoredShare]:
        async def rerun(number: int) -> FileSummary:
            return (await self._succeed(sent, sent.stage.task(number), None, Counters())).file

        summaries = (file.summary for file in files)
        index = ShuffleIndex(sent.stage.partition_count, summaries, self._scratch, self._restore)
        self._lineage.record(index, rerun)
        return index.partitions()

    def _read_result(self, sent: _SentStage, file: _TaskFile) -> Iterator[pl.DataFrame]:
        """A file is deleted once it is read, so that a large result does not pile up in scratch."""
        yield from self._gather(sent, [file])[0].frames()
        for run in file.summary.runs[-1:]:
            if run["end"] >= _SIZE_WORTH_DELETING:
                delete(url_of(self._scratch, run["task"], run["file"]))
                self._disk.release(int(run["end"]))

    def _restore(self, loss: Loss) -> None:
        restoring = self._dispatcher.submit(self._lineage.restore(loss))
        while not wait([restoring], POLL_SECONDS).done:
            self._cancellation.check()
        restoring.result()

    async def _run(
        self, sent: _SentStage, task: Task, new_context: Callable[[], TaskContext]
    ) -> TaskOutput[_TaskFile]:
        async with self._dispatcher.free_thread():
            context, notes = new_context(), Counters()
            success = await self._succeed(sent, task, context, notes)
        self._disk.reserve_elsewhere(success.counters.totals["bytes shuffled"])
        context.meter.is_done = True
        success.counters.merge(notes)
        vars(context.counters).update(vars(success.counters))
        writes = sent.template.writes if success.staged else []
        staged = [(writes[at], file) for at, file in success.staged]
        written = _TaskFile(success.file, partial(self._read_result, sent))
        return TaskOutput(written, staged, context.counters)

    async def _succeed(
        self, sent: _SentStage, task: Task, context: TaskContext | None, notes: Counters
    ) -> Success:
        """Progress is reported to the context, if there is one."""
        home = sent.homes[task.number % len(sent.homes)] if sent.homes else None
        while True:
            request = await asyncio.to_thread(self._request, sent, task)
            began = time.monotonic()
            answer = await self._dispatcher.race(request, context, sent.times, notes, home)
            outcome: Success | Failure = pickle.loads(answer)
            if isinstance(outcome, Success):
                sent.times.note(time.monotonic() - began)
                return outcome
            await asyncio.to_thread(self._check_visibility, outcome)
            if not outcome.lost:
                raise outcome.error
            if reruns := sum(await asyncio.gather(*map(self._lineage.restore, outcome.lost))):
                notes.add("shuffle files made again", reruns)

    def _request(self, sent: _SentStage, task: Task) -> bytes:
        request = TaskRequest(
            sent.packed,
            task.number,
            f"{sent.seed}-{task.number}",
            sent.template.inputs_of(task),
            self._scratch,
            self.resources.task_memory,
            self.resources.scratch_size,
            self.resources.file_settings,
            self._connection.topic,
            max(_LEAST_SECONDS_BETWEEN_REPORTS, self._dispatcher.threads / _REPORTS_A_SECOND),
        )
        return pickle.dumps(request)

    def _check_visibility(self, failure: Failure) -> None:
        for path in failure.unseen:
            is_scratch, blind = path == self._scratch.folder, f"worker {failure.worker} cannot see"
            if not is_present(path):
                if is_scratch:
                    raise ShuffleLost(f"the job's folder {path} was lost")
            elif is_scratch:
                raise ClusterError(
                    f"{blind} {self._scratch_root}; set {SCRATCH.key} to a bucket, or to a folder "
                    "that every worker has at the same path and uses as the same user"
                )
            else:
                raise ClusterError(
                    f"{blind} {path}; keep the table in a bucket, or in a folder that every "
                    "worker has at the same path and uses as the same user"
                )
