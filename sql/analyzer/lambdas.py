"""Binds a call that has lambdas among its arguments."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from sqlglot import exp

from warre.core.errors import SemanticError
from warre.sql.expr.builder import ExpressionBuilder
from warre.sql.expr.lambdas import OpenLambda, call_with_lambdas
from warre.sql.expr.nodes import Column, Expr
from warre.udfs.registry import ScalarFunction


def bind_with_lambdas(
    function: object,
    node: exp.Anonymous,
    bind: Callable[[exp.Expr, Mapping[str, Column]], Expr],
    builder: ExpressionBuilder,
) -> Expr:
    """Bind the call. `bind` takes a node, and the lambda parameters that are in scope for it."""
    if not isinstance(function, ScalarFunction):
        raise SemanticError(f"{node.name} takes no lambda")

    def argument(part: exp.Expr) -> Expr | OpenLambda:
        if not isinstance(part, exp.Lambda):
            return bind(part, {})
        names = tuple(name.name for name in part.expressions)
        if len(set(names)) < len(names):
            raise SemanticError(f"a lambda's parameters need different names, unlike {names}")

        def bind_body(parameters: Sequence[Column]) -> Expr:
            return bind(part.this, dict(zip(names, parameters, strict=True)))

        return OpenLambda(names, bind_body)

    return call_with_lambdas(builder, function, list(map(argument, node.expressions)))
