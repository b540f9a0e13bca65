"""Runs a task on a Dask worker: the local task code, with its blocks in the scratch folder."""

from __future__ import annotations

import os
import pickle
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
from distributed import Worker, get_worker

from warre.core.context import Cancellation, Counters, MemoryBudget, TaskContext
from warre.core.errors import Internal, StorageError, WarreError
from warre.core.scratch_budget import ScratchBudget
from warre.core.task_seeds import seeded_with
from warre.exec.cluster.fetching import Loss, LostPage, SentShare
from warre.exec.cluster.scratch import is_present
from warre.exec.cluster.serialization import StageTemplate, TaskRequest, unpacked
from warre.exec.cluster.shuffle_files import FileSummary, ShuffleFile
from warre.exec.processes import POLL_SECONDS
from warre.exec.python.pool import PythonWorkers
from warre.exec.python.serdes import PythonSerDes
from warre.exec.retries import with_retries
from warre.exec.task.runner import TaskOutput, run_task
from warre.sql.parser.limits import reserve_stack
from warre.storage.fs.filesystem import is_local
from warre.storage.fs.objects.errors import store_errors
from warre.storage.interface.sink import StagedFile
from warre.storage.interface.source import Split


@dataclass(frozen=True)
class Success:
    """Each staged file comes with the place of its writer among the stage's writes."""

    file: FileSummary
    staged: Sequence[tuple[int, StagedFile]]
    counters: Counters


@dataclass(frozen=True)
class Failure:
    """An error, with its possible causes: `lost` shuffle files, and paths `unseen` there."""

    error: WarreError
    worker: str
    lost: Sequence[Loss | LostPage]
    unseen: Sequence[str]


def run_request(pickled_request: bytes, key: str) -> bytes:
    """Gives a pickled Success or Failure. `key` is Dask's name for this attempt."""
    reserve_stack()
    worker, request = get_worker(), pickle.loads(pickled_request)
    stage = None
    try:
        with store_errors(f"use a file on worker {worker.address}"):
            stage = unpacked(request.stage, Path(worker.local_directory))
            return pickle.dumps(_run(request, stage, key, worker))
    except WarreError as failure:
        error = failure
    except (Exception, pl.exceptions.PanicException) as failure:
        error = Internal(f"{type(failure).__name__} on worker {worker.address}: {failure}")
    lost, unseen = [], []
    with suppress(StorageError):  # the store itself is failing
        lost, unseen = list(_losses(request)), list(_unseen(request, stage))
    return pickle.dumps(Failure(error, worker.address, lost, unseen))


def _run(request: TaskRequest, stage: StageTemplate, key: str, worker: Worker) -> Success:
    cancellation = Cancellation()
    output = with_retries(
        partial(_attempt, request, stage, key, worker, cancellation), cancellation
    )
    places = {id(write): at for at, write in enumerate(stage.writes)}
    staged = [(places[id(write)], file) for write, file in output.staged]
    return Success(output.written, staged, output.counters)


def _attempt(
    request: TaskRequest, stage: StageTemplate, key: str, worker: Worker, cancellation: Cancellation
) -> TaskOutput[FileSummary]:
    python_workers = _python_workers(worker.state.nthreads)
    with TemporaryDirectory(prefix="warre-task-", dir=worker.local_directory) as folder:
        context = TaskContext(
            MemoryBudget(request.memory),
            request.memory,
            Path(folder),
            cancellation,
            file_settings=request.file_settings,
            load_serde=partial(PythonSerDes(python_workers, stage.parsers).load, cancellation),
            task_number=request.number,
            workers=worker.state.nthreads,
            disk=ScratchBudget(request.scratch_size),
        )
        file = ShuffleFile(request.scratch, request.number, context.counters, context.disk)
        with _watched(context, key, request, worker), seeded_with(request.seed), closing(file):
            inputs = {at: _ready(it, request, context, worker) for at, it in request.inputs.items()}
            output = run_task(stage.task(request.number, inputs), context, python_workers, file)
    return TaskOutput(file.summary(output.written.schema), output.staged, output.counters)


def _ready(source: object, request: TaskRequest, context: TaskContext, worker: Worker) -> object:
    """One of a task's inputs, in the form in which its pipeline reads it here."""
    if isinstance(source, SentShare):
        return source.fetched(request.scratch, context)
    if isinstance(source, Split):
        return source.for_worker(Path(worker.local_directory, "warre-cache"))
    return source


@cache
def _python_workers(threads: int) -> PythonWorkers:
    return PythonWorkers(threads)


@contextmanager
def _watched(
    context: TaskContext, key: str, request: TaskRequest, worker: Worker
) -> Iterator[None]:
    """Reports progress, and stops the task once no client wants it, which Dask does not do."""
    ended = threading.Event()

    def report() -> None:
        counters, meter = Counters(), context.meter
        counters.merge(context.counters)
        counted = dict(counters.totals), dict(counters.of_user)
        worker.log_event(request.topic, (key, meter.rows, meter.size, *counted))

    def watch() -> None:
        reported = time.monotonic()
        while not ended.wait(POLL_SECONDS):
            state = worker.state.tasks.get(key)
            if state is None or state.state == "cancelled":
                context.cancellation.cancel()
            elif time.monotonic() > reported + request.seconds_between_reports:
                reported = time.monotonic()
                report()

    threading.Thread(target=watch, name="warre-watcher", daemon=True).start()
    try:
        yield
    finally:
        ended.set()


def _losses(request: TaskRequest) -> Iterator[Loss | LostPage]:
    for each in request.inputs.values():
        if isinstance(each, SentShare):
            yield from each.losses(request.scratch)


def _unseen(request: TaskRequest, stage: StageTemplate | None) -> Iterator[str]:
    if not is_present(request.scratch.folder):
        yield request.scratch.folder
    splits = [each for each in request.inputs.values() if isinstance(each, Split)]
    paths = [path for split in splits for path in split.paths]
    paths += [write.folder for write in stage.writes] if stage else []
    yield from (path for path in paths if is_local(path) and not os.path.exists(path))
