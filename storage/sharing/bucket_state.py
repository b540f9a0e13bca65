"""The state of a warehouse in a bucket. Each machine has a state folder, and can do without it.

Lasting files are published in the bucket, and links in the metastore.
"""

from __future__ import annotations

import os
import uuid
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from warre.catalog.backend import Backend
from warre.catalog.links import LinkRecords
from warre.storage.fs import disk, filesystem
from warre.storage.fs.base import Moves
from warre.storage.fs.links import Links
from warre.storage.state_folder import StateFolder


class BucketState(StateFolder):
    def publish(self, path: Path) -> None:
        filesystem.copy_durably(str(path), self._url(path))

    def fetch(self, path: Path) -> None:
        if not filesystem.exists(self._url(path)):
            path.unlink(missing_ok=True)
            return
        disk.make_folders([str(path.parent)], 0o700)
        draft = path.with_name(f"{uuid.uuid4().hex}.draft")
        try:
            filesystem.copy_durably(self._url(path), str(draft))
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)

    def withdraw(self, folder: Path, kept: Collection[str] = ()) -> None:
        entries = filesystem.entries(self._url(folder))
        filesystem.apply_moves(Moves(deletions=[e.path for e in entries if e.name not in kept]))

    def _url(self, path: Path) -> str:
        return f"{self.home}/{path.relative_to(self.root)}"


class RecordedLinks(Links):
    def __init__(self, backend: Backend, trash: str) -> None:
        self._records = LinkRecords(backend)
        self._trash = trash

    def share(self, link: str, known_as: str | None = None) -> None:
        if (url := filesystem.contents_of(link)) != link:
            self._records.add(*os.path.split(known_as or link), url)

    def reveal(self, parent: str) -> None:
        os.makedirs(parent, 0o700, exist_ok=True)
        present = set(os.listdir(parent))  # first, since a bin's record comes before its link
        recorded = self._records.in_folder(parent)
        for name in recorded.keys() - present:
            _make_link(os.path.join(parent, name), recorded[name])
        for name in present - recorded.keys() if parent == self._trash else ():
            if filesystem.contents_of(expired := os.path.join(parent, name)) != expired:
                Path(expired).unlink(missing_ok=True)

    def remove_folder(self, path: str) -> None:
        parent, name = os.path.split(path)
        if url := self._records.url(parent, name):
            _make_link(path, url)
            super().remove_folder(path)
            self._records.remove(parent, name)
        elif os.path.islink(path) and self._records.url(self._trash, name):
            os.unlink(path)  # a committed bin, whose link was not moved into this machine's trash
        else:
            super().remove_folder(path)


def _make_link(path: str, url: str) -> None:
    with suppress(FileExistsError):
        os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
        os.symlink(url, path)
        os.utime(path, (0, 0), follow_symlinks=False)  # or a reader would take the bin for new
