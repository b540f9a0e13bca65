"""One statement's run: its stages, its memory, and what it counted and staged."""

from __future__ import annotations

import time
from bisect import insort
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from operator import attrgetter
from pathlib import Path

import polars as pl

from warre.core.column_cache import COLUMN_CACHE
from warre.core.context import Cancellation, Counters, MemoryBudget, TaskContext
from warre.core.errors import ShuffleLost
from warre.core.frames.sizes import size_of
from warre.core.scratch_budget import ScratchBudget
from warre.exec.backends import Backend, InProcess, RunAttempt
from warre.exec.outlet import Outlet
from warre.exec.physical_nodes import Exchange, Receive
from warre.exec.planner.stage_planner import StagePlanner
from warre.exec.python.pool import PythonWorkers
from warre.exec.python.serdes import PythonSerDes
from warre.exec.resources import Resources
from warre.exec.retries import with_retries
from warre.exec.scheduler import Scheduler
from warre.exec.shuffle.blocks import Blocks, MemoryBlock, joined
from warre.exec.shuffle.writer import Partitioner
from warre.exec.stages import Stage, StageOutput, Task, only_gives_literals
from warre.exec.task.runner import TaskOutput
from warre.sql.plan.nodes import Plan
from warre.storage.interface.sink import StagedFile, TableWriter

_MOST_STARTS = 3
_ROUNDS_AHEAD_ON_CLUSTER = 8  # finished output waits in files there, so it takes no memory


@dataclass(eq=False)
class StageReport:
    """A stage as planned and, once it has `started`, as it runs. It holds no rows."""

    id: int
    fragment: Plan
    partitioner: Partitioner | None
    tasks: int
    rows: int = 0
    size: int = 0
    started: float | None = None
    ended: float | None = None
    counters: Counters = field(default_factory=Counters)
    attempts: dict[int, TaskContext] = field(default_factory=dict)  # the latest of each task

    @contextmanager
    def timed(self) -> Iterator[None]:
        self.started = time.perf_counter()
        try:
            yield
        finally:
            self.ended = time.perf_counter()


class Job:
    def __init__(
        self,
        resources: Resources,
        scratch: Path,
        cancellation: Cancellation,
        python_workers: PythonWorkers,
        backend: Backend | None = None,
    ) -> None:
        self._resources = resources
        self._scratch = scratch
        self._statement = cancellation
        self._backend = backend or InProcess(python_workers)
        self._serdes = PythonSerDes(python_workers)
        self._memory = MemoryBudget(
            resources.block_memory, python_workers.resident_size, COLUMN_CACHE
        )
        self._disk = ScratchBudget(resources.scratch_size)
        self.reports: list[StageReport] = []
        self.staged: list[tuple[TableWriter, StagedFile]] = []

    def run(self, plan: Plan) -> Generator[pl.DataFrame]:
        """The plan's rows, as the last stage's tasks make them.

        If a shuffle file is lost and cannot be made again, the job starts over, unless the caller
        already has some rows.
        """
        has_given_rows = False
        for starts in range(1, _MOST_STARTS + 1):
            try:
                with closing(self._frames(plan)) as frames:
                    for frame in frames:
                        has_given_rows = True
                        yield frame
                return
            except ShuffleLost as loss:
                if has_given_rows or starts == _MOST_STARTS:
                    loss.message += "; run the statement again"
                    raise
                self.reports, self.staged = [], []

    def rehearse(self, plan: Plan) -> None:
        """For EXPLAIN: report the stages that estimates alone would give, and run none."""

        def pretend(stage: Stage) -> StageOutput:
            self._report(stage)
            count = stage.partitioner.count if stage.partitioner else 1
            return StageOutput(stage.id, [Blocks(pl.Schema())] * count, stage.expected_size)

        one_at_a_time = replace(self._resources, overlaps_stages=False)
        planner = StagePlanner(plan, one_at_a_time, pretend, Cancellation(self._statement))
        pretend(planner.last_stage())

    def user_counters(self) -> dict[str, int]:
        """What scripts, mappers and reducers have counted, by name."""
        counters = Counters()
        for report in self.reports:
            counters.merge(report.counters)
        return dict(sorted(counters.of_user.items()))

    def _frames(self, plan: Plan) -> Generator[pl.DataFrame]:
        resources, cancellation = self._resources, Cancellation(self._statement)
        rounds = _ROUNDS_AHEAD_ON_CLUSTER if resources.is_cluster else 2
        with self._backend.opened(), Scheduler(resources.workers, cancellation, rounds) as threads:
            planner = StagePlanner(plan, resources, partial(self._run_stage, threads), cancellation)
            last = planner.last_stage()
            outlets = [] if resources.is_cluster else [Outlet() for _ in last.inputs]
            with closing(self._task_outputs(threads, last, outlets)) as outputs:
                # A cluster can lose a shuffle file, and the job can start over only while the
                # client has seen no row. So rows are held back until every task has read its input.
                holds_back = resources.is_cluster and _reads_a_shuffle(last)
                for output in list(outputs) if holds_back else outputs:
                    yield from output[0].frames()

    def _run_stage(self, threads: Scheduler, stage: Stage) -> StageOutput:
        gathered: dict[int, list[Blocks]] = {}
        with closing(self._task_outputs(threads, stage)) as outputs:
            for output in outputs:
                for at, piece in enumerate(output):
                    if piece.blocks or at not in gathered:  # the first gives the schema
                        gathered.setdefault(at, []).append(piece)
        partitions = list(map(joined, gathered.values()))
        return StageOutput(stage.id, partitions, sum(blocks.size for blocks in partitions))

    def _task_outputs(
        self, threads: Scheduler, stage: Stage, outlets: Sequence[Outlet] = ()
    ) -> Generator[Sequence[Blocks]]:
        """The partitions of each task. Rows from an outlet come as one more such output."""
        report = self._report(stage)
        attempt = partial(self._run_task, self._backend.runner(stage), report)
        if not self._resources.is_cluster and only_gives_literals(stage.fragment):
            outputs = threads.run_here(stage.tasks, partial(attempt, ()))
        else:
            run = with_retries(partial(attempt, outlets), outlets)
            outputs = threads.run_in_order(stage.tasks, run, outlets)
        with report.timed(), closing(outputs):
            for output in outputs:
                if isinstance(output, TaskOutput):
                    report.counters.merge(output.counters)
                    self.staged += output.staged
                    partitions = output.partitions
                else:
                    block = MemoryBlock(output, output.height, size_of(output))
                    partitions = [Blocks(output.schema, [block])]
                report.rows += sum(blocks.rows for blocks in partitions)
                report.size += sum(blocks.size for blocks in partitions)
                yield partitions
                if stage.row_goal is not None and report.rows >= stage.row_goal:
                    return

    def _run_task(
        self,
        run: RunAttempt,
        report: StageReport,
        outlets: Sequence[Outlet],
        task: Task,
        cancellation: Cancellation,
    ) -> TaskOutput:
        context = TaskContext(
            self._memory,
            self._resources.task_memory,
            self._scratch,
            cancellation,
            file_settings=self._resources.file_settings,
            load_serde=partial(self._serdes.load, cancellation),
            task_number=task.number,
            workers=self._resources.local_workers,
            disk=self._disk,
            outlet=partial(outlets[task.number].give, cancellation) if outlets else None,
        )
        report.attempts[task.number] = context
        return run(task, context)

    def _report(self, stage: Stage) -> StageReport:
        report = StageReport(stage.id, stage.fragment, stage.partitioner, len(stage.inputs))
        insort(self.reports, report, key=attrgetter("id"))
        return report


def _reads_a_shuffle(stage: Stage) -> bool:
    nodes = stage.fragment.walk()
    return any(
        isinstance(node, Receive) and node.exchange is not Exchange.BROADCAST for node in nodes
    )
