"""Recognizes the folders of Delta Lake, Iceberg and Hudi, whose files are not all live rows."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Iterator
from itertools import compress
from typing import NamedTuple

from warre.catalog.model import Format, LocationKind
from warre.core.errors import StorageError, TransientIOError
from warre.storage.formats.registry import is_textual
from warre.storage.fs.filesystem import entries, for_each, is_folder, is_local
from warre.storage.fs.globs import fixed_folder
from warre.storage.fs.paths import lineage, top_folder
from warre.storage.table_formats import DELTA, ICEBERG
from warre.storage.tables.files import TableFiles

_ICEBERG = "metadata"
_FORMATS = {"_delta_log": "a Delta Lake", ".hoodie": "a Hudi", _ICEBERG: "an Iceberg"}
_KINDS = {"_delta_log": DELTA, _ICEBERG: ICEBERG}
_ICEBERG_SUFFIXES = (".metadata.json", ".metadata.json.gz")
_MOST_LOCAL_FOLDERS = 500
_MOST_REMOTE_FOLDERS = 8


class LakeFolder(NamedTuple):
    root: str
    log: str

    def __str__(self) -> str:
        return f"{self.root} holds {_FORMATS[self.log]} table"


def lake_format_at(location: str, kind: LocationKind) -> Format | None:
    """That of the Iceberg or Delta table whose folder or metadata file this is."""
    if kind is not LocationKind.FOLDER:
        is_metadata = kind is LocationKind.FILE and location.endswith(_ICEBERG_SUFFIXES)
        return ICEBERG.format if is_metadata else None
    found = for_each(_is_log, [f"{location}/{name}" for name in _KINDS])
    return next((each.format for each in compress(_KINDS.values(), found)), None)


def refuse_lake_folder(files: TableFiles) -> None:
    """A location that is a single file is taken at its word."""
    table = files.table
    if is_textual(table.format) or table.location_kind is LocationKind.FILE:
        return
    is_glob = table.location_kind is LocationKind.GLOB
    folder = fixed_folder(table.location) if is_glob else table.location
    if found := _first_lake([*_possible_roots(folder), *_folders_below(files, folder)]):
        remedy = "copy its live rows to another folder with a program that knows that format"
        if kind := _KINDS.get(found.log):
            remedy = f"read '{found.root}' itself, or declare it STORED BY {kind.name.upper()}"
        raise StorageError(
            f"{found}, whose files include deleted and replaced rows, "
            f"so {table.name} cannot read them as plain files; {remedy}"
        )


def lake_holding(folders: Iterable[str]) -> LakeFolder | None:
    """A table that the files in any of these folders belong to."""
    roots: list[str] = []
    for folder in folders:
        roots += _possible_roots(folder)
        roots += (os.path.dirname(at) for at in lineage(folder) if _is_subfolder(at))
    return _first_lake(dict.fromkeys(roots))


def is_lake_root(folder: str, names: Collection[str]) -> bool:
    """`names` are what the folder holds, which spares most folders a look-up."""
    return any(name in names and _is_log(f"{folder}/{name}") for name in _FORMATS)


def _folders_below(files: TableFiles, top: str) -> list[str]:
    """Those between `top` and the files. Partitions are alike, so one stands for all."""
    folders = {file.path.rpartition("/")[0] for part in files.partitions for file in part.files}
    others = sorted(folders - {part.partition.location for part in files.partitions})
    most = _MOST_LOCAL_FOLDERS if is_local(top) else _MOST_REMOTE_FOLDERS
    chosen = [min(folders, default=top), *others[:: len(others) // most + 1]]
    return sorted({at for each in chosen for at in lineage(each) if at.startswith(f"{top}/")})


def _first_lake(roots: Iterable[str]) -> LakeFolder | None:
    possible = [LakeFolder(root, log) for root in roots for log in _FORMATS]
    found = for_each(_is_log, [f"{root}/{log}" for root, log in possible])
    return next(compress(possible, found), None)


def _is_subfolder(folder: str) -> bool:
    return folder != top_folder(folder) and os.path.basename(folder) in ("data", *_FORMATS)


def _possible_roots(folder: str) -> Iterator[str]:
    """The folder, and those above it while it is a partition or Iceberg's `data` folder."""
    yield folder
    while "=" in (name := os.path.basename(folder)) or name == "data":
        if (folder := os.path.dirname(folder)).endswith(":"):  # above a bucket
            return
        yield folder


def _is_log(path: str) -> bool:
    try:
        return is_folder(path) and (
            os.path.basename(path) != _ICEBERG
            or any(entry.name.endswith(_ICEBERG_SUFFIXES) for entry in entries(path))
        )
    except TransientIOError:
        raise
    except (PermissionError, StorageError):  # a user's rights may end at the table's own folder
        return False
