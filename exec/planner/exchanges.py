"""Flows, and the exchanges that end one stage and begin the next."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from warre.core.types.data_types import BOOLEAN
from warre.exec.physical_nodes import Receive
from warre.exec.planner.concurrency import PlanningThreads
from warre.exec.planner.skew import split_skewed
from warre.exec.resources import Resources
from warre.exec.shuffle.blocks import Blocks, joined, runs_within
from warre.exec.shuffle.writer import HashPartitioner, Partitioner, RangePartitioner
from warre.exec.stages import Stage, StageOutput, TaskInputs
from warre.sql.expr.nodes import Call, Column
from warre.sql.plan.nodes import Filter, Plan, Project, SortKey
from warre.udfs.binding import Scalar

RunStage = Callable[[Stage], StageOutput]

_MOST_BLOCKS_IN_CASE = 256  # each is a request for every task, if the rows are then broadcast


@dataclass(frozen=True)
class OpenStage:
    """A stage still open to more operators.

    Rows with equal `partitioned_by` are in one task. An `is_ordered` flow has its rows in the
    tasks and in the order that the query asked for. `expected_size` is that of its output,
    `task_size` the most bytes of rows that may pass through one task, and `hashed_size` what
    each task's joins hold.
    """

    fragment: Plan
    inputs: Sequence[TaskInputs]
    expected_size: float = 0
    task_size: float = 0
    hashed_size: float = 0
    partitioned_by: tuple[Column, ...] = ()
    is_ordered: bool = False

    @property
    def is_one_task(self) -> bool:
        return len(self.inputs) == 1

    def then(self, node: Plan) -> OpenStage:
        return replace(self, fragment=node.with_inputs(self.fragment))


@dataclass(frozen=True)
class MaterializedStage:
    """A stage that has run, and the keys on which its output is to be shuffled."""

    output: StageOutput
    columns: tuple[Column, ...]
    keys: tuple[Column, ...] = ()


class Exchanges:
    """Runs each stage as it is closed, so that its true size decides how it is shared out."""

    def __init__(self, resources: Resources, run: RunStage, threads: PlanningThreads) -> None:
        self._resources = resources
        self._run_stage = run
        self._threads = threads
        self._stage_ids = itertools.count(1)

    def close(
        self, stage: OpenStage, partitioner: Partitioner | None = None, row_goal: int | None = None
    ) -> Stage:
        stage_id = next(self._stage_ids)
        return Stage(
            stage_id, stage.fragment, stage.inputs, stage.expected_size, partitioner, row_goal
        )

    def materialize(self, stage: OpenStage, keys: tuple[Column, ...] = ()) -> MaterializedStage:
        """Run the flow. It partitions its own output when that is likely to be needed."""
        count = self._partition_count(stage, stage.expected_size) if keys else 1
        return self._materialize_in(count, stage, keys)

    def materialize_to_match(
        self, other: MaterializedStage, stage: OpenStage, keys: tuple[Column, ...]
    ) -> MaterializedStage:
        """Run a join's second side, on a cluster into the first's partitions if they will do."""
        if not self._resources.is_cluster:
            return self.materialize(stage, keys)
        made, size = len(other.output.partitions), other.output.size + stage.expected_size
        will_do = made >= self._resources.reducers_for(size, least=2)
        return self._materialize_in(
            made if will_do else self._partition_count(stage, size), stage, keys
        )

    def gather(self, stage: OpenStage, row_goal: int | None = None) -> OpenStage:
        output = self._run(self.close(stage, row_goal=row_goal))
        return receive(MaterializedStage(output, stage.fragment.columns), "gather", [output.whole])

    def hash(self, side: MaterializedStage, least_reducers: int = 1) -> OpenStage:
        """A flow in which rows with equal keys are in one task."""
        ((side, shares),) = self._shared_by_hash([side], least_reducers)
        return _hashed(side, shares)

    def hash_for_join(
        self, sides: Sequence[MaterializedStage], may_replicate: tuple[bool, bool]
    ) -> list[OpenStage]:
        """A flow for each side, in which rows with equal keys meet under one task number."""
        (first, firsts), (second, seconds) = self._shared_by_hash(sides, 1)
        planned = list(zip(firsts, seconds, strict=True))
        tasks = list(split_skewed(planned, may_replicate, self._resources.operator_memory))
        return [
            _hashed(side, shares, len(tasks) - len(planned))
            for side, shares in zip((first, second), zip(*tasks, strict=True), strict=True)
        ]

    def range(self, stage: OpenStage, keys: tuple[SortKey, ...]) -> OpenStage:
        """A flow in which each task's rows sort before those of the next."""
        side = self.materialize(stage)
        count = self._resources.reducers_for(side.output.size)
        if count > 1:
            partitioner = RangePartitioner.from_sample(keys, count, self._sample(side, keys, count))
            side = self._repartition(side, partitioner)
        shuffle = f"range({_names([key.column for key in keys])})"
        return receive(side, shuffle, side.output.partitions)

    def into(self, stage: OpenStage, partitioner: Partitioner) -> OpenStage:
        """A flow with one task for each of the partitioner's partitions."""
        output = self._run(self.close(stage, partitioner))
        return receive(
            MaterializedStage(output, stage.fragment.columns), partitioner.kind, output.partitions
        )

    def spread(self, side: MaterializedStage) -> OpenStage:
        """A flow over the rows, in as many tasks as their size calls for."""
        share = self._resources.share_of(side.output.size)
        return receive(side, "split", side.output.whole.cut(share))

    def _sample(self, side: MaterializedStage, keys: tuple[SortKey, ...], count: int) -> Blocks:
        """Rows from which to pick ranges. On a cluster, tasks thin them out for the client."""
        rows = side.output.whole
        stride = RangePartitioner.stride(count, rows)
        if not self._resources.is_cluster or stride == 1:
            return rows
        picks = Scalar((), BOOLEAN, lambda row: (row.cum_count() - 1) % stride == 0, volatile=True)
        stage = self.spread(side)
        picked = Filter(stage.fragment, Call("sampled", (), BOOLEAN, picks))
        sample = Project(picked, {key.column: key.column for key in keys})
        return self.materialize(replace(stage, fragment=sample, expected_size=0)).output.whole

    def _partition_count(self, stage: OpenStage, size: float) -> int:
        """On a cluster, a further stage would write and read every row again.

        So there a flow that reads much makes a few partitions, in case the estimate is too low.
        """
        resources = self._resources
        if resources.is_cluster:
            tasks = len(stage.inputs)
            least = min(
                resources.spread_for(stage.task_size * tasks), _MOST_BLOCKS_IN_CASE // tasks
            )
            return resources.reducers_for(2 * size, least)
        is_large = size > resources.block_memory and not stage.is_one_task
        return resources.reducers_for(2 * size) if is_large or resources.fixed_reducers else 1

    def _materialize_in(
        self, count: int, stage: OpenStage, keys: tuple[Column, ...]
    ) -> MaterializedStage:
        partitioner = HashPartitioner(keys, count) if count > 1 else None
        return MaterializedStage(
            self._run(self.close(stage, partitioner)), stage.fragment.columns, keys
        )

    def _run(self, stage: Stage) -> StageOutput:
        with self._threads.waiting():
            return self._run_stage(stage)

    def _shared_by_hash(
        self, sides: Sequence[MaterializedStage], least_reducers: int
    ) -> list[tuple[MaterializedStage, list[Blocks]]]:
        size = sum(side.output.size for side in sides)
        count = self._resources.reducers_for(size, least_reducers)
        if count == 1:
            return [(side, [side.output.whole]) for side in sides]
        count = max(count, *(len(side.output.partitions) for side in sides))
        sides = [self._repartition(side, HashPartitioner(side.keys, count)) for side in sides]
        runs = list(self._reducer_runs(sides, least_reducers))
        return [(side, [joined(side.output.partitions[run]) for run in runs]) for side in sides]

    def _repartition(self, side: MaterializedStage, partitioner: Partitioner) -> MaterializedStage:
        if len(side.output.partitions) == partitioner.count:
            return side
        return replace(side, output=self._run(self.close(self.spread(side), partitioner)))

    def _reducer_runs(
        self, sides: Sequence[MaterializedStage], least_reducers: int
    ) -> Iterator[slice]:
        """Neighbouring partitions that turned out small go to one reducer."""
        together = zip(*(side.output.partitions for side in sides), strict=True)
        sizes = [sum(blocks.size for blocks in partition) for partition in together]
        if self._resources.fixed_reducers or least_reducers > 1 or not any(sizes):
            return (slice(at, at + 1) for at in range(len(sizes)))
        return runs_within(sizes, self._resources.share_of(sum(sizes)))


def receive(side: MaterializedStage, shuffle: str, shares: Sequence[Blocks]) -> OpenStage:
    node = Receive(side.output.stage, shuffle, side.columns)
    largest = max(share.size for share in shares) or side.output.size / len(shares)
    return OpenStage(node, [{node: share} for share in shares], side.output.size, largest)


def _hashed(side: MaterializedStage, shares: Sequence[Blocks], extra_tasks: int = 0) -> OpenStage:
    shuffle = f"hash({_names(side.keys)})"
    if extra_tasks:
        return receive(side, f"{shuffle}, with {extra_tasks} more tasks for skewed keys", shares)
    return replace(receive(side, shuffle, shares), partitioned_by=side.keys)


def _names(columns: Sequence[Column]) -> str:
    return ", ".join(column.name for column in columns)
