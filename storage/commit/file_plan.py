"""From what a statement does to its tables' folders, to file moves that are sure to be safe."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import filterfalse

from warre.catalog.model import Table
from warre.catalog.trash_entries import Bin, Disposal, Effects, LaterChange, Reason
from warre.core.errors import StorageError
from warre.storage.commit.file_changes import Delivery, Relocation, Removal
from warre.storage.commit.ownership import FolderOwners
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
from warre.storage.trash.bins import Trash, file_key


@dataclass
class FilePlan:
    """Runs inside the metastore transaction, after the catalog has changed, and moves nothing.

    Whatever could stop a move is looked for here, while the statement can still fail whole.
    """

    commit_id: str
    owners: FolderOwners
    trash: Trash
    statement: str | None = None
    moves: Moves = field(default_factory=Moves)
    warnings: list[str] = field(default_factory=list)
    _tree: Tree = field(default_factory=Tree)
    _targets: set[str] = field(default_factory=set)
    _loaded_in_place: set[str] = field(default_factory=set)
    _bins: list[Bin] = field(default_factory=list)
    _bin_sites: dict[str, str] = field(default_factory=dict)
    _changed_prefixes: set[str] = field(default_factory=set)
    _effects: defaultdict[str, Effects] = field(default_factory=lambda: defaultdict(Effects))

    def look_at(self, deliveries: Sequence[Delivery], removals: Sequence[Removal]) -> None:
        """List at once what the other methods would ask a store about, path by path."""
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
            self._refuse_link(table, delivery.folder)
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
            if not delivery.exact_names:  # else not even a retired file's name is taken over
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
            self._targets.add(target)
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
        bins: dict[tuple[str, Disposal], Bin] = {}
        for removal in removals:
            for folder in removal.folders:
                self._clear(removal, folder, bins)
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
            is_bare = first.reason is Reason.INSERT and not effects.added
            reason = Reason.ADD_PARTITIONS if is_bare else first.reason
            self.trash.record(self.commit_id, reason, snapshot, effects, bins.values())
        self._bins += bins.values()

    def relocate(self, move: Relocation) -> None:
        filesystem.require_local("moving a partition's folder", move.folder, move.target)
        source, target = map(self._in_real_parent, (move.folder, move.target))
        if obstacle := self._obstacle(move, source, target):
            raise StorageError(f"cannot move {move.folder} to {move.target}: {obstacle}")
        check_length(target)
        check_writable(os.path.dirname(target))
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
        if not disk.can_rename(os.path.dirname(source), os.path.dirname(target)):
            return "they are on different filesystems"
        return None

    def _hand_over(self, move: Relocation, source: str) -> None:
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
        """Check the moves, and build the bins in `work_folder`, noting each in `made`."""
        filesystem.for_each(check_writable, self._changed_prefixes)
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
            self.warnings.append(
                f"{empty.file_count} file(s) in {site} that Warre did not write were moved to "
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
        return path in self._targets or self._tree.has(path)

    def _clear(self, removal: Removal, folder: str, bins: dict[tuple[str, Disposal], Bin]) -> None:
        table = removal.table
        root = self._root(removal, folder)
        if root is None:
            return
        site = self._site(table, root)
        # A remote bin mirrors its whole bucket, so that a reader can work out a retired file's URL.
        origin = site if is_local(site) else top_folder(site)
        shared = removal.is_drop and self.owners.is_in_another_table(root, table.id)
        left, parents = False, set()
        for path in self._contents(removal, folder, root):
            if self._is_moving(path):
                continue
            status = self._tree.status(path)
            is_ours = self.trash.written_files.remove(table.id, file_key(path, status))
            if shared and not is_ours:
                left = True
                continue
            disposal = Disposal.EXPIRE if is_ours else Disposal.KEEP
            key = origin, Disposal.PURGE if removal.purge else disposal
            filling = bins[key] = bins.get(key) or self.trash.new_bin(*key)
            self._bin_sites.setdefault(filling.folder, site)
            filling.size += status.size
            filling.file_count += 1
            target = os.path.join(filling.folder, path[len(origin) :].lstrip("/"))
            check_length(target)
            self.moves.retirements[path] = target
            parents.add(os.path.dirname(path))
        # A folder may be all that keeps its files private, so a restore makes it as it was.
        self._effects[table.id].folder_modes |= disk.closed_folders(parents, origin)
        if parents and not is_local(site):
            self._will_change(site, table)
        if left:
            self.warnings.append(f"files in {folder} stay there, since another table reads them")
        if removal.is_drop:
            self._prune(removal, folder, root)

    def _root(self, removal: Removal, folder: str) -> str | None:
        """The real path to clear, if any. Of a link, only an overwrite clears what it leads to."""
        table = removal.table
        path = filesystem.normal_path(folder)
        parent = os.path.dirname(path)
        if removal.keeps_folders:
            self._refuse_link(table, folder)
            root = self.owners.resolve(folder)
            if self._tree.leads_to_file(root):
                raise StorageError(f"cannot overwrite {folder}: it is a file, not a folder")
            return root if self._tree.is_folder(root) else None
        if removal.reason.takes_single_files:
            self._refuse_link(table, parent)
            self._refuse_nested(removal, folder)
        root = self._in_real_parent(path)
        if not self._tree.has(root):
            return None
        if removal.is_drop and (
            self._crosses_link(table, parent)
            or folder in removal.spared
            or self.owners.is_owned(root)
            or self.owners.is_read_by_another(root, table.id)
        ):
            self.warnings.append(f"files in {folder} stay there, since the folder has another use")
            return None
        return root

    def _contents(self, removal: Removal, folder: str, path: str) -> Iterator[str]:
        """The files and links at or below the real `path` of `folder`. No link is followed."""
        if not self._tree.is_folder(path):
            yield path
            return
        for name in self._tree.names(path):
            child, real_child = os.path.join(folder, name), os.path.join(path, name)
            if name.startswith(STATE_FOLDER) or child in removal.spared:
                continue
            if removal.keeps_folders and not is_data_name(name):
                continue
            if self._is_anothers(removal, real_child):
                self.warnings.append(f"{child} stays, since it is another table's or database's")
                continue
            yield from self._contents(removal, child, real_child)
            if os.path.isdir(real_child):
                self.moves.emptied_folders.append(real_child)

    def _is_anothers(self, removal: Removal, path: str) -> bool:
        """A table that stays must lose the rows of all its files, even if others read them."""
        if self.owners.is_owned(path) and not self._tree.leads_to_file(path):
            return True
        return removal.is_drop and self.owners.is_read_by_another(path, removal.table.id)

    def _is_moving(self, path: str) -> bool:
        moves = self.moves
        return path in moves.retirements or path in moves.arrivals or path in self._loaded_in_place

    def _prune(self, removal: Removal, folder: str, root: str) -> None:
        """A dropped folder goes, and with it those above it in the table that it leaves empty."""
        self.moves.emptied_folders.append(root)
        for above, real in zip(lineage(folder), lineage(root), strict=False):
            if above in removal.spared or not above.startswith(removal.table.location + "/"):
                break
            self.remove_if_empty(real)

    def _crosses_link(self, table: Table, folder: str) -> bool:
        """Whether a folder that seems to be inside the table's own is reached through a link."""
        if not is_local(table.location) or not is_within(folder, table.location):
            return False
        direct = f"{self.owners.resolve(table.location)}/{folder.removeprefix(table.location)}"
        return self.owners.resolve(folder) != os.path.normpath(direct)

    def _refuse_link(self, table: Table, folder: str) -> None:
        if self._crosses_link(table, folder):
            raise StorageError(
                f"cannot write to {folder}: it is reached through a symbolic link in the folder "
                f"of table {table.name}; give the partition its real folder as its LOCATION"
            )

    def _refuse_nested(self, removal: Removal, path: str) -> None:
        """A table reads the folders inside its own, but those may be another table's."""
        for above in lineage(path):
            if above in removal.spared or above == removal.table.location:
                return
            if self.owners.is_owned(self.owners.resolve(above)):
                raise StorageError(f"cannot rewrite {path}: {above} is another table's folder")

    def _site(self, table: Table, root: str) -> str:
        """The folder that a bin is for: the table's if it can be, so that partitions share one."""
        folder = root if self._tree.is_folder(root) else os.path.dirname(root)
        home = self.owners.resolve(table.location)
        return home if is_within(folder, home) and filesystem.can_move(folder, home) else folder


def _between_local_folders(renames: dict[str, str]) -> set[tuple[str, str]]:
    local = (pair for pair in renames.items() if is_local(pair[0]))
    return {(os.path.dirname(source), os.path.dirname(target)) for source, target in local}
