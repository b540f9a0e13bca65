"""An export: a folder with a table's files and its definition. See docs/reference/export.md."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from warre.catalog import documents
from warre.catalog.documents import Document
from warre.catalog.model import LocationKind, PartitionValues, Table, TableKind, TableName
from warre.core.errors import SemanticError, StorageError, Unsupported
from warre.storage.fs import disk
from warre.storage.fs.filesystem import list_files
from warre.storage.fs.paths import free_path
from warre.storage.fs.spelling import folded
from warre.storage.interface.partition_names import (
    canonical_partition_value,
    partition_name,
    unescape_name,
)
from warre.storage.tables.partition_folders import PartitionFolders

_METADATA = "_metadata"
_DATA = "data"
_VERSION_KEY = "warre_export"
_VERSION = 1


@dataclass(frozen=True)
class Export:
    """`table` has no id or location. An unpartitioned one has one partition, with no values."""

    folder: str
    table: Table
    files: Mapping[PartitionValues, tuple[str, ...]]
    folders: Mapping[PartitionValues, str]


class ExportWriter:
    """Fills a hidden folder, which becomes the export by one rename."""

    def __init__(self, staging: str, table: Table, partitions: Iterable[PartitionValues]) -> None:
        self._folder = os.path.join(staging, "export")
        self._table = table
        self._sizes: dict[PartitionValues, dict[str, int]] = {values: {} for values in partitions}
        # An export may be taken to any disk, so no two of its names differ only in case.
        names = PartitionFolders(self._folder, table.partition_columns, collide=lambda *_: True)
        data = os.path.join(self._folder, _DATA)
        self._folders = {v: names.folder_for(v) if v else data for v in self._sizes}
        self._paths: set[str] = set()
        disk.make_folders([self._folder, *self._folders.values()])

    def add(self, values: PartitionValues, path: str, move: bool = False) -> None:
        wanted = os.path.join(self._folders[values], os.path.basename(path))
        target = free_path(wanted, lambda path: folded(path) in self._paths)
        self._paths.add(folded(target))
        (os.rename if move else disk.copy_durably)(path, target)
        self._sizes[values][os.path.basename(target)] = os.path.getsize(target)

    def publish(self, target: str) -> None:
        """A rename replaces an empty folder, and fails on anything else."""
        metadata = os.path.join(self._folder, _METADATA)
        with open(metadata, "x", encoding="utf-8") as file:
            json.dump(self._document(), file, indent=1)
        disk.sync(metadata)
        disk.sync_folders([self._folder, *self._folders.values()])
        disk.make_folders([os.path.dirname(target)])
        if os.path.isdir(target):
            os.chmod(self._folder, os.stat(target).st_mode)
        os.rename(self._folder, target)
        disk.sync_folders([os.path.dirname(target)])

    def _document(self) -> Document:
        return {
            _VERSION_KEY: _VERSION,
            "database": self._table.name.database,
            "name": self._table.name.table,
            "definition": documents.table_document(_portable(self._table)),
            "partitions": [
                {
                    "values": v,
                    "folder": os.path.relpath(self._folders[v], self._folder),
                    "files": sizes,
                }
                for v, sizes in self._sizes.items()
            ],
        }


def read_export(folder: str) -> Export:
    """Raises unless the folder holds just the files that were exported."""
    path = os.path.join(folder, _METADATA)
    if not os.path.isfile(path):
        raise SemanticError(f"{folder} is not an export: it has no file {_METADATA}")
    try:
        with disk.os_errors(f"read {path}"), open(path, "rb") as file:
            document = json.load(file)
        _check_version(document, path)
        return _export(folder, document)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise StorageError(f"{path} is damaged ({error!r}); export the table again") from None


def _check_version(document: Document, path: str) -> None:
    if _VERSION_KEY not in document and "table" in document:
        raise Unsupported(
            f"{path} was written by Hive, whose exports are not supported; "
            "create an external table over the files beside it"
        )
    if document[_VERSION_KEY] > _VERSION:
        raise StorageError(
            f"{path} has format {document[_VERSION_KEY]}, from a newer Warre; this one reads "
            f"formats up to {_VERSION}, so upgrade it"
        )


def _export(folder: str, document: Document) -> Export:
    name = TableName(document["database"], document["name"])
    table = _portable(documents.read_table("", name, "", document["definition"]))
    files, folders = {}, {}
    for partition in document["partitions"]:
        pairs = zip(partition["values"], table.partition_columns, strict=True)
        values = tuple(canonical_partition_value(value, column.type) for value, column in pairs)
        folders[values] = os.path.join(folder, _folder_name(table, values, partition.get("folder")))
        files[values] = _checked_files(folders[values], partition["files"])
    if not table.partition_columns and not files:
        raise ValueError("it lists no data")
    return Export(folder, table, files, folders)


def _checked_files(folder: str, sizes: Mapping[str, int]) -> tuple[str, ...]:
    found = {file.path: file.size for file in list_files(folder)}
    expected = {os.path.join(folder, name): size for name, size in sizes.items()}
    for path in sorted(found.keys() | expected.keys()):
        if found.get(path) != expected.get(path):
            state = "has changed size" if path in expected else "has been added"
            state = state if path in found else "is missing"
            raise StorageError(f"the export is not as it was written: {path} {state}")
    return tuple(found)


def _portable(table: Table) -> Table:
    """Less all that ties a table to its warehouse."""
    return replace(
        table,
        kind=TableKind.MANAGED,
        constraints=(),
        owner=None,
        view=None,
        temporary=False,
        location_kind=LocationKind.FOLDER,
    )


def _folder_name(table: Table, values: PartitionValues, recorded: str | None) -> str:
    """A partition's folder in an export.

    The recorded name may differ from Hive's only in escaping, so it cannot lead outside the export.
    """
    usual = partition_name(table.partition_columns, values) or _DATA
    levels = zip((recorded or usual).split("/"), usual.split("/"), strict=True)
    if any(unescape_name(given) != unescape_name(name) for given, name in levels):
        raise ValueError(f"{recorded} is not the folder of {usual}")
    return recorded or usual
