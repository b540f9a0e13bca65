"""Regular expressions that were meant as plain text."""

from __future__ import annotations

import re

_ONLY_SYMBOLS = re.compile(r" *[.|^$*+?][ .|^$*+?]*")
_ESCAPED = re.compile(r"\\Q.*?(?:\\E|\Z)|\\.|\[(?:\\.|[^]\\])*\]", re.DOTALL)
_GROUP = re.compile(r"\([^()]*\)")
_REPEATED_SPACE = re.compile(r" +[*+?].*")


def regex(pattern: str) -> str | None:
    """Reject a pattern with an empty alternative, such as `|`, which matches everywhere."""
    outline = _GROUP.sub("x", _ESCAPED.sub("x", pattern))
    if "|" in outline and "(" not in outline and "" in outline.split("|"):
        return f"in a regular expression | means 'or', so this matches anywhere; {_plain(pattern)}"
    return None


def delimiter(pattern: str) -> str | None:
    if _ONLY_SYMBOLS.fullmatch(pattern) and not _REPEATED_SPACE.fullmatch(pattern):
        symbol = pattern.lstrip()[0]
        return f"it is a regular expression, in which {symbol} is special; {_plain(pattern)}"
    return regex(pattern)


def removed_text(pattern: str) -> str | None:
    """Reject `.`, `$` and `^` as text to remove: they would remove everything or nothing."""
    return delimiter(pattern) if pattern in (".", "$", "^") else None


def replacement_text(replacement: str) -> str | None:
    r"""Reject \1 in a replacement. It is a group in sed and Python, but just the digit in Java."""
    digit = next((c for c in re.findall(r"\\(.)", replacement, re.DOTALL) if c.isdecimal()), None)
    return digit and f"write ${digit} for the group, or {digit} for the digit"


def _plain(pattern: str) -> str:
    escaped = re.sub(r"[][\\.|^$*+?(){}]", lambda special: "\\" + special[0], pattern)
    return f"for the text itself, write {escaped!r}"
