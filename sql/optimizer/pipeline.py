"""The optimizer's rules, in the order in which they run."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from warre.core.errors import Internal
from warre.sql.optimizer.column_pruning import prune_columns
from warre.sql.optimizer.decimal_bounds import bound_decimals
from warre.sql.optimizer.distinct_aggregates import split_distinct_aggregates
from warre.sql.optimizer.early_aggregation import aggregate_early
from warre.sql.optimizer.filter_pushdown import push_filters
from warre.sql.optimizer.footer_aggregates import aggregate_from_footers
from warre.sql.optimizer.inlining import inline_shared
from warre.sql.optimizer.join_order import order_joins
from warre.sql.optimizer.projections import merge_projections
from warre.sql.optimizer.simplification import simplify_expressions
from warre.sql.optimizer.snapshot_binding import bind_snapshots
from warre.sql.optimizer.unnesting import unnest_subqueries
from warre.sql.plan.nodes import Plan
from warre.storage.interface.source import TableSource

Rule = Callable[[Plan], Plan]


BEFORE_BINDING: Sequence[Rule] = (  # these push down the filters that prune partitions
    unnest_subqueries,
    inline_shared,
    simplify_expressions,
    push_filters,
)
AFTER_BINDING: Sequence[Rule] = (  # these may use the snapshots' statistics
    order_joins,
    split_distinct_aggregates,
    aggregate_early,
    prune_columns,
    merge_projections,
    aggregate_from_footers,
    bound_decimals,
)
_REQUIRED = (unnest_subqueries, split_distinct_aggregates)


def prepare(plan: Plan, source: TableSource, *, optimize: bool) -> Plan:
    """Turn an analyzed plan into one that can run. Without `optimize`, only required rules run."""
    plan = _apply(BEFORE_BINDING, plan, optimize)
    plan = bind_snapshots(plan, source)
    return _apply(AFTER_BINDING, plan, optimize)


def _apply(rules: Sequence[Rule], plan: Plan, optimize: bool) -> Plan:
    columns = plan.columns
    for rule in rules:
        if optimize or rule in _REQUIRED:
            plan = rule(plan)
        if plan.columns != columns:
            raise Internal(f"the rule {rule} changed the plan's columns")
    return plan
