"""UNION, INTERSECT and EXCEPT, and the column types that hold all their branches."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial, reduce

from sqlglot import exp

from warre.core.types.coercion import MOMENTS, common_type
from warre.core.types.data_types import DATE, STRING, TIMESTAMP, VOID, DataType, is_text
from warre.sql.analyzer.context import Context
from warre.sql.analyzer.queries.distinct import distinct_rows, with_equality_keys
from warre.sql.analyzer.scope import Relation
from warre.sql.expr.builder import ExpressionBuilder, conjunction, operator
from warre.sql.expr.constants import evaluate_column
from warre.sql.expr.nodes import Column, Expr, Literal
from warre.sql.expr.trino.chars import types_beside_chars
from warre.sql.plan.nodes import Join, JoinKind, Plan, Project, Union
from warre.sql.plan.numbering import numbered
from warre.sql.plan.traversal import keep_only


def plan_set_operation(
    operation: exp.Expr, nodes: Sequence[exp.Expr], distinct: bool, context: Context
) -> Relation:
    branches = [context.plan_query(node, context) for node in nodes]
    if operation.args.get("by_name"):
        branches = _aligned_by_name(branches)
    names = [entry.name for entry in branches[0].scope.entries]
    types: list[DataType] = [VOID] * len(names)
    rows = types_of_rows([_selected(branch.plan) for branch in branches], context)
    for node, given in zip(nodes, rows, strict=True):
        types = widened_types(types, given, f"branch of the {operation.key.upper()}", node, context)
    fields = tuple(map(Column, names, types))
    plans = [cast_columns(each.plan, fields, context) for each in branches]
    if isinstance(operation, exp.Union):
        union = Union(tuple(plans), fields)
        return Relation.of(distinct_rows(union, context.builder) if distinct else union)
    kind = JoinKind.SEMI if isinstance(operation, exp.Intersect) else JoinKind.ANTI
    kept = reduce(partial(_matched_rows, kind, distinct, context.builder), plans)
    return Relation.of(Project(kept, dict(zip(fields, kept.columns, strict=True))))


def _aligned_by_name(branches: Sequence[Relation]) -> list[Relation]:
    """Give each branch the columns of all, with NULL for those that it lacks."""
    names = dict.fromkeys(entry.name for each in branches for entry in each.scope.entries)

    def aligned(branch: Relation) -> Relation:
        found = {name: branch.scope.find(name) for name in names}
        values = {name: e.value if e else Literal(None, VOID) for name, e in found.items()}
        items = {Column(name, value.type): value for name, value in values.items()}
        return Relation.of(Project(branch.plan, items))

    return list(map(aligned, branches))


def _matched_rows(
    kind: JoinKind, distinct: bool, builder: ExpressionBuilder, left: Plan, right: Plan
) -> Plan:
    """The left rows that have (SEMI) or lack (ANTI) an equal right row. NULL equals NULL here.

    With ALL, the duplicates of a row are numbered, so that each matches at most one.
    """
    columns = left.columns
    left, lefts = with_equality_keys(distinct_rows(left, builder) if distinct else left, builder)
    right, rights = with_equality_keys(right, builder)
    if not distinct:
        (left, one), (right, other) = numbered(left, lefts), numbered(right, rights)
        lefts, rights = (*lefts, one), (*rights, other)
    equal = conjunction(map(partial(operator, "<=>"), lefts, rights))
    return keep_only(Join(kind, left, right, equal), columns)


def _selected(plan: Plan) -> list[Expr]:
    return list(plan.items.values() if isinstance(plan, Project) else plan.columns)


def types_of_rows(rows: Sequence[Sequence[Expr]], context: Context) -> list[list[DataType]]:
    """The type of each cell. In a column of times, constant text that spells a time is one."""
    if context.dialect.strict_types and len(set(map(len, rows))) == 1:
        columns = map(types_beside_chars, zip(*rows, strict=True))
        return list(map(list, zip(*columns, strict=True)))
    types = [[cell.type for cell in row] for row in rows]
    times = {at: each for row in types for at, each in enumerate(row) if each in MOMENTS}
    for at, known in times.items():
        texts = [
            (number, cell)
            for number, row in enumerate(rows)
            if at < len(row) and isinstance(cell := row[at], Literal) and cell.type is STRING
        ]
        has_clock = any(":" in str(cell.value) for _, cell in texts)
        time = TIMESTAMP if known is DATE and has_clock else known
        values = evaluate_column([context.builder.cast(cell, time) for _, cell in texts], time)
        for (number, _), is_time in zip(texts, values.is_not_null(), strict=True):
            if is_time:
                types[number][at] = time
    return types


def widened_types(
    types: list[DataType], given: list[DataType], what: str, node: exp.Expr, context: Context
) -> list[DataType]:
    """The column types widened to hold one more row or branch. Text mixes only with text."""
    if len(given) != len(types):
        message = f"this {what} has {len(given)} columns, but the first has {len(types)}"
        raise context.error(node, message)
    widened = []
    for number, (known, new) in enumerate(zip(types, given, strict=True), 1):
        common = common_type(known, new)
        if common is None or (is_text(known) != is_text(new) and VOID not in (known, new)):
            message = f"column {number} is {new} in this {what}, but {known} before it; CAST one"
            raise context.error(node, message)
        widened.append(common)
    return widened


def cast_columns(plan: Plan, fields: Sequence[Column], context: Context) -> Plan:
    """The plan, with its columns in the types of `fields`."""
    items: dict[Column, Expr] = {}
    for column, field in zip(plan.columns, fields, strict=True):
        is_right = column.type == field.type
        items[column if is_right else field.fresh()] = context.builder.cast(column, field.type)
    return plan if tuple(items) == plan.columns else Project(plan, items)
