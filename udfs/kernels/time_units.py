"""The names of units of time, and their lengths."""

from __future__ import annotations

from warre.core.errors import SemanticError
from warre.core.values.datetimes import INTERVAL_SECONDS, MICROS_PER_SECOND

MONTHS = {"year": 12, "quarter": 3, "month": 1}
MICROS = {
    **{unit: seconds * MICROS_PER_SECOND for unit, seconds in INTERVAL_SECONDS.items()},
    "millisecond": 1000,
    "microsecond": 1,
}
UNITS = {
    **{unit + ending: unit for unit in (*MONTHS, *MICROS) for ending in ("", "s")},
    **dict.fromkeys(("yyyy", "yy"), "year"),
    **dict.fromkeys(("mm", "mon"), "month"),
    **dict.fromkeys(("dd", "dayofyear"), "day"),
}


def unit_named(name: str) -> str:
    if name.lower() not in UNITS:
        listed = ", ".join((*MONTHS, *MICROS))
        raise SemanticError(
            f"{name!r} is no unit of time; the unit goes first, and is one of {listed}"
        )
    return UNITS[name.lower()]
