"""Cuts a plan into stages, running each before it plans the next.

It works up from the scans, adding each operator to its input's open stage. Where an operator
needs its rows in other tasks, an exchange runs that stage, and the true size of the output decides
how many tasks the next one has.
"""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from functools import partial

from warre.core.context import Cancellation
from warre.core.types.data_types import is_complex
from warre.exec.operators.memory_sort import SMALL_TOP_K
from warre.exec.operators.window.partitions import window_size
from warre.exec.physical_nodes import (
    FinalAggregate,
    FirstDistinct,
    PartialAggregate,
    PartialGroupingSets,
)
from warre.exec.planner.concurrency import Once, PlanningThreads
from warre.exec.planner.exchanges import Exchanges, MaterializedStage, OpenStage, RunStage
from warre.exec.planner.join_planner import JoinPlanner
from warre.exec.planner.recursion import RecursionPlanner
from warre.exec.planner.runtime_filters import RuntimeFilters
from warre.exec.planner.scans import scan_stage, with_small_first_tasks
from warre.exec.planner.stage_reuse import StageReuse
from warre.exec.planner.top_rows import with_contenders_only, with_first_ranks
from warre.exec.resources import Resources
from warre.exec.shuffle.writer import ColumnPartitioner, EvenPartitioner, HashPartitioner
from warre.exec.stages import Stage, TaskInputs
from warre.sql.plan.estimates import Estimator, rows_in_sample
from warre.sql.plan.nodes import (
    Aggregate,
    Barrier,
    Distribute,
    EarlierRows,
    Filter,
    GroupingSets,
    Hinted,
    Join,
    Limit,
    Plan,
    Project,
    PythonStep,
    Recursion,
    Reread,
    Sample,
    Scan,
    Shared,
    Sort,
    Transform,
    Unary,
    Union,
    Values,
    Window,
    Write,
    row_source,
)
from warre.sql.plan.traversal import all_nodes, keep_only, snapshot_of
from warre.udfs.python.steps import Role

_LARGEST_TOP_K = 1_000_000
_ROWS_FOR_EACH_KEPT = 200
_SHARE_FOR_REUSE = 16
_MEMORY_TOLERANCE = 1.5
_SIZE_WORTH_SEVERAL_SCRIPTS = 4 << 20
_SIZE_WORTH_SEVERAL_STEPS = 16 << 10  # their workers are warm, and a row may be costly


class StagePlanner:
    def __init__(
        self, plan: Plan, resources: Resources, run: RunStage, cancellation: Cancellation
    ) -> None:
        runs_code = any(isinstance(node, Transform | PythonStep) for node in all_nodes(plan))
        overlaps = resources.overlaps_stages and not runs_code
        self._plan = plan
        self._resources = resources
        self._threads = threads = PlanningThreads(
            resources.workers if overlaps else 0, cancellation
        )
        self._exchanges = Exchanges(resources, run, threads)
        self._estimator = Estimator()
        self._runtime_filters = RuntimeFilters(self._estimator)
        memory = resources.block_memory // _SHARE_FOR_REUSE if resources.optimizes else 0
        self._joins = JoinPlanner(
            resources,
            self._exchanges,
            self._estimator,
            self._runtime_filters,
            StageReuse(plan, self._runtime_filters, threads, memory),
            threads,
            self._open,
        )
        self._recursions = RecursionPlanner(self._exchanges, self._open)
        self._shared: dict[Plan, Once[MaterializedStage]] = defaultdict(lambda: Once(threads))
        self._feeds_script = False

    def last_stage(self) -> Stage:
        """Run every stage but the one that gives the plan's rows."""
        return self._exchanges.close(self._open(self._plan))

    def _open(self, plan: Plan) -> OpenStage:
        stage, size = self._operators(plan), self._estimator.size(plan)
        task_size = max(stage.task_size, size / len(stage.inputs))
        return replace(stage, expected_size=size, task_size=task_size)

    def _operators(self, plan: Plan) -> OpenStage:
        match plan:
            case Scan():
                return self._scan(plan)
            case Values():
                return OpenStage(plan, [{}])
            case Hinted(child) | Barrier(child):
                return self._open(child)
            case Filter() if self._resources.optimizes:
                return self._open(with_contenders_only(plan).input).then(plan)
            case Shared():
                return self._share(plan)
            case Aggregate():
                return self._aggregate(plan)
            case GroupingSets():
                return self._grouping_sets(plan)
            case Window():
                return self._window(plan)
            case Join():
                return self._joins.stage(plan)
            case Union():
                return self._union(plan)
            case Recursion() | EarlierRows():
                return self._recursions.stage(plan)
            case Sort():
                return self._sort(plan)
            case Distribute():
                return self._distribute(plan)
            case Limit():
                return self._limit(plan)
            case Sample(child):
                count = rows_in_sample(plan)
                return self._open(child if count is None else Limit(child, count))
            case Transform():
                return replace(self._script_input(plan.input).then(plan), partitioned_by=())
            case PythonStep():
                return replace(self._step_input(plan).then(plan), partitioned_by=())
            case Reread():
                return self._reread(plan)
            case Write():
                return self._write(plan)
        assert isinstance(plan, Unary)
        return self._open(plan.input).then(plan)

    def _scan(self, scan: Scan) -> OpenStage:
        narrowed = self._runtime_filters.apply_to(scan)
        result_size = self._estimator.size(self._plan) if scan is row_source(self._plan) else 0
        stage = scan_stage(
            narrowed, self._resources, feeds_script=self._feeds_script, result_size=result_size
        )
        return replace(stage, task_size=self._estimator.table_size(scan) / len(stage.inputs))

    def _share(self, use: Shared) -> OpenStage:
        rows = self._shared[use.source].get(
            lambda: self._exchanges.materialize(self._open(use.source))
        )
        return self._exchanges.spread(rows).then(Project(use.source, use.fields))

    def _aggregate(self, node: Aggregate) -> OpenStage:
        """Partial, shuffle, final. There is no shuffle if each group is already in one task."""
        rows = self._open(node.input)
        flushes = bool(node.keys) and self._may_overflow(rows)
        stage = rows.then(PartialAggregate(node.input, node.keys, node.calls, flushes))
        is_placed = rows.partitioned_by and set(rows.partitioned_by) <= set(node.keys)
        if not flushes and (is_placed or self._may_stay_in_one_task(rows)):
            return replace(
                stage.then(FinalAggregate(node, node.keys, node.calls, merges=False)),
                task_size=rows.task_size if node.keys else 0,
                partitioned_by=rows.partitioned_by if is_placed else node.keys,
                is_ordered=False,
            )
        stage = replace(stage, expected_size=self._estimator.size(node))
        if node.keys:
            stage = self._exchanges.hash(self._exchanges.materialize(stage, node.keys))
        else:
            stage = self._exchanges.gather(stage)
        merges = flushes or not rows.is_one_task
        return stage.then(FinalAggregate(node, node.keys, node.calls, merges))

    def _grouping_sets(self, node: GroupingSets) -> OpenStage:
        rows = self._open(node.input)
        flushes = self._may_overflow(replace(rows, task_size=rows.task_size * len(node.sets)))
        stage = rows.then(
            PartialGroupingSets(node.input, node.keys, node.calls, node.set_id, node.sets, flushes)
        )
        if merges := flushes or not rows.is_one_task:
            stage = replace(stage, expected_size=self._estimator.size(node))
            stage = self._exchanges.hash(self._exchanges.materialize(stage, node.labels))
        stage = stage.then(FinalAggregate(node, node.labels, node.calls, merges))
        return replace(stage, partitioned_by=node.labels, is_ordered=False)

    def _may_stay_in_one_task(self, rows: OpenStage) -> bool:
        return rows.is_one_task and not self._resources.fixed_reducers

    def _may_overflow(self, rows: OpenStage) -> bool:
        """Whether a task could run out of memory if each of its rows were a group."""
        return rows.task_size > _MEMORY_TOLERANCE * self._resources.operator_memory

    def _window(self, node: Window) -> OpenStage:
        stage = self._open(node.input)
        is_placed = stage.partitioned_by and set(stage.partitioned_by) <= set(node.keys)
        if self._may_overflow(stage) or not (is_placed or stage.is_one_task):
            if node.keys:
                mapped = self._exchanges.materialize(stage, node.keys)
                size = window_size(mapped.output.size, mapped.output.whole.rows)
                stage = self._exchanges.hash(mapped, self._resources.reducers_for(size))
            else:
                stage = self._exchanges.gather(stage)
        return replace(stage.then(node), is_ordered=False)

    def _union(self, union: Union) -> OpenStage:
        """Each task runs one branch, unless all the branches are small enough to share a task."""
        stages = self._threads.concurrently([partial(self._open, each) for each in union.branches])
        node = union.with_inputs(*(stage.fragment for stage in stages))
        inputs: list[TaskInputs] = [
            {**task, node: (at,)} for at, stage in enumerate(stages) for task in stage.inputs
        ]
        size = sum(stage.expected_size for stage in stages)
        if len(inputs) == len(stages) and size <= self._resources.operator_memory:
            merged = {leaf: source for task in inputs for leaf, source in task.items()}
            inputs = [{**merged, node: tuple(range(len(stages)))}]
            return OpenStage(node, inputs, task_size=sum(stage.task_size for stage in stages))
        return OpenStage(node, inputs, task_size=max(stage.task_size for stage in stages))

    def _sort(self, node: Sort) -> OpenStage:
        """Range-partition the rows first, unless one task already holds them all."""
        stage = self._open(node.input)
        is_held = self._may_stay_in_one_task(stage) and _holds_its_rows(stage.fragment)
        if not is_held or self._may_overflow(stage):
            stage = self._exchanges.range(stage, node.keys)
        return replace(stage.then(node), is_ordered=True)

    def _distribute(self, node: Distribute) -> OpenStage:
        keys = node.keys or tuple(key.column for key in node.order)
        mapped = self._exchanges.materialize(self._open(node.input), keys)
        parallel = self._feeds_script and mapped.output.size > _SIZE_WORTH_SEVERAL_SCRIPTS
        least_reducers = self._resources.workers if parallel else 1
        stage = self._exchanges.hash(mapped, least_reducers=least_reducers)
        return replace(stage.then(Sort(node, node.order)) if node.order else stage, is_ordered=True)

    def _limit(self, node: Limit) -> OpenStage:
        """Each task keeps its own first rows, and one task picks among those."""
        needed, child = node.offset + node.count, node.input
        if self._resources.optimizes and needed <= SMALL_TOP_K:
            child = with_first_ranks(_with_first_distinct(child, needed), needed)
        is_top_k = isinstance(child, Sort) and _is_top_k(needed, self._estimator.rows(child))
        if is_top_k:
            stage = self._open(child.inputs[0]).then(child)
        else:
            stage = self._recursions.first_rows(child, needed) or self._open(child)
        stage = with_small_first_tasks(stage)
        if not stage.is_one_task:
            firsts = replace(stage.then(Limit(child, needed)), expected_size=0)
            stage = self._exchanges.gather(firsts, row_goal=None if is_top_k else needed)
            stage = stage.then(child) if is_top_k else stage
        return replace(stage.then(node), is_ordered=True)

    def _script_input(self, plan: Plan) -> OpenStage:
        """Users' code has one core in each task, so its input is cut into more of them."""
        outer, self._feeds_script = self._feeds_script, True
        stage = self._open(plan)
        self._feeds_script = outer
        return stage

    def _step_input(self, node: PythonStep) -> OpenStage:
        stage, workers = self._script_input(node.input), self._resources.workers
        if node.step.role is Role.REDUCER:
            return replace(self._shuffled_for(node, stage), is_ordered=True)
        may_cut = node.step.role is Role.MAPPER and stage.is_one_task and not stage.is_ordered
        if may_cut and workers > 1 and stage.expected_size > _SIZE_WORTH_SEVERAL_STEPS:
            return self._exchanges.into(stage, EvenPartitioner(workers, _SIZE_WORTH_SEVERAL_STEPS))
        return stage

    def _shuffled_for(self, reducer: PythonStep, stage: OpenStage) -> OpenStage:
        if count := reducer.step.reducers:
            if reducer.placement:
                return self._exchanges.into(stage, ColumnPartitioner(reducer.placement, count))
            return self._exchanges.into(stage, HashPartitioner(reducer.keys, count))
        mapped = self._exchanges.materialize(stage, reducer.keys)
        least = self._resources.workers if mapped.output.size > _SIZE_WORTH_SEVERAL_STEPS else 1
        return self._exchanges.hash(mapped, least_reducers=least)

    def _reread(self, node: Reread) -> OpenStage:
        """For UPDATE, DELETE and MERGE: find the affected files, then scan only those."""
        names = self._exchanges.materialize(self._open(node.input)).output.whole
        uris = {uri for frame in names.frames() for uri in frame.to_series()}
        snapshot = snapshot_of(node).to_rewrite(uris)
        scan = Scan(snapshot.table, node.fields, snapshot=snapshot)
        return scan_stage(scan, self._resources, feeds_script=False)

    def _write(self, node: Write) -> OpenStage:
        """A dynamic partition's rows meet in one task, so that it gets one file and not many."""
        stage = self._open(node.input)
        dynamic = node.input.columns[len(node.writer.table.columns) :]
        if dynamic and not stage.is_one_task and not stage.is_ordered:
            stage = self._exchanges.hash(self._exchanges.materialize(stage, dynamic))
        return stage.then(node)


def _is_top_k(kept: int, rows: float) -> bool:
    """Keeping many first rows costs more than sorting all, unless those are far more."""
    return kept <= min(max(SMALL_TOP_K, rows / _ROWS_FOR_EACH_KEPT), _LARGEST_TOP_K)


def _with_first_distinct(plan: Plan, count: int) -> Plan:
    """Under a limit, a DISTINCT needs only so many rows from each task."""
    match plan:
        case Project(child):
            return plan.map_inputs(lambda _: _with_first_distinct(child, count))
        case Aggregate(child, keys, calls) if (
            keys and not calls and not any(is_complex(key.type) for key in keys)
        ):
            return plan.with_inputs(FirstDistinct(keep_only(child, keys), count))
    return plan


def _holds_its_rows(fragment: Plan) -> bool:
    """Whether all its rows are in memory at once anyway, so that they surely fit a sort too."""
    source = row_source(fragment)
    if isinstance(source, Window):
        return _holds_its_rows(source.input)
    return isinstance(source, FinalAggregate | Values)
