"""Gives each new partition a folder of its own, even on a disk that ignores letter case."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cached_property

from warre.catalog.model import PartitionValues, TableColumn
from warre.storage.fs.filesystem import is_local
from warre.storage.fs.paths import is_within, lineage
from warre.storage.fs.spelling import Lookalikes, escaped, would_collide
from warre.storage.interface.partition_names import partition_name


class PartitionFolders:
    """Chooses the folders of new partitions.

    A folder has Hive's name, unless the disk would confuse it with another value's. Then its value
    is escaped: beside `c=US`, the folder of `us` is `c=%75%73`. `taken` are the locations of
    existing partitions, whose folders may not exist yet.
    """

    def __init__(
        self,
        top: str,
        columns: Sequence[TableColumn],
        taken: Iterable[str] = (),
        collide: Callable[[str, str, str], bool] = would_collide,
    ) -> None:
        self._top = top
        self._columns = columns
        self._taken = taken
        self._collide = collide
        self._listed: set[str] = set()
        self._chosen: dict[tuple[str, str], str] = {}

    def folder_for(self, values: PartitionValues) -> str:
        relative = partition_name(self._columns, values)
        if not (relative and is_local(self._top)):
            return os.path.join(self._top, relative)
        folder = self._top
        for name in relative.split("/"):
            if (folder, name) not in self._chosen:
                self._chosen[folder, name] = self._child(folder, name)
            folder = self._chosen[folder, name]
        return folder

    def _child(self, folder: str, name: str) -> str:
        self._list(folder)
        path, (key, _, value) = os.path.join(folder, name), name.partition("=")
        neighbours = (other for other in self._known.of(path) if os.path.dirname(other) == folder)
        for other in map(os.path.basename, neighbours):
            if other.partition("=")[2] != value and self._collide(folder, other, name):
                path = os.path.join(folder, f"{key}={escaped(value)}")
                break
        self._known.add(path)
        return path

    def _list(self, folder: str) -> None:
        if folder not in self._listed:
            self._listed.add(folder)
            with suppress(OSError):
                for name in os.listdir(folder):
                    self._known.add(os.path.join(folder, name))

    @cached_property
    def _known(self) -> Lookalikes:
        inside = (location for location in self._taken if is_within(location, self._top))
        return Lookalikes({above for location in inside for above in lineage(location)})
