"""Merges new rows into the states of a view's aggregates."""

from __future__ import annotations

from dataclasses import replace

from warre.query.engine import Engine
from warre.query.materialized.view_query import snapshot_in
from warre.query.planning import job_over
from warre.rebuild.strategy import Strategy
from warre.sql.incremental.origins import not_from
from warre.sql.incremental.rollups import Rollup, with_results
from warre.sql.plan.nodes import Plan
from warre.storage.increments.progress import Progress

_ALWAYS_AFFORDABLE = 1 << 20
_AFFORDABLE_SHARE = 0.005  # of the table's size, for states that each rebuild writes again


def fold_states(strategy: Strategy, progress: Progress, engine: Engine) -> tuple[Progress, Plan]:
    """The progress with the new states, which are saved, and the plan of the view's rows."""
    query, folder = strategy.query, strategy.query.folder

    def saved(states: Plan | None) -> list[str]:
        if states is None:
            return []
        with job_over(query.source, states, engine) as (job, prepared):
            return folder.save_states(job.run(prepared))

    settled, unsettled, results, is_by_partition = [], [], {}, False
    for at, (rollup, plain) in enumerate(zip(strategy.rollups, query.rollups, strict=True)):
        names = saved(settled_states(strategy, at))
        if rollup.extra_keys and not _is_affordable(strategy, names):
            names, rollup = saved(rollup.without_origin(rollup.kept(folder.paths(names)))), plain
        rows = strategy.unsettled_rows(rollup.rows)
        settled.append(names)
        unsettled.append(saved(rows and rollup.states(rows)))
        results[plain] = rollup.finished(rollup.kept(folder.paths([*names, *unsettled[-1]])))
        is_by_partition = bool(rollup.origin)
    progress = replace(
        progress, states=settled, unsettled_states=unsettled, is_by_partition=is_by_partition
    )
    return progress, with_results(query.plan, results)


def settled_states(strategy: Strategy, at: int) -> Plan:
    """The earlier states of one aggregate, merged with those of its new rows."""
    rollup = strategy.rollups[at]
    rows = strategy.settled_rows(rollup.rows)
    new = [rollup.states(rows)] if rows else []
    return (
        rollup.merged(_earlier_states(strategy, rollup, at), *new) if strategy.earlier else new[0]
    )


def _earlier_states(strategy: Strategy, rollup: Rollup, at: int) -> Plan:
    assert strategy.earlier
    kept = rollup.kept(strategy.query.folder.paths(strategy.earlier.states[at]))
    origin = [kept.columns[rollup.keys.index(column)] for column in rollup.origin]
    return not_from(kept, origin, strategy.growing[0], strategy.reread)


def _is_affordable(strategy: Strategy, names: list[str]) -> bool:
    """States for each partition spare a full rebuild when one changes, but slow every other."""
    size = sum(path.stat().st_size for path in strategy.query.folder.paths(names))
    table_size = snapshot_in(strategy.growing[0]).size
    return size <= max(_ALWAYS_AFFORDABLE, table_size * _AFFORDABLE_SHARE)
