"""Turns a commit's deliveries, removals and relocations into checked moves and trash entries."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import filterfalse

from warre.catalog.model import Table
from warre.catalog.trash_entries import Bin, Disposal, Effects, LaterChange, Reason
from warre.core.errors import StorageError
from warre.storage.commit.checksum_moves import ChecksumMoves
from warre.storage.commit.file_changes import Delivery, Relocation, Removal
from warre.storage.commit.journal import Journal
from warre.storage.commit.ownership import FolderOwners
from warre.storage.commit.removal_scan import RemovalScan
from warre.storage.commit.tree import Tree
from warre.storage.commit.write_rules import check_length, check_writable
from warre.storage.fs import disk, filesystem
from warre.storage.fs.base import Moves
from warre.storage.fs.filesystem import filesystem_of, is_local, list_files
from warre.storage.fs.paths import (
    STATE_FOLDER,
    free_path,
    is_data_name,
    is_in_private_folder,
    is_within,
    lineage,
    top_folder,
)
from warre.storage.fs.spelling import folded
from warre.storage.table_formats import lake_kind
from warre.storage.tables.lake_folders import LakeFolder, lake_holding
from warre.storage.trash.bins import Trash, file_key


@dataclass
class FilePlan:
    """Plans a commit's moves, inside the metastore transaction and after the catalog has changed.

    It moves nothing. Whatever could stop a move is looked for here, while the statement can still
    fail with no effect.
    """

    commit_id: str
    owners: FolderOwners
    journal: Journal
    trash: Trash
    checksums: ChecksumMoves
    statement: str | None = None
    moves: Moves = field(default_factory=Moves)
    warnings: list[str] = field(default_factory=list)
    _tree: Tree = field(default_factory=Tree)
    _targets: set[str] = field(default_factory=set)
    _loaded_in_place: set[str] = field(default_factory=set)
    _bins: list[Bin] = field(default_factory=list)
    _bin_sites: dict[str, str] = field(default_factory=dict)
    _lake_bins: set[str] = field(default_factory=set)
    _changed_prefixes: set[str] = field(default_factory=set)
    _effects: defaultdict[str, Effects] = field(default_factory=lambda: defaultdict(Effects))

    @cached_property
    def _leaving(self) -> set[str]:
        """The files that this commit removes, and those that earlier commits failed to remove."""
        return set(self.trash.left_behind())

    @cached_property
    def _fenced_paths(self) -> frozenset[str]:
        return self.journal.fenced_paths()

    def prefetch(self, deliveries: Sequence[Delivery], removals: Sequence[Removal]) -> None:
        """List object storage in bulk, so that the other methods need no request for each path."""
        paths = [folder for removal in removals for folder in removal.folders]
        for delivery in deliveries:
            for source in (arrival.source for arrival in delivery.arrivals):
                is_staged = is_in_private_folder(source)
                paths += (delivery.folder, os.path.dirname(source) if is_staged else source)
        self._tree.prepare(paths)

    def deliver(self, delivery: Delivery) -> None:
        table = delivery.table
        if table and delivery.new_partition:
            self._effects[table.id].new_partitions.append(delivery.new_partition)
        if table and delivery.arrivals:
            self.owners.refuse_link(table, delivery.folder)
        if not delivery.arrivals and filesystem.exists(delivery.folder):
            return
        folder = self.owners.resolve(delivery.folder)
        self._will_change(folder, table)
        self.moves.new_folders.append(folder)
        for arrival in delivery.arrivals:
            if os.path.dirname(arrival.source) == folder and is_data_name(arrival.name):
                self._loaded_in_place.add(arrival.source)
                continue
            target = os.path.join(folder, arrival.name)
            if not delivery.exact_names:  # avoid the names of files that are being retired too
                target = free_path(target, self._is_taken)
            check_length(target)
            status = self._tree.status(arrival.source)
            if not filesystem_of(target).can_rename:  # a copy's time is known only once it is made
                status = status._replace(modified_ns=-1 - len(self._targets))
                if not is_in_private_folder(arrival.source):
                    self._will_change(os.path.dirname(arrival.source), table)
            if table and arrival.written_by_warre:
                self.trash.written_files.add(table.id, file_key(target, status))
            if table:
                effects = self._effects[table.id]
                effects.added[target] = status.size
                if arrival.rows is not None:
                    effects.rows = (effects.rows or 0) + arrival.rows
            self.checksums.arrive(table, arrival, target, status.modified_ns)
            self._targets.add(folded(target))
            self.moves.arrivals[arrival.source] = target

    def remove(self, removals: Sequence[Removal]) -> None:
        """Call this after every `deliver`, so that no file on its way in is retired.

        The branches of a multi-insert into one table share an entry, and are undone together.
        """
        entries = defaultdict(list)
        replaced = {
            r.table.id for r in removals if r.reason.is_in_history and not r.reason.only_adds
        }
        for removal in removals:
            if not (removal.reason.only_adds and removal.table.id in replaced):
                entries[removal.table.id, removal.reason].append(removal)
        for alike in entries.values():
            self._retire(alike)

    def _retire(self, removals: Sequence[Removal]) -> None:
        """Make one trash entry of removals that have the same table and reason."""
        bins: dict[tuple[str, Disposal], Bin] = {}
        for removal in removals:
            for folder in removal.folders:
                self._move_to_bins(removal, folder, bins)
            self.checksums.forget_lost(removal, self._targets.__contains__)
        first = removals[0]
        if first.reason is Reason.DROP_TABLE:
            self.trash.written_files.remove_table(first.table.id)
        if first.purge:
            self.trash.records.note_later_change(first.table.id, LaterChange.FORGOTTEN)
        effects = self._effects[first.table.id]
        # With no entry, a RESTORE meant for this statement would undo the one before it.
        adds = effects.added or effects.new_partitions
        if bins or first.is_drop or (adds and first.snapshot and first.reason is not Reason.LOAD):
            touched = {p.values: p for r in removals if r.snapshot for p in r.snapshot.partitions}
            snapshot = None
            if first.snapshot and not first.purge:
                snapshot = replace(first.snapshot, partitions=list(touched.values()))
            effects = replace(
                effects,
                file_count=sum(filled.file_count for filled in bins.values()),
                new_partitions=list(dict.fromkeys(effects.new_partitions)),
                partly_kept=list(first.partly_kept),
                statement=self.statement,
            )
            has_no_files = first.reason is Reason.INSERT and not effects.added
            reason = Reason.ADD_PARTITIONS if has_no_files else first.reason
            self.trash.record(self.commit_id, reason, snapshot, effects, bins.values())
        self._bins += bins.values()

    def relocate(self, move: Relocation) -> None:
        filesystem.require_local("moving a partition's folder", move.folder, move.target)
        source, target = map(self._in_real_parent, (move.folder, move.target))
        if obstacle := self._obstacle(move, source, target):
            raise StorageError(f"cannot move {move.folder} to {move.target}: {obstacle}")
        check_length(target)
        check_writable(os.path.dirname(target))
        self.checksums.relocate(source, target, move.receiver)
        if not os.path.lexists(source):
            self.moves.new_folders.append(target)
            return
        check_writable(os.path.dirname(source))
        if move.receiver.id != move.table.id:
            self._hand_over(move, source)
        self.moves.folders[source] = target
        home = self.owners.resolve(move.table.location)
        for above in lineage(os.path.dirname(source)):
            if above.startswith(home + "/"):
                self.remove_if_empty(above)

    def _obstacle(self, move: Relocation, source: str, target: str) -> str | None:
        if os.path.lexists(target):
            return "something is there already"
        if is_within(target, source):
            return "a folder cannot move into itself"
        if self.owners.holds_another(source, move.table.id):
            return "it holds the location of another table or database"
        if stuck := [path for path in self.trash.left_behind() if is_within(path, source)]:
            return f"it holds {stuck[0]}, which an earlier statement has yet to remove"
        if not disk.can_rename(os.path.dirname(source), os.path.dirname(target)):
            return "they are on different filesystems"
        return None

    def _hand_over(self, move: Relocation, source: str) -> None:
        """The files that Warre wrote now count as written for the receiving table."""
        for file in list_files(source):
            key = file_key(file.path, self._tree.status(file.path))
            if self.trash.written_files.remove(move.table.id, key):
                self.trash.written_files.add(move.receiver.id, key)

    def _in_real_parent(self, path: str) -> str:
        return filesystem.in_real_folder(path, self.owners.resolve)

    def remove_if_empty(self, folder: str) -> None:
        if not self.owners.is_owned(self.owners.resolve(folder)):
            self.moves.emptied_folders.append(folder)

    def prepare(self, work_folder: str, made: list[str]) -> None:
        """Check the moves, and create the trash's bins in `work_folder`, adding each to `made`."""
        only_deletes = not (self.moves.retirements or self.moves.arrivals)
        filesystem.for_each(lambda at: check_writable(at, only_deletes), self._changed_prefixes)
        moving = [*self.moves.retirements, *filterfalse(_is_staged, self.moves.arrivals)]
        filesystem.for_each(filesystem.check_movable, moving)
        for empty in self._bins:
            made.append(os.path.join(work_folder, os.path.basename(empty.folder)))
            self._make_bin(empty, made[-1])
        self.moves.witnesses.extend(filterfalse(is_local, map(filesystem.contents_of, made)))
        inside_bins = {
            (source, os.path.join(work_folder, os.path.relpath(target, self.trash.folder)))
            for source, target in _between_local_folders(self.moves.retirements)
        }
        disk.make_folders({target for _, target in inside_bins}, 0o700)
        arriving = _between_local_folders(self.moves.arrivals)
        for source, target in inside_bins | arriving:
            check_writable(source)
            if not disk.can_rename(source, target):
                raise StorageError(f"cannot move files from {source} to another filesystem")
        disk.sync_folders({source for source, _ in arriving})

    def _make_bin(self, empty: Bin, draft: str) -> None:
        site = self._bin_sites[empty.folder]
        filesystem.make_private_folder(draft, site)
        self.moves.bins[draft] = contents = empty.folder
        if not is_local(site):
            contents, retirements = filesystem.contents_of(draft), self.moves.retirements
            for source, target in retirements.items():
                if is_within(target, empty.folder):
                    retirements[source] = contents + target.removeprefix(empty.folder)
                    check_length(retirements[source])
        if empty.disposal is Disposal.KEEP:
            is_lake = empty.folder in self._lake_bins
            why = "other engines may use" if is_lake else "Warre did not write"
            self.warnings.append(
                f"{empty.file_count} file(s) in {site} that {why} were moved to "
                f"{contents}, where they stay until PURGE TRASH"
            )

    def _will_change(self, folder: str, table: Table | None) -> None:
        if is_local(folder):
            check_writable(folder)
        else:  # a check takes two requests, so `prepare` makes one for each table
            check_length(folder)
            is_inside = table and is_within(folder, table.location)
            self._changed_prefixes.add(table.location if table and is_inside else folder)

    def _is_taken(self, path: str) -> bool:
        is_fenced = not is_local(path) and path in self._fenced_paths
        return is_fenced or folded(path) in self._targets or self._tree.has(path)

    def _move_to_bins(
        self, removal: Removal, folder: str, bins: dict[tuple[str, Disposal], Bin]
    ) -> None:
        table = removal.table
        if removal.successor and self.owners.is_folder_of(folder, removal.successor):
            # A drop would spare shared files and remove a link, but the folder must be emptied.
            removal = replace(removal, reason=Reason.OVERWRITE)
        owners = self.owners.without(removal.successor)
        scan = RemovalScan(owners, self._tree, self.moves.emptied_folders, self.warnings)
        root = scan.root(removal, folder)
        if root is None:
            return
        site = self._bin_site(table, root)
        # A remote bin mirrors its whole bucket, so that a reader can work out a retired file's URL.
        origin = site if is_local(site) else top_folder(site)
        shared = removal.is_drop and owners.is_in_another_table(root, table.id)
        left, parents = False, set()
        for path in scan.contents(removal, folder, root):
            if self._is_moving(path):
                continue
            status = self._tree.status(path)
            is_ours = self.trash.written_files.remove(table.id, file_key(path, status))
            if not is_ours and (shared or self._is_in_lake(removal, site)):
                left = True
                continue
            disposal = Disposal.EXPIRE if is_ours else Disposal.KEEP
            key = origin, Disposal.PURGE if removal.purge else disposal
            filling = bins[key] = bins.get(key) or self.trash.new_bin(*key)
            self._bin_sites.setdefault(filling.folder, site)
            if lake_kind(table.format):
                self._lake_bins.add(filling.folder)
            filling.size += status.size
            filling.file_count += 1
            target = os.path.join(filling.folder, path[len(origin) :].lstrip("/"))
            check_length(target)
            if removal.purge and not filesystem_of(path).can_rename:
                self.moves.deletions.append(path)
            else:
                self.moves.retirements[path] = target
            self.checksums.retire(path, target)
            self._leaving.add(path)
            parents.add(os.path.dirname(path))
        # Files may be private only through their folder's mode, so keep that for a restore.
        self._effects[table.id].folder_modes |= disk.closed_folders(parents, origin)
        if parents and not is_local(site):
            self._will_change(site, table)
        if left:
            self.warnings.append(f"files in {folder} stay there, since another table reads them")
        if removal.is_drop:
            self._prune(removal, folder, root)

    def _is_in_lake(self, removal: Removal, site: str) -> bool:
        """Whether a plain table's folder is a table format's too. Then it can only be dropped."""
        lake = None if lake_kind(removal.table.format) else self._lake_holding(site)
        if lake and not removal.is_drop:
            raise StorageError(f"cannot take files out of {site}, since {lake} that needs them")
        return lake is not None

    @cached_property
    def _lake_holding(self) -> Callable[[str], LakeFolder | None]:
        return cache(lambda site: lake_holding([site]))

    def _is_moving(self, path: str) -> bool:
        return path in self._leaving or path in self.moves.arrivals or path in self._loaded_in_place

    def _prune(self, removal: Removal, folder: str, root: str) -> None:
        """Remove a dropped folder, and its parents inside the table if they become empty."""
        self.moves.emptied_folders.append(root)
        for above, real in zip(lineage(folder), lineage(root), strict=False):
            if above in removal.spared or not above.startswith(removal.table.location + "/"):
                break
            self.remove_if_empty(real)

    def _bin_site(self, table: Table, root: str) -> str:
        """The folder that a bin mirrors: the table's if possible, so that partitions share one."""
        folder = root if self._tree.is_folder(root) else os.path.dirname(root)
        home = self.owners.resolve(table.location)
        return home if is_within(folder, home) and filesystem.can_move(folder, home) else folder


def _is_staged(path: str) -> bool:
    return is_in_private_folder(path) or f"/{STATE_FOLDER}/" in path


def _between_local_folders(renames: dict[str, str]) -> set[tuple[str, str]]:
    local = (pair for pair in renames.items() if is_local(pair[0]))
    return {(os.path.dirname(source), os.path.dirname(target)) for source, target in local}
