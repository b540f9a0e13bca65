"""The optimizer's rules, in the order in which they run."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from warre.core.errors import Internal
from warre.sql.optimizer.column_pruning import prune_columns
from warre.sql.optimizer.decimal_bounds import bound_decimals
from warre.sql.optimizer.distinct_aggregates import split_distinct_aggregates
from warre.sql.optimizer.early_aggregation import aggregate_early
from warre.sql.optimizer.filter_pushdown import push_filters
from warre.sql.optimizer.footer_aggregates import aggregate_from_footers
from warre.sql.optimizer.inlining import inline_shared
from warre.sql.optimizer.join_order import order_joins
from warre.sql.optimizer.partition_pruning import OpenTables, attach_files
from warre.sql.optimizer.projections import merge_projections
from warre.sql.optimizer.simplification import simplify_expressions
from warre.sql.optimizer.unnesting import unnest_subqueries
from warre.sql.plan.nodes import Plan

Rule = Callable[[Plan], Plan]


def prepare(plan: Plan, open_tables: OpenTables, *, optimize: bool) -> Plan:
    """A plan that the engine can run. Without `optimize`, only the rewrites that it needs."""
    fix_files = partial(attach_files, open_tables=open_tables)
    required: list[Rule] = [unnest_subqueries, fix_files, split_distinct_aggregates]
    optimizing: list[Rule] = [
        unnest_subqueries,
        inline_shared,
        simplify_expressions,
        push_filters,
        fix_files,  # after the filters that choose partitions, before the rule that needs sizes
        order_joins,
        split_distinct_aggregates,
        aggregate_early,
        prune_columns,
        merge_projections,
        aggregate_from_footers,
        bound_decimals,
    ]
    columns = plan.columns
    for rule in optimizing if optimize else required:
        plan = rule(plan)
        if plan.columns != columns:
            raise Internal(f"the rule {rule} changed the plan's columns")
    return plan
