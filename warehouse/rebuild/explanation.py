"""What EXPLAIN shows of a rebuild."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from warre.catalog.model import Table
from warre.exec.job import Job
from warre.query.engine import Engine
from warre.query.planning import job_over
from warre.rebuild.refresh import query_of
from warre.rebuild.states import settled_states
from warre.rebuild.strategy import Strategy, choose_strategy
from warre.sql.incremental.deltas import reading
from warre.sql.incremental.rollups import with_results
from warre.sql.plan.nodes import Plan
from warre.storage.interface.frames import FrameSnapshot


@contextmanager
def rehearse_rebuild(
    view: Table, engine: Engine, reason_for_full: str | None, heading: list[str]
) -> Iterator[tuple[Job, Plan]]:
    """A job that reads what the rebuild would keep. It adds the strategy to the `heading`."""
    with query_of(view, engine) as query:
        strategy = choose_strategy(query, reason_for_full)
        heading.append(strategy.describe())
        with job_over(query.source, _rows(strategy), engine) as job_and_plan:
            yield job_and_plan


def _rows(strategy: Strategy) -> Plan:
    query = strategy.query
    if not strategy.earlier:
        return query.plan
    if not strategy.rollups:
        nothing = {scan: FrameSnapshot(scan.table, ()) for scan in query.scans}
        return strategy.settled_rows(query.plan) or reading(query.plan, nothing)
    pairs = enumerate(zip(query.rollups, strategy.rollups, strict=True))
    results = {plain: own.finished(settled_states(strategy, at)) for at, (plain, own) in pairs}
    return with_results(query.plan, results)
