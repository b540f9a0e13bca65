"""Plans a join, in four steps.

1. Run the build side: the input that is estimated to be the smaller.
2. Turn its keys into runtime filters for the scans of the other input, the probe side.
3. Plan the probe side, and leave its last stage open, so that the join can run inside it.
4. Choose a strategy from the build side's true size, and add the exchanges that it needs.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import assert_never

from warre.exec.physical_nodes import HashJoin
from warre.exec.planner.concurrency import PlanningThreads
from warre.exec.planner.exchanges import Exchanges, MaterializedStage, OpenStage, broadcast
from warre.exec.planner.join_sides import JoinSides
from warre.exec.planner.join_strategy import JoinFacts, JoinStrategy, choose_strategy
from warre.exec.planner.runtime_filters import BuildKeys, RuntimeFilters
from warre.exec.planner.stage_reuse import StageReuse
from warre.exec.resources import Resources
from warre.sql.expr.nodes import TRUE, Column, is_harmless
from warre.sql.plan.estimates import Estimator
from warre.sql.plan.nodes import Filter, Join, JoinKind, Plan, Project, Scan, Values, row_source

_LARGEST_READ_AHEAD = 8 << 20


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
        """An open stage that gives the join's rows."""
        sides = JoinSides.of(join, self.estimator)
        if not (sides.build.keys and sides.probe.drops_unmatched and self.resources.optimizes):
            # The build side's keys cannot filter the probe side, so neither waits for the other.
            built, probe = self.threads.both(
                partial(self._build, sides), partial(self.open_stage, sides.probe.plan)
            )
            return self._join(sides, built, probe)

        built = self._build_and_read_ahead(sides)
        if built.output.has_run and not built.output.whole.rows:
            # Nothing can match, and unmatched probe rows are dropped: the probe side need not run.
            return OpenStage(Values(join.columns, ()), [{}])
        filter_keys = self._add_runtime_filters(sides, built)
        probe = self.open_stage(sides.probe.plan)  # its scans take up the filters here
        return self._join(sides, built, probe, filter_keys, self.estimator.rows(sides.probe.plan))

    def _add_runtime_filters(self, sides: JoinSides, built: MaterializedStage) -> BuildKeys | None:
        """Add one for each key. Returns the keys if a filter on them can replace the join."""
        keys = None
        pairs = zip(sides.build.keys, sides.probe.keys, sides.null_safe, strict=True)
        for build_key, probe_key, null_safe in pairs:
            # A runtime filter drops NULLs, which <=> must match.
            if not null_safe and (keys := BuildKeys.of(built.output, build_key)):
                self.runtime_filters.add(keys, sides.probe.plan, probe_key)
        return keys if keys and self._only_filters(sides, keys) else None

    def _only_filters(self, sides: JoinSides, keys: BuildKeys) -> bool:
        """Whether the join just keeps the probe rows whose one key is in a set that fits a task."""
        if len(sides.build.keys) > 1 or sides.condition != TRUE:
            return False
        if not self.resources.may_broadcast or keys.rows.size > self.resources.operator_memory:
            return False
        if sides.join.kind is JoinKind.INNER:
            return sides.build.plan.columns == sides.build.keys and not keys.has_duplicates
        return sides.join.kind is JoinKind.SEMI and not sides.builds_left

    def _join(
        self,
        sides: JoinSides,
        built: MaterializedStage,
        probe: OpenStage,
        filter_keys: BuildKeys | None = None,
        probe_rows: float | None = None,
    ) -> OpenStage:
        facts = JoinFacts(
            has_keys=bool(sides.build.keys),
            build_rows=built.output.whole.rows,
            build_size=built.output.size,
            may_replicate_build=sides.build.may_replicate,
            has_broadcast_hint=sides.build.hint is True,
            probe_tasks=len(probe.inputs),
            probe_size=probe.expected_size,
            probe_task_size=probe.task_size,
            probe_hashed_size=probe.hashed_size,
            probe_rows=probe_rows,
            only_filters=filter_keys is not None,
            is_filtered_by_scan=filter_keys is not None
            and self.runtime_filters.were_applied(filter_keys, sides.probe.plan, *sides.probe.keys),
        )
        match strategy := choose_strategy(facts, self.resources):
            case JoinStrategy.RUNTIME_FILTER:
                return _with_join_columns(sides, probe)
            case JoinStrategy.KEY_FILTER:
                assert filter_keys is not None
                matches = Filter(sides.probe.plan, filter_keys.test(*sides.probe.keys))
                return _with_join_columns(sides, probe.then(matches))
            case JoinStrategy.MATERIALIZE_PROBE:
                # A task that receives both sides hashes whichever is really the smaller.
                return self._join(sides, built, self.exchanges.gather(probe))
            case JoinStrategy.BROADCAST_HASH | JoinStrategy.BROADCAST_NESTED_LOOP:
                return _joined(sides, broadcast(built, len(probe.inputs)), probe)
            case JoinStrategy.SINGLE_TASK_NESTED_LOOP:
                return _joined(sides, broadcast(built, 1), self.exchanges.gather(probe))
            case JoinStrategy.SHUFFLE_HASH:
                both = built, self.exchanges.materialize_to_match(built, probe, sides.probe.keys)
                may_replicate = sides.build.may_replicate, sides.probe.may_replicate
                return _joined(sides, *self.exchanges.hash_for_join(both, may_replicate))
        assert_never(strategy)

    def _build(self, sides: JoinSides) -> MaterializedStage:
        plan, keys = sides.build.plan, sides.build.keys
        built = self._read_ahead.pop(plan, None)
        return replace(built or self._run(plan, keys), keys=keys)

    def _run(self, plan: Plan, keys: tuple[Column, ...] = ()) -> MaterializedStage:
        return self.reuse.get(plan, lambda: self.exchanges.materialize(self.open_stage(plan), keys))

    def _build_and_read_ahead(self, sides: JoinSides) -> MaterializedStage:
        """Run the build side, and meanwhile the small tables that the probe side's joins need.

        Reading a small table keeps only one core busy, so a star join reads them all at once.
        """
        may_read_ahead = self.threads.has_spare_thread and not self.resources.fixed_reducers
        if sides.build.plan in self._read_ahead or not may_read_ahead:
            return self._build(sides)
        tables = list(self._small_tables_in(sides.probe.plan))
        built, *others = self.threads.concurrently(
            [partial(self._build, sides), *(partial(self._run, plan) for plan in tables)]
        )
        self._read_ahead.update(zip(tables, others, strict=True))
        return built

    def _small_tables_in(self, plan: Plan) -> Iterator[Plan]:
        if isinstance(join := row_source(plan), Join):
            small, large = sorted(join.inputs, key=self.estimator.size)
            if _is_small_scan(small) and small not in self._read_ahead:
                yield small
            yield from self._small_tables_in(large)


def _joined(sides: JoinSides, build: OpenStage, probe: OpenStage) -> OpenStage:
    """One stage in which each probe task joins its rows to those of the same build task."""
    step = 1 if sides.builds_left else -1
    left, right = (build.fragment, probe.fragment)[::step]
    left_keys, right_keys = (sides.build.keys, sides.probe.keys)[::step]
    node = HashJoin(
        sides.join.kind,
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
        # An unmatched build row gets NULL probe keys in whichever task it is, which would
        # break the promise that equal keys are in one task.
        partitioned_by=probe.partitioned_by if sides.build.may_replicate else (),
    )
    columns = sides.join.columns
    return stage if node.columns == columns else stage.then(Project(node, {c: c for c in columns}))


def _with_join_columns(sides: JoinSides, matches: OpenStage) -> OpenStage:
    """Where a filter replaced the join, the probe key stands in for the equal build key."""
    probe_key_of = dict(zip(sides.build.keys, sides.probe.keys, strict=True))
    items = {column: probe_key_of.get(column, column) for column in sides.join.columns}
    return matches.then(Project(sides.probe.plan, items))


def _is_small_scan(plan: Plan) -> bool:
    if isinstance(plan, Project) and all(map(is_harmless, plan.items.values())):
        plan = plan.input
    snapshot = plan.snapshot if isinstance(plan, Scan) else None
    return snapshot is not None and snapshot.size <= _LARGEST_READ_AHEAD
