"""The comparisons in which Trino differs from Hive: those of NaN, and of NULLs inside a value."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial

from warre.core.types.data_types import BOOLEAN
from warre.sql.expr.builder import conjunction, disjunction, operator
from warre.sql.expr.nodes import Call, Expr, Literal
from warre.udfs.binding import Scalar
from warre.udfs.kernels.trino.equality import are_equal

# Hive's NaN equals itself and is the greatest. This operand being NaN could make each true.
_DECIDING_OPERAND = {"=": 1, "<>": 1, "<": 1, "<=": 1, ">": 0, ">=": 0}


def without_nan(comparison: Call) -> Expr:
    """The comparison of floats, made false if either is NaN, or true if it is `<>`."""
    name, operands = comparison.name, comparison.arguments
    if name == "in" and not (comparison.is_volatile or all(map(_is_number, operands[1:]))):
        return conjunction([comparison, operator("not", operator("isnan", operands[0]))])
    at = _DECIDING_OPERAND.get(name)
    if at is None or comparison.is_volatile:
        return comparison
    deciding, other = operands[at], operands[1 - at]
    if _is_number(deciding) or (name in ("=", "<>") and _is_number(other)):
        return comparison
    is_nan = operator("isnan", deciding)
    if not _is_number(other):
        is_nan = conjunction([is_nan, operator("isnotnull", other)])
    if name == "<>":
        return disjunction([comparison, is_nan])
    return conjunction([comparison, operator("not", is_nan)])


def member_by_member(name: str, operands: Sequence[Expr]) -> Expr:
    """`=`, `<>` or IN, on arrays, maps or rows of one type."""
    subject, *others = operands
    lower = partial(are_equal, data_type=subject.type)
    equality = Scalar((subject.type,) * 2, BOOLEAN, lower)
    is_equal = disjunction(Call("trino:=", (subject, each), BOOLEAN, equality) for each in others)
    return operator("not", is_equal) if name == "<>" else is_equal


def _is_number(expr: Expr) -> bool:
    while isinstance(expr, Call) and expr.name == "cast":
        (expr,) = expr.arguments
    if isinstance(expr, Literal):
        return expr.value is not None and not math.isnan(expr.value)
    return False
