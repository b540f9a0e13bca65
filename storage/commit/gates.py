"""Fences off a writer that has lost its locks and is still running.

A check cannot do that alone, since the writer may be paused between the check and a move. So it
names each local file by a path through an empty folder, its gate, such as `gate/../../../t/file`.
Whoever takes over the commit removes the gate first, and the system then refuses the move itself.
"""

from __future__ import annotations

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from warre.catalog.coordinator import Coordinator
from warre.storage.fs.fence import Fence


class Gate(Fence):
    def __init__(self, folder: str, coordinator: Coordinator) -> None:
        self._folder = folder
        self._coordinator = coordinator

    def through(self, path: str) -> str:
        return os.path.join(self._folder, os.path.relpath(path, self._folder))

    def check(self) -> None:
        self._coordinator.require_locks()


@contextmanager
def only_gate(parent: str, commit_id: str, coordinator: Coordinator) -> Iterator[Gate]:
    """Open a gate for a commit's moves, and close all its others. Its locks are held."""
    os.makedirs(parent, 0o700, exist_ok=True)
    parent = os.path.realpath(parent)
    earlier = [name for name in os.listdir(parent) if name.startswith(commit_id)]
    folder = os.path.join(parent, f"{commit_id}-{uuid.uuid4().hex[:8]}")
    os.mkdir(folder, 0o700)
    try:
        # With the locks still ours, a successor will find this gate, and has none in `earlier`.
        coordinator.require_locks()
        for name in earlier:
            _close(os.path.join(parent, name))
        yield Gate(folder, coordinator)
    finally:
        _close(folder)


def _close(gate: str) -> None:
    with suppress(FileNotFoundError):
        os.rmdir(gate)
