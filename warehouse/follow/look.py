"""One look at a followed query's tables."""

from __future__ import annotations

from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from warre.core.cancel_points import cancelled_by
from warre.exec.job import Job
from warre.query.engine import Engine
from warre.query.planning import job_over
from warre.sql.incremental.deltas import bound, reading, scans_of
from warre.sql.plan.nodes import Plan, Scan
from warre.storage.file_source import FileSource
from warre.storage.interface.changes import START, Point, Tracking
from warre.storage.interface.frames import FrameSnapshot
from warre.storage.interface.source import Changes, Snapshot

TRACKING = Tracking(patience=0.3, is_exact=False)


@dataclass(frozen=True)
class Look:
    source: FileSource
    engine: Engine
    jobs: list[Job]

    def bound(self, plan: Plan) -> Plan:
        return bound(plan, self.source)

    def changes(
        self, plan: Plan, points: Sequence[Point] = (), tracking: Tracking = TRACKING
    ) -> dict[Scan, Changes]:
        """For each scan of a bound plan, in order. With no `points`, all its rows are new."""
        scans = scans_of(plan)
        with cancelled_by(self.source.cancellation.check):
            return {
                scan: scan.snapshot.changes_since(point, tracking)
                for scan, point in zip(scans, points or [START] * len(scans), strict=True)
                if scan.snapshot
            }

    def run(self, plan: Plan) -> Generator[pl.DataFrame]:
        with job_over(self.source, plan, self.engine) as (job, prepared):
            self.jobs.append(job)
            yield from job.run(prepared)


def points_of(changes: Mapping[Scan, Changes]) -> list[Point]:
    return [each.point for each in changes.values()]


def additions(changes: Mapping[Scan, Changes]) -> dict[Scan, Snapshot]:
    return {scan: each.added for scan, each in changes.items() if each.added}


def settled(plan: Plan, since_start: Mapping[Scan, Changes]) -> Plan:
    """The plan over all the rows of its tables, less any that are still being written."""
    nothing = {scan: FrameSnapshot(scan.table, []) for scan in since_start}
    return reading(plan, {**nothing, **additions(since_start)})
