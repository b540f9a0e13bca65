"""Takes a session's query from its syntax to a job that is ready to run."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache, partial

from warre.catalog.model import Table, TableName
from warre.core.dialects import Dialect
from warre.core.errors import Forbidden, SemanticError
from warre.core.settings import (
    CACHE,
    CACHE_SIZE,
    CLUSTER,
    FIXED_TIME,
    OPTIMIZER,
    REWRITES_TO_VIEWS,
    SCRATCH,
    TIME_ZONE,
)
from warre.core.values.time_zones import python_zone
from warre.exec.job import Job
from warre.exec.resources import Resources
from warre.query.engine import Engine
from warre.query.hidden_rows import HIDDEN_FAULTS, discreetly
from warre.query.named_files import FileFinder
from warre.query.rejects import faults_in, warnings_of
from warre.sql.analyzer.analyze import DirectoryTarget, Insertion, Mutation, Selection, analyze
from warre.sql.analyzer.environment import Environment
from warre.sql.expr.builder import ExpressionBuilder
from warre.sql.optimizer.pipeline import Preparation
from warre.sql.parser.syntax import Syntax
from warre.sql.plan.nodes import Plan
from warre.state.audit_views import audit_records
from warre.state.information_schema import schema_rows
from warre.storage.cache.space import CacheSpace
from warre.storage.file_source import FileSource
from warre.storage.warehouse_source import WarehouseSource
from warre.udfs.binding import FunctionContext
from warre.user_paths import path_or_url


def analyze_query(
    syntax: Syntax, engine: Engine, environment: Environment | None = None
) -> Selection | Insertion | Mutation:
    analyzed = analyze(syntax, environment or query_environment(engine))
    for table in _written_tables(analyzed):
        engine.catalog.attached.refuse_read_only(table.name.database)
    if engine.guard and isinstance(analyzed, Insertion):
        for target in analyzed.targets:
            if isinstance(target, DirectoryTarget):
                engine.guard.check_path(target.path)
                engine.guard.check_serde(target.format)
    return analyzed


def _written_tables(analyzed: Selection | Insertion | Mutation) -> list[Table]:
    if isinstance(analyzed, Insertion):
        return [each.table for each in analyzed.targets if not isinstance(each, DirectoryTarget)]
    return [analyzed.table] if isinstance(analyzed, Mutation) else []


def analyze_selection(syntax: Syntax, engine: Engine, statement: str) -> Selection:
    """The query within another `statement`."""
    selection = analyze_query(syntax, engine)
    if not isinstance(selection, Selection):
        raise SemanticError(f"{statement} takes a query, not a statement that writes")
    return selection


def query_environment(engine: Engine) -> Environment:
    """For a query that runs now, whose PIVOT may therefore look at the rows."""
    return replace(environment_of(engine), pivot_values=partial(_rows_of, engine))


def current_time(engine: Engine) -> datetime:
    if fixed := engine.settings[FIXED_TIME]:
        return fixed.replace(tzinfo=python_zone(engine.settings[TIME_ZONE]))
    return datetime.now(UTC)


def environment_of(engine: Engine) -> Environment:
    now = current_time(engine)
    resources = tuple(engine.user_code.resources)
    function_context = FunctionContext(
        engine.settings, engine.catalog.database, now, resources, engine.login
    )
    if guard := engine.guard:
        function_context = replace(function_context, check_file=guard.check_file)
    environment = Environment(
        builder=ExpressionBuilder(function_context),
        find_table=engine.catalog.find_relation,
        find_files=FileFinder(engine),
        table_as_of=engine.catalog.lakes.as_of,
        user_functions=engine.user_code.visible_functions(),
        functions_for_view=engine.user_code.visible_functions,
        macros=engine.user_code.macros,
        schema_rows=partial(_schema_rows, engine),
        audit_records=partial(_audit_records, engine),
        resources=resources,
    )
    if guard:
        return replace(environment, check_code=guard.check_code, permissions=guard.permissions())
    return environment


def _audit_records(engine: Engine) -> Table:
    if engine.guard:
        if not ((account := engine.catalog.account) and account.user):
            raise Forbidden("only an admin may read the audit log")
        account.require_admin("read the audit log")
    return audit_records(engine.catalog.store.root)


@contextmanager
def job_for(
    plan: Plan | Preparation, engine: Engine, may_skip: bool = True
) -> Iterator[tuple[Job, Plan]]:
    """A job, and the plan prepared for it, whose files stay readable until the block ends."""
    with pinned_source(engine, may_skip) as source:
        plan = _with_fresh_views(_preparation(plan, engine), source, engine)
        with job_over(source, plan, engine) as job_and_plan:
            warn_of_stale_views([files.table for files in source.listed], source, engine)
            yield job_and_plan


def warn_of_stale_views(tables: Sequence[Table], source: FileSource, engine: Engine) -> None:
    if any(table.is_materialized_view for table in tables):
        from warre.query.materialized.freshness import FreshnessCheck

        for message in FreshnessCheck(environment_of(engine), source).warnings(tables):
            engine.activity.warn(message)


def _with_fresh_views(plan: Preparation, source: FileSource, engine: Engine) -> Preparation:
    may_rewrite = engine.settings[OPTIMIZER] and engine.settings[REWRITES_TO_VIEWS]
    candidates = engine.catalog.metastore.views_for_rewriting() if may_rewrite else ()
    if not (views := list(filter(engine.catalog.may_read, candidates))):
        return plan

    from warre.query.materialized.freshness import FreshnessCheck
    from warre.query.materialized.rewriting import with_views

    check = FreshnessCheck(environment_of(engine), source)
    rewritten = with_views(plan.unbound, views, check, source.warn)
    return plan if rewritten is plan.unbound else _preparation(rewritten, engine)


def _preparation(plan: Plan | Preparation, engine: Engine) -> Preparation:
    if isinstance(plan, Preparation):
        return plan
    return Preparation(plan, optimize=engine.settings[OPTIMIZER])


@contextmanager
def pinned_source(engine: Engine, may_skip: bool = True) -> Iterator[FileSource]:
    """A source whose snapshots stay readable until the block ends."""
    settings, activity = engine.settings, engine.activity
    store, warn_once = engine.catalog.store, cache(activity.warn)
    space = CacheSpace(store.cache_folder, settings[CACHE_SIZE], bool(settings[CLUSTER]))
    cache_space = space if settings[CACHE] else None
    with store.pinned(), closing(space):
        yield WarehouseSource(
            store,
            settings,
            activity.cancellation,
            warn_once,
            cache_space,
            may_skip,
            lakes=engine.catalog.lakes,
            attached_files=engine.catalog.attached.files,
        )


@contextmanager
def job_over(
    source: FileSource, plan: Plan | Preparation, engine: Engine
) -> Iterator[tuple[Job, Plan]]:
    """Like `job_for`, for one of several plans that read the same snapshots."""
    activity, preparation = engine.activity, _preparation(plan, engine)
    with discreetly(preparation.unbound, source, engine):
        prepared = preparation.bound_to(source)
        activity.job = job = _new_job(engine)
        activity.plan = prepared
        yield job, prepared
    faults = faults_in(job, source.listed)
    if activity.is_confidential:
        if faults.scans:
            activity.warn(HIDDEN_FAULTS)
        return
    activity.counters = job.user_counters() or activity.counters
    if faults.scans or faults.script_lines:
        activity.faults = faults
    for message in warnings_of(job, faults.scans):
        activity.warn(message)


def run_write(plan: Plan, engine: Engine) -> Job:
    """Run a plan for the files that it stages, which the finished job lists."""
    with job_for(plan, engine) as (job, prepared):
        deque(job.run(prepared), maxlen=0)
    return job


def _schema_rows(engine: Engine, view: TableName, dialect: Dialect) -> Sequence[Sequence[object]]:
    catalog = engine.catalog
    return schema_rows(
        catalog.definitions(view.database),
        catalog.metastore,
        catalog.for_listing,
        engine.user,
        catalog.account,
        view.table,
        dialect,
    )


def _rows_of(engine: Engine, plan: Plan) -> list[tuple[object, ...]]:
    with job_for(plan, engine) as (job, prepared):
        names = [column.key for column in prepared.columns]
        return [row for frame in job.run(prepared) for row in frame.select(names).rows()]


def _new_job(engine: Engine) -> Job:
    settings, scratch = engine.settings, engine.catalog.store.scratch_folder()
    cancellation, python_workers = engine.activity.cancellation, engine.user_code.workers
    if (address := settings[CLUSTER]) is None:
        return Job(Resources.of(settings), scratch, cancellation, python_workers)
    connection = engine.cluster_link.to(address)

    from warre.exec.cluster.backend import OnCluster

    store = engine.catalog.store
    shared = path_or_url(settings[SCRATCH] or str(store.scratch_folder(for_other_machines=True)))
    cluster = OnCluster(connection, settings, shared, cancellation, python_workers)
    return Job(cluster.resources, scratch, cancellation, python_workers, cluster)
