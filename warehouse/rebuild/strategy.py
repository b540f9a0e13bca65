"""Decides what a rebuild reads: what is new, or else everything, for a reason that it names."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from warre.catalog.model import PartitionValues, TableKind
from warre.core.errors import SemanticError
from warre.query.materialized.view_query import KEEPS_HISTORY, ViewQuery, snapshot_in
from warre.sql.incremental.deltas import NotIncremental, delta, growing_scans, reading, scans_of
from warre.sql.incremental.origins import with_origin
from warre.sql.incremental.rollups import Rollup
from warre.sql.plan.nodes import Plan, Scan
from warre.storage.increments.progress import Progress
from warre.storage.interface.changes import START, Fate, Point, Revision, Tracking
from warre.storage.interface.frames import FrameSnapshot
from warre.storage.interface.scans import FILE_NAME
from warre.storage.interface.source import Changes, Snapshot


@dataclass(frozen=True)
class Strategy:
    """With `earlier` progress the rebuild is incremental. Otherwise it has a `reason`.

    Only the `growing` scans may have unsettled rows. `reread` are the partitions of the one such
    scan whose earlier rows are to be replaced.
    """

    query: ViewQuery
    earlier: Progress | None = None
    reason: str = ""
    changes: Mapping[Scan, Changes] = field(default_factory=dict)
    growing: Sequence[Scan] = ()
    rollups: Sequence[Rollup] = ()
    reread: frozenset[PartitionValues] = frozenset()
    has_history: bool = False

    @property
    def points(self) -> list[Point]:
        return [each.point for each in self.changes.values()]

    @property
    def is_idle(self) -> bool:
        return self.earlier is not None and self.earlier.stamps == self.query.stamps

    def settled_rows(self, plan: Plan) -> Plan | None:
        """The rows of a part of the query that are to be kept from now on."""
        added = {scan: each.added for scan, each in self.changes.items() if each.added}
        if self.earlier:
            return delta(plan, added)
        cut = [scan for scan in self.growing if self.changes[scan].unsettled]
        return reading(plan, {s: added.get(s) or FrameSnapshot(s.table, ()) for s in cut})

    def unsettled_rows(self, plan: Plan) -> Plan | None:
        """Those that count until the next rebuild, which reads them again."""
        return delta(
            plan, {s: each.unsettled for s, each in self.changes.items() if each.unsettled}
        )

    def describe(self) -> str:
        if not self.earlier:
            return f"Full rebuild, since {self.reason}"
        parts = (part for each in self.changes.values() for part in (each.added, each.unsettled))
        size = sum(part.size for part in parts if part)
        return f"Incremental rebuild, which reads {size:,} bytes"


def choose_strategy(query: ViewQuery, reason_for_full: str | None = None) -> Strategy:
    if obstacle := lasting_obstacle(query):
        if not reason_for_full:
            _refuse_to_lose_history(query, obstacle)
        return Strategy(query, reason=obstacle)
    if not reason_for_full:
        try:
            return _incremental(query)
        except NotIncremental as reason:
            reason_for_full = str(reason)
            _refuse_to_lose_history(query, reason_for_full)
    growing = [scan for part in _parts(query) for scan in growing_scans(part)]
    changes = {scan: _changes(scan, START, growing) for scan in query.scans}
    rollups = _rollups(query, growing, is_by_partition=not query.keeps_history)
    return Strategy(query, None, reason_for_full, changes, growing, rollups)


def lasting_obstacle(query: ViewQuery) -> str | None:
    """Why no rebuild of this query can be incremental."""
    if query.irregularity:
        return query.irregularity
    try:
        if not query.checked_rollups() and not growing_scans(query.plan):
            for scan in query.scans:
                delta(query.plan, {scan: snapshot_in(scan)})
    except NotIncremental as reason:
        return str(reason)
    return None


def own_partition_places(query: ViewQuery, scan: Scan) -> list[int] | None:
    """For each partition column of the scan, the view's own that holds it, if all have one."""
    found = with_origin(query.plan, scan)
    keys = query.plan.columns[len(query.view.columns) :]
    return [*map(keys.index, found[1])] if found and {*found[1]} <= {*keys} else None


def _incremental(query: ViewQuery) -> Strategy:
    earlier = _usable_progress(query)
    growing = [query.scans[at] for at in earlier.growing]
    points = dict(zip(query.scans, earlier.points, strict=True))
    changes = {
        scan: _changes(scan, point, growing, outlives_files=query.keeps_history and scan in growing)
        for scan, point in points.items()
    }
    rollups = _rollups(query, growing, earlier.is_by_partition)
    strategy = Strategy(query, earlier, "", changes, growing, rollups)
    has_history, reread = earlier.has_history, frozenset[PartitionValues]()
    for scan in dict.fromkeys(scan for part in _parts(query) for scan in scans_of(part)):
        revisions = [each for each in changes[scan].revisions if _alters_rows(each, scan)]
        if query.keeps_history and scan in growing and scan.table.kind is TableKind.EXTERNAL:
            has_history |= any(each.fate is Fate.DELETED for each in revisions)
            revisions = [each for each in revisions if each.fate is Fate.EDITED]
        if revisions and not _can_reread(strategy, scan):
            raise NotIncremental(str(revisions[0]))
        if revisions:
            reread = frozenset(each.partition for each in revisions)
            changes[scan] = _changes(scan, points[scan], growing, reread)
    moving: dict[Scan, Snapshot] = {
        scan: snapshot_in(scan)
        for scan, each in changes.items()
        if each.added or each.unsettled or (reread and scan in growing)
    }
    for part in _parts(query):
        delta(part, moving)
    return replace(strategy, reread=reread, has_history=has_history)


def _usable_progress(query: ViewQuery) -> Progress:
    if (earlier := query.progress) is None:
        raise NotIncremental("there is no record of what it has read")
    if earlier.settings != query.settings:
        raise NotIncremental("the time zone, or another setting that can change its rows, differs")
    shape = earlier.meaning, len(earlier.points), len(earlier.states)
    is_replanned = earlier.plan != query.plan_digest and not query.keeps_history
    if is_replanned or shape != (query.meaning, len(query.scans), len(query.rollups)):
        raise NotIncremental("the definition of something that it reads has changed")
    return earlier


def _changes(
    scan: Scan,
    point: Point,
    growing: Sequence[Scan],
    reread: frozenset[PartitionValues] = frozenset(),
    outlives_files: bool = False,
) -> Changes:
    tracking = Tracking(settles_all=scan not in growing, outlives_files=outlives_files)
    return snapshot_in(scan).changes_since(point, tracking, reread)


def _parts(query: ViewQuery) -> list[Plan]:
    """The parts of the plan whose rows are kept, as they are or as states."""
    return [rollup.node.input for rollup in query.rollups] or [query.plan]


def _rollups(query: ViewQuery, growing: Sequence[Scan], is_by_partition: bool) -> list[Rollup]:
    if is_by_partition and len(query.rollups) == len(growing) == 1:
        return [query.rollups[0].by_partition(growing[0])]
    return query.rollups


def _alters_rows(revision: Revision, scan: Scan) -> bool:
    return revision.fate is not Fate.RENAMED or FILE_NAME in scan.fields.values()


def _can_reread(strategy: Strategy, scan: Scan) -> bool:
    if strategy.query.keeps_history or strategy.growing != [scan]:
        return False
    if strategy.rollups:
        return bool(strategy.rollups[0].origin)
    return own_partition_places(strategy.query, scan) is not None


def _refuse_to_lose_history(query: ViewQuery, reason: str) -> None:
    if query.keeps_history and _may_have_history(query):
        name = query.view.name
        raise SemanticError(
            f"{name} needs a full rebuild, since {reason}; that would drop what it has kept of "
            f"deleted logs, as {KEEPS_HISTORY} is true. Undo the cause, or save its rows with "
            f"CREATE TABLE AS and run ALTER MATERIALIZED VIEW {name} REBUILD FULL"
        )


def _may_have_history(query: ViewQuery) -> bool:
    earlier = query.progress
    if earlier is None or earlier.has_history or len(earlier.points) != len(query.scans):
        return True
    return any(
        revision.fate is Fate.DELETED
        for at in earlier.growing
        for revision in _changes(query.scans[at], earlier.points[at], ()).revisions
    )
