"""ALTER TABLE COMPACT and CONCATENATE, and TRUNCATE."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from warre.catalog.model import PartitionValues, Table, TableKind
from warre.core.errors import SemanticError, unknown_name
from warre.ddl.partition_specs import (
    matching_partitions,
    no_such_partition,
    partition_values,
    require_partitioned,
)
from warre.handlers.dispatch import handler
from warre.query.engine import Engine
from warre.query.mutations import replace_files
from warre.query.planning import run_write
from warre.query.writes import in_one_task, sink_for, write_node
from warre.result import Result
from warre.sql.expr.nodes import Column
from warre.sql.plan.nodes import Plan, Scan
from warre.sql.statements.alterations import CompactTable, PartitionChoice, TruncateTable
from warre.state.catalog import SessionCatalog
from warre.storage.commit.changes.files import Truncate
from warre.storage.read.snapshot import FileSnapshot
from warre.storage.tables.files import TableFiles
from warre.storage.write.bucket_files import bucket_of_file
from warre.storage.write.rewriting import files_to_rewrite

_SMALL_FILE_SIZE = 128 << 20


@handler
def compact(statement: CompactTable, engine: Engine, catalog: SessionCatalog) -> Result:
    table = catalog.find_table(statement.table)
    engine.activity.statement.kind = "CONCATENATE" if statement.concatenate else "COMPACT"
    is_partitioned = table.partition_columns or statement.partition
    values = partition_values(table, statement.partition) if is_partitioned else ()
    with catalog.store.pinned(), catalog.transaction() as transaction:
        listed = catalog.files(table, lambda every: [p for p in every if p.values == values])
        if not listed.partitions:
            raise no_such_partition(table, statement.partition)
        old = files_to_rewrite(listed, set(_worth_merging(listed)))
        if old.partitions:
            sink = sink_for(transaction, table, engine)
            job = run_write(write_node(_rows_in_one_task(old), sink.writer), engine)
            sink.require_unchanged(FileSnapshot(listed), may_grow=True)
            replace_files(FileSnapshot(old), job, sink)
    return Result()


@handler
def truncate(statement: TruncateTable, catalog: SessionCatalog) -> Result:
    table = catalog.find_table(statement.table)
    if table.kind is not TableKind.MANAGED:
        message = f"{table.name} is not a managed table, so it cannot be truncated"
        raise SemanticError(message, statement.table.position)
    chosen = _chosen(table, statement.partitions, catalog) if statement.partitions else None
    catalog.commit(Truncate(table, chosen))
    return Result()


def _chosen(
    table: Table, choice: PartitionChoice, catalog: SessionCatalog
) -> list[PartitionValues]:
    require_partitioned(table)
    known = [column.name for column in table.partition_columns]
    for name in choice.open_columns:
        if name.text not in known:
            raise unknown_name("partition column", name.text, known).at(name.position)
    found = matching_partitions(table, catalog.partitions(table), choice.spec)
    if not found and len(choice.spec) == len(known):
        raise no_such_partition(table, choice.spec)
    return [partition.values for partition in found]


def _worth_merging(listed: TableFiles) -> Iterator[str]:
    """The names of the small files that have another in their bucket."""
    by_bucket = defaultdict(list)
    for file in listed.partitions[0].files:
        if file.size < _SMALL_FILE_SIZE:
            bucket = bucket_of_file(file.path) if listed.table.bucketing else None
            by_bucket[bucket].append(file.uri)
    return (uri for uris in by_bucket.values() if uris[1:] for uri in uris)


def _rows_in_one_task(files: TableFiles) -> Plan:
    """Gather the rows in one task, to make one file. A bucketed write gathers them itself."""
    table = files.table
    scan = Scan(
        table, {Column(c.name, c.type): c for c in table.all_columns}, snapshot=FileSnapshot(files)
    )
    return scan if table.bucketing else in_one_task(scan)
