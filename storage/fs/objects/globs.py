"""Globs over keys. Only the prefixes that fit the pattern so far are listed."""

from __future__ import annotations

import os
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import partial
from glob import has_magic
from itertools import chain

from warre.storage.fs.base import FileStatus
from warre.storage.fs.objects import keys
from warre.storage.fs.paths import is_data_name


def matching_keys(pattern: str, top: str) -> Sequence[FileStatus]:
    """The objects and folders below `top`, the pattern's fixed folder. It has no `{a,b}`."""
    found = [FileStatus(top, is_folder=True)]
    *inner, last = pattern.split("/")[top.count("/") + 1 :]
    for name in inner:
        if has_magic(name):
            found = _step(found, name)
        elif name:
            found = [FileStatus(f"{key.path}/{name}", True) for key in found if is_data_name(name)]
    return _step(found, last) if last else found


def _step(found: Sequence[FileStatus], name: str) -> list[FileStatus]:
    folders = [key for key in found if key.is_folder]
    listing = partial(_visible_below, at_any_depth=name == "**")
    below = chain.from_iterable(keys.concurrently(listing, [key.path for key in folders]))
    if name == "**":
        return list(dict.fromkeys([*folders, *(key for key in below if key.is_folder)]))
    return [key for key in below if fnmatchcase(os.path.basename(key.path), name)]


def _visible_below(folder: str, at_any_depth: bool) -> list[FileStatus]:
    return [
        key
        for key in keys.below(folder, at_any_depth)
        if all(map(is_data_name, key.path.removeprefix(folder).split("/")))
    ]
