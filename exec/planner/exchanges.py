"""Exchanges: each runs an open stage, and opens a new one that reads its output."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from warre.core.types.data_types import BOOLEAN
from warre.exec.physical_nodes import Exchange, Receive
from warre.exec.planner.concurrency import PlanningThreads
from warre.exec.planner.skew import split_skewed
from warre.exec.resources import Resources
from warre.exec.shuffle.shares import Share, joined, runs_within
from warre.exec.shuffle.writer import HashPartitioner, Partitioner, RangePartitioner
from warre.exec.stages import Stage, StageOutput, TaskInputs
from warre.sql.expr.nodes import Call, Column
from warre.sql.plan.nodes import Filter, Plan, Project, SortKey
from warre.udfs.binding import Scalar

RunStage = Callable[[Stage], StageOutput]

_MOST_SPECULATIVE_BLOCKS = 256  # if the rows are broadcast after all, every task fetches each one
_TINY_BLOCK = 16 << 10
_MOST_TINY_BLOCKS = 1 << 20
_MOST_SMALL_BLOCKS = 512
_SMALL_BLOCK = 1 << 20


@dataclass(frozen=True)
class OpenStage:
    """A stage that has not run, so that more operators can still be added to it."""

    fragment: Plan
    inputs: Sequence[TaskInputs]  # one for each task
    expected_size: float = 0  # estimated bytes of its whole output
    task_size: float = 0  # the most bytes of rows that may pass through one task
    hashed_size: float = 0  # the bytes that each task holds in its joins' hash tables
    partitioned_by: tuple[Column, ...] = ()  # rows that are equal in these are in one task
    is_ordered: bool = False  # the query chose the rows' tasks and order, so they must stay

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
        """Run the stage. If it seems too large for one reducer, it partitions by `keys` at once."""
        count = self._partition_count(stage, stage.expected_size) if keys else 1
        return self._materialize_in(count, stage, keys)

    def materialize_to_match(
        self, other: MaterializedStage, stage: OpenStage, keys: tuple[Column, ...]
    ) -> MaterializedStage:
        """Run a shuffle join's probe side, on a cluster with the build side's partition count.

        Equal counts save a stage that would repartition one of the sides.
        """
        if not self._resources.is_cluster:
            return self.materialize(stage, keys)
        made, size = len(other.output.partitions), other.output.size + stage.expected_size
        are_enough = made >= self._resources.reducers_for(size, least=2)
        return self._materialize_in(
            made if are_enough else self._partition_count(stage, size), stage, keys
        )

    def gather(self, stage: OpenStage, row_goal: int | None = None) -> OpenStage:
        output = self._run(self.close(stage, row_goal=row_goal))
        side = self._merged(MaterializedStage(output, stage.fragment.columns))
        return _receive(side, Exchange.GATHER, [side.output.whole])

    def hash(self, side: MaterializedStage, least_reducers: int = 1) -> OpenStage:
        """A stage in which rows with equal keys are in one task."""
        ((side, shares),) = self._copartition([side], least_reducers)
        return _hashed(side, shares)

    def hash_for_join(
        self, sides: Sequence[MaterializedStage], may_replicate: tuple[bool, bool]
    ) -> list[OpenStage]:
        """A stage for each side, in which rows with equal keys meet under one task number."""
        (first, firsts), (second, seconds) = self._copartition(sides, 1)
        planned = list(zip(firsts, seconds, strict=True))
        tasks = list(split_skewed(planned, may_replicate, self._resources.operator_memory))
        return [
            _hashed(side, shares, len(tasks) - len(planned))
            for side, shares in zip((first, second), zip(*tasks, strict=True), strict=True)
        ]

    def range(self, stage: OpenStage, keys: tuple[SortKey, ...]) -> OpenStage:
        """A stage in which each task's rows sort before those of the next."""
        side = self.materialize(stage)
        count = self._resources.reducers_for(side.output.size)
        if count > 1:
            partitioner = RangePartitioner.from_sample(keys, count, self._sample(side, keys, count))
            side = self._repartition(side, partitioner)
        detail = _listed([key.column for key in keys])
        return _receive(side, Exchange.RANGE, side.output.partitions, detail)

    def into(self, stage: OpenStage, partitioner: Partitioner) -> OpenStage:
        """A stage with one task for each of the partitioner's partitions."""
        output = self._run(self.close(stage, partitioner))
        side = MaterializedStage(output, stage.fragment.columns)
        return _receive(side, partitioner.kind, output.partitions)

    def spread(self, side: MaterializedStage) -> OpenStage:
        """A stage over the rows, in as many tasks as their size calls for."""
        share = self._resources.share_of(side.output.size)
        return _receive(side, Exchange.SPLIT, side.output.whole.cut(share))

    def _sample(self, side: MaterializedStage, keys: tuple[SortKey, ...], count: int) -> Share:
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
        """How many partitions a stage should write, guessed before its true size is known.

        Too few cost a stage that repartitions, while too many are merged for free, so the estimate
        is doubled. That stage costs most on a cluster, where a stage that reads much always writes
        several partitions.
        """
        resources = self._resources
        if resources.is_cluster:
            tasks = len(stage.inputs)
            least = min(
                resources.spread_for(stage.task_size * tasks), _MOST_SPECULATIVE_BLOCKS // tasks
            )
            count = min(resources.reducers_for(2 * size, least), resources.fan_out)
            # Rather than write very many tiny blocks, leave it to fewer tasks to partition them.
            is_costly = tasks * count > max(_MOST_TINY_BLOCKS, size / _TINY_BLOCK)
            return 1 if is_costly and not resources.fixed_reducers else count
        is_large = size > resources.block_memory and not stage.is_one_task
        if is_large or resources.fixed_reducers:
            return min(resources.reducers_for(2 * size), resources.fan_out)
        return 1

    def _materialize_in(
        self, count: int, stage: OpenStage, keys: tuple[Column, ...]
    ) -> MaterializedStage:
        partitioner = HashPartitioner(keys, count) if count > 1 else None
        output = self._run(self.close(stage, partitioner))
        return self._merged(MaterializedStage(output, stage.fragment.columns, keys))

    def _merged(self, side: MaterializedStage) -> MaterializedStage:
        """On a cluster, merge very many small blocks, so that no task opens all their files."""
        output = side.output
        if not self._resources.is_cluster or len(output.partitions) > 1:
            return side
        if output.whole.block_count <= max(_MOST_SMALL_BLOCKS, output.size / _SMALL_BLOCK):
            return side
        return replace(side, output=self._run(self.close(self.spread(side))))

    def _run(self, stage: Stage) -> StageOutput:
        with self._threads.waiting():
            return self._run_stage(stage)

    def _copartition(
        self, sides: Sequence[MaterializedStage], least_reducers: int
    ) -> list[tuple[MaterializedStage, list[Share]]]:
        """Hash the sides into equally many partitions, and give each side's share per reducer."""
        size = sum(side.output.size for side in sides)
        count = self._resources.reducers_for(size, least_reducers)
        if count == 1:
            return [(side, [side.output.whole]) for side in sides]
        count = max(count, *(len(side.output.partitions) for side in sides))
        sides = [self._repartition(side, HashPartitioner(side.keys, count)) for side in sides]
        runs = list(self._coalesced(sides, least_reducers))
        return [(side, [joined(side.output.partitions[run]) for run in runs]) for side in sides]

    def _repartition(
        self, side: MaterializedStage, partitioner: HashPartitioner | RangePartitioner
    ) -> MaterializedStage:
        """Past the fan-out this takes two passes, so that no task writes to every partition."""
        if len(side.output.partitions) == partitioner.count:
            return side
        if partitioner.count > self._resources.fan_out:
            side = self._repartition(side, partitioner.coarsened(self._resources.fan_out))
        return replace(side, output=self._run(self.close(self.spread(side), partitioner)))

    def _coalesced(
        self, sides: Sequence[MaterializedStage], least_reducers: int
    ) -> Iterator[slice]:
        """Neighbouring partitions that turned out small go to one reducer."""
        together = zip(*(side.output.partitions for side in sides), strict=True)
        sizes = [sum(blocks.size for blocks in partition) for partition in together]
        if self._resources.fixed_reducers or least_reducers > 1 or not any(sizes):
            return (slice(at, at + 1) for at in range(len(sizes)))
        return runs_within(sizes, self._resources.share_of(sum(sizes)))


def broadcast(side: MaterializedStage, tasks: int) -> OpenStage:
    return _receive(side, Exchange.BROADCAST, [side.output.whole] * tasks)


def _receive(
    side: MaterializedStage, exchange: Exchange, shares: Sequence[Share], detail: str = ""
) -> OpenStage:
    """A new stage with a task for each share. Under EXPLAIN the shares are empty."""
    node = Receive(side.output.stage, exchange, side.columns, detail)
    largest = max(share.size for share in shares) or side.output.size / len(shares)
    return OpenStage(node, [{node: share} for share in shares], side.output.size, largest)


def _hashed(side: MaterializedStage, shares: Sequence[Share], extra_tasks: int = 0) -> OpenStage:
    detail = _listed(side.keys)
    if extra_tasks:  # a skewed key is in several tasks, so the stage is not partitioned by it
        detail += f", with {extra_tasks} more tasks for skewed keys"
    stage = _receive(side, Exchange.HASH, shares, detail)
    return stage if extra_tasks else replace(stage, partitioned_by=side.keys)


def _listed(columns: Sequence[Column]) -> str:
    return f"({', '.join(column.name for column in columns)})"
