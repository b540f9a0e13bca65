"""Names of time zones that Java would take for UTC, or for another zone than the one meant."""

from __future__ import annotations

from warre.core.values.time_zones import zone_name

_MISLEADING = {
    "ART": "America/Argentina/Buenos_Aires",
    "AST": "America/Halifax",
    "BST": "Europe/London",
    "NST": "America/St_Johns",
}


def known_zone(name: str) -> str | None:
    if usual := _MISLEADING.get(name.upper()):
        return f"it stands for more than one zone; name a place, such as {usual!r}"
    if zone_name(name) is None:
        return "it is not a time zone such as 'UTC', 'America/New_York' or '+05:30'"
    return None
