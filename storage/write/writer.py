"""Writes a task's rows to staged files: one for each partition or bucket that gets a row."""

from __future__ import annotations

import errno
import os
import uuid
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import polars as pl

from warre.catalog.checksums import Checksum
from warre.catalog.model import ConstraintKind, PartitionValues, Table, TableColumn, TableKind
from warre.core.context import TaskContext
from warre.core.errors import error_number, io_error
from warre.core.settings import RECORD_DELIMITER
from warre.core.types.data_types import INT
from warre.storage.formats.base import FileFormat
from warre.storage.formats.checksums import checksum_of
from warre.storage.formats.parquet.writer import BLOOM_FILTER_COLUMNS
from warre.storage.formats.registry import file_format
from warre.storage.fs.filesystem import filesystem_of
from warre.storage.interface.sink import StagedFile, TableWriter
from warre.storage.write.bucket_files import BucketSeals, bucket_file_stem
from warre.storage.write.partitioned_rows import PartitionedRows

_BUCKET = TableColumn(0, "bucket", INT)
_MOST_THREADS = 6
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@dataclass(frozen=True)
class FileWriter(TableWriter):
    """Writes new files in the table's format.

    `static_values` are those of the first partition columns. A frame that is written has the
    table's data columns, then the remaining partition columns, by position and in their types.
    If the table has buckets, the number of each row's bucket comes last.
    """

    static_values: PartitionValues = ()
    keeps_empty_file: bool = False

    def stage(self, rows: pl.LazyFrame, context: TaskContext) -> list[StagedFile]:
        return _write_rows(self, rows, context)


def _write_rows(writer: FileWriter, rows: pl.LazyFrame, context: TaskContext) -> list[StagedFile]:
    """What a failed write leaves in the staging folder goes with that folder."""
    table = writer.table
    settings = {
        **context.file_settings,
        RECORD_DELIMITER.key: "",
        BLOOM_FILTER_COLUMNS: ",".join(_keys(table)),
    }
    format = file_format(table, None, settings, context.load_serde)
    dynamic_columns = table.partition_columns[len(writer.static_values) :]
    if table.bucketing:  # buckets divide the rows as one more partition column would
        dynamic_columns += (_BUCKET,)

    def write(frames: Mapping[PartitionValues, pl.LazyFrame]) -> list[StagedFile]:
        context.cancellation.check()
        return list(_write_files(format, writer, frames, context))

    with naming_write_failures(table):
        if not dynamic_columns:
            return write({(): rows})
        with PartitionedRows(dynamic_columns, context) as partitioned:
            partitioned.take(rows)
            with ThreadPoolExecutor(_thread_count(context.workers)) as pool:
                staged = pool.map(
                    lambda group: write(partitioned.load(group)), partitioned.groups()
                )
                return list(chain.from_iterable(staged))


@contextmanager
def naming_write_failures(table: Table) -> Iterator[None]:
    try:
        yield
    except (OSError, pl.exceptions.ComputeError) as error:
        if (code := error_number(error)) is None:
            raise
        advice = "; free some space and run the statement again" if code in _NO_ROOM else ""
        message = f"cannot write {table.name} in {table.location}: {os.strerror(code)}{advice}"
        raise io_error(message, error) from None


def _keys(table: Table) -> list[str]:
    """The columns by which the table's definition says that rows will be looked up."""
    kinds = (ConstraintKind.PRIMARY_KEY, ConstraintKind.UNIQUE)
    keys = [name for each in table.constraints if each.kind in kinds for name in each.columns]
    if bucketing := table.bucketing:  # statistics find the values of the first column of a sort
        first = [column.name for column in bucketing.sorted_by[:1]]
        return [name for name in (*keys, *bucketing.columns) if name not in first]
    return keys


def _thread_count(workers: int) -> int:
    """A lone worker gets one. Several get a spare, since one is always waiting for a sync."""
    return 1 if workers == 1 else min(workers + 1, _MOST_THREADS)


def _write_files(
    format: FileFormat,
    writer: FileWriter,
    frames: Mapping[PartitionValues, pl.LazyFrame],
    context: TaskContext,
) -> Iterator[StagedFile]:
    stems = (_stem(writer, key, context.task_number) for key in frames)
    filesystem = filesystem_of(writer.folder)
    folder = filesystem.draft_folder(writer.folder, context.scratch)
    paths = [folder / (stem + format.extension) for stem in stems]
    counts = format.write(dict(zip(paths, frames.values(), strict=True)), context)
    for path, key in zip(paths, frames, strict=True):
        if counts[path] or writer.keeps_empty_file:
            values = writer.static_values + (key[:-1] if writer.table.bucketing else key)
            checksum = checksum_of(str(path)) if writer.table.kind is TableKind.MANAGED else None
            saved = filesystem.save_draft(_sealed(path, writer.table, key, checksum), writer.folder)
            yield StagedFile(saved, values, counts[path], checksum)
        else:
            path.unlink()


def _sealed(path: Path, table: Table, key: PartitionValues, checksum: Checksum | None) -> Path:
    """Add the seal to the name of a bucket's file."""
    if not (table.bucketing and checksum):
        return path
    bucket = int(str(key[-1]))
    unique = uuid.uuid4().hex + BucketSeals(table).of(bucket, checksum)
    extension = "".join(path.suffixes)
    return path.rename(path.with_name(bucket_file_stem(bucket, unique) + extension))


def _stem(writer: FileWriter, key: PartitionValues, task_number: int) -> str:
    """A statement's files sort, and so are read back, in the order of its tasks."""
    unique = uuid.uuid4().hex
    if writer.table.bucketing:
        return bucket_file_stem(int(str(key[-1])), unique)
    return f"part-{task_number:05}-{unique}"
