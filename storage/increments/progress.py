"""How far a materialized view has read its tables.

A record is filed under the names of the view's own files, and is saved before those are committed.
So the commit that publishes the rows also makes their record the current one, and so does an undo.
"""

from __future__ import annotations

import json
import os
import shutil
import time
import uuid
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import filterfalse
from pathlib import Path

import polars as pl
from xxhash import xxh3_128_hexdigest

from warre.core.errors import StorageError
from warre.storage.fs import disk
from warre.storage.fs.paths import STATE_FOLDER
from warre.storage.interface.changes import Point
from warre.storage.state_folder import StateFolder

VIEWS_FOLDER = f"{STATE_FOLDER}/views"
_SECONDS_TO_CREATE = 86_400


@dataclass(frozen=True)
class Progress:
    """`stamps` and `points` have an item for each scan, and the `states` for each aggregate.

    `meaning` is a digest of the query and what it reads, `settings` of those that can change its
    rows, and `plan` of how this version of Warre understood it. `provisional` are the view's files
    that hold unsettled rows. One that `has_history` counts logs that have been deleted.
    """

    meaning: str
    settings: str
    plan: str
    rebuilt: float
    stamps: Sequence[str]
    points: Sequence[Point] = ()
    growing: Sequence[int] = ()
    states: Sequence[Sequence[str]] = ()
    unsettled_states: Sequence[Sequence[str]] = ()
    is_by_partition: bool = False
    provisional: Sequence[str] = ()
    has_history: bool = False
    has_rejects: bool = False


class ProgressFolder:
    """One view's records, and the Arrow files of the aggregates' states that they name."""

    def __init__(self, state: StateFolder, table_id: str) -> None:
        self._state = state
        self._folder = state.root / VIEWS_FOLDER / table_id

    def load(self, view_paths: Iterable[str]) -> Progress | None:
        """None if these files have no record, or it is not whole."""
        with suppress(OSError, ValueError, TypeError):
            self._state.fetch(record := self._record(view_paths))
            progress = Progress(**json.loads(record.read_bytes()))
            states = self.paths(_state_names(progress))
            for path in filterfalse(Path.exists, states):  # they never change
                self._state.fetch(path)
            if all(map(Path.exists, states)):
                return progress
        return None

    def save(self, view_paths: Iterable[str], progress: Progress) -> None:
        with disk.os_errors("save the view's progress"):
            draft = self._new_path(".draft")
            draft.write_text(json.dumps(vars(progress)))
            disk.sync(str(draft))
            draft.replace(record := self._record(view_paths))
            disk.sync_folders([str(self._folder)])
            self._state.publish(record)

    def save_states(self, frames: Iterable[pl.DataFrame]) -> list[str]:
        names = []
        for frame in frames:
            with disk.os_errors("save the view's progress"):
                path = self._new_path(".arrow")
                with path.open("xb") as stream:
                    frame.write_ipc(stream, compression="lz4")
                disk.sync(str(path))
                self._state.publish(path)
            names.append(path.name)
        return names

    def paths(self, state_names: Iterable[str]) -> list[Path]:
        return [self._folder / name for name in state_names]

    def files_of(self, view_paths: Sequence[str]) -> list[Path]:
        """The record of these files of the view, and its states."""
        progress = self.load(view_paths)
        return [self._record(view_paths), *self.paths(_state_names(progress))] if progress else []

    def keep_only(self, *versions: Sequence[str]) -> None:
        """Remove all but what belongs to these lists of the view's files."""
        kept = {path.name for paths in versions for path in self.files_of(paths)}
        with suppress(OSError, StorageError):
            self._state.withdraw(self._folder, kept)
            for name in set(os.listdir(self._folder)) - kept:
                (self._folder / name).unlink()

    def _record(self, view_paths: Iterable[str]) -> Path:
        names = "/".join(sorted(map(os.path.basename, view_paths)))
        return self._folder / f"{xxh3_128_hexdigest(names.encode())}.json"

    def _new_path(self, suffix: str) -> Path:
        disk.make_folders([str(self._folder.parent), str(self._folder)], 0o700)
        return self._folder / f"{uuid.uuid4().hex}{suffix}"


def forget_dropped_views(state: StateFolder, may_return: Callable[[str], object]) -> None:
    """A new folder is spared, since its CREATE may not have committed yet."""
    with suppress(OSError):
        for folder in (state.root / VIEWS_FOLDER).iterdir():
            is_old = time.time() - folder.stat().st_mtime > _SECONDS_TO_CREATE
            if is_old and not may_return(folder.name):
                state.withdraw(folder)
                shutil.rmtree(folder, ignore_errors=True)


def _state_names(progress: Progress) -> list[str]:
    return [name for names in (*progress.states, *progress.unsettled_states) for name in names]
