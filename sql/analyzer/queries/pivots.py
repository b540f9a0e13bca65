"""PIVOT, which turns rows into columns, and UNPIVOT, which turns them back."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

from sqlglot import exp

from warre.core.errors import SemanticError
from warre.core.types.coercion import common_type
from warre.core.types.data_types import INT, STRING, VOID, DataType, is_text
from warre.sql.analyzer.binder import Binder
from warre.sql.analyzer.context import Context
from warre.sql.analyzer.queries.select_list import listed
from warre.sql.analyzer.scope import Relation, ScopeColumn
from warre.sql.expr.builder import conjunction, disjunction
from warre.sql.expr.constants import evaluate
from warre.sql.expr.nodes import (
    AggregateCall,
    Column,
    Expr,
    Literal,
    columns_in,
    is_constant,
)
from warre.sql.expr.picks import any_value
from warre.sql.plan.nodes import Aggregate, Filter, Generate, Plan, Project
from warre.sql.plan.traversal import widened


def plan_pivot(node: exp.Pivot, rows: Relation, context: Context) -> Relation:
    with context.blaming(node):
        return (_unpivot if node.unpivot else _pivot)(node, rows, context)


def _pivot(node: exp.Pivot, rows: Relation, context: Context) -> Relation:
    """Groups by the pivot's columns and those that it does not mention, then lays the groups out.

    As in Spark, a cell that has no rows is NULL even for `count`.
    """
    builder, measure_nodes = context.builder, node.expressions
    calls: dict[AggregateCall, Column] = {}
    binder = Binder(context, rows.scope, "PIVOT", calls)
    measures = [binder.bind(each.unalias()) for each in measure_nodes]
    for each, measure in zip(measure_nodes, measures, strict=True):
        if not measure.reads or not measure.reads <= set(calls.values()):
            raise context.error(each, "PIVOT needs an aggregate here, such as sum(x)")
    plain = Binder(context, rows.scope, "PIVOT")
    spread = plain.arguments(node.args["columns"])
    others = _unmentioned(rows, [*spread, *(a for call in calls for a in call.arguments)])
    plan, keys = widened(rows.plan, [*(entry.value for entry in others), *spread])
    groups = Aggregate(plan, tuple(dict.fromkeys(keys)), {c: call for call, c in calls.items()})
    cells: dict[Column, AggregateCall] = {}
    for choice in node.args["fields"]:
        values = _members(choice, len(spread), plain)
        if not all(map(is_constant, values)):
            raise context.error(choice, "PIVOT needs a constant here")
        pairs = zip(keys[len(others) :], values, strict=True)
        matches = conjunction(builder.call("<=>", pair) for pair in pairs)
        label = choice.alias or "_".join(_text(value, context) for value in values)
        for at, (each, measure) in enumerate(zip(measure_nodes, measures, strict=True)):
            name = f"{label}_{each.alias or f'c{at}'}" if measures[1:] else label
            cell = builder.call("case", (matches, measure, Literal(None, measure.type)))
            cells[Column(name.lower(), cell.type)] = any_value(cell)
    kept = keys[: len(others)]
    table = Aggregate(groups, tuple(dict.fromkeys(kept)), cells)
    return _named(table, others, kept, tuple(cells))


def _unpivot(node: exp.Pivot, rows: Relation, context: Context) -> Relation:
    builder, binder = context.builder, Binder(context, rows.scope, "UNPIVOT")
    choices, width = node.args["fields"], len(node.expressions)
    table = [_members(choice, width, binder) for choice in choices]
    types = [reduce(_holding, (row[at].type for row in table)) for at in range(width)]
    arguments: list[Expr] = [Literal(len(table), INT)]
    for choice, row in zip(choices, table, strict=True):
        label = choice.alias or "_".join(member.name for member in listed([choice]))
        arguments += [Literal(label, STRING), *map(builder.cast, row, types)]
    names = [each.name for each in (*node.args["columns"], *node.expressions)]
    fields = tuple(map(Column, names, [STRING, *types]))
    function, operands = builder.tabular("stack", arguments)
    plan: Plan = Generate(rows.plan, rows.plan.columns, "stack", function, operands, fields, False)
    if not node.args.get("include_nulls"):
        plan = Filter(plan, disjunction(builder.call("isnotnull", [c]) for c in fields[1:]))
    others = _unmentioned(rows, [value for row in table for value in row])
    return _named(plan, others, [entry.value for entry in others], fields)


def _members(choice: exp.Expr, count: int, binder: Binder) -> list[Expr]:
    values = binder.arguments(list(listed([choice.unalias()])))
    if len(values) != count:
        raise binder.context.error(choice, f"expected {count} here, but found {len(values)}")
    return values


def _unmentioned(rows: Relation, mentioned: Sequence[Expr]) -> list[ScopeColumn]:
    read = columns_in(*mentioned)
    return [entry for entry in rows.scope.star() if entry.value.reads.isdisjoint(read)]


def _text(value: Expr, context: Context) -> str:
    text: str | None = evaluate(context.builder.cast(value, STRING))
    return "null" if text is None else text


def _holding(one: DataType, other: DataType) -> DataType:
    common = common_type(one, other)
    if common is None or (is_text(one) != is_text(other) and VOID not in (one, other)):
        raise SemanticError(f"UNPIVOT would put {one} and {other} in one column; CAST one first")
    return common


def _named(
    plan: Plan, others: Sequence[ScopeColumn], values: Sequence[Expr], made: Sequence[Column]
) -> Relation:
    kept = {Column(e.name, value.type): value for e, value in zip(others, values, strict=True)}
    return Relation.of(Project(plan, {**kept, **{column: column for column in made}}))
