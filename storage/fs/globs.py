"""Hadoop's globs, which are Python's plus `{a,b}`."""

from __future__ import annotations

import glob
import itertools
import math
import os
import re
import time

from warre.core.errors import SemanticError
from warre.storage.fs.filesystem import nearest_existing
from warre.storage.fs.listing import is_data_name, list_files, listed_steadily
from warre.storage.fs.objects.globs import matching_keys
from warre.storage.fs.objects.keys import side_by_side
from warre.storage.fs.objects.streams import ObjectFile
from warre.storage.fs.objects.urls import is_url
from warre.storage.tables.files import DataFile

_WILDCARD = re.compile(r"[*?\[{]")
_ALTERNATIVES = re.compile(r"(?<!\[)\{([^{}]*)\}")
_MOST_ALTERNATIVES = 10_000


def has_wildcard(text: str) -> bool:
    return _WILDCARD.search(text) is not None


def as_glob(path: str) -> str:
    """The part of an absolute path that exists stands for itself, whatever it is called."""
    existing = nearest_existing(path)
    return _WILDCARD.sub(r"[\g<0>]", existing) + path.removeprefix(existing)


def fixed_folder(pattern: str) -> str:
    """The deepest folder that holds whatever a glob matches."""
    names = pattern.split("/")[:-1]
    escape = re.compile(r"\[([*?\[{])\]")
    fixed = itertools.takewhile(lambda name: not has_wildcard(escape.sub("", name)), names)
    return escape.sub(r"\1", "/".join(fixed)) or "/"


def glob_files(pattern: str) -> list[DataFile]:
    """The files that match and those in folders that match, each once, in order of name."""
    parts = _ALTERNATIVES.split(pattern)
    choices = [part.split(",") if index % 2 else [part] for index, part in enumerate(parts)]
    if math.prod(map(len, choices)) > _MOST_ALTERNATIVES:
        raise SemanticError(f"a glob may have at most {_MOST_ALTERNATIVES:,} alternatives")
    patterns, top = list(map("".join, itertools.product(*choices))), fixed_folder(pattern)
    if is_url(pattern):
        return _matching_objects(patterns, top)
    return listed_steadily(top, lambda: _matching_files(patterns, top))


def _matching_objects(patterns: list[str], top: str) -> list[DataFile]:
    listed_ns = time.time_ns()
    found = side_by_side(lambda pattern: matching_keys(pattern, top, is_data_name), patterns)
    matches = set(itertools.chain.from_iterable(found))
    files: list[DataFile] = [ObjectFile.of(key, listed_ns) for key in matches if not key.is_folder]
    for listed in side_by_side(list_files, [key.path for key in matches if key.is_folder]):
        files += listed
    return sorted({file.path: file for file in files}.values(), key=lambda file: file.path)


def _matching_files(patterns: list[str], top: str) -> list[DataFile]:
    paths = {
        os.path.normpath(path)
        for pattern in patterns
        for path in glob.iglob(pattern, recursive=True)
        if all(map(is_data_name, path.removeprefix(top).split("/")))
    }
    return list({file.path: file for path in sorted(paths) for file in list_files(path)}.values())
