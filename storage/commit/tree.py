"""What a commit finds at the paths that it changes. No link is followed."""

from __future__ import annotations

import os
import stat
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from warre.storage.fs.disk import lineage
from warre.storage.fs.objects import keys
from warre.storage.fs.objects.keys import Key
from warre.storage.fs.objects.urls import is_addressable, is_url


class Status(NamedTuple):
    size: int
    modified_ns: int


class Tree:
    """A disk is asked each time. A store is listed once, since a request for each key is slow."""

    def __init__(self) -> None:
        self._listed: set[str] = set()
        self._keys: dict[str, Key] = {}
        self._names: defaultdict[str, set[str]] = defaultdict(set)

    def prepare(self, paths: Iterable[str]) -> None:
        """List, side by side, the paths at or below which there will be questions."""
        urls = set(filter(is_url, paths))
        tops = [
            url
            for url in urls
            if not any(at in self._listed or (at != url and at in urls) for at in lineage(url))
        ]
        for top, found in zip(tops, keys.side_by_side(keys.at_or_below, tops), strict=True):
            self._listed.add(top)
            if found:
                self._keys[top] = Key(top, is_folder=True)
            for key in (key for key in found if is_addressable(key.path)):
                self._keys[key.path] = key
                folder, name = os.path.split(key.path)
                self._names[folder].add(name)

    def has(self, path: str) -> bool:
        return self._key(path) is not None if is_url(path) else os.path.lexists(path)

    def is_folder(self, path: str) -> bool:
        if is_url(path):
            return (key := self._key(path)) is not None and key.is_folder
        try:
            return stat.S_ISDIR(os.lstat(path).st_mode)
        except OSError:
            return False

    def leads_to_file(self, path: str) -> bool:
        return self.has(path) and not self.is_folder(path) if is_url(path) else os.path.isfile(path)

    def names(self, folder: str) -> list[str]:
        self.prepare([folder])
        return sorted(self._names[folder] if is_url(folder) else os.listdir(folder))

    def status(self, path: str) -> Status:
        if not is_url(path):
            found = os.lstat(path)
            return Status(found.st_size, found.st_mtime_ns)
        if key := self._key(path):
            return Status(key.size, key.modified_ns)
        raise FileNotFoundError(0, "there is no such object", path)

    def _key(self, url: str) -> Key | None:
        self.prepare([url])
        return self._keys.get(url)
