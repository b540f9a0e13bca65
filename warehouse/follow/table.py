"""Follows a query whose rows may change, by keeping its whole result up to date."""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping, Sequence

import polars as pl

from warre.follow.look import Look, additions, points_of, settled
from warre.follow.query import FollowedQuery
from warre.sql.incremental.deltas import NotIncremental, delta, scans_of
from warre.sql.incremental.rollups import Rollup, rollups_of, with_results
from warre.sql.plan.nodes import Plan, Scan
from warre.storage.interface.changes import Fate, Point
from warre.storage.interface.scans import FILE_NAME
from warre.storage.interface.source import Changes

_SECONDS_BETWEEN_CLOCK_READS = 1.0

_Frames = list[pl.DataFrame]


class LiveTable:
    """New rows are merged into the aggregates' states. A query that has none is run again."""

    has_ended = False

    def __init__(self, query: FollowedQuery) -> None:
        self._query = query
        self._points: list[Point] = []
        self._states: list[_Frames] = []
        self._shown: pl.DataFrame | None = None
        self.rest = 0.0  # seconds until the next look, so that reruns take half the time at most

    def update(self, look: Look) -> Iterator[_Frames]:
        started, is_first = time.monotonic(), not self._points
        plan = look.bound(self._query.current_plan())
        changes = look.changes(plan, self._points)
        is_revised = self._query.reads_clock or _is_revised(changes)
        if not (is_first or is_revised or additions(changes)):
            self._points, self.rest = points_of(changes), 0
            return
        rollups, why_not = self._rollups(plan)
        states = None if is_first or is_revised else self._merged(rollups, changes, look)
        if states is None:
            changes = changes if is_first else look.changes(plan)
            plan = settled(plan, changes)
            rollups = self._rollups(plan)[0]
            states = [list(look.run(each.states(each.node.input))) for each in rollups]
        pairs = zip(rollups, states, strict=True)
        results = {each: each.finished(each.kept(frames)) for each, frames in pairs}
        frames = list(filter(len, look.run(with_results(plan, results) if results else plan)))

        self._points, self._states = points_of(changes), states
        self.rest = 0 if rollups else time.monotonic() - started
        if self._query.reads_clock:
            self.rest = max(self.rest, _SECONDS_BETWEEN_CLOCK_READS)
        if is_first and why_not:
            look.engine.activity.inform(f"Each update reads all the rows again, since {why_not}.")
        rows = pl.concat(frames) if frames else pl.DataFrame()
        if self._shown is None or not _are_alike(rows, self._shown):
            self._shown = rows
            yield frames

    def _rollups(self, plan: Plan) -> tuple[list[Rollup], str]:
        """The aggregates whose states are kept, or else why there are none."""
        if self._query.reads_clock:
            return [], "the query depends on the current time"
        try:
            if rollups := rollups_of(plan):
                return rollups, ""
            delta(plan, {s: s.snapshot for s in scans_of(plan) if s.snapshot})
        except NotIncremental as reason:
            return [], str(reason)
        return [], ""

    def _merged(
        self, rollups: Sequence[Rollup], changes: Mapping[Scan, Changes], look: Look
    ) -> list[_Frames] | None:
        """The states with the new rows in them, or None if all must be read again."""
        try:
            gains = [delta(each.node.input, additions(changes)) for each in rollups]
        except NotIncremental:
            return None
        merged = [
            list(look.run(each.merged(each.kept(states), each.states(rows)))) if rows else states
            for each, states, rows in zip(rollups, self._states, gains, strict=True)
        ]
        return merged or None


def _is_revised(changes: Mapping[Scan, Changes]) -> bool:
    return any(
        revision.fate is not Fate.RENAMED or FILE_NAME in scan.fields.values()
        for scan, each in changes.items()
        for revision in each.revisions
    )


def _are_alike(one: pl.DataFrame, other: pl.DataFrame) -> bool:
    """The columns' names are the plan's, and differ from run to run."""
    return one.shape == other.shape and all(map(pl.Series.equals, one, other))
