"""The optimizer's rules, in the order in which they run."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from warre.core.errors import Internal
from warre.sql.optimizer.column_pruning import prune_columns
from warre.sql.optimizer.decimal_bounds import bound_decimals
from warre.sql.optimizer.derived_keys import defer_derived_keys
from warre.sql.optimizer.distinct_aggregates import split_distinct_aggregates
from warre.sql.optimizer.early_aggregation import aggregate_early
from warre.sql.optimizer.extremes import compare_with_extremes
from warre.sql.optimizer.filter_pushdown import push_filters
from warre.sql.optimizer.footer_aggregates import aggregate_from_footers
from warre.sql.optimizer.inlining import inline_shared
from warre.sql.optimizer.join_order import order_joins
from warre.sql.optimizer.linear_sums import share_linear_sums
from warre.sql.optimizer.needless_distinct import drop_needless_distinct
from warre.sql.optimizer.partition_totals import join_partition_totals
from warre.sql.optimizer.projections import merge_projections
from warre.sql.optimizer.row_counts import count_rows
from warre.sql.optimizer.simplification import simplify_expressions
from warre.sql.optimizer.snapshot_binding import bind_snapshots, renew_snapshots, take_snapshots
from warre.sql.optimizer.unnesting import unnest_subqueries
from warre.sql.plan.nodes import Aggregate, GroupingSets, Join, Plan, Window
from warre.sql.plan.traversal import all_nodes
from warre.storage.interface.source import Snapshot, TableSource

Rule = Callable[[Plan], Plan]


BEFORE_BINDING: Sequence[Rule] = (  # these push down the filters that prune partitions
    unnest_subqueries,
    inline_shared,
    simplify_expressions,
    push_filters,
)
AFTER_BINDING: Sequence[Rule] = (  # these may use the snapshots' statistics
    order_joins,
    compare_with_extremes,
    join_partition_totals,
    count_rows,
    split_distinct_aggregates,
    aggregate_early,
    prune_columns,
    drop_needless_distinct,
    defer_derived_keys,
    share_linear_sums,
    merge_projections,
    aggregate_from_footers,
    bound_decimals,
)
_REQUIRED = (unnest_subqueries, split_distinct_aggregates)
_GROUPING = (Aggregate, GroupingSets, Window)  # a window may become an aggregate
_SKIPPED_WITHOUT: Mapping[Rule, tuple[type[Plan], ...]] = {
    order_joins: (Join,),
    compare_with_extremes: (Join,),
    join_partition_totals: (Window,),
    count_rows: _GROUPING,
    split_distinct_aggregates: _GROUPING,
    aggregate_early: (Join,),
    drop_needless_distinct: _GROUPING,
    defer_derived_keys: _GROUPING,
    share_linear_sums: _GROUPING,
    aggregate_from_footers: _GROUPING,
}


class Preparation:
    """Readies a plan for the engine. Without `optimize`, it makes only the rewrites needed.

    It may serve many runs, and repeats the later rules only if a table's rows have changed.
    """

    def __init__(self, plan: Plan, *, optimize: bool) -> None:
        self._optimize = optimize
        self.unbound = _apply(BEFORE_BINDING, plan, optimize)
        self._latest: tuple[Plan, Sequence[Snapshot]] | None = None

    def bound_to(self, source: TableSource) -> Plan:
        """A plan that the engine can run, over the tables as they are now."""
        by_scan = take_snapshots(self.unbound, source)
        snapshots = list(by_scan.values())
        if self._latest:
            plan, earlier = self._latest
            successors = dict(zip(earlier, snapshots, strict=True))
            if all(old.fingerprint() == new.fingerprint() for old, new in successors.items()):
                return renew_snapshots(plan, successors)
        plan = bind_snapshots(self.unbound, by_scan)
        plan = _apply(_later_rules(plan), plan, self._optimize)
        self._latest = plan, snapshots
        return plan


def with_early_rules(plan: Plan) -> Plan:
    """The plan as it is just before its scans are bound to snapshots."""
    return _apply(BEFORE_BINDING, plan, optimize=True)


def _later_rules(plan: Plan) -> Sequence[Rule]:
    kinds = {type(node) for node in all_nodes(plan)}
    skipped = {rule for rule, needed in _SKIPPED_WITHOUT.items() if kinds.isdisjoint(needed)}
    return [rule for rule in AFTER_BINDING if rule not in skipped]


def _apply(rules: Sequence[Rule], plan: Plan, optimize: bool) -> Plan:
    columns = plan.columns
    for rule in rules:
        if optimize or rule in _REQUIRED:
            plan = rule(plan)
        if plan.columns != columns:
            raise Internal(f"the rule {rule} changed the plan's columns")
    return plan
