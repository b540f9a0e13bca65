"""A query of WITH RECURSIVE: a UNION, some of whose branches read the query's own rows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from sqlglot import exp

from warre.core.settings import MOST_ROUNDS, RECURSION_LIMIT
from warre.sql.analyzer.context import Context
from warre.sql.analyzer.queries.distinct import distinct_rows
from warre.sql.analyzer.queries.set_operations import (
    cast_columns,
    plan_set_operation,
    widened_types,
)
from warre.sql.analyzer.scope import Relation, Scope
from warre.sql.analyzer.sources.tables import aliased
from warre.sql.expr.nodes import Column
from warre.sql.plan.nodes import EarlierRows, Loop, Plan, Recursion

_MOST_WIDENINGS = 40  # a decimal may gain one digit at a time


def references(query: exp.Expr, name: str) -> list[exp.Table]:
    return [table for table in query.find_all(exp.Table) if table.name == name and not table.db]


def plan_recursion(
    query: exp.Expr, alias: exp.TableAlias, limit: int | None, context: Context
) -> Relation:
    """Plan the CTE. Without ALL, rows from earlier rounds are dropped, so that a cycle ends."""
    name = alias.name
    branches = query.expressions if isinstance(query, exp.Union) else []
    steps = [branch for branch in branches if references(branch, name)]
    starts = [branch for branch in branches if not references(branch, name)]
    if not (starts and steps):
        message = f"{name!r} must be the UNION of a query that does not read it and one that does"
        raise context.error(alias.this, message)
    if clause := query.args.get("order") or query.args.get("limit"):
        raise context.error(clause, f"order or limit the query that reads {name!r}, not its rounds")
    _, distinct, _ = context.parts(query, "expressions", "distinct", "with_")
    first = aliased(_union(query, starts, context), alias, context)
    loop = Loop(name, min(limit or context.settings[RECURSION_LIMIT], MOST_ROUNDS))
    fields = tuple(Column(entry.name, entry.value.type) for entry in first.scope.entries)
    for _ in range(_MOST_WIDENINGS):
        step = _step(query, steps, EarlierRows(fields, loop), context)
        known, given = [c.type for c in fields], [c.type for c in step.columns]
        types = widened_types(known, given, "branch of the UNION", steps[0], context)
        if types == known:
            break
        fields = tuple(map(Column, (field.name for field in fields), types))
    else:
        raise context.error(steps[0], "a column's type changes with each round; CAST it")
    anchor, step = (cast_columns(plan, fields, context) for plan in (first.plan, step))
    scope, builder = Scope.of(fields, (name,)), context.builder
    if not distinct:
        return Relation(Recursion(anchor, step, fields, loop), scope)
    step = distinct_rows(step, builder)
    if context.dialect.trino_grammar:  # which compares no round with those before
        return Relation(distinct_rows(Recursion(anchor, step, fields, loop), builder), scope)
    anchor = distinct_rows(anchor, builder)
    return Relation(Recursion(anchor, step, fields, loop, drops_repeats=True), scope)


def _step(query: exp.Expr, nodes: Sequence[exp.Expr], rows: EarlierRows, context: Context) -> Plan:
    def use(_: Context) -> Relation:
        own = replace(rows, fields=tuple(field.fresh() for field in rows.fields))
        return Relation(own, Scope.of(own.fields, (rows.loop.name,)))

    return _union(query, nodes, replace(context, ctes={**context.ctes, rows.loop.name: use})).plan


def _union(query: exp.Expr, nodes: Sequence[exp.Expr], context: Context) -> Relation:
    if len(nodes) == 1:
        return context.plan_query(nodes[0], context)
    return plan_set_operation(query, nodes, False, context)
