"""A series of numbered files of lines, of bounded size, to which several processes may append."""

from __future__ import annotations

import os
import threading
from contextlib import suppress
from pathlib import Path

_FILES = 10


class RotatingFiles:
    """No file is renamed, so a query may read them meanwhile. The oldest go to keep within `size`.

    Nothing is buffered: a line that has been appended outlives a kill.
    """

    def __init__(self, folder: Path, name: str, size: int) -> None:
        self._folder = folder
        self._name = name
        self._size = size
        self._descriptor: int | None = None
        self._lock = threading.Lock()

    def append(self, line: bytes) -> None:
        """Raises OSError if the line was not written whole."""
        with self._lock:
            if self._descriptor is None or not self._has_room(self._descriptor, len(line)):
                self._close()
                self._descriptor = self._open_with_room(len(line))
            try:
                if os.write(self._descriptor, line) < len(line):
                    raise OSError("the disk is full")
            except OSError:
                self._close()
                raise

    def close(self) -> None:
        with self._lock:
            self._close()

    def _close(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
            self._descriptor = None

    def _has_room(self, descriptor: int, wanted: int) -> bool:
        status = os.fstat(descriptor)
        fits = not status.st_size or status.st_size + wanted <= self._size // _FILES
        return fits and status.st_nlink > 0

    def _open_with_room(self, wanted: int) -> int:
        self._folder.mkdir(0o700, exist_ok=True)
        paths = sorted(self._folder.glob(f"{self._name}-{'[0-9]' * 8}.jsonl"))
        number = int(paths[-1].stem.rpartition("-")[2]) if paths else 1
        while True:
            path = self._folder / f"{self._name}-{number:08}.jsonl"
            self._keep_within(max(wanted, self._size // _FILES), [p for p in paths if p < path])
            descriptor = os.open(path, os.O_RDWR | os.O_APPEND | os.O_CREAT, 0o600)
            if self._has_room(descriptor, wanted) and _ends_a_line(descriptor):
                return descriptor
            os.close(descriptor)
            number += 1

    def _keep_within(self, total: int, older: list[Path]) -> None:
        for path in reversed(older):
            with suppress(FileNotFoundError):  # another process was first
                if (total := total + path.stat().st_size) > self._size:
                    path.unlink()


def _ends_a_line(descriptor: int) -> bool:
    """A line that a full disk cut short would spoil the one after it."""
    size = os.fstat(descriptor).st_size
    return not size or os.pread(descriptor, 1, size - 1) == b"\n"
