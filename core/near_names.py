"""Finds the known names of which a given name may be a typo."""

from __future__ import annotations

import re
from collections.abc import Iterable

_SHORT, _LONG = 3, 7


def near_names(name: str, known: Iterable[str]) -> list[str]:
    """The known names that are a typo away from this one, the nearest first."""
    distances = {each: _typo_distance(name.lower(), each.lower()) for each in sorted(set(known))}
    near = {each: count for each, count in distances.items() if count is not None}
    return sorted(near, key=near.__getitem__)


def _typo_distance(typed: str, meant: str) -> int | None:
    """The number of edits between two names, or None if they are probably different words.

    Examples are now and pow, min and max, and p95 and p99.
    """
    from rapidfuzz.distance import OSA, Indel

    typed, meant = typed.replace("_", ""), meant.replace("_", "")
    numbers = re.findall(r"\d+", typed), re.findall(r"\d+", meant)
    if all(numbers) and numbers[0] != numbers[1]:
        return None
    edits, longest = OSA.distance(typed, meant), max(len(typed), len(meant))
    if sorted(typed) == sorted(meant) and edits <= 1:
        return edits
    if longest <= _SHORT:
        starts_alike = longest == _SHORT and typed[:1] == meant[:1]
        is_near = edits == 1 and (starts_alike or set(typed) == set(meant))
    elif edits == 2:
        replaces_two = Indel.distance(typed, meant) == 4 and sorted(typed) != sorted(meant)
        is_near = longest >= _LONG and typed[0] == meant[0] and not replaces_two
    else:
        is_near = edits == 1
    return edits if is_near else None
