"""Subqueries in expressions: scalar, EXISTS and IN. The optimizer turns them into joins."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from sqlglot import exp

from warre.sql.analyzer.context import Context
from warre.sql.analyzer.scope import Relation, Scope
from warre.sql.expr.builder import conjunction
from warre.sql.expr.nodes import TRUE, Column, Expr, Subquery, SubqueryKind
from warre.sql.plan.nodes import Project


@dataclass
class _Correlation:
    """The values that a subquery takes from the query around it, each as a parameter."""

    bind_outside: Callable[[exp.Expr], Expr]
    parameters: dict[Expr, Column] = field(default_factory=dict)

    def parameter(self, node: exp.Expr) -> Column:
        value = self.bind_outside(node)
        return self.parameters.setdefault(value, Column(node.name, value.type))


def correlated_rows(
    plan: Callable[[Context], Relation], bind: Callable[[exp.Expr], Expr], context: Context
) -> tuple[Subquery, Scope]:
    """Plan the right side of a LATERAL join. `bind` resolves its references to the left side."""
    correlation = _Correlation(bind)
    rows = plan(replace(context, outer=correlation.parameter))
    arguments, parameters = tuple(correlation.parameters), tuple(correlation.parameters.values())
    return Subquery(SubqueryKind.ROWS, rows.plan, TRUE, parameters, arguments), rows.scope


def bind_subquery(node: exp.Expr, bind: Callable[[exp.Expr], Expr], context: Context) -> Subquery:
    """`bind` binds an expression of the clause that holds the subquery."""
    if isinstance(node, exp.In):
        tested, query, _ = context.parts(node, "this", "query", "operator")
        operands = tested.expressions if isinstance(tested, exp.Tuple) else [tested]
        kind = SubqueryKind.IN
    else:
        (query,), operands = context.parts(node, "this"), []
        kind = SubqueryKind.EXISTS if isinstance(node, exp.Exists) else SubqueryKind.SCALAR
    correlation = _Correlation(bind)
    plan = context.plan_query(query, replace(context, outer=correlation.parameter)).plan

    is_one_value = kind is not SubqueryKind.EXISTS and len(operands) <= 1
    if is_one_value and plan.columns[1:] and context.dialect.trino_grammar:
        row = context.builder.call("struct", plan.columns)
        plan = Project(plan, {Column("row", row.type): row})
    wanted = len(operands) or 1
    if kind is not SubqueryKind.EXISTS and len(plan.columns) != wanted:
        message = f"this subquery gives {len(plan.columns)} columns, but must give {wanted}"
        raise context.error(query, message)
    comparison = node.args.get("operator", "=")  # another comes from `a > ANY (...)`
    if comparison != "=" and wanted > 1:
        raise context.unsupported(node, "ANY or ALL of several columns, other than = ANY,")
    test = conjunction(
        context.builder.call(comparison, (correlation.parameter(operand), column))
        for operand, column in zip(operands, plan.columns, strict=False)
    )
    parameters = correlation.parameters
    return Subquery(kind, plan, test, tuple(parameters.values()), tuple(parameters))
