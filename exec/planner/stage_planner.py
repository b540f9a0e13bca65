"""Cuts a plan into stages, late: each stage has run before the next is planned."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from functools import partial

from warre.core.context import Cancellation
from warre.exec.operators.window.partitions import window_size
from warre.exec.physical_nodes import Combine, CombineSets, Finish, Receive
from warre.exec.planner.concurrency import Once, Turns
from warre.exec.planner.exchanges import Exchanges, Finished, Flow, RunStage
from warre.exec.planner.join_planner import JoinPlanner
from warre.exec.planner.runtime_filters import KeyFilters
from warre.exec.planner.scans import scan_flow, starting_small
from warre.exec.planner.stage_reuse import Repeats
from warre.exec.resources import Resources
from warre.exec.shuffle.writer import ColumnPartitioner, EvenPartitioner, HashPartitioner
from warre.exec.stages import Stage, TaskInputs
from warre.sql.plan.estimates import Estimator, rows_in_sample
from warre.sql.plan.nodes import (
    Aggregate,
    Distribute,
    GroupingSets,
    Hinted,
    Join,
    Limit,
    Plan,
    Project,
    PythonStep,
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
from warre.sql.plan.traversal import all_nodes, snapshot_of
from warre.udfs.python.steps import Role

_LARGEST_TOP_K = 1_000_000
_SHARE_FOR_REPEATS = 16
_MOST_LOADS_GROUPED = 1.5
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
        self._turns = turns = Turns(resources.workers if overlaps else 0, cancellation)
        self._exchanges = Exchanges(resources, run, turns)
        self._estimator = Estimator()
        self._key_filters = KeyFilters(self._estimator)
        room = resources.block_memory // _SHARE_FOR_REPEATS if resources.optimizes else 0
        self._joins = JoinPlanner(
            resources,
            self._exchanges,
            self._estimator,
            self._key_filters,
            Repeats(plan, self._key_filters, turns, room),
            turns,
            self._flow,
        )
        self._shared: dict[Plan, Once[Finished]] = defaultdict(lambda: Once(turns))
        self._feeds_script = False

    def last_stage(self) -> Stage:
        """Run every stage but the one that gives the plan's rows."""
        return self._exchanges.close(self._flow(self._plan))

    def _flow(self, plan: Plan) -> Flow:
        flow, size = self._operators(plan), self._estimator.size(plan)
        task_size = max(flow.task_size, size / len(flow.inputs))
        return replace(flow, expected_size=size, task_size=task_size)

    def _operators(self, plan: Plan) -> Flow:
        match plan:
            case Scan():
                return self._scan(plan)
            case Values():
                return Flow(plan, [{}])
            case Hinted(child):
                return self._flow(child)
            case Shared():
                return self._share(plan)
            case Aggregate():
                return self._aggregate(plan)
            case GroupingSets():
                return self._grouping_sets(plan)
            case Window():
                return self._window(plan)
            case Join():
                return self._joins.flow(plan)
            case Union():
                return self._union(plan)
            case Sort():
                return self._sort(plan)
            case Distribute():
                return self._distribute(plan)
            case Limit():
                return self._limit(plan)
            case Sample(child):
                count = rows_in_sample(plan)
                return self._flow(child if count is None else Limit(child, count))
            case Transform():
                return replace(self._script_input(plan.input).then(plan), partitioned_by=())
            case PythonStep():
                return replace(self._step_input(plan).then(plan), partitioned_by=())
            case Reread():
                return self._reread(plan)
            case Write():
                return self._write(plan)
        assert isinstance(plan, Unary)
        return self._flow(plan.input).then(plan)

    def _scan(self, scan: Scan) -> Flow:
        narrowed = self._key_filters.applied(scan)
        result_size = self._estimator.size(self._plan) if scan is row_source(self._plan) else 0
        flow = scan_flow(
            narrowed, self._resources, feeds_script=self._feeds_script, result_size=result_size
        )
        return replace(flow, task_size=self._estimator.table_size(scan) / len(flow.inputs))

    def _share(self, use: Shared) -> Flow:
        rows = self._shared[use.source].get(lambda: self._exchanges.finish(self._flow(use.source)))
        return self._exchanges.spread(rows).then(Project(use.source, use.fields))

    def _aggregate(self, node: Aggregate) -> Flow:
        rows = self._flow(node.input)
        flushes = bool(node.keys) and self._may_overflow(rows)
        flow = rows.then(Combine(node.input, node.keys, node.calls, flushes))
        if rows.partitioned_by and set(rows.partitioned_by) <= set(node.keys) and not flushes:
            return flow.then(Finish(node, node.keys, node.calls, merges=False))
        flow = replace(flow, expected_size=self._estimator.size(node))
        if node.keys:
            flow = self._exchanges.hash(self._exchanges.finish(flow, node.keys))
        else:
            flow = self._exchanges.gather(flow)
        merges = flushes or not rows.is_one_task
        return flow.then(Finish(node, node.keys, node.calls, merges))

    def _grouping_sets(self, node: GroupingSets) -> Flow:
        rows = self._flow(node.input)
        flushes = self._may_overflow(replace(rows, task_size=rows.task_size * len(node.sets)))
        flow = rows.then(
            CombineSets(node.input, node.keys, node.calls, node.set_id, node.sets, flushes)
        )
        if merges := flushes or not rows.is_one_task:
            flow = replace(flow, expected_size=self._estimator.size(node))
            flow = self._exchanges.hash(self._exchanges.finish(flow, node.labels))
        flow = flow.then(Finish(node, node.labels, node.calls, merges))
        return replace(flow, partitioned_by=node.labels, arranged=False)

    def _may_overflow(self, rows: Flow) -> bool:
        """Whether a task could run out of memory if each of its rows were a group."""
        return rows.task_size > _MOST_LOADS_GROUPED * self._resources.operator_memory

    def _window(self, node: Window) -> Flow:
        flow = self._flow(node.input)
        is_placed = flow.partitioned_by and set(flow.partitioned_by) <= set(node.keys)
        if self._may_overflow(flow) or not (is_placed or flow.is_one_task):
            if node.keys:
                mapped = self._exchanges.finish(flow, node.keys)
                size = window_size(mapped.output.size, mapped.output.whole.rows)
                flow = self._exchanges.hash(mapped, self._resources.reducers_for(size))
            else:
                flow = self._exchanges.gather(flow)
        return replace(flow.then(node), arranged=False)

    def _union(self, union: Union) -> Flow:
        flows = self._turns.side_by_side([partial(self._flow, each) for each in union.branches])
        node = union.with_inputs(*(flow.fragment for flow in flows))
        inputs: list[TaskInputs] = [
            {**task, node: (at,)} for at, flow in enumerate(flows) for task in flow.inputs
        ]
        size = sum(flow.expected_size for flow in flows)
        if len(inputs) == len(flows) and size <= self._resources.operator_memory:
            merged = {leaf: source for task in inputs for leaf, source in task.items()}
            inputs = [{**merged, node: tuple(range(len(flows)))}]
            return Flow(node, inputs, task_size=sum(flow.task_size for flow in flows))
        return Flow(node, inputs, task_size=max(flow.task_size for flow in flows))

    def _sort(self, node: Sort) -> Flow:
        """A lone reducer already has all the groups of its aggregate, and their true size."""
        flow = self._flow(node.input)
        is_few = flow.is_one_task and flow.task_size <= self._resources.operator_memory
        if self._resources.fixed_reducers or not (is_few and _only_reduces(flow.fragment)):
            flow = self._exchanges.range(flow, node.keys)
        return replace(flow.then(node), arranged=True)

    def _distribute(self, node: Distribute) -> Flow:
        keys = node.keys or tuple(key.column for key in node.order)
        mapped = self._exchanges.finish(self._flow(node.input), keys)
        parallel = self._feeds_script and mapped.output.size > _SIZE_WORTH_SEVERAL_SCRIPTS
        least_reducers = self._resources.workers if parallel else 1
        flow = self._exchanges.hash(mapped, least_reducers=least_reducers)
        return replace(flow.then(Sort(node, node.order)) if node.order else flow, arranged=True)

    def _limit(self, node: Limit) -> Flow:
        """Each task keeps its own first rows, and one task picks among those."""
        needed, child = node.offset + node.count, node.input
        is_top_k = isinstance(child, Sort) and needed <= _LARGEST_TOP_K
        flow = self._flow(child.inputs[0]).then(child) if is_top_k else self._flow(child)
        flow = starting_small(flow)
        if not flow.is_one_task:
            firsts = replace(flow.then(Limit(child, needed)), expected_size=0)
            flow = self._exchanges.gather(firsts, row_goal=None if is_top_k else needed)
            flow = flow.then(child) if is_top_k else flow
        return replace(flow.then(node), arranged=True)

    def _script_input(self, plan: Plan) -> Flow:
        """Users' code has one core in each task, so its input is cut into more of them."""
        outer, self._feeds_script = self._feeds_script, True
        flow = self._flow(plan)
        self._feeds_script = outer
        return flow

    def _step_input(self, node: PythonStep) -> Flow:
        flow, workers = self._script_input(node.input), self._resources.workers
        if node.step.role is Role.REDUCER:
            return replace(self._shuffled_for(node, flow), arranged=True)
        may_cut = node.step.role is Role.MAPPER and flow.is_one_task and not flow.arranged
        if may_cut and workers > 1 and flow.expected_size > _SIZE_WORTH_SEVERAL_STEPS:
            return self._exchanges.into(flow, EvenPartitioner(workers, _SIZE_WORTH_SEVERAL_STEPS))
        return flow

    def _shuffled_for(self, reducer: PythonStep, flow: Flow) -> Flow:
        if count := reducer.step.reducers:
            if reducer.placement:
                return self._exchanges.into(flow, ColumnPartitioner(reducer.placement, count))
            return self._exchanges.into(flow, HashPartitioner(reducer.keys, count))
        mapped = self._exchanges.finish(flow, reducer.keys)
        least = self._resources.workers if mapped.output.size > _SIZE_WORTH_SEVERAL_STEPS else 1
        return self._exchanges.hash(mapped, least_reducers=least)

    def _reread(self, node: Reread) -> Flow:
        names = self._exchanges.finish(self._flow(node.input)).output.whole
        uris = {uri for frame in names.frames() for uri in frame.to_series()}
        snapshot = snapshot_of(node).to_rewrite(uris)
        scan = Scan(snapshot.table, node.fields, snapshot=snapshot)
        return scan_flow(scan, self._resources, feeds_script=False)

    def _write(self, node: Write) -> Flow:
        """A dynamic partition's rows meet in one task, so that it gets one file and not many."""
        flow = self._flow(node.input)
        dynamic = node.input.columns[len(node.request.table.columns) :]
        if dynamic and not flow.is_one_task and not flow.arranged:
            flow = self._exchanges.hash(self._exchanges.finish(flow, dynamic))
        return flow.then(node)


def _only_reduces(fragment: Plan) -> bool:
    source = row_source(fragment)
    return isinstance(source, Finish) and isinstance(source.input, Receive)
