"""Which files a client may name. A URL is judged by its text, so no refused host is reached."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress

from warre.core.errors import Forbidden
from warre.guards.confinement import PATH_OPTION
from warre.storage.fs.filesystem import is_local, real_path
from warre.storage.fs.paths import STATE_FOLDER, is_within
from warre.user_paths import path_or_url

_OUTSIDE = (
    "is outside the warehouse and the folders that this server lists; "
    f"the operator can list more with {PATH_OPTION}"
)
_PRIVATE = "is in a folder that Warre keeps for itself"
_AROUND_PRIVATE = "holds a folder that Warre keeps for itself; name a folder of its own"


class AllowedPaths:
    """Allows paths under `listed`, except under `private` or a warehouse's state folder."""

    def __init__(self, listed: Iterable[str], private: Iterable[str]) -> None:
        self._listed = [real_path(path_or_url(text)) for text in listed]
        self._private = [real_path(path_or_url(text)) for text in private]

    def check(self, place: str, shown: str) -> set[str]:
        """Raise unless a place, and all that a listing of it would reach, is allowed.

        It returns the places to which the links in it lead.

        The error calls it `shown`, since where a path leads is the server's own business.
        """
        if "\0" in place:
            raise Forbidden(f"{shown} is not a path")
        waiting, seen = [real_path(place)], set()
        targets = set()
        if fault := self._fault(waiting[0]):
            raise Forbidden(f"{shown} {fault}")
        while waiting:
            seen.add(folder := waiting.pop())
            for entry in _entries(folder):
                if entry.name == STATE_FOLDER:
                    raise Forbidden(f"{shown} {_AROUND_PRIVATE}")
                if entry.is_symlink():
                    target = os.path.realpath(entry.path)
                    if fault := self._fault(target):
                        raise Forbidden(f"{shown} holds the link {entry.name!r}, which {fault}")
                    targets.add(target)
                    waiting += {target} - seen
                elif entry.is_dir() and entry.path not in seen:
                    waiting.append(entry.path)
        return targets

    def _fault(self, real: str) -> str | None:
        if not any(is_within(real, folder) for folder in self._listed):
            return _OUTSIDE
        if any(map(_is_state, real.split("/"))) or any(is_within(real, p) for p in self._private):
            return _PRIVATE
        if any(is_within(folder, real) for folder in self._private):
            return _AROUND_PRIVATE
        return None


def _is_state(name: str) -> bool:
    """Files are staged in `.warre-<id>`, and some filesystems ignore letter case."""
    return name.casefold().partition("-")[0] == STATE_FOLDER


def _entries(folder: str) -> Iterator[os.DirEntry[str]]:
    """Object storage has no links. What cannot be listed here cannot be by a query either."""
    if is_local(folder):
        with suppress(OSError), os.scandir(folder) as found:
            yield from found
