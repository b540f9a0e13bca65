"""One statement's run: its stages, its memory, and what it counted and staged."""

from __future__ import annotations

from bisect import insort
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import count
from operator import attrgetter
from pathlib import Path

import polars as pl

from warre.core.column_cache import COLUMN_CACHE
from warre.core.context import Cancellation, Counters, MemoryBudget, TaskContext
from warre.core.errors import ShuffleLost
from warre.core.frames.sizes import size_of
from warre.core.scratch_budget import ScratchBudget
from warre.exec.backends import Backend, InProcess, StageRunner
from warre.exec.outlet import Outlet
from warre.exec.physical_nodes import Exchange, Receive
from warre.exec.planner.stage_planner import StagePlanner
from warre.exec.python.pool import PythonWorkers
from warre.exec.python.serdes import PythonSerDes
from warre.exec.resources import Resources
from warre.exec.scheduler import run_in_order
from warre.exec.shuffle.blocks import Blocks, MemoryBlock
from warre.exec.shuffle.shares import Rows
from warre.exec.stage_reports import StageReport
from warre.exec.stages import Stage, StageOutput, Task
from warre.exec.task.runner import TaskOutput
from warre.sql.plan.nodes import Plan
from warre.storage.interface.sink import StagedFile, TableWriter

_MOST_STARTS = 3
_MOST_HELD_BACK = 256 << 20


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
        self._backend = backend or InProcess(resources.workers, python_workers)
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
            partitions = [Blocks(pl.Schema())] * stage.partition_count
            return StageOutput(stage.id, partitions, stage.expected_size)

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
        with self._backend.opened(cancellation):
            run = partial(self._run_stage, cancellation)
            last = StagePlanner(plan, resources, run, cancellation).last_stage()
            outlets = [] if resources.is_cluster else [Outlet() for _ in last.inputs]
            report, runner = self._prepare(last, outlets)
            with closing(self._outputs(last, report, runner, cancellation, outlets)) as outputs:
                holds_back = resources.is_cluster and _reads_a_shuffle(last)
                for output in _held_back(outputs) if holds_back else outputs:
                    yield from output.frames()

    def _run_stage(self, cancellation: Cancellation, stage: Stage) -> StageOutput:
        report, runner = self._prepare(stage)
        with closing(self._outputs(stage, report, runner, cancellation)) as outputs:
            return StageOutput(stage.id, runner.gather(outputs), report.size)

    def _prepare(
        self, stage: Stage, outlets: Sequence[Outlet] = ()
    ) -> tuple[StageReport, StageRunner]:
        report = self._report(stage)
        return report, self._backend.runner(stage, partial(self._new_context, report), outlets)

    def _outputs(
        self,
        stage: Stage,
        report: StageReport,
        runner: StageRunner,
        cancellation: Cancellation,
        outlets: Sequence[Outlet] = (),
    ) -> Generator[Rows]:
        """What each task wrote. Rows from an outlet come as one more such output."""
        tasks, numbers = map(stage.task, range(report.tasks)), count()
        ahead = self._backend.tasks_ahead
        outputs = run_in_order(tasks, runner.start, ahead, cancellation, outlets)
        with report.timed(), closing(outputs):
            for output in outputs:
                if isinstance(output, TaskOutput):
                    report.accept(next(numbers))
                    self.staged += output.staged
                    written: Rows = output.written
                else:
                    block = MemoryBlock(output, output.height, size_of(output))
                    written = Blocks(output.schema, [block])
                report.rows += written.rows
                report.size += written.size
                yield written
                if stage.row_goal is not None and report.rows >= stage.row_goal:
                    return

    def _new_context(
        self, report: StageReport, task: Task, cancellation: Cancellation, outlet: Outlet | None
    ) -> TaskContext:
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
            outlet=partial(outlet.give, cancellation) if outlet else None,
        )
        report.attempts[task.number] = context
        return context

    def _report(self, stage: Stage) -> StageReport:
        report = StageReport(stage.id, stage.fragment, stage.partitioner, len(stage.inputs))
        insort(self.reports, report, key=attrgetter("id"))
        return report


def _held_back(outputs: Iterator[Rows]) -> Iterator[Rows]:
    """Wait for all the tasks, unless the result proves large.

    A cluster can lose a shuffle file, and the job can start over only while no row has been given.
    """
    held, size = [], 0
    for output in outputs:
        held.append(output)
        if (size := size + output.size) > _MOST_HELD_BACK:
            break
    yield from held
    yield from outputs


def _reads_a_shuffle(stage: Stage) -> bool:
    nodes = stage.fragment.walk()
    return any(
        isinstance(node, Receive) and node.exchange is not Exchange.BROADCAST for node in nodes
    )
