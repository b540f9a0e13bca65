"""A recent copy of the metastore, from which one that is lost or damaged can be recovered."""

from __future__ import annotations

import os
import re
import shlex
import time
import uuid
from collections.abc import Callable
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from warre.catalog.backend import Backend
from warre.catalog.metastore import Metastore
from warre.catalog.sqlite import SqliteBackend
from warre.core.errors import DamagedMetastore, StorageError
from warre.storage.fs import disk
from warre.storage.fs.paths import METASTORE, STATE_FOLDER

SPARE = f"{STATE_FOLDER}/metastore.spare.db"

_BYTES_PER_SECOND = 200_000  # copies are spaced by their size, so that they take little of the time
_ALWAYS_COPIED_AT_CLOSE = 2 << 20
_WRITTEN_NAME = re.compile(r"(part-\d+-|\d+_0_)[0-9a-f]{32}(_\d+)?(\.\w+)*")
_ENTRIES_SAMPLED = 20


class Recovery(NamedTuple):
    """The time of the spare that was put back, if any. A metastore that `is_intact` needed none."""

    copied_at: float | None = None
    is_intact: bool = False


def refuse_lost_state(root: Path) -> None:
    """A folder that has Warre's tables and no state folder is not a new warehouse."""
    state = root / STATE_FOLDER
    # The second look is for another process, which may have made the warehouse meanwhile.
    if not state.exists() and (sign := _written_file(str(root))) and not state.exists():
        raise DamagedMetastore(
            f"{state} is missing, although Warre wrote {sign}; put that folder back, go back to a "
            f"backup, or start with no tables by running warre recover --warehouse "
            f"{shlex.quote(str(root))}, which leaves their files untouched"
        )


def _written_file(folder: str, holds_tables: bool = True) -> str | None:
    """Find any data file that Warre wrote, sampling the folders of Hive's layout."""
    if os.path.isdir(os.path.join(folder, STATE_FOLDER)):  # another warehouse
        return None
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries if holds_tables else islice(entries, _ENTRIES_SAMPLED):
            if not entry.is_dir(follow_symlinks=False):
                if not holds_tables and _WRITTEN_NAME.fullmatch(entry.name):
                    return entry.path
            elif holds_tables or "=" in entry.name:
                is_database = holds_tables and entry.name.endswith(".db")
                if found := _written_file(entry.path, is_database):
                    return found
    return None


def refresh_spare(
    backend: Backend, root: Path, draft_folder: Callable[[], str], is_closing: bool
) -> None:
    """Copy the metastore to its spare, if it has changed and a copy is due.

    The spare has the modification time that the metastore had when it was copied.
    """
    live, spare = os.stat(root / METASTORE), root / SPARE
    with suppress(FileNotFoundError):
        if spare.stat().st_mtime_ns == live.st_mtime_ns:
            return
    if is_spare_due(spare, live.st_size, is_closing):
        save_spare(backend, spare, draft_folder(), live.st_mtime_ns)


def is_spare_due(spare: Path, size: int, is_closing: bool) -> bool:
    with suppress(FileNotFoundError):
        is_old = abs(time.time() - spare.stat().st_ctime) * _BYTES_PER_SECOND > size
        return is_old or (is_closing and size <= _ALWAYS_COPIED_AT_CLOSE)
    return True


def save_spare(backend: Backend, spare: Path, draft_folder: str, time_ns: int = 0) -> None:
    draft = Path(draft_folder, f"spare-{uuid.uuid4().hex}.db")
    try:
        backend.copy_to(draft)
        if time_ns:
            os.utime(draft, ns=(time_ns, time_ns))
        os.replace(draft, spare)
    finally:
        draft.unlink(missing_ok=True)
        Path(f"{draft}-journal").unlink(missing_ok=True)


def recover_metastore(root: Path) -> Recovery:
    """Put the spare in its place. With no spare, start it empty.

    The damaged metastore is kept under another name.
    """
    live = root / METASTORE
    if not (live.parent.is_dir() or _written_file(str(root))):
        raise StorageError(f"there is no warehouse to recover: {root / STATE_FOLDER} is missing")
    if _is_sound(live, root):
        raise StorageError(f"the metastore {live} is sound, so there is nothing to recover")
    draft = live.with_name(f"recovered-{uuid.uuid4().hex}.db")
    with disk.os_errors("recover the metastore"):
        disk.make_folders([str(live.parent)], 0o700)
        recovery = draft_from_spare(root, draft)
        aside = f"{live}.damaged-{time.strftime('%Y%m%dT%H%M%S')}"
        for suffix in ("-journal", ""):
            with suppress(FileNotFoundError):
                os.rename(f"{live}{suffix}", aside + suffix)
        os.rename(draft, live)
        disk.sync_folders([str(live.parent)])
    return recovery


def draft_from_spare(root: Path, draft: Path) -> Recovery:
    """Make a metastore at `draft`: a copy of the spare if that is sound, or else an empty one."""
    spare = root / SPARE
    copied_at = spare.stat().st_mtime if _is_sound(spare, root) else None
    if copied_at is not None:
        disk.copy_durably(str(spare), str(draft))
    with closing(SqliteBackend(draft, root)) as backend:
        journal = Metastore(backend).journal
        for commit_id in journal.locks():  # later commits may have undone their moves
            journal.remove(commit_id)
    Path(f"{draft}-journal").unlink(missing_ok=True)
    return Recovery(copied_at)


def _is_sound(path: Path, root: Path) -> bool:
    try:
        with closing(SqliteBackend(path, root, was_used=True)) as backend:
            return is_readable(Metastore(backend))
    except DamagedMetastore:
        return False


def is_readable(metastore: Metastore) -> bool:
    """False, or DamagedMetastore, if the database or one of its definitions is damaged."""
    if metastore.backend.integrity_faults():
        return False
    for database in metastore.databases():
        for table in metastore.tables(database.name):
            metastore.partitions(table)
    return True
