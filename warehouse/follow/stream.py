"""Follows a query that turns rows into rows, by giving those that it gains."""

from __future__ import annotations

import sys
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from typing import TYPE_CHECKING

import polars as pl

from warre.follow.look import TRACKING, Look, additions, points_of, settled
from warre.follow.query import FollowedQuery
from warre.follow.rotation import with_rotated_files
from warre.sql.incremental.deltas import NotIncremental, delta, growing_scans
from warre.sql.optimizer.pipeline import with_early_rules
from warre.sql.plan.nodes import Limit, Plan, Project, Scan
from warre.storage.interface.changes import Fate, Point
from warre.storage.interface.source import Changes

if TYPE_CHECKING:
    from warre.guards.guard import Guard

_TRACKING = replace(TRACKING, outlives_files=True)
_ROWS_HELD = 100_000  # until a look gives rows, it can be tried again


def can_stream(plan: Plan) -> bool:
    return bool(growing_scans(with_early_rules(_without_limit(plan)[0])))


class NewRows:
    rest = 0.0

    def __init__(self, query: FollowedQuery, guard: Guard | None, tail: int | None) -> None:
        self._query, self._guard, self._tail = query, guard, tail
        self._rows_left = _without_limit(query.plan)[1]
        self._logs: set[str] = set()
        self._points: list[Point] = []

    @property
    def has_ended(self) -> bool:
        return bool(self._points) and not self._rows_left

    def update(self, look: Look) -> Iterator[list[pl.DataFrame]]:
        plan = _without_limit(self._query.current_plan())[0]
        if not self._points:
            self._logs = {scan.table.location for scan in growing_scans(look.bound(plan))}
        wide = look.bound(with_rotated_files(plan, self._logs, self._guard))
        changes = look.changes(wide, self._points, _TRACKING)
        points = points_of(changes)
        if self._points:
            _warn_of_repeats(wide, changes, look)
            gained = _gained(wide, changes, look)
            yield from filter(None, self._batches(look.run(gained)) if gained else ())
        else:
            # Files that were rotated before the start are no part of the table, and count as read.
            own = look.changes(plan := look.bound(plan))
            points = [(*mine, *all) for mine, all in zip(points_of(own), points, strict=True)]
            yield from self._batches(_last(look.run(settled(plan, own)), self._tail))
        self._points = points

    def _batches(self, frames: Generator[pl.DataFrame]) -> Iterator[list[pl.DataFrame]]:
        """The rows that LIMIT leaves. The last batch may be empty."""
        held: list[pl.DataFrame] = []
        with closing(frames):
            for frame in filter(len, frames):
                held.append(frame.head(min(frame.height, self._rows_left - _count(held))))
                if _count(held) >= self._rows_left:
                    break
                if _count(held) >= _ROWS_HELD:
                    self._rows_left -= _count(held)
                    yield held
                    held = []
        self._rows_left -= _count(held)
        yield held


def _without_limit(plan: Plan) -> tuple[Plan, int]:
    """The plan less its final LIMIT, and how many rows that lets through."""
    match plan:
        case Limit(offset=0):
            return plan.input, plan.count
        case Project():
            rows, count = _without_limit(plan.input)
            return plan.with_inputs(rows), count
    return plan, sys.maxsize


def _gained(plan: Plan, changes: Mapping[Scan, Changes], look: Look) -> Plan | None:
    """A table that is only looked up in, and changes, takes back no row and repeats none."""
    logs = growing_scans(plan)
    grown = additions({s: c for s, c in changes.items() if s in logs or not c.revisions})
    try:
        return delta(plan, grown)
    except NotIncremental as reason:
        look.source.warn(
            f"only the rows that new lines in {logs[0].table.name} add are given, since {reason}; "
            "with ORDER BY, the whole result is kept up to date"
        )
        return delta(plan, {scan: rows for scan, rows in grown.items() if scan in logs})


def _warn_of_repeats(plan: Plan, changes: Mapping[Scan, Changes], look: Look) -> None:
    for scan in growing_scans(plan):
        for revision in changes[scan].revisions if changes[scan].added else ():
            if revision.fate is Fate.EDITED:
                look.source.warn(f"{revision}, so all its rows are given again")


def _last(frames: Generator[pl.DataFrame], count: int | None) -> Generator[pl.DataFrame]:
    if count is None:
        yield from frames
    elif count:
        kept: deque[pl.DataFrame] = deque()
        for frame in frames:
            kept.append(frame.tail(min(count, frame.height)))
            while _count(kept) - kept[0].height >= count:
                kept.popleft()
        if kept:
            rows = pl.concat(kept)
            yield rows.tail(min(count, rows.height))


def _count(frames: Iterable[pl.DataFrame]) -> int:
    return sum(map(len, frames))
