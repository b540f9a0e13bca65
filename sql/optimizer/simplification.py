"""Computes constants once, and simplifies AND and OR.

d < DATE '2024-01-31' + INTERVAL 1 DAY  ->  d < DATE '2024-02-01'
(a AND b) OR (a AND c)                  ->  a AND (b OR c)
a.week = b.week - 52                    ->  the same in 64 bits, where it cannot overflow

The last two free join keys and scan filters that would otherwise be tested late.
"""

from __future__ import annotations

from typing import TypeGuard

from warre.core.errors import DataError
from warre.core.types.data_types import BIGINT, INT
from warre.sql.expr.builder import cast_to, conjunction, disjunction, operator
from warre.sql.expr.constants import evaluate
from warre.sql.expr.nodes import (
    FALSE,
    TRUE,
    Call,
    Column,
    Expr,
    Literal,
    arguments_of,
    conjuncts,
    is_harmless,
    operands,
    with_arguments,
)
from warre.sql.plan.nodes import Plan, Values
from warre.sql.plan.traversal import bottom_up, map_calls, map_parts


def simplify_expressions(plan: Plan) -> Plan:
    def simplify_node(node: Plan) -> Plan:
        # VALUES are evaluated a column at a time when they are read, which is far cheaper.
        return node if isinstance(node, Values) else map_calls(node, simplify)

    return map_parts(plan, lambda part: bottom_up(part, simplify_node))


def simplify(expr: Expr) -> Expr:
    done: dict[int, Expr] = {}  # by identity, so that a shared volatile call stays one call

    def visit(node: Expr) -> Expr:
        if id(node) not in done:
            done[id(node)] = _simplify_top(with_arguments(node, map(visit, arguments_of(node))))
        return done[id(node)]

    return visit(expr)


def _simplify_top(expr: Expr) -> Expr:
    if not isinstance(expr, Call) or expr.implementation.volatile:
        return expr
    if all(isinstance(argument, Literal) for argument in expr.arguments):
        return _fold(expr)
    if expr.name == "and":
        terms = conjuncts(expr)
        if FALSE in terms:
            return FALSE
        return expr if len(terms) > 1 and tuple(terms) == expr.arguments else conjunction(terms)
    if expr.name == "or":
        terms = [term for term in operands("or", expr) if term != FALSE]
        return TRUE if TRUE in terms else _factor(terms)
    if expr.name == "=" and expr.arguments[0].type is INT and any(map(_is_offset, expr.arguments)):
        return operator("=", *map(_in_64_bits, expr.arguments))
    return expr


def _is_offset(expr: Expr) -> TypeGuard[Call]:
    match expr:
        case Call("+" | "-", (Column(), Literal())):
            return expr.implementation.may_fail
    return False


def _in_64_bits(expr: Expr) -> Expr:
    if _is_offset(expr):
        return operator(expr.name, *(cast_to(argument, BIGINT) for argument in expr.arguments))
    return cast_to(expr, BIGINT)


def _fold(call: Call) -> Expr:
    try:
        return Literal(evaluate(call), call.type)
    except DataError:  # leave it to fail at run time, if a row reaches it
        return call


def _factor(alternatives: list[Expr]) -> Expr:
    """The OR of the alternatives, with the terms that they all share factored out."""
    branches = [conjuncts(alternative) for alternative in alternatives]
    if len(branches) < 2:
        return disjunction(alternatives)
    common = [
        term
        for term in branches[0]
        if all(term in branch for branch in branches[1:]) and is_harmless(term)
    ]
    if not common:
        return disjunction(alternatives)
    rests = [[term for term in branch if term not in common] for branch in branches]
    return conjunction([*common, disjunction(map(conjunction, rests))] if all(rests) else common)
