"""ALTER TABLE, TRUNCATE and upkeep for an opened Iceberg table. Each is one commit of its own."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial, singledispatch

from pyiceberg.table.snapshots import Operation

from warre.catalog.model import Table
from warre.core.errors import SemanticError, Unsupported, unknown_name
from warre.core.types.data_types import INSTANT, STRING
from warre.ddl.altered_tables import check_names_and_types
from warre.ddl.column_changes import Columns, changed_columns, edited_columns, without_known
from warre.ddl.partition_specs import partition_values
from warre.query.engine import Engine
from warre.query.mutations import replace_files
from warre.query.planning import environment_of, run_write
from warre.query.writes import in_one_task, together, write_node
from warre.result import Result
from warre.sql.expr.constants import evaluate
from warre.sql.expr.nodes import Column, Literal
from warre.sql.plan.nodes import Scan
from warre.sql.statements import alterations as alter
from warre.sql.statements import nodes as sql
from warre.sql.statements import table_formats as upkeep
from warre.sql.statements.base import Statement
from warre.sql.statements.names import PartitionSpec
from warre.storage.commit.changes.grants import EditGrants
from warre.storage.interface.source import AsOf
from warre.storage.lake.iceberg.changes import TableChanges
from warre.storage.lake.iceberg.files import TablePaths
from warre.storage.lake.iceberg.orphans import USUAL_AGE
from warre.storage.lake.iceberg.overwrites import named_partition
from warre.storage.lake.iceberg.sink import IcebergSink
from warre.storage.lake.iceberg.snapshot import IcebergSnapshot
from warre.storage.lake.iceberg.upkeep import compaction_groups

_NEW_COLUMN = 0  # Iceberg's ids start at 1, and the commit gives it one


@singledispatch
def run_on_iceberg(statement: Statement, table: Table, engine: Engine) -> Result | None:
    """None if Iceberg has no such statement."""
    return None


@run_on_iceberg.register
def _alter_columns(statement: alter.AlterColumns, table: Table, engine: Engine) -> Result | None:
    if statement.partitions:
        return None
    change = statement.change
    _refuse_constraints(
        (change.column,) if isinstance(change, alter.ChangeColumn) else change.columns
    )
    columns = changed_columns(table.columns, change, lambda _: _NEW_COLUMN, by_name=True)
    return _set_columns(table, columns, engine)


@run_on_iceberg.register
def _edit_columns(statement: alter.EditColumns, table: Table, engine: Engine) -> Result:
    if isinstance(statement.change, alter.AddColumns):
        _refuse_constraints(statement.change.columns)
    columns = edited_columns(table, without_known(table, statement.change), lambda _: _NEW_COLUMN)
    return _set_columns(table, columns, engine)


@run_on_iceberg.register
def _alter_definition(
    statement: alter.AlterDefinition, table: Table, engine: Engine
) -> Result | None:
    change = statement.change
    if not isinstance(change, alter.SetProperties | alter.UnsetProperties):
        return None
    with _changing(table, engine) as changes:
        if isinstance(change, alter.SetProperties):
            changes.set_properties(change.properties)
        else:
            changes.unset_properties(change.keys, change.if_exists)
    return Result()


@run_on_iceberg.register
def _set_partition_spec(statement: upkeep.SetPartitionSpec, table: Table, engine: Engine) -> Result:
    present = table.partitioning
    dropped = present if statement.dropped is None else statement.dropped
    for field in dropped:
        if field not in present:
            raise unknown_name("partition field", str(field), list(map(str, present)))
    with _changing(table, engine) as changes:
        changes.set_partitioning([*(f for f in present if f not in dropped), *statement.fields])
    return Result()


@run_on_iceberg.register
def _roll_back(statement: upkeep.RollBack, table: Table, engine: Engine) -> Result:
    to = statement.to
    with _changing(table, engine) as changes:
        changes.roll_back(AsOf(to) if isinstance(to, int) else AsOf(time=_time(to, engine)))
    return Result()


@run_on_iceberg.register
def _expire(statement: upkeep.ExpireSnapshots, table: Table, engine: Engine) -> Result:
    older_than = None if statement.older_than is None else _time(statement.older_than, engine)
    with _changing(table, engine) as changes:
        changes.expire_snapshots(older_than, statement.keep_last)
    changes.delete_unused_files()
    return Result()


@run_on_iceberg.register
def _remove_orphans(statement: upkeep.RemoveOrphanFiles, table: Table, engine: Engine) -> Result:
    with _changing(table, engine) as changes:
        changes.remove_orphans(USUAL_AGE if statement.age is None else statement.age)
    return Result()


@run_on_iceberg.register
def _truncate(statement: alter.TruncateTable, table: Table, engine: Engine) -> Result:
    old = _files_in(table, statement.partitions.spec, engine)
    with engine.catalog.transaction() as transaction:
        IcebergSink(transaction, table, engine.catalog.lakes.access).commit_rewrite(old, [])
    return Result()


@run_on_iceberg.register
def _compact(statement: alter.CompactTable, table: Table, engine: Engine) -> Result:
    """Each group of files meets in one task, which writes a file for each partition in it."""
    chosen = _files_in(table, statement.partition, engine)
    if not (groups := compaction_groups(chosen)):
        return Result()
    with engine.catalog.transaction() as transaction:
        sink = IcebergSink(transaction, table, engine.catalog.lakes.access)
        sink.operation = Operation.REPLACE
        scans = (
            Scan(table, {Column(c.name, c.type): c for c in table.columns}, snapshot=group)
            for group in groups
        )
        job = run_write(together([write_node(in_one_task(s), sink.writer) for s in scans]), engine)
        replace_files(chosen.of_entries([e for group in groups for e in group.entries]), job, sink)
    return Result()


def _files_in(table: Table, partition: PartitionSpec, engine: Engine) -> IcebergSnapshot:
    snapshot = IcebergSnapshot(TablePaths(table, engine.catalog.lakes.access))
    if not partition:
        return snapshot
    named = table.partitioned_by([term.column.text for term in partition])
    return snapshot.of_entries(named_partition(snapshot, named, partition_values(named, partition)))


def _set_columns(table: Table, columns: Columns, engine: Engine) -> Result:
    check_names_and_types(table, columns)
    if columns != table.columns:
        catalog = engine.catalog
        new = replace(table, columns=tuple(columns))
        follow = EditGrants(partial(catalog.metastore.grants.follow_columns, table, new))
        with catalog.transaction() as transaction:
            TableChanges(transaction, table, catalog.lakes.access).set_columns(columns)
            if not table.is_attached:
                transaction.add(follow)
        if table.is_attached:  # its catalog's commit cannot be part of the metastore's
            catalog.commit(follow)
    return Result()


def _refuse_constraints(columns: tuple[sql.ColumnDefinition, ...]) -> None:
    for constraint in (each for column in columns for each in column.constraints):
        message = f"{constraint.kind.value} cannot be added to a column of an Iceberg table"
        raise Unsupported(message, constraint.position)


@contextmanager
def _changing(table: Table, engine: Engine) -> Iterator[TableChanges]:
    with engine.catalog.transaction() as transaction:
        yield TableChanges(transaction, table, engine.catalog.lakes.access)


def _time(time_or_age: str | timedelta, engine: Engine) -> datetime:
    if isinstance(time_or_age, timedelta):
        return datetime.now(UTC) - time_or_age
    time = evaluate(environment_of(engine).builder.cast(Literal(time_or_age, STRING), INSTANT))
    if not isinstance(time, datetime):
        raise SemanticError(f"{time_or_age!r} is not a time such as '2024-01-31 18:00:00'")
    return time
