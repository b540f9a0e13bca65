"""The files that the bins of an entry hold now."""

from __future__ import annotations

import os
from dataclasses import dataclass

from warre.catalog.trash_entries import Disposal, TrashEntry
from warre.storage.fs.filesystem import contents_of, filesystem_of
from warre.storage.fs.paths import witness_in


@dataclass(frozen=True)
class RetiredFile:
    """`original` is the path that it had."""

    path: str
    original: str
    written_by_warre: bool


def retired_files(entry: TrashEntry) -> list[RetiredFile]:
    files: list[RetiredFile] = []
    for filled in entry.bins:
        folder = contents_of(filled.folder)
        for path in _sizes(folder):
            original = os.path.join(filled.origin, path.removeprefix(f"{folder}/"))
            files.append(RetiredFile(path, original, filled.disposal is Disposal.EXPIRE))
    return files


def is_whole(entry: TrashEntry) -> bool:
    """Whether its bins hold all that they were given. Those that expired do not count."""
    try:
        folders = (contents_of(filled.folder) for filled in entry.bins)
        return sum(sum(_sizes(folder).values()) for folder in folders) >= entry.size
    except FileNotFoundError:
        return False


def _sizes(folder: str) -> dict[str, int]:
    """A link counts as a file, and is not followed."""
    found, witness = filesystem_of(folder).walk(folder), witness_in(folder)
    return {file.path: file.size for file in found if not file.is_folder and file.path != witness}
