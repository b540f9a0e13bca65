"""Floating-point steps in which Polars would differ from Java."""

from __future__ import annotations

import polars as pl


def ieee_quotient(dividend: pl.Expr, divisor: pl.Expr) -> pl.Expr:
    """The correctly rounded quotient, or NULL for a divisor of zero."""
    return dividend / varying_with(dividend, pl.when(divisor != 0).then(divisor))


def varying_with(column: pl.Expr, operand: pl.Expr) -> pl.Expr:
    """The operand as a value for each row of the column.

    Polars takes short cuts for a constant, such as multiplying by a divisor's reciprocal, and
    they change the last digit.
    """
    return operand + column.is_null().cast(pl.Float64)
