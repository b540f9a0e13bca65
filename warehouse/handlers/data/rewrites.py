"""Statements that take files out of a table: UPDATE, DELETE, MERGE, compaction and TRUNCATE."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from warre.catalog.model import PartitionValues, Table, TableKind
from warre.core.errors import DataError, SemanticError, unknown_name
from warre.core.forks import temporary_folder
from warre.core.types.data_types import BIGINT, INT, STRING
from warre.ddl.partition_specs import (
    matching_partitions,
    no_such_partition,
    partition_values,
    require_partitioned,
)
from warre.exec.job import Job
from warre.handlers.data.writes import require_unchanged, write_node
from warre.handlers.dispatch import handle
from warre.query.planning import job_for
from warre.result import Result
from warre.session import Session
from warre.sql.analyzer.analyze import Mutation
from warre.sql.expr.nodes import Column, Expr, Literal
from warre.sql.plan.nodes import Distribute, Plan, Project, Reread, Scan, Union
from warre.sql.plan.traversal import all_nodes, keep_only, snapshot_of, widened
from warre.sql.statements.alterations import CompactTable, PartitionChoice, TruncateTable
from warre.storage.commit.transaction import Transaction
from warre.storage.read.snapshot import FileSnapshot, files_of
from warre.storage.tables.files import TableFiles
from warre.storage.write.bucket_files import bucket_of_file
from warre.storage.write.rewriting import files_to_rewrite

_SMALL_FILE_SIZE = 128 << 20


def mutate(mutation: Mutation, session: Session) -> int:
    """Returns the number of rows updated, deleted or inserted."""
    table, session.statement.kind = mutation.table, mutation.kind
    with session.store.transaction(session.warn) as transaction:
        plan = _with_write(mutation, transaction.staging_folder(table))
        with job_for(plan, session) as (job, prepared):
            outcome = [row for frame in job.run(prepared) for row in frame.iter_rows()]
        uris = {uri for uri, _ in outcome if uri is not None}
        # Rows appended meanwhile count as later ones, unless one of them could be inserted twice.
        require_unchanged(prepared, {table.id}, transaction, not mutation.inserts_unmatched)
        reread = next(node for node in all_nodes(prepared) if isinstance(node, Reread))
        _replace(files_of(snapshot_of(reread).to_rewrite(uris)), job, transaction)
    return sum(count for _, count in outcome)


@contextmanager
def rehearse_mutation(mutation: Mutation, session: Session) -> Iterator[tuple[Job, Plan]]:
    with (
        temporary_folder(session.store.scratch_folder()) as folder,
        job_for(_with_write(mutation, folder), session) as job_and_plan,
    ):
        yield job_and_plan


@handle.register
def compact(statement: CompactTable, session: Session) -> Result:
    table = session.find_table(statement.table)
    session.statement.kind = "CONCATENATE" if statement.concatenate else "COMPACT"
    is_partitioned = table.partition_columns or statement.partition
    values = partition_values(table, statement.partition) if is_partitioned else ()
    with session.store.pinned(), session.store.transaction(session.warn) as transaction:
        with session.store.reading([table]) as view:
            listed = view.files(
                table, lambda every: [p for p in every if p.values == values], session.warn
            )
        if not listed.partitions:
            raise no_such_partition(table, statement.partition)
        old = files_to_rewrite(listed, set(_worth_merging(listed)))
        if old.partitions:
            rows = _rows_in_one_task(old)
            write = write_node(table, (), rows, transaction.staging_folder(table))
            with job_for(write, session) as (job, prepared):
                list(job.run(prepared))
            transaction.require_unchanged(listed, may_grow=True)
            _replace(old, job, transaction)
    return Result()


@handle.register
def truncate(statement: TruncateTable, session: Session) -> Result:
    table = session.find_table(statement.table)
    if table.kind is not TableKind.MANAGED:
        message = f"{table.name} is not a managed table, so it cannot be truncated"
        raise SemanticError(message, statement.table.position)
    chosen = _chosen(table, statement.partitions, session) if statement.partitions else None
    with session.store.transaction(session.warn) as transaction:
        transaction.truncate(table, chosen)
    return Result()


def _chosen(table: Table, choice: PartitionChoice, session: Session) -> list[PartitionValues]:
    require_partitioned(table)
    known = [column.name for column in table.partition_columns]
    for name in choice.open_columns:
        if name.text not in known:
            raise unknown_name("partition column", name.text, known).at(name.position)
    found = matching_partitions(table, session.store.partitions(table, session.warn), choice.spec)
    if not found and len(choice.spec) == len(known):
        raise no_such_partition(table, choice.spec)
    return [partition.values for partition in found]


def _with_write(mutation: Mutation, folder: str) -> Plan:
    """Stages the new rows, and gives the files that they replace and the count of changes."""
    write = write_node(mutation.table, (), mutation.rows, folder)
    columns = Column("file", STRING), Column("count", BIGINT)
    no_file, no_count = Literal(None, STRING), Literal(0, BIGINT)

    def giving(plan: Plan, file: Expr, count: Expr) -> Plan:
        return Project(plan, {columns[0].fresh(): file, columns[1].fresh(): count})

    branches = (
        giving(mutation.files, mutation.files.columns[0], no_count),
        giving(mutation.count, no_file, mutation.count.columns[0]),
        giving(write, no_file, no_count),
    )
    return Union(branches, columns)


def _replace(old: TableFiles, job: Job, transaction: Transaction) -> None:
    """What could not be read would be lost for good, in rows that nothing asked to change."""
    paths = {file.path for part in old.partitions for file in part.files}
    for reject in (reject for report in job.reports for reject in report.counters.rejects):
        if reject.path in paths:
            raise DataError(
                f"cannot rewrite {reject.path}, since at line {reject.line:,} {reject.reason}; "
                "mend the file, or store NULL for what cannot be read with INSERT OVERWRITE"
            )
    transaction.replace_files(old, [file for _, file in job.staged])


def _worth_merging(listed: TableFiles) -> Iterator[str]:
    """The names of the small files that have another in their bucket."""
    by_bucket = defaultdict(list)
    for file in listed.partitions[0].files:
        if file.size < _SMALL_FILE_SIZE:
            bucket = bucket_of_file(file.path) if listed.table.bucketing else None
            by_bucket[bucket].append(file.uri)
    return (uri for uris in by_bucket.values() if uris[1:] for uri in uris)


def _rows_in_one_task(files: TableFiles) -> Plan:
    """Or, for a bucketed table, in any: its write brings each bucket's rows together."""
    table = files.table
    scan = Scan(
        table, {Column(c.name, c.type): c for c in table.all_columns}, snapshot=FileSnapshot(files)
    )
    if table.bucketing:
        return scan
    keyed, keys = widened(scan, [Literal(0, INT)])
    return keep_only(Distribute(keyed, keys, ()), scan.columns)
