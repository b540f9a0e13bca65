"""Operators, and the calls that the grammar makes of its own syntax."""

from __future__ import annotations

import polars as pl

from warre.core.types.data_types import BIGINT
from warre.udfs.binding import Invocation, Scalar
from warre.udfs.kernels.failures import failing
from warre.udfs.registry import Example, scalar, share
from warre.udfs.signatures import LONG, parameters

share(__name__, "and or not = <> < <= > >= <=> in isnull isnotnull istrue isfalse isnottrue")
share(__name__, "isnotfalse + - * % negative positive like like_escape if coalesce nullif")
share(__name__, "array index struct grouping typeof")


@scalar("/", "a / b", Example("7 / 2", "3"))
def divide(call: Invocation) -> Scalar:
    """The quotient. That of two integers has no fraction."""
    quotient = Scalar(parameters(call, LONG, LONG), BIGINT, pl.Expr.truncdiv)
    return failing(quotient, lambda a, b: f"division by zero in {call.describe()}")
