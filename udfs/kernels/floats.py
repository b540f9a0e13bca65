"""Floating-point steps in which Polars would differ from Java."""

from __future__ import annotations

import polars as pl


def ieee_quotient(dividend: pl.Expr, divisor: pl.Expr) -> pl.Expr:
    """The correctly rounded quotient, or NULL for a divisor of zero."""
    return dividend / varying_with(dividend, pl.when(divisor != 0).then(divisor))


def varying_with(column: pl.Expr, operand: pl.Expr) -> pl.Expr:
    """The operand as a full column, so that Polars does not treat it as a constant.

    Its shortcuts for constants, such as multiplying by a divisor's reciprocal, change the last
    digit.
    """
    return operand + column.is_null().cast(pl.Float64)
