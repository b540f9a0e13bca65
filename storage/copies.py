"""Notices, when a warehouse is opened, that it is a copy of another."""

from __future__ import annotations

import os
from glob import escape, glob

from warre.catalog.identity import Home
from warre.catalog.metastore import Metastore
from warre.catalog.model import TableKind
from warre.storage.fs.filesystem import real_path
from warre.storage.fs.paths import METASTORE, STATE_FOLDER, is_within


def note_home(metastore: Metastore, root: str) -> None:
    """Record the warehouse's path and inode, and detect that it is a copy.

    It is a copy if both changed. The same path means a restore, and the same inode means a move.
    """
    identity = metastore.identity
    now = Home(root, str(os.stat(os.path.join(root, STATE_FOLDER)).st_ino))
    if identity.home() == now:
        return
    with metastore.backend.transaction():
        before = identity.home()
        if before.path not in ("", now.path) and before.inode != now.inode:
            identity.borrow(_outside_folders(metastore, root), before.path)
            if os.path.exists(os.path.join(before.path, METASTORE)):
                _leave_to_original(metastore, root)
        identity.set_home(now)


def _outside_folders(metastore: Metastore, root: str) -> set[str]:
    databases = metastore.databases()
    tables = (table for database in databases for table in metastore.tables(database.name))
    managed = {table.id for table in tables if table.kind is TableKind.MANAGED}
    folders = [folder for table_id, _, folder in metastore.locations() if table_id in managed]
    folders += (database.location for database in databases)
    return {real for real in map(real_path, folders) if not is_within(real, root)}


def _leave_to_original(metastore: Metastore, root: str) -> None:
    """Forget its unfinished commits outside, and the links to its trash and staged files there."""
    for commit_id, locks in metastore.journal.locks().items():
        if not locks or not all(is_within(lock, root) for lock in locks):
            metastore.journal.remove(commit_id)
    for entry in metastore.trash.entries():
        if any(os.path.islink(filled.folder) for filled in entry.bins):
            metastore.trash.purge(entry)
    state = escape(os.path.join(root, STATE_FOLDER))
    for link in filter(os.path.islink, glob(f"{state}/trash/*") + glob(f"{state}/work/*/*")):
        os.unlink(link)
