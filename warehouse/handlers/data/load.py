"""LOAD DATA. Files come in as they are where they can, and else their rows are inserted."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from operator import attrgetter
from uuid import uuid4

from warre.catalog.model import Format, Partition, PartitionValues, Table
from warre.core.errors import StorageError, TransientIOError
from warre.ddl.partition_specs import new_partition_values
from warre.handlers.data.writes import insert
from warre.handlers.dispatch import handle
from warre.result import Result
from warre.session import Session
from warre.sql.analyzer.analyze import InsertTarget
from warre.sql.analyzer.writes.store_assignment import checks_rows
from warre.sql.expr.nodes import Column
from warre.sql.plan.nodes import Scan
from warre.sql.statements.nodes import LoadData
from warre.storage.formats.registry import TEXT
from warre.storage.fs import filesystem
from warre.storage.read.reader import check_file
from warre.storage.read.snapshot import FileSnapshot
from warre.storage.tables.files import DataFile, PartitionFiles, TableFiles
from warre.storage.write.bucket_files import bucket_of_file
from warre.user_paths import matching_files


@handle.register
def load_data(statement: LoadData, session: Session) -> Result:
    table, session.statement.kind = session.find_table(statement.table), "LOAD DATA"
    values = new_partition_values(table, statement.partition) if statement.partition else ()
    files = matching_files(statement.path)
    text_files, own_files = sort_by_format(files, table)
    if unnamed := ", ".join(column.name for column in table.partition_columns[len(values) :]):
        session.warn(f"there is no PARTITION clause, so the files' last columns give {unnamed}")
    if text_files or unnamed or checks_rows(table) or not _fill_buckets(files, table):
        rows = _scan(table, values, [(TEXT, text_files), (table.format, own_files)])
        insert([InsertTarget(table, values, statement.overwrite, False, rows)], session)
    else:
        paths = [file.path for file in files]
        with session.store.transaction(session.warn) as transaction:
            transaction.load(table, paths, values, statement.overwrite, move=not statement.local)
    return Result()


def sort_by_format(
    files: Sequence[DataFile], table: Table
) -> tuple[list[DataFile], list[DataFile]]:
    """The files in Hive's default text, and those in the table's format. Any other is refused.

    Only a table that Hive would have made a text table, and we made Parquet, takes the first kind.
    """
    are_text = filesystem.for_each(
        partial(_is_default_text, table=table), files, attrgetter("path")
    )
    text_files: list[DataFile] = []
    own_files: list[DataFile] = []
    for file, is_text in zip(files, are_text, strict=True):
        (text_files if is_text else own_files).append(file)
    return text_files, own_files


def _fill_buckets(files: Sequence[DataFile], table: Table) -> bool:
    """As in Hive, files are trusted to be buckets if each is named for another one."""
    if not table.bucketing:
        return True
    buckets = {bucket_of_file(file.path) for file in files}
    return len(buckets) == len(files) and all(b in range(table.bucketing.count) for b in buckets)


def _is_default_text(file: DataFile, table: Table) -> bool:
    try:
        check_file(file, table.format)
    except StorageError as mismatch:
        if not table.format.implicit or isinstance(mismatch, TransientIOError):
            raise
        try:
            check_file(file, TEXT)
        except StorageError:
            raise mismatch from None
        return True
    return table.format.implicit and not file.size


def _scan(
    table: Table, values: PartitionValues, groups: Sequence[tuple[Format, Sequence[DataFile]]]
) -> Scan:
    """As in Hive, partition columns that are given no value are the last columns of the files."""
    columns = table.columns + table.partition_columns[len(values) :]
    source = replace(table, id=uuid4().hex, columns=columns, partition_columns=())
    parts = tuple(
        PartitionFiles(Partition((), table.location, format, columns), tuple(files))
        for format, files in groups
        if files
    )
    fields = {Column(column.name, column.type): column for column in columns}
    return Scan(source, fields, snapshot=FileSnapshot(TableFiles(source, parts, len(parts))))
