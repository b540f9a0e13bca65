"""What the readers of each table format's metadata have in common."""

from __future__ import annotations

from datetime import UTC, datetime

from warre.storage.fs.disk import os_errors
from warre.storage.fs.filesystem import filesystem_of


def read_whole(path: str) -> bytes:
    with os_errors("read a table's metadata"):
        return filesystem_of(path).read(path)


def commit_time_text(time: datetime) -> str:
    return time.astimezone(UTC).isoformat(" ", "milliseconds").replace("+00:00", " UTC")
