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
from warre.storage.lake.metadata import read_whole

SUFFIX = ".metadata.json"
HINT = "version-hint.text"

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

    @property
    def is_from_other_catalog(self) -> bool:
        return self.is_from_catalog and not self.is_ours


def metadata_files(location: str) -> list[MetadataFile]:
    return _numbered(_listing(location))


def current_metadata(location: str, allowed: Callable[[str], str]) -> str:
    """The hint does not decide, since a writer may have died before it was updated."""
    paths = _listing(location)
    if not (files := _numbered(paths)):
        raise StorageError(
            f"there is no Iceberg table at {location}, since metadata/ has no *{SUFFIX} file"
        )
    if (hint := f"{location}/metadata/{HINT}") in paths:
        _require_hinted(allowed(hint), files[-1].number, location)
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


def _listing(location: str) -> list[str]:
    with os_errors(f"list {location}/metadata"):
        return [entry.path for entry in filesystem.entries(f"{location}/metadata")]


def _numbered(paths: list[str]) -> list[MetadataFile]:
    return sorted(filter(None, map(MetadataFile.at, paths)))


def _require_hinted(hint: str, last: int, location: str) -> None:
    """If the newest file is lost, an earlier version must not pass for the current one."""
    try:
        number = int(read_whole(hint))
    except (ValueError, StorageError):  # some writers delete it before they write it again
        return
    # A commit may have come since the folder was listed.
    if number > last and all(file.number < number for file in metadata_files(location)):
        raise StorageError(
            f"{location}/metadata/v{number}{SUFFIX} is missing, though {HINT} names it; "
            f"restore it, or delete {HINT} to go back to version {last}"
        )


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
