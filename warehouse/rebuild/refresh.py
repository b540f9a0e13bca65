"""Carries out a rebuild: stages the rows, saves their progress, and commits them."""

from __future__ import annotations

import os
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from warre.catalog.model import Table
from warre.core.errors import Conflict, SemanticError, StaleRead
from warre.query.engine import Engine
from warre.query.materialized.view_query import KEEPS_HISTORY, ViewQuery
from warre.query.planning import environment_of, job_over, pinned_source, warn_of_stale_views
from warre.query.writes import sink_for, write_node
from warre.rebuild.old_files import rows_in, small_files, superseded_files
from warre.rebuild.states import fold_states
from warre.rebuild.strategy import Strategy, choose_strategy, lasting_obstacle
from warre.sql.plan.nodes import Plan, Union
from warre.storage.commit.changes.partitions import DropPartitions
from warre.storage.commit.changes.preconditions import RequireUnchanged
from warre.storage.commit.changes.tables import CreateTable
from warre.storage.commit.transaction import Transaction
from warre.storage.increments.progress import Progress
from warre.storage.interface.sink import StagedFile
from warre.storage.read.rejects import only_files


@contextmanager
def query_of(view: Table, engine: Engine) -> Iterator[ViewQuery]:
    with pinned_source(engine) as source:
        query = ViewQuery(view, environment_of(engine), source)
        warn_of_stale_views([scan.table for scan in query.scans], source, engine)
        yield query


def create(view: Table, engine: Engine) -> None:
    """The view and its rows appear together."""
    with query_of(view, engine) as query, engine.catalog.transaction() as transaction:
        if query.keeps_history and (obstacle := lasting_obstacle(query)):
            raise SemanticError(
                f"{KEEPS_HISTORY} needs a view that is rebuilt incrementally, but {obstacle}"
            )
        transaction.add(CreateTable(view))
        progress, files = _stage(choose_strategy(query, "it is new"), (), transaction, engine)
        query.folder.save((file.path for file in files), progress)
        transaction.publish(view, files, (), overwrite=False)


def rebuild(view: Table, engine: Engine, reason_for_full: str | None = None) -> None:
    """Rebuilds of one view take turns, since each removes the progress that it does not need."""
    with engine.catalog.store.turn(view.id, engine.activity.cancellation):
        try:
            _rebuild(view, engine, reason_for_full)
        except StaleRead as conflict:  # a retry would wait for the turn that it holds
            raise Conflict(conflict.message) from None


def _rebuild(view: Table, engine: Engine, reason_for_full: str | None) -> None:
    with query_of(view, engine) as query:
        strategy = choose_strategy(query, reason_for_full)
        if strategy.is_idle:
            return
        old = query.own_files
        merged = small_files(strategy)
        retired = {*superseded_files(strategy), *merged}
        with engine.catalog.transaction() as transaction:
            progress, files = _stage(strategy, merged, transaction, engine)
            paths = [*(path for path in old.paths if path not in retired), *(f.path for f in files)]
            query.folder.save(paths, progress)
            _publish(strategy, retired, files, transaction)
        query.folder.keep_only(old.paths, paths)


def _stage(
    strategy: Strategy, merged: Sequence[str], transaction: Transaction, engine: Engine
) -> tuple[Progress, list[StagedFile]]:
    faults_before = engine.activity.faults
    progress, files = _stage_rows(strategy, merged, transaction, engine)
    had_rejects = strategy.earlier is not None and strategy.earlier.has_rejects
    has_rejects = had_rejects or engine.activity.faults is not faults_before
    return replace(progress, has_rejects=has_rejects), files


def _stage_rows(
    strategy: Strategy, merged: Sequence[str], transaction: Transaction, engine: Engine
) -> tuple[Progress, list[StagedFile]]:
    query = strategy.query
    progress = Progress(
        query.meaning,
        query.settings,
        query.plan_digest,
        time.time(),
        query.stamps,
        strategy.points,
        [query.scans.index(scan) for scan in strategy.growing],
        has_history=strategy.has_history,
    )

    def staged(rows: Plan | None) -> list[StagedFile]:
        if rows is None:
            return []
        write = write_node(rows, sink_for(transaction, query.view, engine).writer)
        with job_over(query.source, write, engine) as (job, prepared):
            deque(job.run(prepared), maxlen=0)
        return [file for _, file in job.staged]

    if strategy.rollups:
        progress, result = fold_states(strategy, progress, engine)
        return progress, staged(result)
    provisional = staged(strategy.unsettled_rows(query.plan))
    settled = strategy.settled_rows(query.plan)
    if merged and settled:
        settled = Union(
            (rows_in(query, merged), settled), tuple(c.fresh() for c in settled.columns)
        )
    names = [os.path.basename(file.path) for file in provisional]
    return replace(progress, provisional=names), [*staged(settled), *provisional]


def _publish(
    strategy: Strategy, retired: set[str], files: Sequence[StagedFile], transaction: Transaction
) -> None:
    view, old = strategy.query.view, strategy.query.own_files
    filled = {file.values for file in files}
    filled.update(
        each.partition.values
        for each in old.partitions
        if any(file.path not in retired for file in each.files)
    )
    emptied = [
        p.partition.values for p in old.partitions if p.partition.values not in {*filled, ()}
    ]
    transaction.add(RequireUnchanged(old))
    if strategy.rollups or not strategy.earlier:
        transaction.publish(view, files, (), overwrite=True)
    else:
        staying = tuple(each for each in old.partitions if each.partition.values not in emptied)
        if (leaving := only_files(replace(old, partitions=staying), retired)).paths:
            transaction.replace_files(leaving, files)
        elif files:
            transaction.publish(view, files, (), overwrite=False)
    if emptied:
        transaction.add(DropPartitions(view, emptied))
