"""Stages the files of a restore.

Nothing leaves the trash by rename. Its files are linked into a staging folder and arrive like any
others, so a restore is an ordinary commit, and a query that reads them in the trash goes on.
"""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

from warre.catalog.checksums import ChecksumRecords
from warre.core.errors import StorageError
from warre.storage.commit.file_changes import Arrival
from warre.storage.fs import disk
from warre.storage.fs.filesystem import (
    can_move,
    copy_durably,
    filesystem_of,
    in_real_folder,
    is_local,
)
from warre.storage.fs.paths import lineage
from warre.storage.restore.planning import Restoration
from warre.storage.trash.contents import RetiredFile


@dataclass
class StagedRestoration:
    """The staged files by target folder, and the folders that are staged to keep their modes."""

    arrivals: dict[str, list[Arrival]] = field(default_factory=lambda: defaultdict(list))
    folders: dict[str, str] = field(default_factory=dict)


def stage(
    restoration: Restoration, new_folder: Callable[[str], str], checksums: ChecksumRecords
) -> StagedRestoration:
    """`new_folder` makes a private folder on the filesystem of a path."""
    staged, by_device = StagedRestoration(), dict[object, str]()

    def place_for(target: str, name: str) -> str:
        folder, home = os.path.dirname(target), restoration.table.location
        device = filesystem_of(folder).volume(folder)
        if device not in by_device:
            by_device[device] = new_folder(home if can_move(home, folder) else folder)
        return os.path.join(by_device[device], name)

    for number, (target, file) in enumerate(restoration.files.items()):
        source, (folder, name) = place_for(target, str(number)), os.path.split(target)
        _duplicate(file, source, has_moved=in_real_folder(target) != file.original)
        checksum = checksums.of_file(file.path) or checksums.of_file(in_real_folder(file.path))
        arrival = Arrival(source, name, file.written_by_warre, checksum=checksum)
        staged.arrivals[folder].append(arrival)
    for number, (target, mode) in enumerate(sorted(restoration.folder_modes.items())):
        if is_local(target) and not os.path.lexists(target):
            top = next((above for above in lineage(target) if above in staged.folders), target)
            staged.folders.setdefault(top, place_for(top, f"folder-{number}"))
            inside = staged.folders[top] + target.removeprefix(top)
            disk.make_folders([inside])
            os.chmod(inside, mode | 0o700)
    return staged


def _duplicate(file: RetiredFile, path: str, has_moved: bool) -> None:
    if not (is_local(file.path) and is_local(path)):
        copy_durably(file.path, path)
        return
    if os.path.islink(file.path):
        home = os.path.dirname(file.original) if has_moved else ""
        os.symlink(os.path.join(home, os.readlink(file.path)), path)
        return
    try:
        os.link(file.path, path)
    except OSError:  # another filesystem, or one without hard links
        if not os.path.isfile(file.path):
            raise StorageError(f"cannot restore {file.path}: it is gone, or no file") from None
        copy_durably(file.path, path)
