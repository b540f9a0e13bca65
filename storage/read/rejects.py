"""What a table's files hold that cannot be read: whole files, and single lines."""

from __future__ import annotations

from collections import deque
from collections.abc import Container, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import polars as pl

from warre.core.context import Cancellation, TaskContext
from warre.core.errors import FileChanged, StorageError, TransientError, Unsupported
from warre.storage.formats.base import FileFormat
from warre.storage.formats.registry import file_format, is_textual
from warre.storage.formats.text.rejected_lines import REJECT_SCHEMA, as_text
from warre.storage.fs.files import DataFile
from warre.storage.interface.scans import ScanRequest, SplitSizing
from warre.storage.read.splits import plan_splits
from warre.storage.tables.files import SkippedFile, TableFiles
from warre.storage.tables.integrity import verify_file


def without_bad_files(files: TableFiles, workers: int, cancellation: Cancellation) -> TableFiles:
    """Drop damaged files from a listing.

    Each file is read through first, so that one that fails halfway gives no rows at all.
    """

    def try_file(file: DataFile, format: FileFormat) -> SkippedFile | None:
        cancellation.check()
        try:
            verify_file(file)
            format.find_damage(file)
        except (FileChanged, TransientError):  # the file itself may be sound
            raise
        except (StorageError, Unsupported) as error:
            return SkippedFile(file.path, error.message)
        return None

    lost = {file.path: SkippedFile(file.path, f"{file.path} {file.fault}") for file in files.lost}
    formats: dict[DataFile, FileFormat] = {}
    for listed in files.partitions:
        format = file_format(files.table, listed.partition, files.settings)
        formats |= {f: format for f in listed.files if f.size and f.path not in lost}
    with ThreadPoolExecutor(workers) as pool:
        skipped = (*lost.values(), *filter(None, pool.map(try_file, formats, formats.values())))
    good = {file.path for file in formats} - {file.path for file in skipped}
    return replace(only_files(files, good), skipped=skipped) if skipped else files


def only_files(files: TableFiles, paths: Container[str]) -> TableFiles:
    kept = (
        replace(listed, files=tuple(file for file in listed.files if file.path in paths))
        for listed in files.partitions
    )
    return replace(files, partitions=tuple(kept))


def list_rejects(
    request: ScanRequest, files: TableFiles, context: TaskContext
) -> Iterator[pl.DataFrame]:
    """The skipped files, then each line in order. Only a few batches are in memory at once."""
    if files.skipped:
        rows = [(as_text(file.path), None, None, as_text(file.reason)) for file in files.skipped]
        yield pl.DataFrame(rows, REJECT_SCHEMA, orient="row")
    text = tuple(listed for listed in files.partitions if is_textual(listed.partition.format))
    found: deque[pl.DataFrame] = deque()
    context = replace(context, reject_sink=found.append, file_settings=files.settings)
    uncached = replace(files, partitions=text, cache=None)
    for split in plan_splits(request, uncached, SplitSizing(context.working_memory)):
        for _ in split.read(request, context).collect_batches():
            yield from _drained(found)
        yield from _drained(found)


def _drained(waiting: deque[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    while waiting:
        yield waiting.popleft()
