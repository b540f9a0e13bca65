"""Finds the `key=value` folders below a table's location."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property

from warre.catalog.model import (
    PartitionValues,
    TableColumn,
)
from warre.core.errors import SemanticError
from warre.storage.fs import filesystem
from warre.storage.fs.base import FolderEntry
from warre.storage.fs.local_listing import change_time
from warre.storage.fs.paths import is_data_name, lineage
from warre.storage.fs.spelling import Lookalikes, is_same_entry
from warre.storage.interface.partition_names import canonical_partition_value, unescape_name
from warre.storage.interface.partitions import PartitionFilter


class PartitionWalk:
    """Reads a level of folders for each partition column, and nothing inside a partition.

    `owners` gives the values of the partition, live or dropped, that each known location is for.
    """

    def __init__(
        self, columns: Sequence[TableColumn], owners: Mapping[str, PartitionValues]
    ) -> None:
        self.found: dict[PartitionValues, list[str]] = {}
        self.strays: list[str] = []
        self.change_times: dict[str, int | None] = {}
        self._columns = columns
        self._owners = owners

    def run(self, top: str, prefix_filter: PartitionFilter | None) -> None:
        level: dict[str, PartitionValues] = {top: ()}
        for depth, column in enumerate(self._columns):
            if prefix_filter and depth and level:
                level = self._filtered(level, prefix_filter)
            level = dict(self._below(level, column))
        for folder, values in level.items():
            self.found.setdefault(values, []).append(folder)

    def _filtered(
        self, level: dict[str, PartitionValues], prefix_filter: PartitionFilter
    ) -> dict[str, PartitionValues]:
        """Folders inside a known partition always stay, so that it can leave their files out."""
        wanted = set(prefix_filter(list(level.values())))
        return {
            folder: values
            for folder, values in level.items()
            if values in wanted or not self._owners.keys().isdisjoint(lineage(folder))
        }

    def _below(
        self, level: Mapping[str, PartitionValues], column: TableColumn
    ) -> Iterator[tuple[str, PartitionValues]]:
        for above, entries in zip(
            level.values(), read_level(level, self.change_times), strict=True
        ):
            for path, name, is_folder in map(self._as_registered, entries):
                value = folder_value(name, column) if is_folder else ()
                values = above + value
                if not value:
                    if is_data_name(name) and path not in self._accounted_for:
                        self.strays.append(path)
                elif self._owners.get(path, values) == values:  # else it is another partition's
                    yield path, values

    def _as_registered(self, entry: FolderEntry) -> FolderEntry:
        """Respell a listed folder as the catalog has it.

        A disk may list a known folder in another spelling, such as with accents decomposed.
        """
        if (
            self._owners
            and entry.path not in self._owners
            and entry.path not in self._accounted_for
        ):
            for known in self._lookalikes.of(entry.path):
                if filesystem.is_local(known) and is_same_entry(known, entry.path):
                    return FolderEntry(known, os.path.basename(known), entry.is_folder)
        return entry

    @cached_property
    def _lookalikes(self) -> Lookalikes:
        return Lookalikes(self._accounted_for)

    @cached_property
    def _accounted_for(self) -> set[str]:
        """Locations such as `2024/01/31`, and the folders on the way to them."""
        folders: set[str] = set()
        for location in self._owners:
            while location not in folders:
                folders.add(location)
                location = os.path.dirname(location)
        return folders


def read_level(
    folders: Collection[str], change_times: dict[str, int | None]
) -> list[list[FolderEntry]]:
    change_times |= {folder: change_time(folder) for folder in folders}
    return filesystem.for_each(filesystem.entries, folders)


def folder_value(name: str, column: TableColumn) -> PartitionValues:
    """The one value that a folder's name gives to `column`, or none."""
    key, equals, text = name.partition("=")
    if not equals or unescape_name(key).lower() != column.name:
        return ()
    try:
        text.encode()  # a name need not be UTF-8, and a value must be
        return (canonical_partition_value(unescape_name(text), column.type),)
    except (SemanticError, UnicodeEncodeError):
        return ()
