"""Brings a backup up to date. The change is one commit of the backup, so it is whole or undone."""

from __future__ import annotations

import fcntl
import os
import uuid
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from warre.catalog.checksums import FileRecord
from warre.catalog.metastore import Metastore
from warre.catalog.model import Table
from warre.catalog.sqlite import SqliteBackend
from warre.core.errors import SemanticError
from warre.storage.backup.contents import Contents, list_contents
from warre.storage.backup.copying import copy_file, is_held
from warre.storage.commit.file_coordinator import file_lock
from warre.storage.commit.ownership import FolderOwners
from warre.storage.fs import disk
from warre.storage.fs.base import Moves
from warre.storage.fs.paths import METASTORE, STATE_FOLDER, is_within, lineage
from warre.storage.fs.privacy import keep_private
from warre.storage.store import Store

_OF_AN_EMPTY_FOLDER = {STATE_FOLDER, "lost+found", ".DS_Store"}


@dataclass(frozen=True)
class BackupReport:
    files: int
    copied_files: int
    copied_bytes: int
    left_out: list[Table]


def back_up(source: Store, folder: Path) -> BackupReport:
    """Writers wait only while the metastore is copied and the files are listed."""
    target = Path(os.path.realpath(folder))
    with disk.os_errors(f"back up to {target}"):
        _check_place(source, target)
        with (
            closing(Store(target)) as backup,
            file_lock(str(target / STATE_FOLDER / "backup.lock"), fcntl.LOCK_EX),
            source.pinned(),
        ):
            _require_replaceable(source, backup)
            keep_private(str(target))  # it may hold tables that only their folders kept private
            return _update(source, backup)


def _update(source: Store, backup: Store) -> BackupReport:
    context = backup.commit_context()
    staging = context.workspace.new_folder(context.root)
    draft = Path(staging, "metastore.db")
    contents = _take_snapshot(source, draft)
    held = backup.metastore.checksums.all_files()
    moves, records, copied_bytes = Moves(), {}, 0
    for number, (place, (file, owner)) in enumerate(contents.files.items()):
        path = os.path.join(context.root, place)
        if path in held and is_held(file, path, held[path]):
            records[path] = owner, held.pop(path)
            continue
        if path not in held and os.path.isfile(path):
            raise SemanticError(f"{path} is in the way, and no backup wrote it; move it away")
        moves.arrivals[staged := os.path.join(staging, str(number))] = path
        records[path] = owner, FileRecord(copy_file(file, staged), file.modified_ns)
        copied_bytes += file.size
    for number, path in enumerate(held):  # they go with the staging folder
        moves.retirements[path] = os.path.join(staging, f"old-{number}")
    _plan_folders(backup, contents, moves)
    disk.sync_folders([staging])
    context.workspace.sync()

    commit_id = uuid.uuid4().hex
    with closing(SqliteBackend(draft, backup.root)) as backend, backup.frozen(exclusive=True):
        _require_replaceable(source, backup)
        new = Metastore(backend)
        with backend.transaction():
            for path, (owner, record) in records.items():
                new.checksums.add(owner, path, record)
            homes = {context.root, *(home for _, home, _ in new.locations())}
            new.journal.add(commit_id, backup.session, homes, vars(moves))
        backend.copy_to(backup.root / METASTORE)  # the commit point
        context.journal.finish(commit_id, moves)
    return BackupReport(len(records), len(moves.arrivals), copied_bytes, contents.left_out)


def _take_snapshot(source: Store, draft: Path) -> Contents:
    """Save the metastore as `draft`, with the locations that its tables will have in the backup."""
    with source.frozen(exclusive=False):
        source.metastore.backend.copy_to(draft)
        with closing(SqliteBackend(draft, source.root)) as backend:
            trash = source.commit_context().trash.folder
            contents = list_contents(Metastore(backend), source.state, trash)
    with closing(SqliteBackend(draft, source.root)) as backend, backend.transaction():
        metastore = Metastore(backend)
        for session in metastore.sessions_with_tables():
            metastore.remove_tables_of(session)
        metastore.identity.become_backup(contents.managed, contents.place_of)
    return contents


def _plan_folders(backup: Store, contents: Contents, moves: Moves) -> None:
    """Add the folders to create and to remove. A table would warn of a dropped partition's."""
    root, metastore = str(backup.root), backup.metastore
    wanted = {os.path.normpath(os.path.join(root, place)) for place in contents.folders}
    wanted.update(map(os.path.dirname, moves.arrivals.values()))
    old = set(map(os.path.dirname, moves.retirements))
    for database in metastore.databases():
        old.add(database.location)
        for table in metastore.tables(database.name):
            old.update([table.location], (p.location for p in metastore.partitions(table)))
    emptied = {above for folder in old - wanted - {""} for above in lineage(folder)}
    moves.emptied_folders.extend(at for at in emptied - wanted if at.startswith(f"{root}/"))
    moves.new_folders.extend(sorted(wanted))


def _check_place(source: Store, target: Path) -> None:
    owners = FolderOwners(source.metastore)
    if is_within(str(target), str(source.root)) or owners.is_in_another_table(str(target), ""):
        raise SemanticError(f"{target} is in the warehouse or in a table; choose a folder outside")
    if target.exists() and not (target / STATE_FOLDER).exists() and _holds_anything(target):
        raise SemanticError(f"{target} holds other files; name a new or empty folder")


def _require_replaceable(source: Store, backup: Store) -> None:
    """Refuse a target that is neither empty nor an untouched backup of this warehouse."""
    metastore = backup.metastore
    if metastore.identity.id() == source.metastore.identity.id():
        if not metastore.identity.is_backup():
            raise SemanticError(
                f"{backup.root} is in use as a warehouse, and a backup would undo its changes; "
                "name a new or empty folder"
            )
    elif (
        _holds_anything(backup.root)
        or len(databases := metastore.databases()) > 1
        or any(metastore.tables(database.name) for database in databases)
        or metastore.functions.names()
        or metastore.trash.entries()
    ):
        raise SemanticError(
            f"{backup.root} holds another warehouse, or its backup; name a new or empty folder"
        )


def _holds_anything(folder: Path) -> bool:
    return not _OF_AN_EMPTY_FOLDER.issuperset(os.listdir(folder))
