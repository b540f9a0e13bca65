"""Makes a query read the fresh materialized views that answer it."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from warre.catalog.model import Table
from warre.core.types.data_types import DATE, INTEGERS
from warre.query.materialized.freshness import FreshnessCheck
from warre.query.materialized.view_query import ViewQuery
from warre.sql.expr.nodes import Column
from warre.sql.incremental.deltas import NotIncremental, scans_of, size_of
from warre.sql.incremental.matching import ViewMatcher
from warre.sql.incremental.rollups import Rollup, rollups_of
from warre.sql.plan.nodes import Aggregate, Plan, Reread, Scan, Write
from warre.sql.plan.traversal import all_nodes, map_parts, parts_of
from warre.storage.formats.registry import PARQUET
from warre.storage.increments.progress import Progress
from warre.storage.read.snapshot import FileSnapshot
from warre.storage.store import Warn


def with_views(plan: Plan, views: Sequence[Table], check: FreshnessCheck, warn: Warn) -> Plan:
    """`plan` has had the early rules, and has no snapshots yet."""
    if any(isinstance(node, Write | Reread) for node in all_nodes(plan)):
        return plan
    for view in views:
        if _could_answer(view, plan, check):  # asked first, since it lists no files
            query = check.of(view).query
            if query and (matcher := _matcher(query)):
                plan = map_parts(plan, matcher.rewritten)
                is_read = any(scan.table.name == view.name for scan in scans_of(plan))
                if is_read and query.progress and query.progress.has_rejects:
                    table = max(query.scans, key=lambda scan: size_of([scan])).table
                    warn(
                        f"the query reads materialized view {view.name}, whose rebuilds met lines "
                        f"that could not be read (see SHOW REJECTS FROM {table.name})"
                    )
    return plan


def _could_answer(view: Table, plan: Plan, check: FreshnessCheck) -> bool:
    if not (view.view and any(scan.table.name in view.view.sources for scan in scans_of(plan))):
        return False
    if (query := check.query_of(view)) is None:
        return False
    states = None
    with suppress(NotIncremental):
        states = next(((each, each.kept(())) for each in rollups_of(query.unbound)), None)
    matcher = ViewMatcher(query.unbound, _scan_of(view), _exact_columns(view), states)
    return any(matcher.rewritten(part) is not part for part in parts_of(plan))


def _matcher(query: ViewQuery) -> ViewMatcher | None:
    """None unless the view holds just what its query would give in this session."""
    view, progress = query.view, query.progress
    assert progress is not None
    is_same = (progress.settings, progress.plan) == (query.settings, query.plan_digest)
    if not is_same or query.irregularity or progress.has_history:
        return None
    rows = replace(_scan_of(view), snapshot=FileSnapshot(query.own_files))
    return ViewMatcher(query.unbound, rows, _exact_columns(view), _states(query, progress))


def _states(query: ViewQuery, progress: Progress) -> tuple[Rollup, Plan] | None:
    if len(progress.states) != 1 or len(query.rollups) != 1:
        return None
    place = list(all_nodes(query.plan)).index(query.rollups[0].node)
    node = list(all_nodes(query.unbound))[place]
    assert isinstance(node, Aggregate)
    rollup = Rollup(node)
    if progress.is_by_partition:
        rollup = rollup.by_partition(scans_of(query.unbound)[progress.growing[0]])
    paths = query.folder.paths([*progress.states[0], *progress.unsettled_states[0]])
    return rollup, rollup.kept(paths, query.view.name)


def _scan_of(view: Table) -> Scan:
    return Scan(view, {Column(field.name, field.type): field for field in view.all_columns})


def _exact_columns(view: Table) -> list[int]:
    """Text cannot tell every value from NULL, and nor can a folder's name."""
    return [
        at
        for at, column in enumerate(view.all_columns)
        if view.format.serde == PARQUET.serde
        and (column in view.columns or column.type in (*INTEGERS, DATE))
    ]
