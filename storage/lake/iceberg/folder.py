"""Finds the current metadata file of a table that no catalog names, and the name of the next.

Hadoop's tables number their files `v1`, `v2`, and whoever creates the next one has committed.
Catalogs write `00001-<uuid>`, and keep elsewhere which of them counts.
"""

from __future__ import annotations

import os
import re
import uuid
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from warre.core.errors import StorageError
from warre.storage.fs import filesystem
from warre.storage.fs.disk import os_errors
from warre.storage.lake.iceberg.files import load_metadata

SUFFIX = ".metadata.json"

_NAME = re.compile(r"(?:v([0-9]+)|([0-9]+)-[0-9a-f-]+)(?:\.gz)?\.metadata\.json(?:\.gz)?")


class MetadataFile(NamedTuple):
    number: int
    is_from_catalog: bool
    path: str

    @classmethod
    def at(cls, path: str) -> MetadataFile | None:
        name = _NAME.fullmatch(os.path.basename(path))
        return cls(int(name[1] or name[2]), name[1] is None, path) if name else None

    @property
    def is_ours(self) -> bool:
        return self.path.endswith(f"/{_our_stem(self.number)}{SUFFIX}")


def metadata_files(location: str) -> list[MetadataFile]:
    with os_errors(f"list {location}/metadata"):
        entries = filesystem.entries(f"{location}/metadata")
    return sorted(filter(None, (MetadataFile.at(entry.path) for entry in entries)))


def current_metadata(location: str, allowed: Callable[[str], str]) -> str:
    """`version-hint.text` is not read, since a writer may have died before it was updated."""
    if not (files := metadata_files(location)):
        raise StorageError(
            f"there is no Iceberg table at {location}, since metadata/ has no *{SUFFIX} file"
        )
    heads = [allowed(file.path) for file in _possible_heads(files)]
    for head in heads:
        if all(other == head or _comes_after(head, other) for other in heads):
            return head
    names = " and ".join(map(os.path.basename, heads))
    raise StorageError(
        f"the Iceberg table at {location} has several histories, with {names}, as when two "
        "catalogs write it; give the right file as the table's LOCATION, or move the others away"
    )


def successor_of(path: str | None, location: str) -> tuple[str, str]:
    """The path of the metadata file that follows this one, and what the hint then says.

    Every writer of Warre's computes the same name, so that only one of them can create it.
    """
    current = MetadataFile.at(path) if path else None
    number = current.number + 1 if current else 1
    if current and current.is_from_catalog:
        return f"{location}/metadata/{_our_stem(number)}{SUFFIX}", _our_stem(number)
    return f"{location}/metadata/v{number}{SUFFIX}", str(number)


def _our_stem(number: int) -> str:
    return f"{number:05}-{uuid.uuid5(uuid.NAMESPACE_URL, f'warre:{number}')}"


def _possible_heads(files: list[MetadataFile]) -> list[MetadataFile]:
    """The last of each numbering and, where a number was used twice, the newest and our own."""
    last = {file.is_from_catalog: file.number for file in files}
    heads = [file for file in files if file.number == last[file.is_from_catalog]]
    uses = Counter(file[:2] for file in files)
    if rivals := [file for file in files if uses[file[:2]] > 1]:
        heads += [file for file in rivals if file.is_ours]
        heads.append(max(reversed(files), key=_modified))
        if any(file.is_ours for file in rivals):
            heads += rivals
    return list(dict.fromkeys(heads))


def _modified(file: MetadataFile) -> int:
    with os_errors(f"read {file.path}"):
        return filesystem.filesystem_of(file.path).status(file.path).modified_ns


def _comes_after(path: str, other: str) -> bool:
    """Whether the other file is in this one's log, or is older than all that the log recalls."""
    metadata, earlier = load_metadata(path)[0], load_metadata(other)[0]
    log = metadata.metadata_log
    if any(os.path.basename(each.metadata_file) == os.path.basename(other) for each in log):
        return True
    first = min((each.timestamp_ms for each in log), default=metadata.last_updated_ms)
    return first > earlier.last_updated_ms
