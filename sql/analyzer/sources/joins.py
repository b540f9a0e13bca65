"""Joins two relations: by ON, USING or NATURAL; plainly, ASOF or LATERAL."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from sqlglot import exp

from warre.sql.analyzer.binder import Binder
from warre.sql.analyzer.context import Context
from warre.sql.analyzer.scope import Relation, Scope, ScopeColumn
from warre.sql.analyzer.sources.asof import nearest_rows
from warre.sql.analyzer.sources.laterals import (
    with_function_rows,
    with_lateral_values,
    with_lateral_views,
)
from warre.sql.analyzer.sources.series import SERIES
from warre.sql.analyzer.subqueries import correlated_rows
from warre.sql.expr.builder import conjunction
from warre.sql.expr.nodes import TRUE, Expr
from warre.sql.plan.nodes import Filter, Join, JoinKind, Lateral

PlanSource = Callable[[exp.Expr, Context], Relation]

_FILTERS = (JoinKind.SEMI, JoinKind.ANTI)


def plan_join(left: Relation, join: exp.Join, source: PlanSource, context: Context) -> Relation:
    """Plan one join. `source` plans the right side. A table function is implicitly LATERAL."""
    table, kind, views, method, *_ = context.parts(
        join, "this", "kind", "laterals", "method", "on", "using"
    )
    is_lateral = isinstance(table, exp.Lateral | exp.TableFromRows)
    table = table.this if isinstance(table, exp.Lateral) else table

    def plan_right(inside: Context) -> Relation:
        return with_lateral_views(source(table, inside), views or (), inside)

    if not is_lateral:
        return _joined(left, plan_right(context), join, context)
    if direct := _generated(left, table, join, context):
        return direct
    rows, scope = correlated_rows(plan_right, Binder(context, left.scope, "FROM").bind, context)
    right = Relation(rows.plan, scope)
    if not rows.parameters:
        return _joined(left, right, join, context)
    if kind in (JoinKind.RIGHT, JoinKind.FULL) or method == "ASOF":
        name = method if method == "ASOF" else kind.name
        raise context.error(table, f"the right side of a {name} JOIN cannot refer to the left")
    fields = tuple(column.fresh() for column in rows.plan.columns)
    right_scope = scope.over(rows.plan.columns, fields)
    condition, scope = _condition(join, left.scope, right_scope, context)
    plan = Lateral(left.plan, kind, rows, fields, condition)
    return Relation(plan, left.scope if kind in _FILTERS else scope)


def _generated(
    left: Relation, table: exp.Expr, join: exp.Join, context: Context
) -> Relation | None:
    """Plan a lateral function or VALUES as a `Generate` node, or None if it needs a real join."""
    kind, on, views = join.args["kind"], join.args.get("on"), join.args.get("laterals") or ()
    if join.args.get("using") or join.args.get("method"):
        return None
    is_inner = kind is JoinKind.INNER
    if isinstance(table, exp.TableFromRows):
        is_always = not on or (isinstance(on, exp.Literal) and on.this == TRUE)
        can_pad = (
            kind is JoinKind.LEFT and is_always and not views and table.this.name not in SERIES
        )
        reads_columns = table.find(exp.Column, exp.Star) is not None
        if not (reads_columns and (is_inner or can_pad)):
            return None
        joined = with_function_rows(left, table, context, outer=not is_inner)
    elif is_inner and isinstance(table, exp.Subquery) and isinstance(table.this, exp.Values):
        if context.dialect.trino_grammar and not table.args.get("alias"):
            return None
        joined = with_lateral_values(left, table, context)
    else:
        return None
    joined = with_lateral_views(joined, views, context)
    if not on:
        return joined
    condition = Binder(context, joined.scope, "ON").condition(on)
    return Relation(Filter(joined.plan, condition), joined.scope)


def _joined(left: Relation, right: Relation, join: exp.Join, context: Context) -> Relation:
    kind = join.args["kind"]
    condition, scope = _condition(join, left.scope, right.scope, context)
    pairs = Join(kind, left.plan, right.plan, condition)
    if join.args.get("method") != "ASOF":
        return Relation(pairs, left.scope if kind in _FILTERS else scope)
    with context.errors_at(join):
        nearest = nearest_rows(pairs, context.builder)
    return Relation(nearest, scope.over(pairs.columns, nearest.columns))


def _condition(join: exp.Join, left: Scope, right: Scope, context: Context) -> tuple[Expr, Scope]:
    """The condition, and the names that are seen after the join."""
    with context.errors_at(join.this):
        scope = left.beside(right, may_share_names=context.dialect.trino_grammar)
    names = join.args.get("using")
    if join.args.get("method") == "NATURAL":
        shared = dict.fromkeys(e.name for e in left.star() if right.candidates(e.name))
        if not shared:
            raise context.error(join, "these tables share no column's name; use JOIN ... ON")
        names = [exp.Identifier(this=name) for name in shared]
        for name in names:
            name.parent = join
    if names:
        return _using(names, join, left, right, context)
    on = join.args.get("on")
    return Binder(context, scope, "ON").condition(on) if on else TRUE, scope


def _using(
    names: Sequence[exp.Identifier], join: exp.Join, left: Scope, right: Scope, context: Context
) -> tuple[Expr, Scope]:
    """The condition and scope of USING. Each key becomes one column, ahead of the others.

    Either side's own key then needs its table's name. In an ASOF join, the last key is the
    inequality.
    """
    kind, tests, merged = join.args["kind"], [], {}
    for name in names:
        with context.errors_at(name):
            pair = _key(name.name, left), _key(name.name, right)
            is_nearness = join.args.get("method") == "ASOF" and name is names[-1]
            tests.append(context.builder.call(">=" if is_nearness else "=", pair))
            if kind is JoinKind.FULL:
                value = context.builder.call("coalesce", pair)
            else:
                value = pair[1] if kind is JoinKind.RIGHT else pair[0]
            if context.dialect.trino_grammar:
                value = context.builder.cast(value, context.builder.call("coalesce", pair).type)
        merged[name.name] = ScopeColumn((), name.name, value)
    is_virtual = context.dialect.trino_grammar  # there `t.*` leaves the keys out
    rest = (
        replace(e, hidden=True, virtual=is_virtual) if e.name in merged else e
        for e in left.entries + right.entries
    )
    return conjunction(tests), Scope((*merged.values(), *rest))


def _key(name: str, scope: Scope) -> Expr:
    if entry := scope.find(name):
        return entry.value
    raise scope.unknown_column(name)
