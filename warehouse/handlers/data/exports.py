"""EXPORT TABLE."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

from warre.catalog.model import Partition, Table
from warre.core.errors import SemanticError, Unsupported
from warre.ddl.partition_specs import matching_partitions, no_such_partition
from warre.handlers.dispatch import handler
from warre.query.engine import Engine
from warre.query.planning import run_write
from warre.result import Result
from warre.sql.expr.nodes import Column
from warre.sql.plan.nodes import Scan, Write
from warre.sql.statements.names import PartitionSpec
from warre.sql.statements.nodes import ExportTable
from warre.state.catalog import SessionCatalog
from warre.storage.commit.ownership import FolderOwners
from warre.storage.exports import ExportWriter
from warre.storage.formats.registry import is_positional
from warre.storage.fs import disk, filesystem
from warre.storage.fs.paths import STATE_FOLDER, is_within
from warre.storage.interface.sink import StagedFile
from warre.storage.read.snapshot import FileSnapshot
from warre.storage.tables.files import TableFiles
from warre.storage.tables.integrity import refuse_lost_files, verify_file
from warre.storage.write.writer import FileWriter
from warre.user_paths import absolute_path


@handler
def export_table(statement: ExportTable, engine: Engine, catalog: SessionCatalog) -> Result:
    table, store = catalog.find_any_table(statement.table), catalog.store
    if table.is_attached:
        raise Unsupported(f"EXPORT of the attached table {table.name}; use COPY ... TO")
    far = store.metastore.outside_partitions(table).values()
    filesystem.require_local("EXPORT", table.location, *far)
    target = os.path.realpath(absolute_path(statement.path))
    keep = partial(_chosen, table, statement.partition)
    with disk.os_errors(f"export table {table.name} to {target}"):
        _check_target(target, catalog)
        with store.private_folder(os.path.dirname(target)) as staging, store.pinned():
            with store.reading([table]) as view:
                files = view.files(table, keep, catalog.warn)
                refuse_lost_files(files)
                partitions = [each.partition for each in files.partitions]
                writer = ExportWriter(staging, table, (p.values for p in partitions))
                is_evolved = _is_evolved(table, partitions, catalog)
                for each in () if is_evolved else files.partitions:
                    for file in each.files:
                        verify_file(file)
                        writer.add(each.partition.values, file.path)
            for staged in _rewritten(files, staging, engine) if is_evolved else ():
                writer.add(staged.values, staged.path, move=True)
            engine.activity.statement.begin_commit()
            writer.publish(target)
            engine.activity.statement.end_commit()
    return Result()


def _check_target(target: str, catalog: SessionCatalog) -> None:
    if os.path.lexists(target) and (not os.path.isdir(target) or os.listdir(target)):
        raise SemanticError(f"EXPORT needs a new or empty folder, and {target} is not one")
    if is_within(target, str(catalog.store.root / STATE_FOLDER)):
        raise SemanticError(f"{target} is in the folder that Warre keeps for itself")
    if FolderOwners(catalog.metastore).is_in_another_table(target, table_id=""):
        raise SemanticError(f"{target} is in a table's folder, which would read the export as rows")


def _chosen(
    table: Table, spec: PartitionSpec, partitions: Sequence[Partition]
) -> Sequence[Partition]:
    chosen = matching_partitions(table, partitions, spec)
    if spec and not chosen:
        raise no_such_partition(table, spec)
    return chosen


def _is_evolved(table: Table, partitions: Iterable[Partition], catalog: SessionCatalog) -> bool:
    """Whether reading the files needs the table's schema history, which an export does not hold."""
    if any((p.format, p.columns) != (table.format, table.columns) for p in partitions):
        return True
    has_dropped = catalog.metastore.next_column_id(table) > len(table.all_columns) + 1
    has_renamed = any(column.former_names for column in table.columns)
    return (has_dropped or has_renamed) and not is_positional(table.format)


def _rewritten(files: TableFiles, folder: str, engine: Engine) -> list[StagedFile]:
    table = files.table
    scan = Scan(
        table, {Column(c.name, c.type): c for c in table.all_columns}, snapshot=FileSnapshot(files)
    )
    job = run_write(Write(scan, FileWriter(replace(table, bucketing=None), folder)), engine)
    return [file for _, file in job.staged]
