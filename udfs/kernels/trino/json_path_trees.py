"""Follows the standard's plain JSON paths in many rows at once.

They have keys, single subscripts, and filters that compare with constants. A row on which a strict
path fails, or a filter is unknown, is left to the full evaluator.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

import polars as pl

from warre.core.scanning.kernels.json_node_codes import ARRAY, FALSE, NUMBER, OBJECT, STRING, TRUE
from warre.udfs.kernels.json_documents import Number
from warre.udfs.kernels.trino.json_path_evaluation import COMPARISONS
from warre.udfs.kernels.trino.json_path_syntax import JsonPath, Step

if TYPE_CHECKING:
    from warre.core.scanning.json_tree import JsonValues, Mask

_MOST_DIGITS = 9
_SHORT_NUMBER = r"^-?[0-9.]{1,15}$"  # such numbers compare as their doubles do


def is_plain_path(step: Step, start: str = "$") -> bool:
    if step.operator == "filter":
        is_plain = _is_plain_test(step.operands[1])
    else:
        is_plain = step.operator in ("member", "members", "items") or _place(step) is not None
    return is_plain_path(step.operands[0], start) if is_plain else step.operator == start


def _is_plain_test(step: Step) -> bool:
    match step:
        case Step("&&" | "||" | "unary !", operands):
            return all(map(_is_plain_test, operands))
        case Step("exists", (subject,)):
            return is_plain_path(subject, "@")
        case Step(name, (subject, Step("constant", _, str() | bool()))) if name in COMPARISONS:
            return is_plain_path(subject, "@")
    return False


def values_at(path: JsonPath, roots: JsonValues) -> JsonValues:
    def values(step: Step, start: JsonValues) -> JsonValues:
        if step.operator in ("$", "@"):
            return start
        subjects = values(step.operands[0], start)
        if step.operator == "filter":
            subjects = subjects.unwrapped(path.is_lax)
            return subjects.where(holds(step.operands[1], subjects))
        return _laxly(subjects, step) if path.is_lax else _strictly(subjects, step)

    def holds(test: Step, subjects: JsonValues) -> Mask:
        if test.operator == "unary !":
            return ~holds(test.operands[0], subjects)
        if test.operator in ("&&", "||"):
            left, right = (holds(side, subjects) for side in test.operands)
            return left & right if test.operator == "&&" else left | right
        found = values(test.operands[0], subjects)
        if test.operator != "exists":
            found = _passing(found.unwrapped(path.is_lax), test.operator, test.operands[1].constant)
        return subjects.hold(found)

    return values(path.root, roots)


def _passing(values: JsonValues, comparison: str, constant: str | bool) -> JsonValues:
    texts = values.texts()
    if isinstance(constant, bool):
        is_alike, sides = values.are(TRUE, FALSE), (texts == "true", pl.Series([constant]))
    elif isinstance(constant, Number):
        both = texts, pl.Series([str(constant)])
        are_short = both[0].str.contains(_SHORT_NUMBER) & both[1].str.contains(_SHORT_NUMBER)
        is_alike = values.are(NUMBER) & are_short.fill_null(False).to_numpy()
        sides = both[0].cast(pl.Float64, strict=False), both[1].cast(pl.Float64)
    else:
        is_alike, sides = values.are(STRING), (texts, pl.Series([constant]))
    values.leave(~is_alike)
    passes = cast(pl.Series, COMPARISONS[comparison](*sides))
    return values.where(passes.fill_null(False).to_numpy())


def _strictly(subjects: JsonValues, step: Step) -> JsonValues:
    found = _accessed(subjects, step)
    if step.operator in ("members", "items"):
        subjects.leave(~subjects.are(OBJECT if step.operator == "members" else ARRAY))
    else:
        subjects.leave(~subjects.hold(found))
    return found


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
