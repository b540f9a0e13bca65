"""Plans a join: the side that should be smaller runs first, and its true size picks the way."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from warre.exec.physical_nodes import HashJoin
from warre.exec.planner.concurrency import PlanningThreads
from warre.exec.planner.exchanges import Exchanges, MaterializedStage, OpenStage, receive
from warre.exec.planner.join_sides import JoinSide, JoinSides
from warre.exec.planner.runtime_filters import BuildKeys, RuntimeFilters
from warre.exec.planner.stage_reuse import StageReuse
from warre.exec.resources import Resources
from warre.sql.expr.nodes import TRUE, Column, is_harmless
from warre.sql.plan.estimates import Estimator
from warre.sql.plan.nodes import Filter, Join, JoinKind, Plan, Project, Scan, Values, row_source

_MOST_LOADS_HASHED = 1.25  # leaves room for small tables beside one of full size
_FEWEST_ROWS_WORTH_A_SWAP = 200_000
_LARGEST_READ_AHEAD = 8 << 20
_SLIGHT_ON_CLUSTER = 16 << 20


@dataclass(frozen=True)
class JoinPlanner:
    resources: Resources
    exchanges: Exchanges
    estimator: Estimator
    runtime_filters: RuntimeFilters
    reuse: StageReuse
    threads: PlanningThreads
    open_stage: Callable[[Plan], OpenStage]
    _read_ahead: dict[Plan, MaterializedStage] = field(default_factory=dict)

    def stage(self, join: Join) -> OpenStage:
        sides = JoinSides.of(join, self.estimator)
        small, large = sides.small, sides.large
        if not (small.keys and large.drops_unmatched and self.resources.optimizes):
            # Neither side's rows can narrow the other.
            both = self.threads.both(
                partial(self._finished, small), partial(self.open_stage, large.plan)
            )
            return self._hash_join(join, sides, *both)

        built = self._finished_with_lookups(sides)
        if built.output.has_run and not built.output.whole.rows:
            return OpenStage(Values(join.columns, ()), [{}])
        keys = None
        for null_safe, key, probe_key in zip(sides.null_safe, small.keys, large.keys, strict=True):
            if not null_safe and (keys := BuildKeys.of(built.output, key)):
                self.runtime_filters.add(keys, large.plan, probe_key)
        probe = self.open_stage(large.plan)
        if keys and self._only_filters(join.kind, sides, keys):
            if self.runtime_filters.were_applied(keys, large.plan, large.keys[0]):
                return _without_join(join, probe, keys, large)
            if not self._was_misjudged(sides, built):
                kept = probe.then(Filter(large.plan, keys.test(large.keys[0])))
                return _without_join(join, kept, keys, large)
        if self._was_misjudged(sides, built) and probe.is_one_task:
            probe = self.exchanges.gather(probe)  # a task hashes the smaller of two finished sides
        return self._hash_join(join, sides, built, probe)

    def _was_misjudged(self, sides: JoinSides, built: MaterializedStage) -> bool:
        """Whether, by what is known now, the other side has far fewer rows."""
        rows, others = built.output.whole.rows, self.estimator.rows(sides.large.plan)
        return rows > max(2 * others, _FEWEST_ROWS_WORTH_A_SWAP)

    @property
    def _may_read_ahead(self) -> bool:
        return self.threads.has_spare_thread and not self.resources.fixed_reducers

    def _finished(self, side: JoinSide) -> MaterializedStage:
        rows = self._read_ahead.pop(side.plan, None) or self._run(side.plan, side.keys)
        return replace(rows, keys=side.keys)

    def _run(self, plan: Plan, keys: tuple[Column, ...] = ()) -> MaterializedStage:
        return self.reuse.finished(
            plan, lambda: self.exchanges.materialize(self.open_stage(plan), keys)
        )

    def _finished_with_lookups(self, sides: JoinSides) -> MaterializedStage:
        """The small tables of the joins below are read meanwhile, since each takes one core."""
        if sides.small.plan in self._read_ahead or not self._may_read_ahead:
            return self._finished(sides.small)
        lookups = list(self._lookups_in(sides.large.plan))
        built, *others = self.threads.concurrently(
            [partial(self._finished, sides.small), *(partial(self._run, plan) for plan in lookups)]
        )
        self._read_ahead.update(zip(lookups, others, strict=True))
        return built

    def _lookups_in(self, plan: Plan) -> Iterator[Plan]:
        if isinstance(join := row_source(plan), Join):
            small, large = sorted(join.inputs, key=self.estimator.size)
            if _is_lookup(small) and small not in self._read_ahead:
                yield small
            yield from self._lookups_in(large)

    def _only_filters(self, kind: JoinKind, sides: JoinSides, keys: BuildKeys) -> bool:
        """Whether the small side adds no column to the other's rows, and repeats none of them."""
        if len(sides.null_safe) > 1 or sides.condition != TRUE:
            return False
        if not self.resources.may_broadcast or keys.rows.size > self.resources.operator_memory:
            return False
        if kind is JoinKind.INNER:
            return sides.small.plan.columns == sides.small.keys and not keys.has_duplicates
        return kind is JoinKind.SEMI and not sides.builds_left

    def _hash_join(
        self, join: Join, sides: JoinSides, built: MaterializedStage, probe: OpenStage
    ) -> OpenStage:
        build, probe = self._brought_together(sides, built, probe)
        step = 1 if sides.builds_left else -1
        left, right = (build.fragment, probe.fragment)[::step]
        left_keys, right_keys = (sides.small.keys, sides.large.keys)[::step]
        node = HashJoin(
            join.kind,
            left,
            right,
            sides.condition,
            left_keys=left_keys,
            right_keys=right_keys,
            null_safe=sides.null_safe,
            builds_left=sides.builds_left,
        )
        stage = OpenStage(
            node,
            [{**a, **b} for a, b in zip(build.inputs, probe.inputs, strict=True)],
            task_size=probe.task_size,
            hashed_size=probe.hashed_size + build.task_size,
            # Where the build side's misses are kept, the probe side's keys are NULL in any task.
            partitioned_by=probe.partitioned_by if sides.small.may_replicate else (),
        )
        if node.columns == join.columns:
            return stage
        return stage.then(Project(node, {column: column for column in join.columns}))

    def _brought_together(
        self, sides: JoinSides, built: MaterializedStage, probe: OpenStage
    ) -> Sequence[OpenStage]:
        """A flow for each side, such that rows that may match have the same task number."""
        small, large, exchanges = sides.small, sides.large, self.exchanges
        if not small.keys and not (small.may_replicate or probe.is_one_task):
            probe = exchanges.gather(probe)
        may_broadcast = small.may_replicate or probe.is_one_task
        if small.keys and not (may_broadcast and self._should_broadcast(built, probe, small)):
            both = built, exchanges.materialize_to_match(built, probe, large.keys)
            return exchanges.hash_for_join(both, (small.may_replicate, large.may_replicate))
        return receive(built, "broadcast", [built.output.whole] * len(probe.inputs)), probe

    def _should_broadcast(
        self, built: MaterializedStage, probe: OpenStage, small: JoinSide
    ) -> bool:
        """Every task hashes its own copy, which must fit and should cost less than a shuffle."""
        size, extra_copies = built.output.size, len(probe.inputs) - 1
        # A shuffle on a cluster goes through files, so there little is risked on an estimate.
        is_slight = self.resources.is_cluster and size <= min(_SLIGHT_ON_CLUSTER, probe.task_size)
        is_cheaper = is_slight or size * extra_copies <= probe.expected_size
        pays = self.resources.may_broadcast and is_cheaper
        memory = self.resources.operator_memory
        fits = size <= memory and size + probe.hashed_size <= memory * _MOST_LOADS_HASHED
        return fits and (small.hint is True or pays)


def _without_join(join: Join, matches: OpenStage, keys: BuildKeys, large: JoinSide) -> OpenStage:
    items = {column: large.keys[0] if column is keys.column else column for column in join.columns}
    return matches.then(Project(large.plan, items))


def _is_lookup(plan: Plan) -> bool:
    """Whether it only filters a small table."""
    if isinstance(plan, Project) and all(map(is_harmless, plan.items.values())):
        plan = plan.input
    return isinstance(plan, Scan) and bool(
        plan.snapshot and plan.snapshot.size <= _LARGEST_READ_AHEAD
    )
