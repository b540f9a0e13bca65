"""Tells decimal arithmetic how large a column's values really are, from the files' statistics.

sum(price * rate)  ->  sum(at_most(price, 104949.50) * at_most(rate, 0.10))

By their types alone, products and sums of decimals may overflow, and each row must be checked.
"""

from __future__ import annotations

from functools import cache

import polars as pl

from warre.core.types.data_types import DecimalType
from warre.core.values.decimals import FromUnits
from warre.sql.expr.nodes import Call, Column, Expr, Literal, rewrite, with_arguments
from warre.sql.plan.nodes import Aggregate, Plan, Project, Scan
from warre.sql.plan.traversal import bottom_up, map_calls, map_parts
from warre.udfs.binding import Scalar
from warre.udfs.registry import without_overlay

_ARITHMETIC = ("+", "-", "*", "/")


def bound_decimals(plan: Plan) -> Plan:
    return map_parts(plan, _bound_part)


def _bound_part(plan: Plan) -> Plan:
    scans = {c: node for node in plan.walk() if isinstance(node, Scan) for c in node.fields}
    if not any(isinstance(column.type, DecimalType) for column in scans):
        return plan

    @cache
    def bounded(column: Column) -> Expr:
        scan = scans.get(column)
        limits = scan and scan.snapshot and scan.snapshot.guaranteed_range(scan.fields[column])
        return _at_most(column, Literal(max(map(abs, limits)), column.type)) if limits else column

    def in_arithmetic(expr: Expr) -> Expr | None:
        if not (isinstance(expr, Call) and _is_decimal_arithmetic(expr)):
            return None
        operands = (
            bounded(operand) if isinstance(operand, Column) else rewrite(operand, in_arithmetic)
            for operand in expr.arguments
        )
        return with_arguments(expr, operands)

    def visit(node: Plan) -> Plan:
        if not isinstance(node, Project | Aggregate):
            return node
        return map_calls(node, lambda expr: rewrite(expr, in_arithmetic))

    return bottom_up(plan, visit)


def _is_decimal_arithmetic(call: Call) -> bool:
    are_decimals = all(isinstance(argument.type, DecimalType) for argument in call.arguments)
    return are_decimals and without_overlay(call.name) in _ARITHMETIC


def _at_most(column: Column, limit: Literal) -> Call:
    """The column's values unchanged, tagged with the upper bound that arithmetic reads."""
    assert isinstance(column.type, DecimalType)
    largest = int(limit.value * 10**column.type.scale) + 1

    def lower(value: pl.Expr, _: pl.Expr) -> pl.Expr:
        return FromUnits.of(value, value.to_physical(), largest)

    implementation = Scalar((column.type, column.type), column.type, lower)
    return Call("at_most", (column, limit), column.type, implementation)
