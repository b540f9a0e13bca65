"""Puts a transaction's files where its commit can bring each into a table with one rename."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from warre.catalog.model import PartitionValues, Table, TableKind
from warre.storage.commit.context import CommitContext
from warre.storage.commit.file_changes import Arrival
from warre.storage.formats.checksums import checksum_of
from warre.storage.fs import disk, filesystem
from warre.storage.fs.paths import is_data_name
from warre.storage.interface.sink import StagedFile


class Staging:
    """A transaction's staged files. Its private `folders` are removed when it ends."""

    def __init__(self, context: CommitContext) -> None:
        self.folders: list[str] = []
        self._context = context

    def new_folder(self, near: str) -> str:
        with disk.os_errors(f"stage files for {near}"):
            self.folders.append(self._context.workspace.new_folder(near))
        return filesystem.contents_of(self.folders[-1])

    def written_files(
        self, table: Table, files: Sequence[StagedFile]
    ) -> dict[PartitionValues, list[Arrival]]:
        """The tasks' files by partition.

        One is copied if its partition is on another filesystem.
        """
        arrivals: defaultdict[PartitionValues, list[Arrival]] = defaultdict(list)
        outside = self._context.metastore.outside_partitions(table)
        for file in files:
            arrival = Arrival(file.path, os.path.basename(file.path))
            with disk.os_errors(f"write table {table.name}"):
                if (folder := outside.get(file.values)) and not _is_movable(file.path, folder):
                    (arrival,) = self._copies([file.path], folder, written_by_warre=True)
            arrivals[file.values].append(replace(arrival, rows=file.rows, checksum=file.checksum))
        return arrivals

    def loaded_files(
        self, table: Table, values: PartitionValues, sources: Sequence[str], move: bool
    ) -> tuple[list[Arrival], list[str]]:
        """The arrivals for a LOAD, and the paths of the sources that had to be copied."""
        folder = self._context.metastore.outside_partitions(table).get(values, table.location)
        may_rename = move and not table.temporary  # its files have no trash to go to
        renamed = [path for path in sources if may_rename and _is_movable(path, folder)]
        copied = sorted(set(sources).difference(renamed))
        for path in filter(filesystem.is_local, renamed):  # its writer may not have synced it
            disk.sync(path)
        arrivals = [Arrival(path, _data_name(path), written_by_warre=False) for path in renamed]
        arrivals += self._copies(copied, folder, written_by_warre=not move)
        if table.kind is TableKind.MANAGED:
            arrivals = list(map(_with_checksum, arrivals, renamed + copied))
        return arrivals, copied

    def _copies(self, paths: Iterable[str], near: str, written_by_warre: bool) -> list[Arrival]:
        folder = self.new_folder(near)
        copies = {path: os.path.join(folder, str(number)) for number, path in enumerate(paths)}
        filesystem.for_each(lambda path: filesystem.copy_durably(path, copies[path]), copies)
        return [Arrival(copy, _data_name(path), written_by_warre) for path, copy in copies.items()]


def _with_checksum(arrival: Arrival, original: str) -> Arrival:
    """The arrival with its checksum, unless that would mean downloading it."""
    local = next(filter(filesystem.is_local, (arrival.source, original)), None)
    return replace(arrival, checksum=checksum_of(local)) if local else arrival


def _is_movable(path: str, folder: str) -> bool:
    return not os.path.islink(path) and filesystem.can_move(os.path.dirname(path), folder)


def _data_name(path: str) -> str:
    """A file's own name, unless a table would take it for hidden."""
    name = os.path.basename(path)
    return name if is_data_name(name) else f"file{name.replace('$', '')}"
