"""Statements that write a query's rows: tasks stage files, and one commit publishes them all."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from warre.catalog.model import PartitionValues, Table
from warre.core.errors import DataError, SemanticError, Unsupported
from warre.core.forks import temporary_folder
from warre.core.types.data_types import INT
from warre.exec.job import Job
from warre.query import write_guards
from warre.query.directories import as_table
from warre.query.engine import Engine
from warre.query.planning import environment_of, job_for
from warre.query.unknown_keys import named, unknown_keys_of
from warre.sql.analyzer.analyze import DirectoryTarget, InsertTarget
from warre.sql.analyzer.writes.store_assignment import enforced
from warre.sql.expr.nodes import Literal
from warre.sql.plan.buckets import in_buckets
from warre.sql.plan.nodes import Distribute, Plan, Scan, Union, Write
from warre.sql.plan.traversal import all_nodes, keep_only, widened
from warre.state.catalog import SessionCatalog
from warre.storage.commit.changes.partitions import AddPartition
from warre.storage.commit.changes.preconditions import RequireAbsent, RequireUnchanged
from warre.storage.commit.changes.tables import CreateTable, ReplaceTable
from warre.storage.commit.transaction import Transaction
from warre.storage.file_sink import DirectorySink, FileSink
from warre.storage.formats.registry import PARQUET
from warre.storage.interface.sink import TableSink, TableWriter
from warre.storage.interface.source import Snapshot
from warre.storage.lake.preconditions import RequireVersion
from warre.storage.read.snapshot import FileSnapshot
from warre.storage.table_formats import lake_kind
from warre.storage.write.writer import FileWriter


def insert(targets: Sequence[InsertTarget | DirectoryTarget], engine: Engine) -> int:
    """Returns the number of rows written."""
    if wanted := [
        t for t in _in_one_commit(_as_tables(targets)) if not _is_already_there(t, engine.catalog)
    ]:
        with engine.catalog.transaction() as transaction:
            return _write(wanted, transaction, engine)
    return 0


def create_empty(table: Table, engine: Engine, old: Table | None, if_not_exists: bool) -> None:
    """A new table with a table format gets its first metadata in the same commit."""
    is_new_lake = lake_kind(table.format) and table.version is None
    with engine.catalog.transaction() as transaction:
        transaction.add(
            ReplaceTable(table, old)
            if old
            else CreateTable(table, if_not_exists and not is_new_lake)
        )
        if is_new_lake:
            sink_for(transaction, table, engine).commit([])


def create_filled(
    table: Table, rows: Plan, engine: Engine, old: Table | None = None, is_copy: bool = False
) -> None:
    """The table and its rows appear together, in place of the `old` table if there is one.

    One that `is_copy` of the old table keeps its empty partitions, and is refused unless all of it
    could be read.
    """
    target = InsertTarget(table, (), overwrite=False, if_not_exists=False, plan=rows)
    with engine.catalog.transaction() as transaction:
        if old is None:
            transaction.add(CreateTable(table))
        replacement = ReplaceTable(table, old) if old else None
        _write([target], transaction, engine, replacement, may_skip=not is_copy)
        if is_copy and old and (job := engine.activity.job):
            refuse_losses(old, job, lambda _: True)
            for partition in engine.catalog.partitions(old) if old.partition_columns else ():
                transaction.add(AddPartition(table, partition.values, if_not_exists=True))


@contextmanager
def rehearse_insert(
    targets: Sequence[InsertTarget | DirectoryTarget], engine: Engine
) -> Iterator[tuple[Job, Plan]]:
    """The job of an INSERT whose files go to a scratch folder and are thrown away."""
    with temporary_folder(engine.catalog.store.scratch_folder()) as folder:
        writes = [
            _checked_write(
                target, scratch_writer(target.table, folder, target.static_values), engine
            )
            for target in _as_tables(targets)
        ]
        with job_for(together(writes), engine) as job_and_plan:
            yield job_and_plan


def scratch_writer(table: Table, folder: str, static_values: PartitionValues = ()) -> TableWriter:
    """For a rehearsal, in which plain Parquet stands in for a table format's files."""
    plain = replace(table, format=PARQUET) if lake_kind(table.format) else table
    return FileWriter(plain, folder, static_values)


def refuse_losses(table: Table, job: Job, is_replaced: Callable[[str], bool]) -> None:
    """Raise if a file that is to be replaced has lines or fields that the job did not read."""
    for reject in (reject for report in job.reports for reject in report.counters.rejects):
        if is_replaced(reject.path):
            where = f"at line {reject.line:,} " if reject.line else ""
            raise DataError(
                f"cannot rewrite {reject.path}, since {where}{reject.reason}; "
                "mend the file, or store NULL for what cannot be read with INSERT OVERWRITE"
            )
    if keys := [key for key in unknown_keys_of(job, table) if is_replaced(key.path)]:
        raise DataError(
            f"cannot rewrite {keys[0].path}, since {table.name} has no column for "
            f"{named([key for key in keys if key.path == keys[0].path])}, which would be lost; "
            f"run ALTER TABLE {table.name} REFRESH COLUMNS first"
        )


def write_node(rows: Plan, writer: TableWriter) -> Write:
    return Write(in_buckets(writer.table, rows) if writer.table.bucketing else rows, writer)


def in_one_task(rows: Plan) -> Plan:
    keyed, keys = widened(rows, [Literal(0, INT)])
    return keep_only(Distribute(keyed, keys, ()), rows.columns)


def sink_for(
    transaction: Transaction,
    table: Table,
    engine: Engine,
    static_values: PartitionValues = (),
    overwrite: bool = False,
) -> TableSink:
    if lake_kind(table.format):
        return engine.catalog.lakes.sink(transaction, table, static_values, overwrite)
    return FileSink(transaction, table, static_values, overwrite)


def require_unchanged(plan: Plan, sink: TableSink, may_grow: bool = False) -> None:
    """Fail the commit if the table changed after the plan read it, or rows would be lost."""
    for snapshot in _snapshots_of(sink.writer.table, plan):
        sink.require_unchanged(snapshot, may_grow)


def _snapshots_of(table: Table, plan: Plan) -> list[Snapshot]:
    scans = (node for node in all_nodes(plan) if isinstance(node, Scan))
    return [scan.snapshot for scan in scans if scan.snapshot and scan.table.id == table.id]


def _require_old_unchanged(
    plan: Plan, old: Table, transaction: Transaction, engine: Engine
) -> None:
    """For a table that is replaced by one made from it, which may be of another kind."""
    for snapshot in _snapshots_of(old, plan):
        if isinstance(snapshot, FileSnapshot):
            transaction.add(RequireUnchanged(snapshot.files, False))
        else:
            transaction.add(
                RequireVersion(old, engine.catalog.lakes.opened(old), engine.catalog.lakes.access)
            )


def _write(
    targets: Sequence[InsertTarget],
    transaction: Transaction,
    engine: Engine,
    replacement: ReplaceTable | None = None,
    may_skip: bool = True,
) -> int:
    sinks = [_sink(target, transaction, engine) for target in targets]
    writes = [
        _checked_write(t, sink.writer, engine) for t, sink in zip(targets, sinks, strict=True)
    ]
    with job_for(together(writes), engine, may_skip) as (job, plan):
        deque(job.run(plan), maxlen=0)

    for target, sink in zip(targets, sinks, strict=True):  # before any change of our own
        if target.overwrite:
            require_unchanged(plan, sink)
    if replacement:
        _require_old_unchanged(plan, replacement.old, transaction, engine)
        transaction.add(replacement)
    for target, sink in zip(targets, sinks, strict=True):
        files = [file for writer, file in job.staged if writer is sink.writer]
        write_guards.check_written(target, files, engine.settings)
        if target.if_not_exists and target.static_values:
            transaction.add(RequireAbsent(target.table, target.static_values))
        sink.commit(files)
    return sum(file.rows for _, file in job.staged)


def _sink(target: InsertTarget, transaction: Transaction, engine: Engine) -> TableSink:
    if target.is_directory:
        return DirectorySink(transaction, target.table)
    return sink_for(transaction, target.table, engine, target.static_values, target.overwrite)


def _checked_write(target: InsertTarget, writer: TableWriter, engine: Engine) -> Write:
    write_guards.check_allowed(target, engine.settings)
    rows = enforced(target.table, target.static_values, target.plan, environment_of(engine))
    return write_node(rows, writer)


def _as_tables(targets: Sequence[InsertTarget | DirectoryTarget]) -> list[InsertTarget]:
    tables = [as_table(t) if isinstance(t, DirectoryTarget) else t for t in targets]
    folders = [target.table.location for target in tables if target.is_directory]
    if repeated := [folder for folder in folders if folders.count(folder) > 1]:
        raise SemanticError(f"the directory {repeated[0]} is overwritten twice")
    return tables


def _in_one_commit(targets: list[InsertTarget]) -> list[InsertTarget]:
    """A table format commits by itself, so its table can share a statement with no other."""
    first = next((target for target in targets if lake_kind(target.table.format)), None)
    if first and first.if_not_exists:
        raise Unsupported(f"IF NOT EXISTS is not supported in an INSERT into {first.table.name}")
    if first is None or len(targets) == 1:
        return targets
    if any(t.table != first.table or t.overwrite or t.static_values for t in targets):
        raise Unsupported(
            f"{first.table.name} has a commit of its own, which cannot be atomic with the other "
            "parts of this multi-insert; give it a separate INSERT"
        )
    fields = tuple(column.fresh() for column in first.plan.columns)
    return [replace(first, plan=Union(tuple(target.plan for target in targets), fields))]


def together(writes: Sequence[Write]) -> Plan:
    return writes[0] if len(writes) == 1 else Union(tuple(writes), ())


def _is_already_there(target: InsertTarget, catalog: SessionCatalog) -> bool:
    return target.if_not_exists and any(
        partition.values == target.static_values for partition in catalog.partitions(target.table)
    )
