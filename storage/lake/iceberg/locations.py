"""The absolute paths that Iceberg records, and where they lead once a table's folder has moved.

A moved table is given its present folder as its location, and a property lists the earlier ones.
Its next commit saves both.
"""

from __future__ import annotations

import os
from functools import lru_cache

from pyiceberg.table.metadata import TableMetadata

from warre.core.errors import Unsupported
from warre.storage.fs import filesystem
from warre.storage.fs.paths import is_within

EARLIER_LOCATIONS = "warre.earlier-locations"


def canonical(recorded: str) -> str:
    """A path as any engine records it, in the spelling of Warre's filesystems."""
    if (path := filesystem.recorded_path(recorded)) is None:
        raise Unsupported(f"Iceberg metadata names {recorded!r}, which is not an absolute path")
    return path


def as_recorded(path: str) -> str:
    """To an engine on Hadoop, a path with no scheme is in HDFS."""
    return f"file://{path}" if filesystem.is_local(path) else path


def present_path(recorded: str, metadata: TableMetadata) -> str:
    path = canonical(recorded)
    if earlier := metadata.properties.get(EARLIER_LOCATIONS):
        home, folders = _folders(metadata.location, earlier)
        if old := next((each for each in folders if is_within(path, each)), None):
            return home + path.removeprefix(old)
    return path


def relocated(metadata: TableMetadata, path: str) -> TableMetadata:
    """The metadata that was read at `path`, amended if the table's files came there with it."""
    home, folder = canonical(metadata.location), os.path.dirname(os.path.dirname(path))
    if home == folder or "write.metadata.path" in metadata.properties:
        return metadata
    if filesystem.real_path(home) == filesystem.real_path(folder):
        return metadata
    earlier = dict.fromkeys([*metadata.properties.get(EARLIER_LOCATIONS, "").splitlines(), home])
    properties = metadata.properties | {EARLIER_LOCATIONS: "\n".join(earlier)}
    moved = metadata.model_copy(update={"location": as_recorded(folder), "properties": properties})
    if (snapshot := metadata.current_snapshot()) is None:
        return moved
    listed = present_path(snapshot.manifest_list, moved)
    has_files = filesystem.exists(listed) or filesystem.exists(f"{folder}/data")
    return moved if is_within(listed, folder) and has_files else metadata


@lru_cache(maxsize=32)
def _folders(location: str, earlier: str) -> tuple[str, list[str]]:
    """The present folder, and all of them. The longest are first, since one may be in another."""
    home = canonical(location)
    return home, sorted([home, *filter(None, earlier.splitlines())], key=len, reverse=True)
