"""The cluster back end: each of the job's threads sends a task to a worker and waits for it."""

from __future__ import annotations

import pickle
import threading
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, partial

from warre.core.context import Cancellation, Counters, Meter, TaskContext
from warre.core.errors import ClusterError, ShuffleLost
from warre.core.settings import CLUSTER_WAIT, MEMORY, SCRATCH, SPECULATION, Settings
from warre.exec.backends import RunAttempt
from warre.exec.cluster.added_files import AddedFiles
from warre.exec.cluster.connection import ClusterConnection
from warre.exec.cluster.lineage import Lineage
from warre.exec.cluster.scratch import Scratch, is_present, sweep
from warre.exec.cluster.serialization import StageTemplate, TaskRequest
from warre.exec.cluster.stragglers import TaskTimes
from warre.exec.cluster.worker import Failure, Success
from warre.exec.processes import POLL_SECONDS
from warre.exec.python.pool import PythonWorkers
from warre.exec.python.serdes import PythonSerDes, parsers_of
from warre.exec.resources import Resources
from warre.exec.shuffle.blocks import Blocks
from warre.exec.stages import Stage, Task
from warre.exec.task.runner import TaskOutput

_SECONDS_BETWEEN_CHECKUPS = 0.5


@dataclass(frozen=True)
class _SentStage:
    template: StageTemplate
    packed: bytes | str
    times: TaskTimes
    seed: str


class OnCluster:
    """Runs one job on a cluster. `resources` reflects the workers connected now."""

    _scratch: Scratch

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
        self._lineage = Lineage(cancellation)
        self._patience = settings[CLUSTER_WAIT]
        self._speculates = settings[SPECULATION]
        self._load_parser = partial(PythonSerDes(python_workers).load, cancellation)
        workers = connection.workers(self._patience, cancellation).values()
        threads = sum(worker.threads for worker in workers)
        is_set = MEMORY.key in settings.texts
        for_a_thread = min(
            (settings[MEMORY] if is_set or not each.memory else each.memory // 2) // each.threads
            for each in workers
        )
        self.resources = Resources.of(settings).on_cluster(threads, for_a_thread * threads)

    @contextmanager
    def opened(self) -> Iterator[None]:
        with Scratch.made_in(self._scratch_root) as self._scratch:
            if self._scratch_root not in self._connection.swept:
                self._connection.swept.add(self._scratch_root)
                sweep(self._scratch_root)
            self._send_files = cache(partial(AddedFiles.sent, folder=self._scratch))
            try:
                yield
            finally:
                self._lineage.forget()
                self._connection.await_abandoned()

    def runner(self, stage: Stage) -> RunAttempt:
        parsers = {name: self._load_parser(*name).facts.code for name in parsers_of(stage)}
        template = StageTemplate(stage.fragment, stage.partitioner, parsers)
        packed = template.packed(self._scratch, self._send_files)
        return partial(self._run, _SentStage(template, packed, TaskTimes(), uuid.uuid4().hex))

    def _run(self, stage: _SentStage, task: Task, context: TaskContext) -> TaskOutput:
        notes = Counters()
        success = self._succeed(stage, task, context, notes)
        context.meter.is_done = True
        success.counters.merge(notes)
        vars(context.counters).update(vars(success.counters))

        def rerun(cancellation: Cancellation) -> Sequence[Blocks]:
            unseen = replace(context, cancellation=cancellation, counters=Counters(), meter=Meter())
            return self._succeed(stage, task, unseen, Counters()).partitions

        self._lineage.record(success.partitions, rerun)
        writes = stage.template.writes
        staged = [(writes[at], file) for at, file in success.staged]
        return TaskOutput(success.partitions, staged, context.counters)

    def _succeed(
        self, stage: _SentStage, task: Task, context: TaskContext, notes: Counters
    ) -> Success:
        request = TaskRequest(
            stage.packed,
            task.number,
            f"{stage.seed}-{task.number}",
            stage.template.inputs_of(task),
            self._scratch,
            context.working_memory,
            context.file_settings,
            self._connection.topic,
        )
        while isinstance(outcome := self._race(request, stage.times, context, notes), Failure):
            self._check_visibility(outcome)
            if not outcome.lost:
                raise outcome.error
            for url in outcome.lost:
                if self._lineage.restore(url, context.cancellation):
                    notes.add("shuffle files made again")
        return outcome

    def _race(
        self, request: TaskRequest, times: TaskTimes, context: TaskContext, notes: Counters
    ) -> Success | Failure:
        """Run the task, with a second attempt if it straggles. The first to end wins."""
        connection, ended = self._connection, threading.Event()
        start = partial(connection.start, pickle.dumps(request), context, ended)
        began = checked = time.monotonic()
        attempts = [start()]
        try:
            while not (answer := next(filter(None, map(connection.answer, attempts)), None)):
                ended.wait(POLL_SECONDS)
                ended.clear()
                context.cancellation.check()
                if time.monotonic() < checked + _SECONDS_BETWEEN_CHECKUPS:
                    continue
                connection.require_workers(self._patience, context.cancellation)
                checked = time.monotonic()
                is_late = len(attempts) == 1 and times.is_straggling(checked - began)
                if is_late and self._speculates and (idle := connection.idle_workers()):
                    attempts.append(start(idle))
                    notes.add("second attempts")
        finally:
            for attempt in attempts:
                connection.drop(attempt)
        outcome: Success | Failure = pickle.loads(answer)
        if isinstance(outcome, Success):
            times.note(time.monotonic() - began)
        return outcome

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
