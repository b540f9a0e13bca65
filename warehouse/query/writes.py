"""Statements that write a query's rows: tasks stage files, and one commit publishes them all."""

from __future__ import annotations

from collections import deque
from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager

from warre.catalog.model import PartitionValues, Table
from warre.core.errors import SemanticError
from warre.core.forks import temporary_folder
from warre.exec.job import Job
from warre.query import write_guards
from warre.query.directories import as_table
from warre.query.engine import Engine
from warre.query.planning import environment_of, job_for
from warre.sql.analyzer.analyze import DirectoryTarget, InsertTarget
from warre.sql.analyzer.writes.store_assignment import enforced
from warre.sql.plan.buckets import in_buckets
from warre.sql.plan.nodes import Plan, Scan, Union, Write
from warre.sql.plan.traversal import all_nodes
from warre.state.catalog import SessionCatalog
from warre.storage.commit.changes.preconditions import RequireAbsent, RequireUnchanged
from warre.storage.commit.changes.tables import CreateTable
from warre.storage.commit.transaction import Transaction
from warre.storage.read.snapshot import files_of
from warre.storage.write.staging import WriteRequest


def insert(targets: Sequence[InsertTarget | DirectoryTarget], engine: Engine) -> int:
    """Returns the number of rows written."""
    if wanted := [t for t in _as_tables(targets) if not _is_already_there(t, engine.catalog)]:
        with engine.catalog.transaction() as transaction:
            return _write(wanted, transaction, engine)
    return 0


def create_filled(table: Table, rows: Plan, engine: Engine) -> None:
    """The table and its rows appear together."""
    target = InsertTarget(table, (), overwrite=False, if_not_exists=False, plan=rows)
    with engine.catalog.transaction() as transaction:
        transaction.add(CreateTable(table))
        _write([target], transaction, engine)


@contextmanager
def rehearse_insert(
    targets: Sequence[InsertTarget | DirectoryTarget], engine: Engine
) -> Iterator[tuple[Job, Plan]]:
    """The job of an INSERT whose files go to a scratch folder and are thrown away."""
    with temporary_folder(engine.catalog.store.scratch_folder()) as folder:
        writes = [_checked_write(target, folder, engine) for target in _as_tables(targets)]
        with job_for(_together(writes), engine) as job_and_plan:
            yield job_and_plan


def write_node(table: Table, static_values: PartitionValues, rows: Plan, folder: str) -> Write:
    request = WriteRequest(table, folder, static_values, in_buckets=bool(table.bucketing))
    return Write(in_buckets(table, rows) if table.bucketing else rows, request)


def require_unchanged(
    plan: Plan, table_ids: Container[str], transaction: Transaction, may_grow: bool = False
) -> None:
    """Fail the commit if these tables changed after the plan read them, or rows would be lost."""
    for node in all_nodes(plan):
        if isinstance(node, Scan) and node.snapshot and node.table.id in table_ids:
            transaction.add(RequireUnchanged(files_of(node.snapshot), may_grow))


def _write(targets: Sequence[InsertTarget], transaction: Transaction, engine: Engine) -> int:
    for target in targets:
        if target.is_directory:  # checked again by the commit, but a refusal should come early
            transaction.check_directory(target.table)
    writes = [_checked_write(t, transaction.staging_folder(t.table), engine) for t in targets]
    with job_for(_together(writes), engine) as (job, plan):
        deque(job.run(plan), maxlen=0)

    require_unchanged(plan, {t.table.id for t in targets if t.overwrite}, transaction)
    for target, write in zip(targets, writes, strict=True):
        files = [file for request, file in job.staged if request is write.request]
        write_guards.check_written(target, files, engine.settings)
        if target.if_not_exists and target.static_values:
            transaction.add(RequireAbsent(target.table, target.static_values))
        if target.is_directory:
            transaction.publish_directory(target.table, files)
        else:
            transaction.publish(target.table, files, target.static_values, target.overwrite)
    return sum(file.rows for _, file in job.staged)


def _checked_write(target: InsertTarget, folder: str, engine: Engine) -> Write:
    write_guards.check_allowed(target, engine.settings)
    rows = enforced(target.table, target.static_values, target.plan, environment_of(engine))
    return write_node(target.table, target.static_values, rows, folder)


def _as_tables(targets: Sequence[InsertTarget | DirectoryTarget]) -> list[InsertTarget]:
    tables = [as_table(t) if isinstance(t, DirectoryTarget) else t for t in targets]
    folders = [target.table.location for target in tables if target.is_directory]
    if repeated := [folder for folder in folders if folders.count(folder) > 1]:
        raise SemanticError(f"the directory {repeated[0]} is overwritten twice")
    return tables


def _together(writes: Sequence[Write]) -> Plan:
    return writes[0] if len(writes) == 1 else Union(tuple(writes), ())


def _is_already_there(target: InsertTarget, catalog: SessionCatalog) -> bool:
    return target.if_not_exists and any(
        partition.values == target.static_values for partition in catalog.partitions(target.table)
    )
