"""A table's partitions: those that are registered, and the `key=value` folders on disk."""

from __future__ import annotations

import os
import time
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, compress, groupby

from warre.catalog.metastore import Metastore
from warre.catalog.model import (
    LocationKind,
    Partition,
    PartitionValues,
    Table,
    TableColumn,
    TableKind,
)
from warre.core.errors import StorageError
from warre.storage.fs import filesystem
from warre.storage.fs.disk import os_errors
from warre.storage.fs.files import DataFile
from warre.storage.fs.filesystem import list_files
from warre.storage.fs.globs import glob_files
from warre.storage.fs.local_listing import change_time, is_settled
from warre.storage.fs.paths import is_data_name
from warre.storage.fs.spelling import Lookalikes, is_same_entry
from warre.storage.interface.partitions import PartitionFilter
from warre.storage.tables.projection import Projection, is_projected
from warre.storage.tables.walk import PartitionWalk, folder_value, read_level

_STRAYS_NAMED = 3


@dataclass(frozen=True)
class PartitionListing:
    """Where a table's data was at one moment.

    `unregistered` partitions are part of an external table at once, and of a managed one after
    MSCK REPAIR. `folder_variants` has the folders of each partition that has several, such as
    `hr=7` and `hr=07`. `strays` are files and folders that are in no partition. `change_times`
    says when each folder that was read had last changed. `matched_files` has each partition's
    files where the table's location is a file or a glob. `merged` has the locations that the disk
    takes for another partition's, as after a copy to a disk that ignores letter case.
    """

    table: Table
    registered: Sequence[Partition]
    unregistered: Sequence[Partition] = ()
    folder_variants: Mapping[PartitionValues, Sequence[str]] = field(default_factory=dict)
    strays: Sequence[str] = ()
    change_times: Mapping[str, int | None] = field(default_factory=dict)
    started_ns: int = 0
    matched_files: Mapping[PartitionValues, Sequence[DataFile]] | None = None
    is_reusable: bool = True
    notes: Sequence[str] = ()
    merged: Mapping[str, str] = field(default_factory=dict)
    left_behind: frozenset[str] = frozenset()  # removed files that could not be taken away yet

    @cached_property
    def partitions(self) -> tuple[Partition, ...]:
        if self.table.kind is TableKind.MANAGED:
            return tuple(self.registered)
        return (*self.registered, *self.unregistered)

    @cached_property
    def by_values(self) -> Mapping[PartitionValues, Partition]:
        return {partition.values: partition for partition in self.partitions}

    @cached_property
    def digest(self) -> int:
        """Tells, within one process, whether two listings found the same partitions."""
        return hash(frozenset(partition.values for partition in self.partitions))

    @cached_property
    def locations(self) -> frozenset[str]:
        return frozenset(partition.location for partition in self.partitions)

    def folders(self, partition: Partition) -> Sequence[str]:
        if other := self.merged.get(partition.location):
            raise StorageError(
                f"two partitions of table {self.table.name} have their rows mixed, since this disk "
                f"takes {partition.location} and {other} for one folder; drop either partition, "
                "which leaves all those rows to the other"
            )
        return self.folder_variants.get(partition.values) or (partition.location,)

    def files(self, partition: Partition) -> tuple[DataFile, ...]:
        files: Iterable[DataFile]
        if self.matched_files is not None:
            files = self.matched_files[partition.values]
        else:
            folders = self.folders(partition)
            files = (file for folder in folders for file in list_files(folder, self.locations))
        return _without(self.left_behind, files)

    def is_fresh(self) -> bool:
        """Whether the folders are surely as they were, which is far cheaper than reading them."""
        return self.is_reusable and all(
            filesystem.is_local(folder)
            and stamp == change_time(folder)
            and (stamp is None or is_settled(stamp, self.started_ns))
            for folder, stamp in self.change_times.items()
        )

    def warnings(self) -> Iterator[str]:
        name = self.table.name
        yield from self.notes
        if self.strays:
            pattern = "/".join(f"{c.name}=<{c.type}>" for c in self.table.partition_columns)
            yield f"table {name} leaves out what is in no {pattern} folder: {_some(self.strays)}"
        if self.unregistered and self.table.kind is TableKind.MANAGED:
            folders = _some([partition.location for partition in self.unregistered])
            yield f"table {name} leaves out {folders} until MSCK REPAIR TABLE {name}"


def list_partitions(
    metastore: Metastore, table: Table, prefix_filter: PartitionFilter | None = None
) -> PartitionListing:
    """List a table's partitions. Those that `prefix_filter` rejects may be left out."""
    listing = _list(metastore, table, prefix_filter)
    if not (left_behind := metastore.journal.left_behind()):
        return listing
    return replace(listing, left_behind=left_behind, is_reusable=False)


def _list(
    metastore: Metastore, table: Table, prefix_filter: PartitionFilter | None
) -> PartitionListing:
    if table.location_kind is not LocationKind.FOLDER:
        return _list_matched_files(table)
    if is_projected(table):
        with os_errors(f"list the partitions of table {table.name}"):
            return list_projected(table)
    if not table.partition_columns:
        return PartitionListing(table, [Partition((), table.location, table.format, table.columns)])
    started_ns = time.time_ns()
    registered = {partition.values: partition for partition in metastore.partitions(table)}
    tombstones = metastore.tombstones(table)
    owners = {tombstone.location: tombstone.values for tombstone in tombstones}
    owners |= {partition.location: values for values, partition in registered.items()}
    walk = PartitionWalk(table.partition_columns, owners)
    with os_errors(f"list the partitions of table {table.name}"):
        walk.run(table.location, prefix_filter)
    dropped = {tombstone.values for tombstone in tombstones}
    unregistered, folder_variants = [], {}
    for values, folders in walk.found.items():
        if values in registered:
            if registered[values].location not in folders:
                continue  # it was registered elsewhere, and that location wins
        elif values not in dropped:
            unregistered.append(Partition(values, folders[0], table.format, table.columns))
        if len(folders) > 1 or values in dropped:  # an overwrite must find a dropped one's too
            folder_variants[values] = folders
    left_behind = metastore.journal.left_behind()
    if table.kind is TableKind.MANAGED and (left_behind or not filesystem.is_local(table.location)):
        # A dropped partition leaves its folder's marker, which cannot safely be deleted.
        held = filesystem.for_each(list_files, [partition.location for partition in unregistered])
        unregistered = list(compress(unregistered, (_without(left_behind, each) for each in held)))
    known = list(registered.values())
    return PartitionListing(
        table,
        known,
        unregistered,
        folder_variants,
        walk.strays,
        walk.change_times,
        started_ns,
        merged=_merged([p.location for p in known], walk.found),
    )


def _without(real_paths: Collection[str], files: Iterable[DataFile]) -> tuple[DataFile, ...]:
    if not real_paths:
        return tuple(files)
    return tuple(file for file in files if filesystem.in_real_folder(file.path) not in real_paths)


def _merged(locations: Sequence[str], found: Mapping[PartitionValues, list[str]]) -> dict[str, str]:
    """A listing shows one spelling of a folder, so at least one of two such is not in it."""
    listed = set(chain.from_iterable(found.values()))
    unlisted = [at for at in locations if at not in listed and filesystem.is_local(at)]
    lookalikes = Lookalikes(locations if unlisted else ())
    pairs = [(a, b) for a in unlisted for b in lookalikes.of(a) if is_same_entry(a, b)]
    return dict(pairs) | {b: a for a, b in pairs}


def _list_matched_files(table: Table) -> PartitionListing:
    """The files that match are in the partitions that the folders on their paths name."""
    is_glob = table.location_kind is LocationKind.GLOB
    files = glob_files(table.location) if is_glob else list_files(table.location)
    matched_files: dict[PartitionValues, list[DataFile]] = (
        {} if table.partition_columns else {(): []}
    )
    strays: list[str] = []
    for folder, neighbours in groupby(files, lambda file: os.path.dirname(file.path)):
        values = _path_values(folder, table.partition_columns)
        if len(values) == len(table.partition_columns):
            matched_files.setdefault(values, []).extend(neighbours)
        else:
            strays += (file.path for file in neighbours)
    found = [
        Partition(values, table.location, table.format, table.columns) for values in matched_files
    ]
    notes = [f"no files match {table.location}, of table {table.name}"] * (is_glob and not files)
    return PartitionListing(
        table, (), found, strays=strays, matched_files=matched_files, is_reusable=False, notes=notes
    )


def _path_values(folder: str, columns: Sequence[TableColumn]) -> PartitionValues:
    """For each column that has one, the value of the deepest folder with its key."""
    names = folder.split("/")[::-1]
    values: list[str | None] = []
    for column in columns:
        values += next(filter(None, (folder_value(name, column) for name in names)), ())
    return tuple(values)


def list_projected(table: Table) -> PartitionListing:
    """List projected partitions, entering only folders that can match the template."""
    started_ns, projection = time.time_ns(), Projection(table)
    found: dict[PartitionValues, list[str]] = {}
    change_times: dict[str, int | None] = {}
    waiting, misfit = [projection.top], None
    while waiting:
        level, waiting = read_level(waiting, change_times), []
        for entry in chain.from_iterable(level):
            if entry.is_folder and (values := projection.values_at(entry.path)):
                found.setdefault(values, []).append(entry.path)
            elif entry.is_folder and projection.may_lead_to_partition(entry.path):
                waiting.append(entry.path)
            elif is_data_name(entry.name):
                misfit = entry.path
    notes = []
    if misfit and not found:
        notes.append(
            f"table {table.name} has no partitions, since nothing in {projection.top} fits "
            f"{projection.template} within its projection; one that does not is {misfit!r}"
        )
    return PartitionListing(
        table,
        registered=(),
        unregistered=[Partition(v, at[0], table.format, table.columns) for v, at in found.items()],
        folder_variants={values: folders for values, folders in found.items() if len(folders) > 1},
        change_times=change_times,
        started_ns=started_ns,
        is_reusable=not projection.follows_clock,
        notes=notes,
    )


def _some(paths: Sequence[str]) -> str:
    more = len(paths) - _STRAYS_NAMED
    named = ", ".join(map(repr, paths[:_STRAYS_NAMED]))
    return f"{named} and {more} more" if more > 0 else named
