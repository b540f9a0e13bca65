"""What a backup is to hold: the files of one moment, each with its place in the backup."""

from __future__ import annotations

import os
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from warre.catalog.checksums import NO_TABLE
from warre.catalog.metastore import Metastore
from warre.catalog.model import LocationKind, Table, TableKind
from warre.storage.fs import filesystem
from warre.storage.fs.files import DataFile
from warre.storage.fs.paths import AUDIT_FOLDER, is_within
from warre.storage.increments.progress import ProgressFolder
from warre.storage.state_folder import StateFolder
from warre.storage.tables.discovery import list_partitions
from warre.storage.tables.files import PartitionFiles, TableFiles
from warre.storage.tables.integrity import refuse_lost_files, with_checksums

OUTSIDE = "_outside"
"""The folder of a backup that mirrors the paths and URLs of managed tables elsewhere."""


class Wanted(NamedTuple):
    """A file to back up. `owner` is the id of the table whose queries verify it, if any."""

    file: DataFile
    owner: str


@dataclass
class Contents:
    """The files and folders of a backup, by their paths relative to it.

    `left_out` are the external tables that have files outside the warehouse.
    """

    state: StateFolder
    files: dict[str, Wanted] = field(default_factory=dict)
    folders: set[str] = field(default_factory=set)
    managed: list[str] = field(default_factory=list)  # the ids of those tables
    left_out: list[Table] = field(default_factory=list)

    def place_of(self, path: str) -> str:
        for top in (str(self.state.root), self.state.home):
            if is_within(path, top):
                return path.removeprefix(top).lstrip("/") or "."
        place = os.path.normpath("/" + path.replace("://", "/", 1))  # no `..` leads out of it
        return os.path.normpath(OUTSIDE + place)


def list_contents(metastore: Metastore, state: StateFolder, retired_folder: str) -> Contents:
    """Call this while no commit can move files."""
    contents = Contents(state)
    _add_audit_log(contents)
    for database in metastore.databases():
        contents.folders.add(contents.place_of(database.location))
        for table in metastore.tables(database.name):
            if table.kind is TableKind.VIEW:
                continue
            is_managed = table.kind is TableKind.MANAGED
            homes = table.location, *metastore.outside_partitions(table).values()
            are_inside = [is_within(home, state.home) for home in homes]
            if is_managed:
                contents.managed.append(table.id)
            elif not all(are_inside):
                contents.left_out.append(table)
            if is_managed or any(are_inside):
                _add_table(contents, metastore, table, retired_folder)
    return contents


def _add_table(contents: Contents, metastore: Metastore, table: Table, retired_folder: str) -> None:
    def is_copied(path: str) -> bool:
        return table.kind is TableKind.MANAGED or is_within(path, contents.state.home)

    listing = list_partitions(metastore, table)
    partitions = [partition for partition in listing.partitions if is_copied(partition.location)]
    listed = tuple(PartitionFiles(partition, listing.files(partition)) for partition in partitions)
    files = with_checksums(metastore.checksums, TableFiles(table, listed, len(listed)), True)
    refuse_lost_files(files)
    if table.location_kind is LocationKind.FOLDER:
        folders = filter(is_copied, {table.location, *listing.locations})
        contents.folders.update(map(contents.place_of, filter(filesystem.exists, folders)))
    for file in (file for each in files.partitions for file in each.files):
        place = contents.place_of(file.path)
        if file.checksum or place not in contents.files:  # tables may share a folder
            owner = table.id if file.checksum else NO_TABLE
            contents.files[place] = Wanted(file.followed_into(retired_folder), owner)
    if table.is_materialized_view:
        _add_progress(contents, files)


def _add_progress(contents: Contents, view: TableFiles) -> None:
    """It may be all that is left of deleted logs."""
    folder = ProgressFolder(contents.state, view.table.id)
    for path in map(str, folder.files_of(view.paths)):
        contents.files[contents.place_of(path)] = _of_no_table(path)


def _add_audit_log(contents: Contents) -> None:
    """The copies have other names, so that a server of the backup appends to none of them."""
    for path in sorted((contents.state.root / AUDIT_FOLDER).glob("*.jsonl")):
        with suppress(FileNotFoundError):  # it was the oldest, and has just made room
            contents.files[f"{AUDIT_FOLDER}/backup-{path.name}"] = _of_no_table(str(path))


def _of_no_table(path: str) -> Wanted:
    status = os.stat(path)
    file = DataFile(path, status.st_size, (status.st_dev, status.st_ino), status.st_mtime_ns)
    return Wanted(file, NO_TABLE)
