"""The patterns that follow LIKE in SHOW statements."""

from __future__ import annotations

from collections.abc import Iterable
from fnmatch import fnmatchcase

_WILDCARDS = str.maketrans({"%": "*", ".": "?"})


def names_like(names: Iterable[str], pattern: str | None) -> list[str]:
    """`*` or `%` is any text, `.` is any character, and `|` parts alternatives."""
    if pattern is None:
        return list(names)
    globs = pattern.lower().replace(".*", "*").translate(_WILDCARDS).split("|")
    return [name for name in names if any(fnmatchcase(name, glob.strip()) for glob in globs)]
