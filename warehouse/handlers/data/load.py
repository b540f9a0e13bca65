"""LOAD DATA. Files come in as they are where they can, and else their rows are inserted."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from uuid import uuid4

from warre.catalog.model import Format, Partition, PartitionValues, Table
from warre.core.errors import StorageError
from warre.ddl.file_formats import sort_by_format
from warre.ddl.partition_specs import new_partition_values
from warre.handlers.dispatch import handler
from warre.query.engine import Engine
from warre.query.writes import insert
from warre.result import Result
from warre.sql.analyzer.analyze import InsertTarget
from warre.sql.analyzer.writes.store_assignment import checks_rows
from warre.sql.expr.nodes import Column
from warre.sql.plan.nodes import Scan
from warre.sql.statements.nodes import LoadData
from warre.state.catalog import SessionCatalog
from warre.storage.formats.registry import TEXT
from warre.storage.fs.files import DataFile
from warre.storage.read.snapshot import FileSnapshot
from warre.storage.tables.files import PartitionFiles, TableFiles
from warre.storage.tables.lake_folders import lake_holding
from warre.storage.write.bucket_files import bucket_of_file
from warre.user_paths import matching_files


@handler
def load_data(statement: LoadData, engine: Engine, catalog: SessionCatalog) -> Result:
    table, engine.activity.statement.kind = catalog.find_table(statement.table), "LOAD DATA"
    values = new_partition_values(table, statement.partition) if statement.partition else ()
    files = matching_files(statement.path)
    _refuse_lake_files(files, statement)
    text_files, own_files = sort_by_format(files, table)
    if unnamed := ", ".join(column.name for column in table.partition_columns[len(values) :]):
        engine.activity.warn(
            f"there is no PARTITION clause, so the files' last columns give {unnamed}"
        )
    if text_files or unnamed or checks_rows(table) or not _fill_buckets(files, table):
        rows = _scan(table, values, [(TEXT, text_files), (table.format, own_files)])
        insert([InsertTarget(table, values, statement.overwrite, False, rows)], engine)
    else:
        paths = [file.path for file in files]
        with catalog.transaction() as transaction:
            transaction.load(table, paths, values, statement.overwrite, move=not statement.local)
    return Result()


def _refuse_lake_files(files: Sequence[DataFile], statement: LoadData) -> None:
    """A copy of a single file is taken at its word."""
    if statement.local and len(files) == 1:
        return
    if lake := lake_holding({os.path.dirname(file.path) for file in files}):
        raise StorageError(
            f"cannot load {statement.path}: {lake}, which needs those files, and they include "
            f"deleted rows; use INSERT ... SELECT * FROM '{lake.root}'"
        )


def _fill_buckets(files: Sequence[DataFile], table: Table) -> bool:
    """As in Hive, files are trusted to be buckets if each is named for a different bucket."""
    if not table.bucketing:
        return True
    buckets = {bucket_of_file(file.path) for file in files}
    return len(buckets) == len(files) and all(b in range(table.bucketing.count) for b in buckets)


def _scan(
    table: Table, values: PartitionValues, groups: Sequence[tuple[Format, Sequence[DataFile]]]
) -> Scan:
    """A scan of the files to load.

    As in Hive, partition columns that are given no value are the last columns of the files.
    """
    columns = table.columns + table.partition_columns[len(values) :]
    source = replace(table, id=uuid4().hex, columns=columns, partition_columns=())
    parts = tuple(
        PartitionFiles(Partition((), table.location, format, columns), tuple(files))
        for format, files in groups
        if files
    )
    fields = {Column(column.name, column.type): column for column in columns}
    return Scan(source, fields, snapshot=FileSnapshot(TableFiles(source, parts, len(parts))))
