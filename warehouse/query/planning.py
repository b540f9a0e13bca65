"""Takes a session's query from its syntax to a job that is ready to run."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache, partial

from warre.core.settings import (
    CACHE,
    CACHE_SIZE,
    CLUSTER,
    FIXED_TIME,
    OPTIMIZER,
    SCRATCH,
    TIME_ZONE,
)
from warre.core.values.time_zones import python_zone
from warre.exec.job import Job
from warre.exec.resources import Resources
from warre.query.information_schema import schema_rows
from warre.query.permanent_functions import VisibleFunctions
from warre.query.rejects import faults_in, warnings_of
from warre.session import Session
from warre.sql.analyzer.analyze import DirectoryTarget, Insertion, Mutation, Selection, analyze
from warre.sql.analyzer.environment import Environment
from warre.sql.expr.builder import ExpressionBuilder
from warre.sql.optimizer.pipeline import prepare
from warre.sql.parser.syntax import Syntax
from warre.sql.plan.nodes import Plan
from warre.storage.cache.space import CacheSpace
from warre.storage.file_source import FileSource
from warre.udfs.binding import FunctionContext
from warre.user_paths import path_or_url


def analyze_query(syntax: Syntax, session: Session) -> Selection | Insertion | Mutation:
    analyzed = analyze(syntax, environment_of(session))
    if session.guard and isinstance(analyzed, Insertion):
        for target in analyzed.targets:
            if isinstance(target, DirectoryTarget):
                session.guard.check_path(target.path)
                session.guard.check_serde(target.format)
    return analyzed


def environment_of(session: Session) -> Environment:
    now = datetime.now(UTC)
    if fixed := session.settings[FIXED_TIME]:
        now = fixed.replace(tzinfo=python_zone(session.settings[TIME_ZONE]))
    resources = tuple(session.resources)
    function_context = FunctionContext(
        session.settings, session.database, now, resources, session.user
    )
    if guard := session.guard:
        function_context = replace(function_context, check_file=guard.check_file)
    environment = Environment(
        builder=ExpressionBuilder(function_context),
        find_table=session.find_relation,
        user_functions=VisibleFunctions.of(session),
        functions_for_view=partial(VisibleFunctions.for_view, session),
        macros=session.macros,
        schema_rows=partial(schema_rows, session.store.metastore),
        resources=resources,
    )
    return replace(environment, check_code=guard.check_code) if guard else environment


@contextmanager
def job_for(plan: Plan, session: Session, may_skip: bool = True) -> Iterator[tuple[Job, Plan]]:
    """A job, and the plan prepared for it, whose files stay readable until the block ends."""
    store, warn_once = session.store, cache(session.warn)
    space = CacheSpace(store.cache_folder, session.settings[CACHE_SIZE])
    uses_cache = session.settings[CACHE] and not session.settings[CLUSTER]  # it is private
    cache_space = space if uses_cache else None
    source = FileSource(
        store, session.settings, session.cancellation, warn_once, cache_space, may_skip
    )
    with store.pinned(), closing(space):
        prepared = prepare(plan, source, optimize=session.settings[OPTIMIZER])
        session.job = job = _new_job(session)
        yield job, prepared
    session.counters = job.user_counters() or session.counters
    faults = faults_in(job, source.listed)
    if faults.scans or faults.script_lines:
        session.faults = faults
    for message in warnings_of(job, faults.scans):
        session.warn(message)


def _new_job(session: Session) -> Job:
    settings, scratch = session.settings, session.store.scratch_folder()
    cancellation, python_workers = session.cancellation, session.python_workers
    if (address := settings[CLUSTER]) is None:
        return Job(Resources.of(settings), scratch, cancellation, python_workers)
    connection = session.cluster_link.to(address)

    from warre.exec.cluster.backend import OnCluster

    shared = path_or_url(settings[SCRATCH] or str(scratch))
    cluster = OnCluster(connection, settings, shared, cancellation, python_workers)
    return Job(cluster.resources, scratch, cancellation, python_workers, cluster)
