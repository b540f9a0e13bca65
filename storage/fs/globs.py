"""Hadoop's globs, which are Python's plus `{a,b}`."""

from __future__ import annotations

import itertools
import math
import re

from warre.core.errors import SemanticError
from warre.storage.fs.files import DataFile
from warre.storage.fs.filesystem import filesystem_of, nearest_existing

_WILDCARD = re.compile(r"[*?\[{]")
_ALTERNATIVES = re.compile(r"(?<!\[)\{([^{}]*)\}")
_MOST_ALTERNATIVES = 10_000


def has_wildcard(text: str) -> bool:
    return _WILDCARD.search(text) is not None


def escaped(path: str) -> str:
    return _WILDCARD.sub(r"[\g<0>]", path)


def as_glob(path: str) -> str:
    """Escape the wildcards in the part of a path that exists, so that it matches only itself."""
    existing = nearest_existing(path)
    return escaped(existing) + path.removeprefix(existing)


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
    return filesystem_of(pattern).glob(patterns, top)
