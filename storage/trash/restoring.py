"""What it takes to bring an entry of the trash back, and what stands in its way.

Nothing leaves the trash by rename. Its files are linked into a staging folder and arrive like any
others, so a restore is an ordinary commit, and a query that reads them in the trash goes on.
"""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from warre.catalog.metastore import Metastore
from warre.catalog.model import Partition, PartitionValues, Table, TableKind, TableName
from warre.catalog.snapshots import Snapshot
from warre.core.errors import Conflict, SemanticError, StorageError
from warre.storage.commit.file_changes import Arrival
from warre.storage.commit.ownership import FolderOwners
from warre.storage.commit.tree import Tree
from warre.storage.fs import disk
from warre.storage.fs.filesystem import (
    can_move,
    copy_durably,
    filesystem_of,
    in_real_folder,
    is_local,
    list_files,
    real_path,
)
from warre.storage.fs.paths import is_within, lineage
from warre.storage.tables.discovery import PartitionListing
from warre.storage.tables.partition_names import partition_name
from warre.storage.tables.projection import is_projection_key
from warre.storage.trash.bins import Trash, file_key
from warre.storage.trash.entries import Reason, RetiredFile, Sequel, TrashEntry

_USE_ANOTHER_NAME = "add AS and a new name to get its files as a table of their own"


@dataclass(frozen=True)
class Alias:
    """The new table of a restore under another name."""

    id: str
    name: TableName
    location: str


@dataclass(frozen=True)
class Restoration:
    """`table` as it is to be, with the `partitions` that come back and the `files`, by target.

    `created` has what else a table that does not exist needs. In one that does, the `retired`
    files make way, and the `closed` partitions go with them. `reason` is that of its own entry, and
    `later_steps` counts the statements that came after the one that it undoes, and that stay.
    """

    table: Table
    partitions: Sequence[Partition]
    files: Mapping[str, RetiredFile]
    folder_modes: Mapping[str, int]
    created: Snapshot | None = None
    retired: Sequence[str] = ()
    closed: Sequence[Partition] = ()
    warnings: Sequence[str] = ()
    reason: Reason = Reason.RESTORE
    later_steps: int = 0


@dataclass
class StagedRestoration:
    """The arrivals of each folder, and the private folders that are made ahead, by target."""

    arrivals: dict[str, list[Arrival]] = field(default_factory=lambda: defaultdict(list))
    folders: dict[str, str] = field(default_factory=dict)


class Restorer:
    """Changes nothing. It plans once to stage the files, and again under the commit's locks.

    An entry that `is_named` by the user is undone whatever came later, even where its files return
    to a partition that was emptied and has been filled again.
    """

    def __init__(
        self,
        metastore: Metastore,
        trash: Trash,
        listing: Callable[[Table], PartitionListing],
        entry: TrashEntry,
        is_named: bool,
    ) -> None:
        if entry.snapshot is None or entry.reason is Reason.LOAD:
            folders = ", ".join(filled.folder for filled in entry.bins)
            raise SemanticError(f"the files of {entry.id!r} were no table's; they are in {folders}")
        self._metastore = metastore
        self._trash = trash
        self._is_named = is_named
        self._list_partitions = listing
        self._entry = entry
        self._old = entry.snapshot
        opened = set(entry.effects.new_partitions)
        self._partitions = [p for p in entry.snapshot.partitions if p.values not in opened]

    def plan(self, alias: Alias | None) -> Restoration:
        reason = Reason.REDO if self._entry.reason is Reason.RESTORE else Reason.RESTORE
        later_steps = self._trash.steps_after(self._entry)
        return replace(self._plan(alias), reason=reason, later_steps=later_steps)

    def _plan(self, alias: Alias | None) -> Restoration:
        files = self._entry.files()
        missing = self._entry.effects.file_count - len(files)
        if alias:
            restoration = self._as_alias(alias, files)
            lack = [f"table {alias.name} lacks {missing} file(s) that have been deleted"]
            return replace(restoration, warnings=[*restoration.warnings, *lack * (missing > 0)])
        if missing > 0:
            raise self._refusal(f"some of its files have been deleted; {_USE_ANOTHER_NAME}")
        if self._entry.reason is Reason.DROP_TABLE:
            return self._as_it_was(self._old.table, files)
        table = self._metastore.table_with_id(self._old.table.id)
        if table is None:
            raise self._refusal(
                f"the table was dropped; restore that first, or {_USE_ANOTHER_NAME}"
            )
        if not self._is_named:
            self._require_last()
        return self._in_place(table, files, may_mix=self._is_named)

    def _require_last(self) -> None:
        """Else the rows of a later, bad statement would stay, and a good one be undone."""
        entry = self._entry
        if self._trash.steps_after(entry) and Sequel.FORGOTTEN not in entry.followed_by:
            raise Conflict(f"table {entry.table_name} changed during the restore")
        if self._trash.has_unrecorded_sequel(entry):
            raise self._refusal(
                "a later statement changed the table's rows, and the trash cannot undo that one; "
                f"add FROM {entry.id!r} to undo this earlier one all the same"
            )

    def _as_it_was(self, table: Table, files: Sequence[RetiredFile]) -> Restoration:
        if existing := self._metastore.table(table.name, table.temporary):
            raise self._refusal(f"{existing.noun} {table.name} exists; {_USE_ANOTHER_NAME}")
        places = {p.location: p.location for p in self._partitions}
        places[table.location] = table.location
        return self._restoration(table, self._partitions, files, places, self._old)

    def _as_alias(self, alias: Alias, files: Sequence[RetiredFile]) -> Restoration:
        old = self._old.table
        if existing := self._metastore.table(alias.name):
            raise SemanticError(f"{existing.noun} {alias.name} already exists")
        if self._entry.reason is Reason.DROP_TABLE and old.kind is TableKind.EXTERNAL:
            table = replace(old, id=alias.id, name=alias.name, temporary=False)
            return self._as_it_was(table, files)
        if old.kind is TableKind.EXTERNAL and not self._entry.effects.file_count:
            raise self._refusal("no files left the table's folder; leave out AS")
        if list_files(alias.location):
            raise self._refusal(f"{alias.location} already holds files; choose another name")
        taken = replace(self._old, partitions=self._partitions)
        modes = self._entry.effects.folder_modes
        live = self._metastore.table_with_id(old.id)
        if live and self._entry.reason.only_adds:
            return self._copy_with_the_rest(live, files, alias)
        if not self._entry.reason.takes_single_files:
            return self._copy(taken, files, modes, alias)
        if live:
            with suppress(SemanticError):  # it cannot be undone, so the other files do not fit
                return self._copy_with_the_rest(live, files, alias)
        warning = f"table {alias.name} has only the rows of the files that were replaced"
        return replace(self._copy(taken, files, modes, alias), warnings=[warning])

    def _copy_with_the_rest(
        self, table: Table, files: Sequence[RetiredFile], alias: Alias
    ) -> Restoration:
        """The whole table, as a restore in place would leave it."""
        undone, listing = self._in_place(table, files, may_mix=False), self._list_partitions(table)
        partitions = {p.values: p for p in (*listing.partitions, *undone.partitions) if p.values}
        for partition in undone.closed:
            del partitions[partition.values]
        every = [replace(f, original=in_real_folder(at)) for at, f in undone.files.items()]
        paths = {file.path for partition in listing.partitions for file in listing.files(partition)}
        tree = Tree()
        tree.prepare(paths)
        closed = (file.path for partition in undone.closed for file in listing.files(partition))
        for path in sorted(paths.difference(undone.retired, closed)):
            is_ours = self._trash.was_written(table.id, file_key(path, tree.status(path)))
            every.append(RetiredFile(path, in_real_folder(path), is_ours))
        modes = {real_path(at): mode for at, mode in undone.folder_modes.items()}
        modes |= disk.closed_folders({real_path(os.path.dirname(at)) for at in paths}, "/")
        return self._copy(self._metastore.snapshot(table, partitions.values()), every, modes, alias)

    def _copy(
        self, source: Snapshot, files: Sequence[RetiredFile], modes: Mapping[str, int], alias: Alias
    ) -> Restoration:
        old = source.table
        table = replace(
            old,
            id=alias.id,
            name=alias.name,
            temporary=False,
            kind=TableKind.MANAGED,
            location=alias.location,
            properties={k: v for k, v in old.properties.items() if not is_projection_key(k)},
        )
        if self._entry.reason is not Reason.DROP_TABLE:
            table = replace(table, view=None)
        places = {old.location: table.location}
        for partition in source.partitions:
            name = partition_name(old.partition_columns, partition.values)
            places.setdefault(partition.location, os.path.join(table.location, name))
        partitions = [replace(p, location=places[p.location]) for p in source.partitions]
        created = replace(source, tombstones=())
        return self._restoration(table, partitions, files, places, created, modes)

    def _in_place(self, table: Table, files: Sequence[RetiredFile], may_mix: bool) -> Restoration:
        old, listing = self._old.table, self._list_partitions(table)
        if _shape(table) != _shape(old):
            raise self._refusal(f"the partition columns have changed; {_USE_ANOTHER_NAME}")
        places = {old.location: table.location}
        places |= {p.location: self._place_now(p, listing) for p in self._partitions}
        live = {
            (in_real_folder(file.path), file.size): (file.path, partition.values)
            for partition in listing.partitions
            for file in listing.files(partition)
        }
        retired, written, mover = [], set(), _Mover(places)
        for path, size in self._entry.effects.added.items():
            if (found := live.pop((in_real_folder(mover(path) or path), size), None)) is None:
                raise self._refusal(
                    "the files that it wrote have changed since; restore the later entries of "
                    "SHOW TRASH first" + f", or {_USE_ANOTHER_NAME}" * bool(files)
                )
            retired.append(found[0])
            written.add(found[1])
        filled = {values for _, values in live.values()}
        closed = self._closed(listing, filled)
        if self._entry.reason.only_adds:  # no file returns, so any layout will do
            staying = written.difference([()], (partition.values for partition in closed))
            partitions = [p for p in listing.partitions if p.values in staying]
            return Restoration(table, partitions, {}, {}, retired=retired, closed=closed)
        whole = [Partition((), old.location, old.format, old.columns)]
        partitions = [
            self._with_layout(
                replace(partition, location=places[partition.location]), listing, filled
            )
            for partition in (self._partitions if old.partition_columns else whole)
        ]
        restoration = self._restoration(table, [p for p in partitions if p.values], files, places)
        if not may_mix:
            refilled = filled.difference(written, self._entry.effects.partly_kept)
            self._refuse_mixing([p for p in partitions if p.values in refilled], restoration.files)
        return replace(restoration, retired=retired, closed=closed)

    def _closed(self, listing: PartitionListing, filled: set[PartitionValues]) -> list[Partition]:
        """The partitions that the statement made, but for those that later ones have filled."""
        entry = self._entry
        opened = list(filter(None, map(listing.by_values.get, entry.effects.new_partitions)))
        is_last = not (self._trash.steps_after(entry) or Sequel.FORGOTTEN in entry.followed_by)
        if entry.reason is Reason.ADD_PARTITIONS and is_last:  # their files were there before
            return opened
        return [partition for partition in opened if partition.values not in filled]

    def _refuse_mixing(self, refilled: Sequence[Partition], targets: Iterable[str]) -> None:
        """What was emptied has often been loaded with the same rows again."""
        receiving = {above for target in targets for above in lineage(target)}
        if partition := next((p for p in refilled if p.location in receiving), None):
            raise self._refusal(
                f"{partition.location} has been filled again, so rows could be doubled; add "
                f"FROM {self._entry.id!r} to have both the old and the new, or {_USE_ANOTHER_NAME}"
            )

    def _place_now(self, partition: Partition, listing: PartitionListing) -> str:
        old, table = self._old.table, listing.table
        if present := listing.by_values.get(partition.values):
            entry = self._entry
            left_files = entry.reason is Reason.DROP_PARTITIONS and not entry.effects.file_count
            if left_files and present.location != partition.location:
                name = partition_name(table.partition_columns, partition.values)
                raise self._refusal(f"the partition {name} is now at {present.location}")
            return present.location
        if is_within(partition.location, old.location):
            return table.location + partition.location.removeprefix(old.location)
        return partition.location

    def _with_layout(
        self, partition: Partition, listing: PartitionListing, filled: set[PartitionValues]
    ) -> Partition:
        """A partition has one layout, which must suit the files that stay and those that return."""
        present = listing.by_values.get(partition.values)
        if present and _can_read(present, partition):
            return present
        if partition.values and partition.values not in filled:
            return partition
        raise self._refusal(
            f"the format or the columns of {partition.location} have changed; {_USE_ANOTHER_NAME}"
        )

    def _restoration(
        self,
        table: Table,
        partitions: Sequence[Partition],
        files: Sequence[RetiredFile],
        places: Mapping[str, str],
        created: Snapshot | None = None,
        modes: Mapping[str, int] | None = None,
    ) -> Restoration:
        mover, roots, by_target = _Mover(places), set(places.values()), {}
        for file in files:
            if (target := mover(file.original)) is None:
                raise self._refusal(f"{file.path} has no place in the table; move it by hand")
            if target in roots and os.path.lexists(target):  # it was a link
                raise self._refusal(f"{target} is taken; move it, or {_USE_ANOTHER_NAME}")
            by_target[target] = file
        self._refuse_others_folders(table, by_target, roots)
        modes = modes or self._entry.effects.folder_modes
        moved_modes = {target: modes[path] for path in modes if (target := mover(path))}
        return Restoration(table, partitions, by_target, moved_modes, created)

    def _refuse_others_folders(
        self, table: Table, files: Mapping[str, RetiredFile], roots: set[str]
    ) -> None:
        """A table that lives may share its own folders, as its other writes do."""
        owners, is_new = FolderOwners(self._metastore), not self._metastore.table_with_id(table.id)
        for folder in set(map(os.path.dirname, files.keys() - roots)):
            for above in lineage(folder):
                if (is_new or above not in roots) and owners.is_owned(owners.resolve(above)):
                    raise self._refusal(f"{above} is now another table's; {_USE_ANOTHER_NAME}")
                if above in roots:
                    break

    def _refusal(self, cause: str) -> SemanticError:
        entry = self._entry
        return SemanticError(
            f"cannot restore {entry.id!r} ({entry.reason.value} of {entry.table_name}): {cause}"
        )


def stage(restoration: Restoration, new_folder: Callable[[str], str]) -> StagedRestoration:
    """`new_folder` makes a private folder on the filesystem of a path."""
    staged, by_device = StagedRestoration(), dict[object, str]()

    def place_for(target: str, name: str) -> str:
        folder, home = os.path.dirname(target), restoration.table.location
        device = filesystem_of(folder).volume(folder)
        if device not in by_device:
            by_device[device] = new_folder(home if can_move(home, folder) else folder)
        return os.path.join(by_device[device], name)

    for number, (target, file) in enumerate(restoration.files.items()):
        source, (folder, name) = place_for(target, str(number)), os.path.split(target)
        _duplicate(file, source, has_moved=in_real_folder(target) != file.original)
        staged.arrivals[folder].append(Arrival(source, name, file.written_by_warre))
    for number, (target, mode) in enumerate(sorted(restoration.folder_modes.items())):
        if is_local(target) and not os.path.lexists(target):
            top = next((above for above in lineage(target) if above in staged.folders), target)
            staged.folders.setdefault(top, place_for(top, f"folder-{number}"))
            inside = staged.folders[top] + target.removeprefix(top)
            disk.make_folders([inside])
            os.chmod(inside, mode | 0o700)
    return staged


class _Mover:
    """Takes a real path in one of the old folders to its like in the new one."""

    def __init__(self, places: Mapping[str, str]) -> None:
        self._places = {real_path(old): new for old, new in places.items()}

    def __call__(self, path: str) -> str | None:
        old = next((above for above in lineage(path) if above in self._places), None)
        return old and self._places[old] + path.removeprefix(old)


def _duplicate(file: RetiredFile, path: str, has_moved: bool) -> None:
    if not (is_local(file.path) and is_local(path)):
        copy_durably(file.path, path)
        return
    if os.path.islink(file.path):
        home = os.path.dirname(file.original) if has_moved else ""
        os.symlink(os.path.join(home, os.readlink(file.path)), path)
        return
    try:
        os.link(file.path, path)
    except OSError:  # another filesystem, or one without hard links
        if not os.path.isfile(file.path):
            raise StorageError(f"cannot restore {file.path}: it is gone, or no file") from None
        copy_durably(file.path, path)


def _shape(table: Table) -> list[object]:
    return [(column.name, column.type) for column in table.partition_columns]


def _can_read(present: Partition, old: Partition) -> bool:
    """Whether columns have at most been added, renamed or retyped, as they may be over files."""
    ids = [column.id for column in present.columns[: len(old.columns)]]
    return present.format == old.format and ids == [column.id for column in old.columns]
