"""What a commit finds at the paths that it changes. No link is followed."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable
from itertools import filterfalse

from warre.storage.fs.base import FileStatus
from warre.storage.fs.filesystem import filesystem_of, for_each, is_local
from warre.storage.fs.paths import lineage
from warre.storage.fs.urls import is_addressable


class Tree:
    """Looks up paths.

    A local one is checked each time; a remote folder is listed once and cached.
    """

    def __init__(self) -> None:
        self._listed: set[str] = set()
        self._found: dict[str, FileStatus] = {}
        self._names: defaultdict[str, set[str]] = defaultdict(set)

    def prepare(self, paths: Iterable[str]) -> None:
        """List the remote paths among these, concurrently, ahead of look-ups at or below them."""
        urls = set(filterfalse(is_local, paths))
        tops = [
            url
            for url in urls
            if not any(at in self._listed or (at != url and at in urls) for at in lineage(url))
        ]
        listings = for_each(lambda top: filesystem_of(top).walk(top), tops)
        for top, listing in zip(tops, listings, strict=True):
            self._listed.add(top)
            if listing:
                self._found[top] = FileStatus(top, is_folder=True)
            for status in (status for status in listing if is_addressable(status.path)):
                self._found[status.path] = status
                folder, name = os.path.split(status.path)
                self._names[folder].add(name)

    def has(self, path: str) -> bool:
        return self._look_up(path) is not None

    def is_folder(self, path: str) -> bool:
        return (status := self._look_up(path)) is not None and status.is_folder

    def leads_to_file(self, path: str) -> bool:
        if is_local(path):
            return os.path.isfile(path)
        return self.has(path) and not self.is_folder(path)

    def names(self, folder: str) -> list[str]:
        self.prepare([folder])
        return sorted(os.listdir(folder) if is_local(folder) else self._names[folder])

    def status(self, path: str) -> FileStatus:
        if is_local(path):
            return filesystem_of(path).status(path)
        self.prepare([path])
        if path not in self._found:
            raise FileNotFoundError(0, "there is no such object", path)
        return self._found[path]

    def _look_up(self, path: str) -> FileStatus | None:
        try:
            return self.status(path)
        except OSError:
            return None
