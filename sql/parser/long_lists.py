"""Takes long lists of plain constants out of a query, since a token for each would be slow."""

from __future__ import annotations

import re

from warre.sql.expr.long_lists import FEWEST_MEMBERS, Members
from warre.sql.parser.lexemes import CODE, COMMENT, QUOTED

_INTEGER = r"-?[0-9]{1,18}+"
_TEXT = r"'[^'\\]*+'"
_LISTS = "|".join(
    rf"{each}(?:\s*+,\s*+{each}){{{FEWEST_MEMBERS - 1},}}+" for each in (_INTEGER, _TEXT)
)
_LIST_OR_SKIPPED = rf"\b(?i:IN)\s*+\(\s*+(?P<list>{_LISTS})\s*+\)|{QUOTED}|{COMMENT}|{CODE}"


def without_long_lists(text: str, start: int) -> tuple[str, dict[int, Members]]:
    """Text of the same length, with a `?` for each list after `start`, and the lists by offset."""
    lists: dict[int, Members] = {}

    def marked(found: re.Match[str]) -> str:
        if not (listed := found["list"]):
            return found[0]
        at, end = found.span("list")
        lists[start + at] = _members(listed)
        return (
            found.string[found.start() : at] + "?".ljust(end - at) + found.string[end : found.end()]
        )

    if text.count(",") < FEWEST_MEMBERS - 1:
        return text, lists
    return text[:start] + re.sub(_LIST_OR_SKIPPED, marked, text[start:], flags=re.DOTALL), lists


def _members(listed: str) -> Members:
    if listed.startswith("'"):
        return Members.of(listed.split("'")[1::2])
    return Members.of(list(map(int, listed.split(","))))
