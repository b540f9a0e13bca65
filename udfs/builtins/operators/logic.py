"""Three-valued logic, and the tests that are never NULL."""

from __future__ import annotations

from collections.abc import Callable

import polars as pl

from warre.core.types.data_types import BOOLEAN
from warre.udfs.binding import Guarding, Invocation, Scalar
from warre.udfs.registry import Example, scalar
from warre.udfs.signatures import ANY, TRUTH, Parameter, parameters


@scalar("and", "a AND b", Example("null and false", "false"))
def conjunction(call: Invocation) -> Scalar:
    """False if an operand is false, else NULL if one is NULL, else true."""
    operands = parameters(call, TRUTH, rest=TRUTH)
    return Scalar(operands, BOOLEAN, pl.all_horizontal, plain=True, guarding=Guarding.UNTIL_FALSE)


@scalar("or", "a OR b", Example("null or true", "true"))
def disjunction(call: Invocation) -> Scalar:
    """True if an operand is true, else NULL if one is NULL, else false."""
    operands = parameters(call, TRUTH, rest=TRUTH)
    return Scalar(operands, BOOLEAN, pl.any_horizontal, plain=True, guarding=Guarding.UNTIL_TRUE)


@scalar("not !", "NOT a", Example("not true", "false"))
def negation(call: Invocation) -> Scalar:
    """The opposite of a boolean. NULL stays NULL."""
    return _test(call, TRUTH, pl.Expr.not_)


@scalar("isnull", "a IS NULL", Example("isnull(null)", "true"))
def is_null(call: Invocation) -> Scalar:
    """Whether the value is NULL."""
    return _test(call, ANY, pl.Expr.is_null)


@scalar("isnotnull", "a IS NOT NULL", Example("isnotnull(1)", "true"))
def is_not_null(call: Invocation) -> Scalar:
    """Whether the value is not NULL."""
    return _test(call, ANY, pl.Expr.is_not_null)


@scalar("istrue", "a IS TRUE", Example("istrue(null)", "false"))
def is_true(call: Invocation) -> Scalar:
    """Whether the boolean is true, and not false or NULL."""
    return _test(call, TRUTH, lambda value: value.fill_null(False))


@scalar("isnottrue", "a IS NOT TRUE", Example("isnottrue(null)", "true"))
def is_not_true(call: Invocation) -> Scalar:
    """Whether the boolean is false or NULL."""
    return _test(call, TRUTH, lambda value: ~value.fill_null(False))


@scalar("isfalse", "a IS FALSE", Example("isfalse(null)", "false"))
def is_false(call: Invocation) -> Scalar:
    """Whether the boolean is false, and not true or NULL."""
    return _test(call, TRUTH, lambda value: ~value.fill_null(True))


@scalar("isnotfalse", "a IS NOT FALSE", Example("isnotfalse(null)", "true"))
def is_not_false(call: Invocation) -> Scalar:
    """Whether the boolean is true or NULL."""
    return _test(call, TRUTH, lambda value: value.fill_null(True))


def _test(call: Invocation, operand: Parameter, lower: Callable[[pl.Expr], pl.Expr]) -> Scalar:
    return Scalar(parameters(call, operand), BOOLEAN, lower, plain=True)
