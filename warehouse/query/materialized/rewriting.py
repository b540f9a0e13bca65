"""Makes a query read the fresh materialized views that answer it."""

from __future__ import annotations

from collections.abc import Sequence

from warre.catalog.model import Table
from warre.core.types.data_types import DATE, INTEGERS
from warre.query.materialized.freshness import FreshnessCheck
from warre.query.materialized.view_query import ViewQuery
from warre.sql.expr.nodes import Column
from warre.sql.incremental.deltas import scans_of
from warre.sql.incremental.matching import ViewMatcher
from warre.sql.incremental.rollups import Rollup
from warre.sql.plan.nodes import Aggregate, Plan, Reread, Scan, Write
from warre.sql.plan.traversal import all_nodes, map_parts
from warre.storage.formats.registry import PARQUET
from warre.storage.read.snapshot import FileSnapshot


def with_views(plan: Plan, views: Sequence[Table], check: FreshnessCheck) -> Plan:
    """`plan` has had the early rules, and has no snapshots yet."""
    if any(isinstance(node, Write | Reread) for node in all_nodes(plan)):
        return plan
    for view in views:
        read = {scan.table.name for scan in scans_of(plan)}
        if view.view and not read.isdisjoint(view.view.sources):
            query = check.of(view).query
            if query and (matcher := _matcher(query)):
                plan = map_parts(plan, matcher.rewritten)
    return plan


def _matcher(query: ViewQuery) -> ViewMatcher | None:
    """None unless the view holds just what its query would give in this session."""
    view, progress = query.view, query.progress
    assert progress is not None
    is_same = (progress.settings, progress.plan) == (query.settings, query.plan_digest)
    if not is_same or query.irregularity or progress.has_history:
        return None
    fields = {Column(field.name, field.type): field for field in view.all_columns}
    rows = Scan(view, fields, snapshot=FileSnapshot(query.own_files))
    exact = [  # text cannot tell every value from NULL, and nor can a folder's name
        at
        for at, column in enumerate(view.all_columns)
        if view.format.serde == PARQUET.serde
        and (column in view.columns or column.type in (*INTEGERS, DATE))
    ]
    if len(progress.states) != 1:
        return ViewMatcher(query.unbound, rows, exact)
    place = list(all_nodes(query.plan)).index(query.rollups[0].node)
    node = list(all_nodes(query.unbound))[place]
    assert isinstance(node, Aggregate)
    rollup = Rollup(node)
    if progress.is_by_partition:
        rollup = rollup.by_partition(scans_of(query.unbound)[progress.growing[0]])
    paths = query.folder.paths([*progress.states[0], *progress.unsettled_states[0]])
    return ViewMatcher(query.unbound, rows, exact, (rollup, rollup.kept(paths, view.name)))
