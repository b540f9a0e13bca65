"""The journal's rows: one for each commit whose files have yet to be moved."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from warre.catalog.backend import Backend

Steps = Mapping[str, Any]
"""A commit's moves by kind. Each is a list of paths, or a dict from source to target."""


class JournalRecords:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    def add(self, commit_id: str, session: str, locks: Iterable[str], steps: Steps) -> None:
        stored = self._backend.stored_path
        self._backend.run(
            "INSERT INTO journal (id, owner, locks, moves) VALUES (?, ?, ?, ?)",
            commit_id,
            session,
            json.dumps(list(map(stored, locks))),
            json.dumps(_convert_paths(steps, stored)),
        )

    def keep_unlocked(self, commit_id: str, steps: Steps) -> None:
        """Reduce an entry to these steps, for which no reader or writer is to wait."""
        moves = json.dumps(_convert_paths(steps, self._backend.stored_path))
        self._backend.run(
            "UPDATE journal SET locks = '[]', moves = ? WHERE id = ?", moves, commit_id
        )

    def left_behind(self) -> frozenset[str]:
        """The files that such entries have yet to take away. They belong to no table."""
        unlocked = (commit_id for commit_id, locks in self.locks().items() if not locks)
        return frozenset(
            path
            for steps in filter(None, map(self.steps, unlocked))
            for path in (*steps.get("retirements", ()), *steps.get("deletions", ()))
        )

    def fence(self, urls: Iterable[str]) -> None:
        """Record remote paths that a writer which lost its locks may yet delete."""
        with self._backend.transaction():
            for url in urls:
                self._backend.run("INSERT INTO fenced_paths VALUES (?) ON CONFLICT DO NOTHING", url)

    def fenced_paths(self) -> frozenset[str]:
        return frozenset(url for (url,) in self._backend.run("SELECT url FROM fenced_paths"))

    def remove(self, commit_id: str) -> None:
        self._backend.run("DELETE FROM journal WHERE id = ?", commit_id)

    def has_commit(self, commit_id: str) -> bool:
        return bool(self._backend.run("SELECT 1 FROM journal WHERE id = ?", commit_id))

    def has_commit_of(self, session: str) -> bool:
        return bool(self._backend.run("SELECT 1 FROM journal WHERE owner = ?", session))

    def locks(self) -> dict[str, set[str]]:
        """The locations that each commit locked, by its id."""
        rows = self._backend.run("SELECT id, locks FROM journal")
        with self._backend.decoding("its journal"):
            full = self._backend.full_path
            return {commit_id: set(map(full, json.loads(text))) for commit_id, text in rows}

    def steps(self, commit_id: str) -> Steps | None:
        for (text,) in self._backend.run("SELECT moves FROM journal WHERE id = ?", commit_id):
            with self._backend.decoding("its journal"):
                return _convert_paths(json.loads(text), self._backend.full_path)
        return None


def _convert_paths(steps: Steps, convert: Callable[[str], str]) -> Steps:
    return {
        name: {convert(source): convert(target) for source, target in paths.items()}
        if isinstance(paths, dict)
        else list(map(convert, paths))
        for name, paths in steps.items()
    }
