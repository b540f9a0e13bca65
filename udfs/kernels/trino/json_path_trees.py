"""Follows the standard's plainest JSON paths, of keys and subscripts, in many rows at once."""

from __future__ import annotations

from typing import TYPE_CHECKING

from warre.core.scanning.kernels.json_node_codes import ARRAY, OBJECT
from warre.udfs.kernels.json_documents import Number
from warre.udfs.kernels.trino.json_path_syntax import JsonPath, Step

if TYPE_CHECKING:
    from warre.core.scanning.json_tree import JsonValues

_MOST_DIGITS = 9


def is_plain_path(step: Step) -> bool:
    is_plain = step.operator in ("member", "members", "items") or _place(step) is not None
    return is_plain_path(step.operands[0]) if is_plain else step.operator == "$"


def values_at(path: JsonPath, roots: JsonValues) -> JsonValues:
    """The rows that a strict path does not fit are left."""

    def values(step: Step) -> JsonValues:
        if step.operator == "$":
            return roots
        subjects = values(step.operands[0])
        if path.is_lax:
            return _laxly(subjects, step)
        found = _accessed(subjects, step)
        if step.operator in ("members", "items"):
            subjects.leave(~subjects.are(OBJECT if step.operator == "members" else ARRAY))
        else:
            subjects.leave((found.counts < subjects.counts)[subjects.rows])
        return found

    return values(path.root)


def _laxly(subjects: JsonValues, step: Step) -> JsonValues:
    """An array stands for its items, and any other value for an array of itself."""
    if step.operator in ("member", "members"):
        return _accessed(subjects.unwrapped(), step)
    found = _accessed(subjects, step)
    return found.merged(subjects.where(~subjects.are(ARRAY))) if (_place(step) or 0) < 1 else found


def _accessed(subjects: JsonValues, step: Step) -> JsonValues:
    if (place := _place(step)) is not None:
        return subjects.item(place)
    if step.operator == "member":
        return subjects.member(step.constant)
    return subjects.only(OBJECT if step.operator == "members" else ARRAY).children()


def _place(step: Step) -> int | None:
    """The one position that a subscript names. `last` is -1."""
    match step:
        case Step("subscripts", (_, Step("last"), Step("last"))):
            return -1
        case Step("subscripts", (_, Step("constant", _, Number() as first) as start, end)):
            if start == end and first.isdecimal() and len(first) <= _MOST_DIGITS:
                return int(first)
    return None
