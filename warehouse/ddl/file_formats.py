"""Which format a table's files are in, and which changes that format allows."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from operator import attrgetter

from warre.catalog.model import Format, Table
from warre.core.errors import SemanticError, StorageError, TransientIOError
from warre.core.settings import SCHEMA_EVOLUTION, Settings
from warre.storage.formats.registry import TEXT
from warre.storage.fs import filesystem
from warre.storage.fs.files import DataFile
from warre.storage.fs.filesystem import list_files
from warre.storage.read.reader import check_file


def sort_by_format(
    files: Sequence[DataFile], table: Table
) -> tuple[list[DataFile], list[DataFile]]:
    """Split the files into Hive's default text and the table's own format. Any other is refused.

    Text is accepted only by a table that names no format, which is Parquet here but text in Hive.
    """
    are_text = filesystem.for_each(
        partial(_is_default_text, table=table), files, attrgetter("path")
    )
    text_files: list[DataFile] = []
    own_files: list[DataFile] = []
    for file, is_text in zip(files, are_text, strict=True):
        (text_files if is_text else own_files).append(file)
    return text_files, own_files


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


def format_at(location: str | None, table: Table) -> Format:
    """The format of the files at a location.

    A table that names no format is Parquet here but text in Hive, so a script written for Hive may
    point it at text files.
    """
    if location is None or not table.format.implicit:
        return table.format
    text_files, own_files = sort_by_format([f for f in list_files(location) if f.size], table)
    if text_files and own_files:
        raise SemanticError(
            f"{location} holds both text and Parquet, and a partition has one format;"
            " LOAD DATA takes both"
        )
    return TEXT if text_files else table.format


def refuse_for_orc(table: Table, action: str, settings: Settings) -> None:
    if is_orc(table.format) and settings[SCHEMA_EVOLUTION]:
        raise SemanticError(
            f"cannot {action} of the ORC table {table.name}, whose files may be read by position;"
            f" SET {SCHEMA_EVOLUTION.key}=false allows it"
        )


def is_orc(format: Format) -> bool:
    return format.serde.endswith(".OrcSerde")
